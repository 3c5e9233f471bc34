import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { firstLine } from "@/server/core/base/text";
import type { RunView } from "@/server/core/views/view";
import { Composer } from "../compose/composer";
import { useMessage } from "../compose/use-message";
import { api } from "../data/api";
import { useAddress } from "../data/use-address";
import { useCaller } from "../data/use-caller";
import type { Timeline } from "../data/use-timeline";
import { followUpDraft, followUpGoal } from "../new-task/follow-up";
import { useOpenRun } from "../new-task/use-open-run";
import { Activity } from "../run/activity";
import { Button, LinkButton } from "../ui/button";
import { Fold, Form } from "../ui/form";
import { Card } from "../ui/layout";
import { Answer } from "./answer";
import { Asked, AskForm, Exchange } from "./thread";

/** The page of a question that has its answer, below the header. */
export function Answered({ run, timeline }: { run: RunView; timeline: Timeline }): ReactNode {
  const [{ step }] = useAddress();
  const mayAct = useCaller().is("member");
  const isInTitle = run.goal === firstLine(run.goal, 160) && run.attachments.length === 0;
  return (
    <>
      <div className="grid items-start gap-4 lg:grid-cols-[minmax(0,2fr)_minmax(0,1fr)]">
        <Card title="Answer">
          {!isInTitle && <Asked run={run} />}
          <Answer run={run} />
          {run.questions.map((id) => (
            <Exchange key={id} runId={id} />
          ))}
          {mayAct && <AskForm run={run} label="A further question" placeholder="Ask a further question" />}
        </Card>
        {mayAct && <IntoTask run={run} />}
      </div>
      <Fold title="Its steps and cost" open={step !== undefined}>
        <Activity run={run} timeline={timeline} />
      </Fold>
    </>
  );
}

function IntoTask({ run }: { run: RunView }): ReactNode {
  const message = useMessage(followUpDraft(run), { text: followUpGoal(run) });
  const openRun = useOpenRun();
  const create = useMutation(
    api.runs.create.mutationOptions({
      onSuccess(task) {
        message.clear();
        openRun(task);
      },
    }),
  );
  const { model, routes, effort } = run.task;
  const choice = run.scripted ? {} : { model, routes, effort };
  const { text: goal, files: attachments } = message;
  return (
    <Card title="Act on it" className="lg:sticky lg:top-4">
      <Form onSubmit={() => create.mutate({ projectId: run.projectId, follow: run.id, goal, attachments, ...choice })}>
        <p className="text-muted">A task goes on from this conversation. Nothing lands without an approval.</p>
        <Composer rows={3} label="Goal" message={message} place={{ runId: run.id }} error={create.error} />
        <div className="flex flex-wrap gap-2">
          <Button type="submit" look="primary" busy={create.isPending || create.isSuccess}>
            Turn it into a task
          </Button>
          <LinkButton look="quiet" href={`/new?follow=${run.id}`}>
            More options
          </LinkButton>
        </div>
      </Form>
    </Card>
  );
}
