import { useState, type ReactNode } from "react";
import type { Answer } from "@/server/core/model/checkpoint";
import type { RunView } from "@/server/core/views/view";
import { useCaller, useWhyNotApprove } from "../data/use-caller";
import { store } from "../data/use-stored";
import { Button } from "../ui/button";
import { DraftArea } from "../ui/draft-area";
import { Form, type Fields } from "../ui/form";
import { Card } from "../ui/layout";
import { Confirm } from "../ui/dialogs";
import { Refusal } from "../ui/states";
import { useAnswer } from "./use-answer";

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
  const draft = `answer:${id}`;
  const give = (decision: Answer["decision"], rest?: Partial<Answer>): void =>
    answer.give(decision, rest, () => store(draft, null));
  const [asking, setAsking] = useState<"revise" | "reject" | null>(null);
  const ask = (decision: typeof asking): void => {
    answer.reset();
    setAsking(decision);
  };
  return (
    <Card title={title} className="border-hold/50">
      <Form onSubmit={(field) => give("approve", terms?.(field))}>
        {children}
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
          onConfirm={(field) => give(asking, { note: field("note") })}
          onClose={() => ask(null)}
        >
          <DraftArea draft={draft} name="note" label={asking === "revise" ? "What should change" : "Why (optional)"} />
        </Confirm>
      )}
    </Card>
  );
}
