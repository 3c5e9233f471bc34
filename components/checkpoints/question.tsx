import { useState, type ReactNode } from "react";
import type { Answer } from "@/server/run/checkpoint";
import { Button } from "../ui/button";
import { Form, TextArea, type Fields } from "../ui/form";
import { Card } from "../ui/layout";
import { Confirm } from "../ui/overlays";
import { Refusal } from "../ui/states";
import { useAnswer } from "./use-answer";

/** A checkpoint's subject, and the ways to answer it. Saying yes has no single-key shortcut, so that no slip is consent. */
export function Question({
  id,
  title,
  yes,
  no,
  ifNo,
  revisable,
  terms,
  children,
}: {
  id: string;
  title: string;
  yes: string;
  no: string;
  ifNo: string;
  revisable?: boolean;
  /** What the subject's own fields add to a yes. */
  terms?: (field: Fields) => Partial<Answer>;
  children: ReactNode;
}): ReactNode {
  const answer = useAnswer(id);
  const [asking, setAsking] = useState<"revise" | "reject" | null>(null);
  const ask = (decision: typeof asking): void => {
    answer.reset();
    setAsking(decision);
  };
  return (
    <Card title={title} className="border-hold/50">
      <Form onSubmit={(field) => answer.give("approve", terms?.(field))}>
        {children}
        {!asking && <Refusal error={answer.error} />}
        <div className="flex flex-wrap gap-2">
          <Button type="submit" look="primary" busy={answer.isPending}>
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
        </div>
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
          onConfirm={(field) => answer.give(asking, { note: field("note") })}
          onClose={() => ask(null)}
        >
          <TextArea name="note" label={asking === "revise" ? "What should change" : "Why (optional)"} />
        </Confirm>
      )}
    </Card>
  );
}
