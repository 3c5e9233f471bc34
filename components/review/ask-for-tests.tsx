import { FlaskConical } from "lucide-react";
import { useState, type ReactNode } from "react";
import { count } from "@/server/core/base/text";
import { askForTests, type Evidence } from "@/server/core/model/evidence";
import type { RunView } from "@/server/core/views/view";
import { useAnswer } from "../checkpoints/use-answer";
import { useAddress } from "../data/use-address";
import { useDraft } from "../data/use-stored";
import { Button } from "../ui/button";
import { Confirm } from "../ui/dialogs";
import { DraftArea } from "../ui/draft-area";
import { Refusal } from "../ui/states";
import { Pre } from "../ui/text";
import { forgetReview, storedNames, type Review } from "./use-review";

interface Props {
  run: RunView;
  review: Review;
  evidence: Evidence;
}

/** Sends the gaps to whoever made the change. */
export function AskForTests(props: Props): ReactNode {
  return props.run.review ? <AskTheAuthor {...props} /> : <AskTheAgent {...props} />;
}

function Offer({ busy, onClick, children }: { busy?: boolean; onClick: () => void; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-1.5">
      <Button busy={busy} aria-describedby="asking-for-tests" onClick={onClick}>
        {!busy && <FlaskConical />}
        Ask for tests
      </Button>
      <p id="asking-for-tests" className="min-w-0 flex-1 basis-56 text-muted">
        {children}
      </p>
    </div>
  );
}

function useLeaving(): () => void {
  const [, setParams] = useAddress();
  return () => {
    setParams({ tab: null });
    scrollTo({ top: 0 });
  };
}

/** One click must not send words that are half written. The change comes back, and they wait for it. */
function AskTheAgent({ run, review, evidence }: Props): ReactNode {
  const answer = useAnswer(review.checkpointId);
  const leave = useLeaving();
  const [note] = useDraft(storedNames(run).request);
  const comments = review.comments?.drafts.length ?? 0;
  const unsent = [comments > 0 && count(comments, "line comment"), note && "note"].filter(Boolean).join(" and ");
  return (
    <>
      <Offer busy={answer.isPending} onClick={() => answer.give("revise", { note: askForTests(evidence) }, leave)}>
        Sends these gaps to the agent.{unsent && ` Your ${unsent} will be kept, unsent, for the next review.`}
      </Offer>
      <Refusal error={answer.error} />
    </>
  );
}

/** With no agent, a request ends the review. So it is confirmed first, and what the reviewer has written goes along. */
function AskTheAuthor({ run, review, evidence }: Props): ReactNode {
  const answer = useAnswer(review.checkpointId);
  const leave = useLeaving();
  const [isAsking, setAsking] = useState(false);
  const comments = review.comments?.drafts ?? [];
  const request = askForTests(evidence);
  const send = (own: string): void =>
    answer.give("revise", { note: [request, own].filter(Boolean).join("\n\n"), comments }, () => {
      forgetReview(run);
      leave();
    });
  return (
    <>
      <Offer
        onClick={() => {
          answer.reset();
          setAsking(true);
        }}
      >
        Ends this review with a request to whoever sent the work.
      </Offer>
      {isAsking && (
        <Confirm
          title="Ask for tests"
          description="This review ends. Whoever sent the work can read your request, and send the work again."
          verb="Send the request"
          command={answer}
          onConfirm={(field) => send(field("note"))}
          onClose={() => setAsking(false)}
        >
          <Pre label="The request">{request}</Pre>
          <DraftArea draft={storedNames(run).request} name="note" label="Anything else (optional)" />
          {comments.length > 0 && (
            <p className="text-muted">Your {count(comments.length, "line comment")} will be sent too.</p>
          )}
        </Confirm>
      )}
    </>
  );
}
