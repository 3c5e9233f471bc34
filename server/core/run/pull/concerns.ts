import { count, firstLine, listSome } from "../../base/text";
import { STATUS_NAME, type PullCheck, type Remark } from "../../model/forge";
import { isReplyOf } from "../../model/forge-text";
import type { RunEvent } from "../events";
import type { RunState } from "../state";

/** Something on a pull request that asks for an answer. */
export type Concern = {
  key: string;
  /** It has neither gone to the agent nor been left by a person. */
  isNew: boolean;
  /** It may go to the agent though nobody has chosen it. */
  isTrusted: boolean;
} & ({ kind: "check"; check: PullCheck } | { kind: "remark"; remark: Remark } | { kind: "conflict"; paths: string[] });

/** Bots and passers-by write in a pull request's conversation all day, so there only those who may push count. */
function asksForAnswer({ kind, mayWrite, verdict, text, isResolved }: Remark): boolean {
  if (isResolved || verdict === "approved") return false;
  return kind === "comment" ? mayWrite : text.trim() !== "" || verdict === "changes_requested";
}

export function concernsOf({ id, pull }: Pick<RunState, "id" | "pull">): Concern[] {
  if (pull?.state !== "open" || pull.isReviewed) return [];
  const known = (key: string, isTrusted = true): Pick<Concern, "key" | "isNew" | "isTrusted"> => ({
    key,
    isNew: !pull.handled.includes(key),
    isTrusted,
  });
  const paths = [...pull.conflicts];
  return [
    ...(paths.length > 0 ? [{ ...known(`conflict ${pull.head}`), kind: "conflict", paths } as const] : []),
    ...pull.checks
      .filter(({ name, outcome }) => outcome === "failed" && name !== STATUS_NAME)
      .map((check) => ({ ...known(`check ${check.id}`), kind: "check", check }) as const),
    ...pull.remarks
      .filter((remark) => asksForAnswer(remark) && !isReplyOf(id, remark.text))
      .map((remark) => ({ ...known(`remark ${remark.id}`, remark.mayWrite), kind: "remark", remark }) as const),
  ];
}

export const newConcerns = (run: RunState): Concern[] => concernsOf(run).filter(({ isNew }) => isNew);

/** The run has no work in hand but to wait for its pull request, or for a person who is needed there. */
export function waitsOnPull({ pull, status, stop }: RunState): boolean {
  return pull !== null && (status === "done" || stop?.reason === "pull_request");
}

export function describeConcerns(concerns: readonly Concern[], target: string): string {
  const checks = concerns.flatMap((concern) => (concern.kind === "check" ? firstLine(concern.check.name, 60) : []));
  const remarks = concerns.filter(({ kind }) => kind === "remark").length;
  return [
    concerns.some(({ kind }) => kind === "conflict") && `a conflict with ${target}`,
    checks.length > 0 && `${count(checks.length, "failed check")} (${listSome(checks, 3)})`,
    remarks > 0 && count(remarks, "comment"),
  ]
    .filter(Boolean)
    .join(", ");
}

/** Brings the run to a person while its pull request has new concerns, and lets it go when none is left. */
export function callForPerson(run: RunState): RunEvent[] {
  if (!run.pull || !waitsOnPull(run)) return [];
  const concerns = newConcerns(run);
  if (concerns.length === 0) return run.stop ? [{ type: "pull.settled", keys: [] }] : [];
  const message = `Pull request #${run.pull.number} has ${describeConcerns(concerns, run.task.target)}.`;
  return run.stop?.message === message ? [] : [{ type: "run.blocked", reason: "pull_request", message }];
}

/** A person leaves these concerns as they are. */
export function leaveConcerns(run: RunState, keys: readonly string[]): RunEvent[] {
  const left = newConcerns(run).flatMap(({ key }) => (keys.includes(key) ? key : []));
  return left.length > 0 ? [{ type: "pull.settled", keys: left }] : [];
}
