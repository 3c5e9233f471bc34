import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { FORGE_NAMES } from "@/server/core/model/forge";
import { isMonthlyCap } from "@/server/core/run/budget";
import type { RunView } from "@/server/core/views/view";
import { Composer } from "../compose/composer";
import { useMessage } from "../compose/use-message";
import { api, showRun } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useFormDraft } from "../data/use-form-draft";
import { reasonWords } from "../metrics/facts";
import { ChangeDone, readDone } from "../new-task/done-fields";
import { LimitFields, readLimits } from "../new-task/limit-fields";
import { ModelInput } from "../new-task/model-input";
import { GoOnRegardless } from "../projects/go-on-regardless";
import { Button, LinkButton } from "../ui/button";
import { Fold, Form } from "../ui/form";
import { Card } from "../ui/layout";
import { Refusal } from "../ui/states";
import { adviceDraft } from "./left-words";
import { StopMessage } from "./stop-message";

/** Stops that are not the agent's doing, so that a note to it wouldn't help. */
const BEYOND_THE_AGENT = ["provider", "environment", "merge", "crash"];

/** This many more are offered to a run that has used up its limit, since it has none left to resume with. */
const FURTHER_ATTEMPTS = 2;

export function StopPanel({ run }: { run: RunView }): ReactNode {
  const draft = adviceDraft(run);
  return <Stop key={`${draft} ${run.stop?.reason}`} run={run} draft={draft} />;
}

/** Only an agent that was added in Settings has a command that can be put right there. */
function OwnAgentLink({ name }: { name: RunView["task"]["agent"] }): ReactNode {
  const { data: settings } = useQuery(api.settings.get.queryOptions());
  if (!name || !settings || !Object.hasOwn(settings.saved.agents, name)) return null;
  return <LinkButton href="/settings#agents">Check the agent’s command</LinkButton>;
}

function Stop({ run, draft }: { run: RunView; draft: string }): ReactNode {
  const advice = useMessage(draft);
  const fields = useFormDraft(draft);
  const resume = useMutation(
    api.runs.resume.mutationOptions({
      onSuccess(resumed) {
        advice.clear();
        fields.clear();
        showRun(resumed);
      },
    }),
  );
  const { reason, message } = run.stop ?? { reason: "", message: "" };
  const isCapped = isMonthlyCap(run.stop);
  const asks = reason === "question";
  const { is } = useCaller();
  const takesAdvice = is("member") && !BEYOND_THE_AGENT.includes(reason) && !isCapped;
  const isLastAttempt = reason === "attempts" || (reason === "stuck" && run.attempts >= run.limits.maxAttempts);
  const raised = isLastAttempt ? { maxAttempts: run.attempts + FURTHER_ATTEMPTS } : {};
  const limits = <LimitFields present={run.limits} initial={raised} isQuestion={run.kind === "question"} />;
  const forge = reason === "merge" && run.delivery?.pull && FORGE_NAMES[run.delivery.pull.repository.kind];
  const title = asks ? "The agent has a question" : forge ? `Sending it to ${forge} was blocked` : reasonWords(reason);
  return (
    <Card title={title} className="border-hold/50">
      <StopMessage reason={reason} message={message} />
      {reason === "crash" && <p className="text-muted">That output is in the terminal or log of Holdpoint’s server.</p>}
      <Form
        draft={fields}
        onSubmit={(field) =>
          resume.mutate({
            runId: run.id,
            ...(takesAdvice && { note: advice.text, attachments: advice.files }),
            done: readDone(field),
            model: field("model") || undefined,
            limits: readLimits(field),
          })
        }
      >
        {(reason === "budget" || isLastAttempt) && !isCapped && limits}
        {takesAdvice && (
          <Composer
            message={advice}
            place={{ runId: run.id }}
            label={asks ? "Your answer" : "Advice for the agent (optional)"}
          />
        )}
        {["provider", "stuck", "attempts", "loop", "format"].includes(reason) && (
          <ModelInput label="Another model (optional)" placeholder={run.task.model ?? "provider:id"} />
        )}
        {["stuck", "loop", "format"].includes(reason) && !isLastAttempt && (
          <Fold keep title="Raise a limit">
            {limits}
          </Fold>
        )}
        {reason !== "merge" && <ChangeDone run={run} />}
        <Refusal error={resume.error} />
        <div className="flex flex-wrap gap-2">
          <Button type="submit" look="primary" shortcut="r" busy={resume.isPending}>
            {asks ? "Answer and resume" : run.awaitsForge ? "Try again now" : "Resume"}
          </Button>
          {run.mayLandAsBranch && (
            <Button disabled={resume.isPending} onClick={() => resume.mutate({ runId: run.id, asBranch: true })}>
              Land on a new branch instead
            </Button>
          )}
          {(reason === "provider" || reason === "format") && (
            <LinkButton href="/settings#model">Check the model’s settings</LinkButton>
          )}
          {reason === "agent" && is("admin") && <OwnAgentLink name={run.task.agent} />}
          {forge && <LinkButton href={`/projects/${run.projectId}`}>Check the connection</LinkButton>}
          {isCapped && <LinkButton href={`/projects/${run.projectId}`}>See the project’s cap</LinkButton>}
          <GoOnRegardless run={run} />
          {reason === "environment" && (
            <LinkButton href={`/projects/${run.projectId}`}>Check the project’s commands</LinkButton>
          )}
        </div>
      </Form>
    </Card>
  );
}
