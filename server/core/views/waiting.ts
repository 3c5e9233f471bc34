import { count, firstLine } from "../base/text";
import type { Holder, Wait } from "../model/wait";
import { retryDelay } from "../run/retry";
import type { Status } from "../run/events";
import { isRunnable, type RunState } from "../run/state";

const WAITED_FOR: Record<Wait["for"], string> = {
  checks: "a turn to run checks",
  yarn: "a turn to install with yarn",
  base_check: "the check of the project's base",
  landing: "a turn to land",
  provider: "the provider",
};

/** What a queued run is doing. */
export const WAITING_FOR_WORKER = "Waiting for a free worker";

export const waitedFor = (what: Wait["for"]): string => WAITED_FOR[what];

/** What a run waits for, or null if it is at work or needs a person. */
export function describeWait({ status, recovery: { wait }, agent }: RunState): string | null {
  if (status !== "working" || !wait) return null;
  if (wait.for !== "provider") return `Waiting for ${wait.for ? WAITED_FOR[wait.for] : "its turn"}`;
  const failures = agent?.modelFailures ?? [];
  const pause = count(Math.ceil((retryDelay(failures) ?? 0) / 1000), "second");
  const what = failures.at(-1)?.cause === "rate_limit" ? "the provider's rate limit" : "the provider to recover";
  return `Waiting ${pause} for ${what}`;
}

/** The part of a run's row that tells of its place in line. */
export interface OpenRun {
  id: string;
  projectId: string;
  title: string;
  status: Status;
  wait?: Partial<Wait>;
  lands?: boolean;
}

/**
 * Who comes before a run that waits. `open` are all open runs, in the queue's order. The queue and the line to land
 * are read from those, since to record each move up a line would take a write for every run in it.
 */
export function aheadOf(id: string, open: readonly OpenRun[]): Holder[] {
  const place = open.findIndex((row) => row.id === id);
  const run = open[place];
  if (!run || !isRunnable(run.status)) return [];
  const atWork = open.filter((row) => row.id !== id && row.status === "working" && row.wait?.for !== "landing");
  const holders = (rows: OpenRun[]): Holder[] => rows.map(({ id: runId, projectId }) => ({ runId, projectId }));
  if (run.status === "queued")
    return holders([...atWork, ...open.slice(0, place).filter(({ status }) => status === "queued")]);
  if (run.wait?.for === "landing") return holders(atWork.filter((row) => row.lands && row.projectId === run.projectId));
  return run.wait?.behind ?? [];
}

const MOST_NAMED = 2;

/** Words, of which those with a `holder` are its name. */
export type Phrase = { text: string; holder?: Holder }[];

/** As ", behind A, B and 3 more". Empty if nobody is ahead. */
export function describeAhead(
  ahead: readonly Holder[],
  open: readonly OpenRun[],
  nameOf: (projectId: string) => string,
): Phrase {
  const named = ahead.slice(0, MOST_NAMED).flatMap((holder, index) => {
    const title = open.find(({ id }) => id === holder.runId)?.title;
    const what = holder.runId ? (title ? `“${firstLine(title, 40)}”` : `run ${holder.runId}`) : "the base check";
    const before = index === 0 ? ", behind " : ahead.length > MOST_NAMED ? ", " : " and ";
    return [{ text: before }, { text: `${what} in ${nameOf(holder.projectId)}`, holder }];
  });
  return ahead.length > MOST_NAMED ? [...named, { text: ` and ${ahead.length - MOST_NAMED} more` }] : named;
}
