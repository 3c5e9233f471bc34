import { join } from "node:path";
import { commitFiles } from "../generate";
import { figuresOf, median, type Figures } from "./figures";
import { playHoldpoint, playPi } from "./harnesses";
import { LONG, SHORT, type Job } from "./jobs";

const MOST_INSTRUCTIONS = 2200;

export interface AgentOptions {
  /** The command that starts pi. Without it, the targets that are ratios are not judged. */
  pi: [string, ...string[]] | undefined;
  rounds: number;
}

type Side = "holdpoint" | "planFirst" | "pi";
type Results = Record<Side, Figures[]>;

/** The sides take turns, so that a busy moment falls on both. */
async function measure(folder: string, job: Job, { pi, rounds }: AgentOptions): Promise<Results> {
  const repository = join(folder, "repository");
  await commitFiles(repository, job.files);
  const ours = { repository, home: join(folder, "holdpoint") };
  const results: Results = { holdpoint: [], planFirst: [], pi: [] };
  for (let round = 0; round < rounds; round++) {
    results.holdpoint.push(figuresOf(await playHoldpoint(job, ours)));
    if (pi) results.pi.push(figuresOf(await playPi(job, { repository, home: join(folder, "pi") }, pi)));
  }
  if (job === LONG) results.planFirst.push(figuresOf(await playHoldpoint(job, ours, true)));
  return results;
}

/** Plays both jobs, and gives the table. */
export async function measureAgent(home: string, options: AgentOptions): Promise<{ table: string; missed: boolean }> {
  const short = await measure(join(home, "short"), SHORT, { ...options, rounds: 1 });
  const long = await measure(join(home, "long"), LONG, options);

  let missed = false;
  const row = (name: string, results: Results, key: keyof Figures, most?: number, side: Side = "holdpoint"): string => {
    const [ours, theirs] = [side, "pi" as const].map((of) => median(results[of].map((figures) => figures[key]))) as [
      number,
      number,
    ];
    const show = (value: number): string =>
      Number.isNaN(value)
        ? ""
        : key.endsWith("Ms")
          ? `${value.toFixed(1)} ms`
          : Math.round(value).toLocaleString("en-US");
    const isRatio = key !== "instructions";
    const judged = isRatio ? ours / theirs : ours;
    const verdict = Number.isNaN(judged) ? "needs --pi" : judged > (most ?? Infinity) ? "MISSED" : "met";
    missed ||= verdict === "MISSED";
    const target = most === undefined ? "" : `≤ ${isRatio ? `${most}×` : show(most)}, ${verdict}`;
    return `| ${[name, show(theirs), show(ours), theirs ? `${(ours / theirs).toFixed(2)}×` : "", target].join(" | ")} |`;
  };
  const table = [
    "| What | pi | Holdpoint | Ratio | Target |\n| --- | --- | --- | --- | --- |",
    row("Long job: a read step", long, "readMs", 1),
    row("Long job: an edit step", long, "editMs", 1),
    row("Long job: the mean of both", long, "meanMs"),
    row("Long job: a read step, processor time", long, "readBusyMs"),
    row("Long job: an edit step, processor time", long, "editBusyMs"),
    row("Long job: requests", long, "requests"),
    row("Long job: input tokens", long, "input", 0.6),
    row("Long job: weighted tokens", long, "weighted", 0.8),
    row("Long job, planned first: input tokens", long, "input", 0.6, "planFirst"),
    row("Long job, planned first: weighted tokens", long, "weighted", 0.8, "planFirst"),
    row("Short job: input tokens", short, "input"),
    row("Instructions and tool schemas", long, "instructions", MOST_INSTRUCTIONS),
  ].join("\n");
  return { table, missed };
}
