import { useMutation, useQuery } from "@tanstack/react-query";
import { User } from "lucide-react";
import type { ReactNode } from "react";
import { hasEnded } from "@/server/core/run/state";
import { needsPerson, statusWord } from "@/server/core/views/status";
import type { RunView } from "@/server/core/views/view";
import { WAITING_FOR_WORKER } from "@/server/core/views/waiting";
import { Composer } from "../compose/composer";
import { useMessage } from "../compose/use-message";
import { api, queryClient, showRun } from "../data/api";
import { useTimeline } from "../data/use-timeline";
import { Attachments } from "../run/attachments";
import { Behind } from "../run/behind";
import { LiveLine } from "../run/live-line";
import { Button, LinkButton } from "../ui/button";
import { Form } from "../ui/form";
import { Link } from "../ui/link";
import { Loaded, Notice } from "../ui/states";
import { Prose } from "../ui/text";
import { Answer } from "./answer";

export function Asked({ run, children }: { run: RunView; children?: ReactNode }): ReactNode {
  return (
    <div className="flex items-start gap-2.5 rounded-md bg-busy-soft p-2">
      <User className="mt-0.5 text-busy" />
      <div className="min-w-0 flex-1">
        {run.author && <p className="font-semibold text-busy">{run.author.name}</p>}
        <Prose>{run.goal}</Prose>
        <Attachments files={run.attachments} />
      </div>
      {children}
    </div>
  );
}

/** A question about a run, with its answer. It is a run of its own. */
export function Exchange({ runId }: { runId: string }): ReactNode {
  const query = useQuery(api.runs.get.queryOptions({ runId }));
  return (
    <Loaded query={query}>
      {(run) => (
        <div className="flex flex-col gap-2">
          <Asked run={run}>
            <Link href={`/runs/${runId}`} className="link mt-0.5 text-xs whitespace-nowrap">
              Its steps
            </Link>
          </Asked>
          <div aria-live="polite" aria-busy={run.activity !== null}>
            <Reply run={run} />
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Reply({ run }: { run: RunView }): ReactNode {
  if (run.status === "done") return <Answer run={run} />;
  if (hasEnded(run.status)) return <p className="text-muted">{statusWord(run)}, with no answer.</p>;
  if (run.status === "queued")
    return (
      <p className="text-muted">
        {WAITING_FOR_WORKER}
        <Behind of={run.id} />…
      </p>
    );
  if (!needsPerson(run.status)) return <Answering run={run} />;
  const action = (
    <LinkButton small href={`/runs/${run.id}`}>
      Open the question
    </LinkButton>
  );
  return (
    <Notice tone="hold" action={action}>
      <span className="line-clamp-4">{run.stop?.message ?? "It needs an approval to go on."}</span>
    </Notice>
  );
}

function Answering({ run }: { run: RunView }): ReactNode {
  return <LiveLine run={run} live={useTimeline(run.id).live} />;
}

export function AskForm({
  run,
  label,
  ...box
}: {
  run: RunView;
  label: string;
  placeholder: string;
  autoFocus?: boolean;
}): ReactNode {
  const message = useMessage(`question:${run.id}`);
  const ask = useMutation(
    api.runs.ask.mutationOptions({
      async onSuccess(asked) {
        showRun(asked);
        await queryClient.invalidateQueries(api.runs.get.queryFilter({ runId: run.id }));
        message.clear();
      },
    }),
  );
  // The example's script can't answer, so there the model of Settings does.
  const { data: settings } = useQuery(api.settings.get.queryOptions(undefined, { enabled: run.scripted }));
  const model = run.scripted ? settings?.active.model : null;
  if (run.scripted && !model) {
    const action = (
      <LinkButton small href="/settings#model">
        Open Settings
      </LinkButton>
    );
    return (
      settings && (
        <Notice tone="hold" action={action}>
          The example’s model is a script. To ask about it, choose a real one.
        </Notice>
      )
    );
  }
  const { text: question, files: attachments } = message;
  return (
    <Form onSubmit={() => ask.mutate({ runId: run.id, question, attachments, model, effort: run.task.effort })}>
      <Composer
        {...box}
        bare
        label={label}
        message={message}
        place={{ runId: run.id }}
        error={ask.error}
        send={
          <Button small type="submit" look="primary" busy={ask.isPending}>
            Ask
          </Button>
        }
      />
    </Form>
  );
}
