"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { firstLine } from "@/server/core/base/text";
import { quotesIssue } from "@/server/core/model/issue-goal";
import type { RunView } from "@/server/core/views/view";
import type { Upload } from "../compose/use-message";
import { api } from "../data/api";
import { useAddress } from "../data/use-address";
import { Segments } from "../ui/form";
import { Page } from "../ui/layout";
import { Link } from "../ui/link";
import { Loaded } from "../ui/states";
import { followUpDraft, followUpGoal } from "./follow-up";
import { ProjectChoice } from "./project-choice";
import { TaskForm, type Start } from "./task-form";

const MODES = [
  ["task", "Make a change"],
  ["question", "Ask a question"],
] as const;

export function NewTaskScreen(): ReactNode {
  const [{ again, follow, ask, project, issue }, setParams] = useAddress();
  if (again) return <WithRun runId={again}>{(run) => <Again run={run} />}</WithRun>;
  if (follow) return <WithRun runId={follow}>{(run) => <FollowUp run={run} />}</WithRun>;
  // An issue from Home has a draft of its own, so that another task's unsent goal doesn't come with it.
  const start =
    project && issue && !ask
      ? { draft: `goal:${project}:${issue}`, issue: { projectId: project, link: `#${issue}` } }
      : { draft: "goal" };
  const modes = (
    <Segments
      label="What to start"
      value={ask ? "question" : "task"}
      choices={MODES}
      onChange={(mode) => setParams({ ask: mode === "question" ? 1 : null })}
    />
  );
  return (
    <Page narrow title={ask ? "New question" : "New task"} actions={modes}>
      <FormFor start={{ asks: Boolean(ask), ...start }} />
    </Page>
  );
}

function WithRun({ runId, children }: { runId: string; children: (run: RunView) => ReactNode }): ReactNode {
  return <Loaded query={useQuery(api.runs.get.queryOptions({ runId }))}>{children}</Loaded>;
}

function FormFor({ start }: { start: Start }): ReactNode {
  return (
    <ProjectChoice key={start.draft} preferred={(start.again ?? start.follows)?.projectId}>
      {(project, select) => <TaskForm project={project} projectSelect={start.follows ? null : select} start={start} />}
    </ProjectChoice>
  );
}

const linkTo = ({ id, goal }: RunView): ReactNode => (
  <Link href={`/runs/${id}`} className="link wrap-anywhere">
    {firstLine(goal)}
  </Link>
);

function FollowUp({ run }: { run: RunView }): ReactNode {
  return (
    <Page narrow title="Follow up" lead={<>The agent will know what was done and said in {linkTo(run)}</>}>
      <FormFor start={{ asks: false, follows: run, draft: followUpDraft(run), text: followUpGoal(run) }} />
    </Page>
  );
}

function Again({ run }: { run: RunView }): ReactNode {
  const attached = useQuery(api.files.attached.queryOptions({ runId: run.id }, { staleTime: Infinity }));
  const asks = run.kind === "question";
  const text = quotesIssue(run) ? "" : run.goal;
  const issue =
    run.issue && !asks
      ? { projectId: run.projectId, link: `#${run.issue.number}`, comments: run.issue.chosen }
      : undefined;
  const page = (uploads: Upload[], follows?: RunView): ReactNode => {
    // The issue is read afresh, and brings its own files again.
    const files = uploads.slice(0, uploads.length - (run.issue?.files ?? 0)).map((upload, at) => {
      const shown = run.attachments[at];
      return { ...upload, imageType: shown && "blob" in shown ? shown.mediaType : undefined };
    });
    const lead = follows && (
      <>
        {asks ? "It is about" : "It follows up"} {linkTo(follows)}
      </>
    );
    return (
      <Page narrow title={asks ? "Ask again" : "Run the task again"} lead={lead}>
        <FormFor start={{ asks, again: run, follows, draft: `goal:${run.id}`, text, files, issue }} />
      </Page>
    );
  };
  return (
    <Loaded query={attached}>
      {(uploads) =>
        run.follows ? <WithRun runId={run.follows}>{(follows) => page(uploads, follows)}</WithRun> : page(uploads)
      }
    </Loaded>
  );
}
