import { GitBranch, GitMerge, GitPullRequestArrow, MessageCircle } from "lucide-react";
import { useState, type ReactNode } from "react";
import { count } from "@/server/core/base/text";
import type { Answer } from "@/server/core/model/checkpoint";
import { missingConfirmations, reviewBatches } from "@/server/core/model/confirmations";
import { isUnchecked, isWeakening } from "@/server/core/model/finding-kinds";
import { landingBranch } from "@/server/core/model/landing-branch";
import type { Verdict } from "@/server/core/model/verdict";
import { describePullStanding } from "@/server/core/views/status";
import type { RunView } from "@/server/core/views/view";
import { useAnswer, type Terms } from "../checkpoints/use-answer";
import { Composer } from "../compose/composer";
import { useMessage } from "../compose/use-message";
import { useAddress } from "../data/use-address";
import { useWhyNotApprove } from "../data/use-caller";
import { approvalWords, makesCommit, onlyVouches, ROUND_ENDS } from "../landing/words";
import { ChangeDone, readDone } from "../new-task/done-fields";
import { DraftPreview } from "../pull/draft-preview";
import { Replies, useReplies } from "../pull/replies";
import { Button } from "../ui/button";
import { DraftArea } from "../ui/draft-area";
import { Confirm } from "../ui/dialogs";
import { Notice } from "../ui/states";
import { Badge } from "../ui/status";
import { Code } from "../ui/text";
import { useBranchNews } from "./review-notices";
import { forgetReview, storedNames, type Review } from "./use-review";

/** What approving leaves behind. */
function Outcome({ run, base, replies }: { run: RunView; base: string; replies: number }): ReactNode {
  if (onlyVouches(run))
    return (
      <>
        A status for <Code>{run.review?.commit.slice(0, 7)}</Code>. Nothing is merged.
      </>
    );
  if (run.pull) {
    const said = replies === 1 ? "1 reply" : `${replies || "no"} replies`;
    return `${makesCommit(run) ? "One more commit" : "No new commit"}, and ${said}.`;
  }
  return (
    <>
      One commit on top of <Code>{base.slice(0, 7)}</Code>
      {run.delivery && (
        <>
          , on <Code>{landingBranch(run)}</Code>
        </>
      )}
      .
    </>
  );
}

/** Names the consequence, and says why the button is off when it is. */
export function MergeBar({
  run,
  review,
  verdict,
  acknowledged,
}: {
  run: RunView;
  review: Review;
  verdict: Verdict;
  acknowledged: ReadonlySet<string>;
}): ReactNode {
  const answer = useAnswer(review.checkpointId);
  const request = useMessage(storedNames(run).request);
  const ended =
    run.pull && run.pull.state !== "open" ? `${describePullStanding(run.pull)}, so nothing can be added.` : null;
  const whyNot = useWhyNotApprove(run) ?? ended;
  const branchNews = useBranchNews(run);
  const [, setParams] = useAddress();
  const [asking, setAsking] = useState<Answer["decision"] | null>(null);
  const ask = (decision: typeof asking): void => {
    answer.reset();
    setAsking(decision);
  };
  const give = (decision: Answer["decision"], rest: Terms): void =>
    answer.give(decision, rest, () => {
      request.clear();
      forgetReview(run);
      setParams({ tab: null });
      scrollTo({ top: 0 });
    });

  const batches = reviewBatches(run.files).flatMap((batch, index) =>
    batch.every((file) => review.isViewed(file)) ? [`batch:${index}`] : [],
  );
  const confirmed = [...acknowledged, ...batches];
  const gaps = verdict.findings.flatMap((finding, index) => (isUnchecked(finding) ? [`finding:${index}`] : []));
  const unconfirmed = missingConfirmations(verdict, run.files, [...confirmed, ...gaps]);
  const missing = gaps.every((id) => acknowledged.has(id))
    ? unconfirmed && `Confirm ${unconfirmed} first.`
    : `Acknowledge what was not checked${unconfirmed ? `, and confirm ${unconfirmed},` : ""} first.`;
  const awaitsFinding = verdict.findings.some(
    (finding, index) => isWeakening(finding) && !acknowledged.has(`finding:${index}`),
  );
  const comments = review.comments?.drafts ?? [];
  const requestLabel = comments.length > 0 ? "Anything else (optional)" : "What should change";
  const replies = useReplies(run);
  const posted = replies.filter(({ to, text }) => text.trim() && run.pull?.remarks.some(({ id }) => id === to));
  const { consequence, ...approval } = approvalWords(run, posted.length);
  const opensPull = run.delivery?.pull !== undefined && !run.delivery.pull.existing;
  const Icon = run.delivery?.pull ? GitPullRequestArrow : run.delivery ? GitBranch : GitMerge;
  const message = makesCommit(run) && (
    <DraftArea
      mono
      draft={storedNames(run).message}
      name="message"
      label="Commit message"
      rows={replies.length > 0 ? 5 : 10}
      defaultValue={run.checkpoint?.kind === "merge" ? run.checkpoint.message : ""}
    />
  );
  const dialog = { command: answer, onClose: () => ask(null) };

  return (
    <div className="sticky bottom-0 z-20 -mx-3 flex flex-wrap items-center gap-2 border-t bg-surface px-3 py-3 sm:bottom-3 sm:mx-0 sm:rounded-lg sm:border sm:px-4 sm:shadow-lg">
      <p id="merge-standing" className="min-w-0 flex-1 basis-full text-muted md:basis-0">
        {whyNot || missing ? (
          <span className="font-medium text-hold">
            {whyNot ?? missing}{" "}
            {!whyNot && awaitsFinding && (
              <button
                type="button"
                className="link font-normal"
                onClick={() => document.getElementById("findings")?.scrollIntoView()}
              >
                Show
              </button>
            )}
          </span>
        ) : (
          <Outcome run={run} base={verdict.base} replies={posted.length} />
        )}
      </p>
      <Button aria-label="Ask about this change" onClick={() => setParams({ ask: 1 })}>
        <MessageCircle />
        <span className="max-sm:hidden">Ask</span>
      </Button>
      <Button look="danger" shortcut="x" className="max-sm:flex-1" onClick={() => ask("reject")}>
        Reject
      </Button>
      {review.comments && (
        <Button shortcut="r" className="max-sm:flex-1" onClick={() => ask("revise")}>
          Request changes{comments.length > 0 && ` (${comments.length})`}
        </Button>
      )}
      <Button
        look="primary"
        shortcut="m"
        className="max-w-full max-sm:w-full"
        disabled={whyNot !== null || missing !== null}
        aria-describedby="merge-standing"
        onClick={() => ask("approve")}
      >
        <Icon />
        <span className="truncate">{consequence}</span>
      </Button>

      {asking === "approve" && (
        <Confirm
          {...dialog}
          {...approval}
          wide={opensPull || replies.length > 0}
          onConfirm={(field) =>
            give("approve", {
              confirmed,
              message: message ? field("message") : undefined,
              replies: replies.length > 0 ? replies.map(({ to, text }) => ({ to, text })) : undefined,
            })
          }
        >
          {opensPull ? (
            <div className="grid items-start gap-4 md:grid-cols-2">
              <div className="flex min-w-0 flex-col gap-4">{message}</div>
              <DraftPreview run={run} />
            </div>
          ) : (
            message
          )}
          <Replies run={run} replies={replies} />
          {branchNews && <Notice tone="hold">{branchNews}</Notice>}
          {run.branch && (
            <Notice tone="hold">Commits on {run.branch} are part of this only if you have handed it back since.</Notice>
          )}
          {comments.length > 0 && (
            <Notice tone="hold">Your {count(comments.length, "line comment")} will not be sent.</Notice>
          )}
        </Confirm>
      )}
      {asking === "revise" && (
        <Confirm
          {...dialog}
          title="Request changes"
          description={
            onlyVouches(run)
              ? "This review ends, and gives no status. Your request is kept here, and is not posted on the pull request."
              : run.review
                ? "This review ends. Whoever sent the work can read your request, and send the work again."
                : "The agent goes on from its present work, and the result comes back to you through the gate."
          }
          verb={onlyVouches(run) ? "End the review" : run.review ? "Send the request" : "Send to the agent"}
          onConfirm={(field) =>
            run.review
              ? give("revise", { note: field("note"), comments })
              : give("revise", { note: request.text, attachments: request.files, comments, done: readDone(field) })
          }
        >
          {run.review ? (
            <DraftArea draft={storedNames(run).request} name="note" label={requestLabel} rows={4} />
          ) : (
            <Composer message={request} place={{ runId: run.id }} label={requestLabel} rows={4} />
          )}
          {comments.map((comment, index) => (
            <div key={index} className="flex items-start justify-between gap-2 text-muted">
              <p className="line-clamp-2">
                <Code>{`${comment.path}:${comment.line}`}</Code>{" "}
                {!run.files.some(({ path, version }) => path === comment.path && version === comment.version) && (
                  <Badge tone="hold">Outdated</Badge>
                )}{" "}
                {comment.text}
              </p>
              <Button
                small
                look="quiet"
                onClick={() => review.comments?.set(comments.filter((other) => other !== comment))}
              >
                Delete
              </Button>
            </div>
          ))}
          <ChangeDone run={run} />
        </Confirm>
      )}
      {asking === "reject" && (
        <Confirm
          {...dialog}
          danger
          title={run.pull ? "Reject this round?" : "Reject this change?"}
          description={
            run.pull
              ? ROUND_ENDS
              : onlyVouches(run)
                ? "The run ends. The pull request stays as it is, and gets no status."
                : "The run ends, and your repository stays as it is."
          }
          verb={run.pull ? "Reject the round" : "Reject the change"}
          onConfirm={(field) => give("reject", { note: field("note") })}
        >
          <DraftArea draft={storedNames(run).reason} name="note" label="Why (optional)" />
        </Confirm>
      )}
    </div>
  );
}
