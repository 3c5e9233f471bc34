import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { PlanView } from "../checkpoints/plan-view";
import { VerdictView } from "../review/verdict-view";
import { Card, Facts } from "../ui/layout";
import { onDemand } from "../ui/on-demand";
import { Code, Prose } from "../ui/text";
import { Attachments } from "./attachments";
import { CostCard } from "./cost-card";
import { describeDone } from "./done-line";
import { FilesCard, TypeErrorsCard } from "./live-cards";

const AttemptsCard = onDemand("attempts", async () => (await import("./attempts-card")).AttemptsCard);

/** The right-hand pane while no step is selected. */
export function Overview({ run }: { run: RunView }): ReactNode {
  const { task, review } = run;
  const isQuestion = run.kind === "question";
  const isOfPull = run.delivery?.pull?.existing?.isReviewed;
  const facts: ([string, ReactNode] | false | null)[] = [
    review
      ? [
          run.undoes ? "Reverts" : review.checkout ? "Working tree" : isOfPull ? "Reviews" : "Branch",
          <Code key="branch">{`${review.branch} at ${(review.checkout?.head ?? review.commit).slice(0, 7)}`}</Code>,
        ]
      : [
          isQuestion ? "Question" : "Goal",
          <div key="goal">
            <Prose>{task.goal}</Prose>
            <Attachments files={run.attachments} />
          </div>,
        ],
    run.issue?.notes?.length ? ["Issue", <Prose key="issue">{run.issue.notes.join("\n")}</Prose>] : null,
    review && ["Author", review.author.name],
    run.kind === "task" && (!task.doneBy || run.plan !== null) && ["Done when", describeDone(task.done)],
    task.effort !== undefined && ["Effort", task.effort],
    task.protect.length > 0 && ["Protected", <Code key="protect">{task.protect.join(", ")}</Code>],
    run.base !== null && ["Base", <Code key="base">{run.base.slice(0, 7)}</Code>],
    ["Run", <Code key="id">{run.id}</Code>],
  ];
  // A single attempt that passed is not worth a chart, unless the run can be rewound to it.
  const hasStory = run.results.length > 1 || run.results.some(({ passed, rewindable }) => !passed || rewindable);
  return (
    <div className="flex min-w-0 flex-col gap-3">
      {!isQuestion && <TypeErrorsCard run={run} />}
      {!isQuestion && <FilesCard run={run} />}
      {run.verdict && (
        <Card
          title="Latest verdict"
          aside={!run.gated && `The ${run.checkedAgain ? "checks" : "files"} have changed since`}
        >
          <VerdictView foldsErrors verdict={run.verdict} details={run} />
        </Card>
      )}
      {run.kind === "task" && hasStory && <AttemptsCard run={run} />}
      {run.plan && run.checkpoint?.kind !== "plan" && (
        <Card title="Plan">
          <PlanView plan={run.plan} />
        </Card>
      )}
      <Card title={isQuestion ? "About it" : "Task"}>
        <Facts rows={facts.filter((fact) => !!fact)} />
      </Card>
      {!review && <CostCard run={run} />}
    </div>
  );
}
