import { count, firstLine, keepEnds, listSome } from "../../base/text";
import type { PullCheck, PullStanding, Remark } from "../../model/forge";
import { isReplyOf, withCommentsShown } from "../../model/forge-text";
import type { RunEvent } from "../events";
import type { RunPull, RunState } from "../state";

/** Of one remark, in characters. Its link has the rest. */
const MOST_KEPT = 8000;
const LONGEST_LAG_MS = 10 * 60_000;

/** All that one look at a pull request found. */
export interface Sighting {
  standing: PullStanding;
  touchedAt: string;
  checks: readonly PullCheck[];
  remarks: readonly Remark[];
  conflicts: readonly string[];
}

/** With its keys in order, since a stored value has those of its schema. */
const spelled = (value: unknown): string =>
  JSON.stringify(value, (_key, part: unknown) =>
    part && typeof part === "object" && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );

export function standingOf({ state, isDraft, head, endedAt, mergeCommit }: PullStanding): PullStanding {
  return { state, isDraft, head, endedAt, mergeCommit };
}

/** A forge takes a moment to notice a push, and until then tells of the commit before. After that, someone has gone back. */
export function isBehind({ pull, updatedAt }: RunState, { state, head }: PullStanding, now: number): boolean {
  return (
    pull?.touchedAt === null && state === "open" && head === pull.published.parent && now - updatedAt < LONGEST_LAG_MS
  );
}

/** Anyone can copy the mark of a reply. It is believed only of those who may push, and of whoever opened the pull request. */
export function withoutFalseMarks(runId: string, opener: string, remarks: readonly Remark[]): Remark[] {
  return remarks.map((remark) =>
    remark.mayWrite || remark.author === opener || !isReplyOf(runId, remark.text)
      ? remark
      : { ...remark, text: withCommentsShown(remark.text) },
  );
}

/** Nothing, unless the sighting has news. */
export function recordSighting({ id, pull }: RunState, seen: Sighting): RunEvent[] {
  if (!pull) return [];
  const known = new Map(pull.remarks.map((remark) => [remark.id, spelled(remark)]));
  const all = seen.remarks.map((remark) => ({ ...remark, text: keepEnds(remark.text, MOST_KEPT) }));
  const remarks = all.filter((remark) => known.get(remark.id) !== spelled(remark));
  const gone = [...known.keys()].filter((remarkId) => !all.some((remark) => remark.id === remarkId));
  const facts = { standing: seen.standing, checks: [...seen.checks], conflicts: [...seen.conflicts] };
  const before = { standing: standingOf(pull), checks: pull.checks, conflicts: pull.conflicts };
  const isSame = remarks.length + gone.length === 0 && spelled(facts) === spelled(before);
  if (isSame && pull.touchedAt !== null && pull.problem === null) return [];
  const added = remarks.filter((remark) => !known.has(remark.id) && !isReplyOf(id, remark.text));
  return [{ type: "pull.seen", ...facts, touchedAt: seen.touchedAt, remarks, gone, news: newsOf(pull, seen, added) }];
}

function newsOf(pull: RunPull, { standing, checks, conflicts }: Sighting, added: readonly Remark[]): string {
  const names = (some: readonly string[]): string => listSome([...new Set(some.map((name) => firstLine(name, 60)))], 3);
  const failed = checks.filter(
    ({ id, outcome }) => outcome === "failed" && !pull.checks.some((old) => old.id === id && old.outcome === outcome),
  );
  const approvals = added.filter(({ verdict }) => verdict === "approved");
  const others = added.filter(({ verdict }) => verdict !== "approved");
  const parts = [
    standing.head !== pull.head && `someone pushed ${standing.head.slice(0, 7)}`,
    failed.length > 0 && `${names(failed.map(({ name }) => name))} failed`,
    others.length > 0 && `${count(others.length, "comment")} by ${names(others.map(({ author }) => author))}`,
    approvals.length > 0 && `approved by ${names(approvals.map(({ author }) => author))}`,
    conflicts.length > 0 && pull.conflicts.length === 0 && `it conflicts in ${names(conflicts)}`,
    standing.state !== pull.state && (standing.state === "open" ? "reopened" : standing.state),
  ].filter(Boolean);
  return parts.length > 0 ? `Pull request #${pull.number}: ${parts.join("; ")}` : "";
}
