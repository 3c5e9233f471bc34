import { join } from "node:path";
import { median, tableOf, type Report } from "../figures";
import { commitFiles } from "../generate";
import { playHoldpoint, playPi, type Pi, type Sample } from "./harnesses";
import { EVEN_JOB, FILES, JOB, MODULES } from "./job";
import type { Played } from "./play";
import { tokensIn, weightedTokens } from "./tokens";

const MOST_TOKENS = 1.1;
/** What counts as level. */
const MOST_DRIFT = 1.2;
const ROUNDS = 5;

/** The mean cost of a step in the first quarter and in the last. The samples are from the plan to the finish. */
function quartersOf(samples: readonly Sample[], key: keyof Sample): [number, number] {
  const totals = samples.slice(1).map((sample) => sample[key]);
  const steps = (totals.length - 1) / 4;
  const mean = (from: number): number => ((totals[from + steps] ?? NaN) - (totals[from] ?? NaN)) / steps;
  return [mean(0), mean(3 * steps)];
}

export async function measureAgent(folder: string, pi: Pi | undefined): Promise<Report> {
  const repository = join(folder, "agent-repository");
  const home = join(folder, "agent-home");
  await commitFiles(repository, FILES);
  const rounds: Sample[][] = [];
  while (rounds.length < ROUNDS) rounds.push((await playHoldpoint(EVEN_JOB, repository, home)).samples);
  const ours = await playHoldpoint(JOB, repository, home);
  const theirs = pi && (await playPi(JOB, repository, join(folder, "pi-home"), pi));

  let missed = false;
  const judge = (target: string, met: boolean): string => {
    missed ||= !met;
    return `${target}, ${met ? "met" : "MISSED"}`;
  };
  const show = (value: number, unit = ""): string =>
    Number.isNaN(value) ? "" : value.toLocaleString("en-US", { maximumFractionDigits: value < 100 ? 1 : 0 }) + unit;
  const row = (name: string, [baseline, measured]: [number, number], most?: number, unit?: string): string[] => {
    const ratio = measured / baseline;
    const cells = [name, show(baseline, unit), show(measured, unit), Number.isNaN(ratio) ? "" : `${ratio.toFixed(2)}×`];
    if (most === undefined) return [...cells, ""];
    return [...cells, Number.isNaN(ratio) ? `≤ ${most}×, not measured` : judge(`≤ ${most}×`, ratio <= most)];
  };
  const both = (of: (played: Played) => number): [number, number] => [theirs ? of(theirs) : NaN, of(ours)];

  const views = both(({ inView }) => inView).map((files) => show(files));
  const requests = both((played) => played.requests.length);
  const input = both((played) => played.requests.reduce((total, request) => total + tokensIn(request), 0));
  const weighted = both((played) => weightedTokens(played.requests));
  const tokens = tableOf(
    ["The 60-step job", "pi", "Holdpoint", "Ratio", "Target"],
    [
      ["Files in view at the end", ...views, "", judge(`${MODULES}`, ours.inView === MODULES)],
      row("Requests", requests),
      row("Input tokens", input),
      row("Input tokens, with cached ones at a tenth", weighted, MOST_TOKENS),
    ],
  );

  const busy = rounds.map((samples) => quartersOf(samples, "busyMs"));
  const busyMs: [number, number] = [median(busy.map(([first]) => first)), median(busy.map(([, last]) => last))];
  // A file's bytes are stored once, so later rounds would get them for nothing.
  const storedBytes = quartersOf(rounds[0] ?? [], "storedBytes");
  const growth = tableOf(
    ["A step, with reads and edits spread evenly", "First quarter", "Last quarter", "Ratio", "Target"],
    [row("The main thread's processor time", busyMs, MOST_DRIFT, " ms"), row("Stored", storedBytes, MOST_DRIFT, " B")],
  );
  return { table: `${tokens}\n\n${growth}`, missed };
}
