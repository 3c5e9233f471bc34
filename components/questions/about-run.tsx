import type { ReactNode } from "react";
import { count } from "@/server/core/base/text";
import { answerHeading } from "@/server/core/views/narrate";
import type { RunView } from "@/server/core/views/view";
import { Modal } from "../ui/dialogs";
import { Fold } from "../ui/form";
import { Card } from "../ui/layout";
import { useFollowing } from "../ui/use-following";
import { Answer } from "./answer";
import { AskForm, Exchange } from "./thread";

const exchanges = (ids: readonly string[]): ReactNode => ids.map((id) => <Exchange key={id} runId={id} />);

/** The latest question about a run, and the earlier ones folded away. */
export function QuestionsCard({ run: { questions } }: { run: RunView }): ReactNode {
  const earlier = questions.slice(0, -1);
  return (
    <Card title="Questions">
      {earlier.length > 0 && (
        <Fold title={count(earlier.length, "earlier question")}>
          <div className="flex flex-col gap-4">{exchanges(earlier)}</div>
        </Fold>
      )}
      <div className="max-h-80 overflow-y-auto">{exchanges(questions.slice(-1))}</div>
    </Card>
  );
}

/** A request for changes that was only answered would otherwise look as if nothing had come of it. */
export function ReplyCard({ run }: { run: RunView }): ReactNode {
  return (
    <Card title={answerHeading(Boolean(run.pull))} aside="The verdict stands" className="border-busy/50">
      <Answer run={run} />
    </Card>
  );
}

/** It opens over the page, so that a reviewer keeps their place in the diff. */
export function AskModal({ run, onClose }: { run: RunView; onClose: () => void }): ReactNode {
  const following = useFollowing();
  return (
    <Modal
      wide
      title="Ask about this run"
      description="The answer comes from the run’s conversation and its files. Asking changes nothing."
      onClose={onClose}
    >
      {run.questions.length > 0 && (
        <div ref={following} className="max-h-[50dvh] overflow-y-auto">
          <div className="flex flex-col gap-4">{exchanges(run.questions)}</div>
        </div>
      )}
      <AskForm autoFocus run={run} label="Your question" placeholder="How did you test this?" />
    </Modal>
  );
}
