import { sameFiles } from "../model/change";
import { STATUS_NAME, type ForgeKind, type PullStatus } from "../model/forge";
import { isReplyOf, replyWords } from "../model/forge-text";
import { concernsOf, type Concern } from "../run/pull/concerns";
import { whyNoHandOver } from "../run/pull/handing-over";
import type { RunPull, RunState } from "../run/state";

export interface PullSummary {
  url: string;
  state: PullStatus;
}

/** What a page is told of a run's pull request. */
export interface PullView extends Omit<
  RunPull,
  "published" | "round" | "handled" | "touchedAt" | "newsSeq" | "remarks"
> {
  forge: ForgeKind;
  /** False until the forge has been asked about the present head. Till then, no checks doesn't mean that there are none. */
  isSeen: boolean;
  /** `isOwn`: Holdpoint posted it, as an approved reply. `isInRound`: the answer in the making was asked to reply to it. */
  remarks: (RunPull["remarks"][number] & { isOwn: boolean; isInRound: boolean })[];
  /** The latest commit that this run has had approved, and whether the head has Holdpoint's status, from any run. */
  approved: string;
  isVouched: boolean;
  /** Why the approved commit got no status. */
  unvouched: string | null;
  /** `id` is the check's or the remark's. */
  concerns: (Pick<Concern, "key" | "kind" | "isNew" | "isTrusted"> & { id: string | null })[];
  mayHandOver: boolean;
  /** Set while an answer is in the making. Without `changesFiles`, approving it adds no commit. */
  round: { changesFiles: boolean } | null;
}

export const pullSummaryOf = ({ pull }: RunState): PullSummary | null => pull && { url: pull.url, state: pull.state };

export function pullViewOf(run: RunState): PullView | undefined {
  const { id, pull, delivery, change } = run;
  if (!pull || !delivery?.pull) return undefined;
  const { number, url, state, isDraft, isReviewed, head, openedAt, endedAt, mergeCommit, checks, conflicts } = pull;
  const { landed } = pull.published;
  const start = pull.round?.start;
  const unvouched = landed.delivered?.pull?.unvouched ?? null;
  const isSeen = pull.touchedAt !== null;
  const hasStatus = checks.some(({ name, outcome }) => name === STATUS_NAME && outcome === "passed");
  return {
    ...{ number, url, state, isDraft, isReviewed, head, openedAt, endedAt, mergeCommit, checks, conflicts },
    forge: delivery.pull.repository.kind,
    problem: pull.problem,
    rounds: pull.rounds,
    wasDropped: pull.wasDropped,
    isSeen,
    remarks: pull.remarks.map((remark) => {
      const isOwn = isReplyOf(id, remark.text);
      return {
        ...remark,
        isOwn,
        isInRound: pull.round?.remarks.includes(remark.id) ?? false,
        text: isOwn ? replyWords(remark.text) : remark.text,
      };
    }),
    approved: landed.commit,
    isVouched: hasStatus || (head === landed.commit && !unvouched),
    unvouched,
    concerns: concernsOf(run).map((concern) => {
      const { key, kind, isNew, isTrusted } = concern;
      const subject = concern.kind === "check" ? concern.check : concern.kind === "remark" ? concern.remark : null;
      return { key, kind, isNew, isTrusted, id: subject?.id ?? null };
    }),
    mayHandOver: whyNoHandOver(run) === null,
    round: pull.round && {
      changesFiles: change.base !== start?.base || !sameFiles(change.files, start.files),
    },
  };
}
