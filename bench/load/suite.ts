import { join } from "node:path";
import { median, type Report } from "../figures";
import { playCrowd, RUNS, VIEWERS } from "./crowd";

const MOST_MB = 400;
/** What counts as level. */
const MOST_DRIFT = 1.2;

export async function measureLoad(home: string): Promise<Report> {
  const crowd = await playCrowd(join(home, "crowd"));

  let missed = false;
  const row = (cells: string[], target: string, met: boolean): string => {
    missed ||= !met;
    return `| ${[...cells, `${target}, ${met ? "met" : "MISSED"}`].join(" | ")} |`;
  };
  const all = (name: string, reached: number, of: number): string =>
    row([name, "", `${reached}`, ""], `${of}`, reached === of);
  const growth = (name: string, [early, late]: number[], unit: string): string => {
    const ratio = (late ?? NaN) / (early ?? NaN);
    const show = (value = NaN): string => `${value.toFixed(0)}${unit}`;
    return row([name, show(early), show(late), `${ratio.toFixed(2)}×`], `≤ ${MOST_DRIFT}×`, ratio <= MOST_DRIFT);
  };
  const fifties = (key: "descriptors" | "residentMb"): number[] =>
    [0, RUNS - 50].map((from) =>
      median(crowd.samples.filter(({ merged }) => merged >= from && merged < from + 50).map((sample) => sample[key])),
    );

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
    growth("Its memory: the first and last fifty runs", fifties("residentMb"), " MB"),
    growth("Its descriptors: the same", fifties("descriptors"), ""),
  ].join("\n");
  return { table: `${table}\n\nThe ${RUNS} runs took ${crowd.minutes.toFixed(0)} minutes.`, missed };
}
