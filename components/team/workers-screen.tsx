"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { count } from "@/server/core/base/text";
import type { WorkerView } from "@/server/store/postgres/workers";
import { api } from "../data/api";
import { RunList } from "../history/run-list";
import { Card, Page } from "../ui/layout";
import { Empty, Loaded, Notice } from "../ui/states";
import { Badge } from "../ui/status";
import { Code, When } from "../ui/text";

const REFRESH_MS = 2000;
/** A worker is shown as silent once it has missed two heartbeats. */
const SILENT_AFTER_MS = 7000;

export function WorkersScreen(): ReactNode {
  const query = useQuery(api.team.workers.queryOptions(undefined, { refetchInterval: REFRESH_MS }));
  const { workers = [], queued = 0 } = query.data ?? {};
  const sum = (of: (worker: WorkerView) => number): number => workers.reduce((total, worker) => total + of(worker), 0);
  const places = `${sum(({ runs }) => runs.length)} of ${count(
    sum(({ slots }) => slots),
    "place",
  )} in use`;
  return (
    <Page
      title="Workers"
      lead={query.data && `${count(workers.length, "worker")} · ${places} · ${count(queued, "run")} queued`}
    >
      <Loaded query={query}>
        {() =>
          workers.length > 0 ? (
            workers.map((worker) => <WorkerCard key={worker.id} worker={worker} />)
          ) : (
            <Card>
              <Empty title="No worker is running">
                Runs wait until there is one. Start <Code>holdpoint worker</Code> on any machine, with the same{" "}
                <Code>HOLDPOINT_DATABASE_URL</Code> and <Code>HOLDPOINT_SECRET</Code>.
              </Empty>
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}

function WorkerCard({ worker }: { worker: WorkerView }): ReactNode {
  const { host, pid, version, startedAt, slots, runs, silentMs, sandboxProblem } = worker;
  return (
    <Card
      flush
      title={
        <span className="flex flex-wrap items-center gap-2 wrap-anywhere">
          {host}
          {silentMs > SILENT_AFTER_MS ? (
            <Badge tone="bad">Silent for {Math.round(silentMs / 1000)} s</Badge>
          ) : (
            <Badge tone={runs.length > 0 ? "busy" : "neutral"}>
              {runs.length} of {slots} in use
            </Badge>
          )}
        </span>
      }
      aside={
        <span className="text-xs">
          Process {pid} · version {version} · started <When time={startedAt} />
        </span>
      }
    >
      {sandboxProblem && (
        <div className="px-4 pt-3">
          <Notice tone="hold">It has no sandbox. {sandboxProblem}</Notice>
        </div>
      )}
      {runs.length > 0 ? <RunList rows={runs} /> : <p className="p-4 text-muted">Waiting for a run.</p>}
    </Card>
  );
}

/** Warns when a team has no worker, since its runs would stay queued for ever. */
export function NoWorkerNotice(): ReactNode {
  const { data } = useQuery(api.team.workers.queryOptions(undefined, { refetchInterval: 5 * REFRESH_MS }));
  return (
    data?.workers.length === 0 && (
      <Notice tone="hold">
        No worker is running, so runs wait. Start one with <Code>holdpoint worker</Code>.
      </Notice>
    )
  );
}
