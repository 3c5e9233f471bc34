import { firstLine, listSome } from "../core/base/text";
import type { Remark, Reply } from "../core/model/forge";
import type { PullView } from "../core/views/pull";
import { describePullStanding } from "../core/views/status";
import { printable, printableBlock } from "./check/printable";

function describeRemark({ author, mayWrite, place, text }: Remark): string {
  const where = place ? ` at ${place.path}${place.line ? `:${place.line}` : ""}` : "";
  // A harmless first line must not pass for the whole comment.
  const words = firstLine(text.replace(/\s+/g, " "), 200);
  return `${author}${mayWrite ? "" : " (no write access)"}${where}: ${words || "requests changes"}`;
}

export function pullLines(pull: PullView): string[] {
  const { checks, remarks, concerns, conflicts, problem, unvouched } = pull;
  const isNew = (id: string): boolean =>
    concerns.some((concern) => concern.kind === "remark" && concern.id === id && concern.isNew);
  const details = [
    problem && `That may be out of date. ${problem}`,
    ...checks.map(({ name, outcome }) => `${name}: ${outcome}`),
    conflicts.length > 0 && `It conflicts in ${listSome(conflicts)}`,
    ...remarks.filter(({ id }) => isNew(id)).map(describeRemark),
    concerns.some(({ isNew, isTrusted }) => isNew && !isTrusted) &&
      "A comment by someone without write access goes to the agent only if you tick it on the run's page.",
    !pull.isVouched &&
      !pull.round &&
      (unvouched ?? `Nobody has approved its head, ${pull.head.slice(0, 7)}: holdpoint review ${pull.url}`),
  ].flatMap((line) => (line ? `  ${line}` : []));
  return [`${describePullStanding(pull)}: ${pull.url}`, ...(pull.state === "open" ? details : [])].map(printable);
}

/** What a checkpoint asks when its round has changed no file, so that there is no commit to show. */
export function askWithoutCommit({ number }: PullView, replies: number): string {
  return replies > 0
    ? `Reply on pull request #${number}? No commit is added.`
    : `End this round? Pull request #${number} gets no commit and no reply.`;
}

/** They are posted on approval, so they are shown whole. */
export function replyLines(replies: readonly Reply[], pull: PullView | undefined): string[] {
  const drafted = replies.flatMap(({ to, text }) => {
    const remark = pull?.remarks.find(({ id }) => id === to);
    return [
      printable(`With a reply to ${remark ? describeRemark(remark) : "a deleted comment"}`),
      ...printableBlock(text),
    ];
  });
  const unanswered = (pull?.remarks ?? []).filter(
    ({ id, isInRound }) => isInRound && !replies.some(({ to }) => to === id),
  );
  return [...drafted, ...unanswered.map((remark) => printable(`With no reply to ${describeRemark(remark)}`))];
}
