import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { RunView } from "@/server/run/view";
import { api, showRun } from "../data/api";
import { reasonWords } from "../metrics/facts";
import { LimitFields, readLimits } from "../new-task/limit-fields";
import { ModelInput } from "../new-task/model-input";
import { GoOnRegardless } from "../projects/go-on-regardless";
import { Button, LinkButton } from "../ui/button";
import { Fold, Form, TextArea } from "../ui/form";
import { Card } from "../ui/layout";
import { Markdown } from "../ui/markdown";
import { Refusal } from "../ui/states";
import { Pre, Prose } from "../ui/text";

/** Stops that are not the agent's doing, so that a note to it wouldn't help. */
const BEYOND_THE_AGENT = ["provider", "environment", "merge", "crash"];

export function StopPanel({ run }: { run: RunView }): ReactNode {
  const resume = useMutation(api.runs.resume.mutationOptions({ onSuccess: showRun }));
  const { reason, message } = run.stop ?? { reason: "", message: "" };
  const asks = reason === "question";
  const [sentence = "", ...output] = asks ? [message] : message.split("\n");
  const limits = <LimitFields present={run.limits} />;
  return (
    <Card title={asks ? "The agent has a question" : reasonWords(reason)} className="border-hold/50">
      {asks ? <Markdown>{sentence}</Markdown> : <Prose>{sentence}</Prose>}
      {output.length > 0 && <Pre label="Output">{output.join("\n")}</Pre>}
      <Form
        onSubmit={(field) =>
          resume.mutate({
            runId: run.id,
            note: field("note"),
            model: field("model") || undefined,
            limits: readLimits(field),
          })
        }
      >
        {(reason === "budget" || reason === "attempts") && limits}
        {!BEYOND_THE_AGENT.includes(reason) && (
          <TextArea name="note" rows={2} label={asks ? "Your answer" : "Advice for the agent (optional)"} />
        )}
        {["provider", "stuck", "attempts", "loop", "format"].includes(reason) && (
          <ModelInput label="Another model (optional)" placeholder={run.task.model ?? "provider:id"} />
        )}
        {["stuck", "loop", "format"].includes(reason) && (
          <Fold keep title="Raise a limit">
            {limits}
          </Fold>
        )}
        <Refusal error={resume.error} />
        <div className="flex flex-wrap gap-2">
          <Button type="submit" look="primary" busy={resume.isPending}>
            {asks ? "Answer and resume" : "Resume"}
          </Button>
          {run.mayLandAsBranch && (
            <Button disabled={resume.isPending} onClick={() => resume.mutate({ runId: run.id, asBranch: true })}>
              Land on a new branch instead
            </Button>
          )}
          {reason === "provider" && <LinkButton href="/settings#model">Check the model’s settings</LinkButton>}
          <GoOnRegardless run={run} />
          {reason === "environment" && (
            <LinkButton href={`/projects/${run.projectId}`}>Check the project’s commands</LinkButton>
          )}
        </div>
      </Form>
    </Card>
  );
}
