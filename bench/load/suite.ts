import { join } from "node:path";
import { median } from "../agent/figures";
import { playHoldpoint } from "../agent/harnesses";
import { ENDLESS } from "../agent/jobs";
import { commitFiles } from "../generate";
import { playCrowd, RUNS, VIEWERS } from "./crowd";

const MOST_MB = 400;
/** What counts as level. */
const MOST_DRIFT = 1.2;
const MOST_GROWTH = 2;

export async function measureLoad(home: string): Promise<{ table: string; missed: boolean }> {
  const place = { repository: join(home, "endless", "repository"), home: join(home, "endless", "data") };
  await commitFiles(place.repository, ENDLESS.files);
  const steps = await playHoldpoint(ENDLESS, place, true);
  const crowd = await playCrowd(join(home, "crowd"));

  let missed = false;
  const row = (cells: string[], target: string, met: boolean): string => {
    missed ||= !met;
    return `| ${[...cells, `${target}, ${met ? "met" : "MISSED"}`].join(" | ")} |`;
  };
  const all = (name: string, reached: number, of: number): string =>
    row([name, "", `${reached}`, ""], `${of}`, reached === of);
  const growth = (name: string, [early, late]: number[], unit: string, most: number): string => {
    const ratio = (late ?? NaN) / (early ?? NaN);
    const show = (value = NaN): string => `${value.toFixed(unit === " ms" ? 1 : 0)}${unit}`;
    return row([name, show(early), show(late), `${ratio.toFixed(2)}×`], `≤ ${most}×`, ratio <= most);
  };
  const fifties = (key: "descriptors" | "residentMb"): number[] =>
    [0, RUNS - 50].map((from) =>
      median(crowd.samples.filter(({ merged }) => merged >= from && merged < from + 50).map((sample) => sample[key])),
    );
  const upTo = (summarize: (some: typeof steps) => number): number[] =>
    [100, 1000].map((step) => summarize(steps.slice(step - 80, step)));
  const times = (some: typeof steps): number[] => some.map(({ harnessMs }) => harnessMs ?? NaN);
  const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length;

  const table = [
    "| What | Early | Late | Ratio | Target |\n| --- | --- | --- | --- | --- |",
    all("Runs merged", crowd.merged, RUNS),
    all("Commits on the target", crowd.commits, RUNS),
    all("Viewers who got every event, in order", crowd.wholeViewers, VIEWERS),
    row(
      ["The server's memory at its highest", "", `${crowd.peakMb.toFixed(0)} MB`, ""],
      `< ${MOST_MB} MB`,
      crowd.peakMb < MOST_MB,
    ),
    growth("Its memory: the first and last fifty runs", fifties("residentMb"), " MB", MOST_DRIFT),
    growth("Its descriptors: the same", fifties("descriptors"), "", MOST_DRIFT),
    growth(
      "Median step: at 100 and at 1,000 steps",
      upTo((some) => median(times(some))),
      " ms",
      MOST_GROWTH,
    ),
    growth(
      "Mean step: the same",
      upTo((some) => mean(times(some))),
      " ms",
      MOST_GROWTH,
    ),
    growth(
      "Memory: the same",
      upTo((some) => median(some.map(({ residentMb }) => residentMb))),
      " MB",
      MOST_GROWTH,
    ),
  ].join("\n");
  return { table: `${table}\n\nThe ${RUNS} runs took ${crowd.minutes.toFixed(0)} minutes.`, missed };
}
