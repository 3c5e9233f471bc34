import { useRef, useState, type ReactNode } from "react";
import type { Answer } from "@/server/core/model/checkpoint";
import type { RunView } from "@/server/core/views/view";
import { Composer } from "../compose/composer";
import { useMessage } from "../compose/use-message";
import { useCaller, useWhyNotApprove } from "../data/use-caller";
import { ChangeDone, readDone } from "../new-task/done-fields";
import { answerDraft } from "../run/left-words";
import { Button } from "../ui/button";
import { fieldsOf, Form, TextArea, type Fields } from "../ui/form";
import { Card } from "../ui/layout";
import { Confirm } from "../ui/dialogs";
import { Refusal } from "../ui/states";
import { useAnswer, type Terms } from "./use-answer";

/** A checkpoint's subject, and the ways to answer it. Saying yes has no single-key shortcut, so a stray key can't approve. */
export function Question({
  id,
  run,
  title,
  yes,
  no,
  ifNo,
  revisable,
  terms,
  children,
}: {
  id: string;
  run: RunView;
  title: string;
  yes: string;
  no: string;
  ifNo: string;
  revisable?: boolean;
  /** Reads what the subject's own fields add to an approval. */
  terms?: (field: Fields) => Partial<Answer>;
  children: ReactNode;
}): ReactNode {
  const answer = useAnswer(id);
  const [{ is }, whyNot] = [useCaller(), useWhyNotApprove(run)];
  const message = useMessage(answerDraft(id));
  const form = useRef<HTMLFormElement>(null);
  // A new criterion goes with whichever answer is given.
  const give = (decision: Answer["decision"], rest?: Terms): void =>
    answer.give(
      decision,
      { ...rest, done: form.current ? readDone(fieldsOf(form.current)) : undefined },
      message.clear,
    );
  const [asking, setAsking] = useState<"revise" | "reject" | null>(null);
  const ask = (decision: typeof asking): void => {
    answer.reset();
    setAsking(decision);
  };
  return (
    <Card title={title} className="border-hold/50">
      <Form ref={form} onSubmit={(field) => give("approve", terms?.(field))}>
        {children}
        {is("member") && <ChangeDone run={run} />}
        {!asking && <Refusal error={answer.error} />}
        {whyNot && <p className="font-medium text-hold">{whyNot}</p>}
        <fieldset disabled={!is("member")} className="flex min-w-0 flex-wrap gap-2">
          <Button type="submit" look="primary" disabled={whyNot !== null} busy={answer.isPending}>
            {yes}
          </Button>
          {revisable && (
            <Button shortcut="r" onClick={() => ask("revise")}>
              Request changes
            </Button>
          )}
          <Button look="danger" shortcut="x" onClick={() => ask("reject")}>
            {no}
          </Button>
        </fieldset>
      </Form>
      {asking && (
        <Confirm
          {...(asking === "revise"
            ? {
                title: "Request changes",
                description: "The agent plans again, with your note.",
                verb: "Send to the agent",
              }
            : { title: `${no}?`, description: ifNo, verb: no, danger: true })}
          command={answer}
          onConfirm={() => give(asking, { note: message.text, attachments: asking === "revise" ? message.files : [] })}
          onClose={() => ask(null)}
        >
          {asking === "revise" ? (
            <Composer rows={3} label="What should change" message={message} place={{ runId: run.id }} />
          ) : (
            <TextArea
              label="Why (optional)"
              value={message.text}
              onChange={({ target }) => message.setText(target.value)}
            />
          )}
        </Confirm>
      )}
    </Card>
  );
}
