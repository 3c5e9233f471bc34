"use client";

import { useQuery } from "@tanstack/react-query";
import { GitPullRequestArrow, MessageCircle } from "lucide-react";
import type { ReactNode } from "react";
import type { RunRow } from "@/server/core/views/row";
import { needsPerson } from "@/server/core/views/status";
import { api } from "../data/api";
import { useCaller } from "../data/use-caller";
import { RunList } from "../history/run-list";
import { NoWorkerNotice } from "../team/workers-screen";
import { LinkButton } from "../ui/button";
import { Card, Page } from "../ui/layout";
import { Link } from "../ui/link";
import { useModule } from "../ui/on-demand";
import { Empty, Loaded, Notice } from "../ui/states";
import { FirstSteps } from "./first-steps";

const MOST_RECENT = 5;

export function HomeScreen(): ReactNode {
  const latest = useQuery(api.history.search.queryOptions({}));
  const recent = useQuery(api.history.search.queryOptions({ status: "ended", limit: MOST_RECENT }));
  const open = useQuery(api.history.open.queryOptions());
  const settings = useQuery(api.settings.get.queryOptions());
  const { data: projects } = useQuery(api.projects.list.queryOptions());
  const hasLabels = projects?.some((project) => project.settings.pullRequests?.label);
  const { inTeam, is } = useCaller();
  const actions = is("member") && (
    <>
      <LinkButton href="/new?ask=1">
        <MessageCircle />
        Ask a question
      </LinkButton>
      <LinkButton href="/review">
        <GitPullRequestArrow />
        Review a branch
      </LinkButton>
    </>
  );
  return (
    <Page title="Home" actions={actions}>
      {settings.data?.sandboxProblem && (
        <Notice tone="hold">This machine has no sandbox. {settings.data.sandboxProblem}</Notice>
      )}
      {inTeam && <NoWorkerNotice />}
      <Loaded query={latest}>
        {({ rows }) => {
          const ended = recent.data?.rows ?? [];
          const firstSteps = is("admin") && rows.every(({ scripted }) => scripted) && <FirstSteps />;
          const isBlank = rows.length === 0 && firstSteps;
          return (
            <>
              {!isBlank && <Loaded query={open}>{(unfinished) => <OpenRuns rows={unfinished} />}</Loaded>}
              {hasLabels && <Issues />}
              {firstSteps}
              {ended.length > 0 && (
                <Card
                  flush
                  title="Recent"
                  aside={
                    <Link href="/history" className="link">
                      All runs
                    </Link>
                  }
                >
                  <RunList rows={ended} />
                </Card>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

/** It shows nothing while it loads, since there may be nothing to show. */
function Issues(): ReactNode {
  const { data: loaded } = useModule("waiting-issues", () => import("./waiting-issues"));
  return loaded && <loaded.WaitingIssues />;
}

function OpenRuns({ rows }: { rows: RunRow[] }): ReactNode {
  const { inTeam } = useCaller();
  const waiting = rows.filter(({ status }) => needsPerson(status));
  const atWork = ["working", "queued"].flatMap((wanted) => rows.filter(({ status }) => status === wanted));
  return (
    <>
      <Card
        flush
        title={inTeam ? "Needs a person" : "Needs you"}
        className={waiting.length > 0 ? "border-hold/50" : undefined}
      >
        {waiting.length > 0 ? (
          <RunList rows={waiting} />
        ) : (
          <Empty title="Nothing is waiting for you">A run shows here when it needs an approval or an answer.</Empty>
        )}
      </Card>
      <Card flush title="Working and queued">
        {atWork.length > 0 ? <RunList rows={atWork} /> : <p className="p-4 text-muted">No run is at work.</p>}
      </Card>
    </>
  );
}
