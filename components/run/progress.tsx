import clsx from "clsx";
import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { count } from "@/server/core/base/text";
import { isAvoidable, isUnchecked } from "@/server/core/model/finding-kinds";
import { describeLanded } from "@/server/core/model/landing-branch";
import type { Finding } from "@/server/core/model/verdict";
import type { Phase } from "@/server/core/run/events";
import type { PullView } from "@/server/core/views/pull";
import { describePullStanding } from "@/server/core/views/status";
import type { TimelineEntry } from "@/server/core/views/timeline";
import type { RunView } from "@/server/core/views/view";
import { WAITING_FOR_WORKER } from "@/server/core/views/waiting";
import { useCaller, useWhyNotApprove } from "../data/use-caller";
import { capitalize } from "../ui/format";
import { Link } from "../ui/link";
import { useModule } from "../ui/on-demand";
import { SOFT, STATUS_LOOKS, StatusIcon } from "../ui/status";
import { Behind } from "./behind";
import { DoneLine } from "./done-line";

const PHASES: Record<RunView["kind"], Phase[]> = {
  task: ["plan", "retrieve", "edit", "verify", "commit"],
  question: [],
  review: ["verify", "commit"],
  undo: ["verify", "commit"],
};

function describePass(findings: readonly Finding[]): string {
  const weakenings = findings.filter(isAvoidable).length;
  const reservations = [
    weakenings > 0 && `with ${count(weakenings, "weakening")}`,
    findings.some(isUnchecked) && "not all was checked",
  ].filter(Boolean);
  return reservations.length > 0 ? `The gate passed, but ${reservations.join(", and ")}.` : "The gate passed.";
}

function Undos({ run: { undos, undone } }: { run: RunView }): ReactNode {
  return undos.map(({ runId, commit, branch }) => (
    <span key={runId}>
      <Link href={`/runs/${runId}`} className="link">
        Run {runId}
      </Link>{" "}
      {runId === undone?.runId
        ? `reverted this change on ${branch}, as ${commit.slice(0, 7)}. `
        : `delivered a revert on ${branch}, for people to merge. `}
    </span>
  ));
}

function heldBack({ delivery, task }: RunView): string {
  if (!delivery?.pull) return `Nothing ${delivery ? "lands" : `reaches ${task.target}`}`;
  const { existing } = delivery.pull;
  return existing?.isReviewed ? "It gets no status" : `Nothing is pushed${existing ? " or posted" : ""}`;
}

function pullStanding(run: RunView, pull: PullView): [what: string, why: ReactNode] {
  const isApproved = pull.head === pull.approved;
  if (pull.state === "open" && run.merged) {
    const since = isApproved ? "Its head is exactly what the gate passed." : "Someone has pushed to it since.";
    return [`${describeLanded(run.merged, run.delivered)}.`, `${since} ${run.checkout ?? ""}`.trim()];
  }
  const what = `${describePullStanding(pull)}.`;
  if (run.undos.length > 0) return [what, <Undos key="undos" run={run} />];
  return [what, pull.state === "merged" && !isApproved && "It had commits that this run did not check."];
}

interface Powers {
  mayApprove: boolean;
  mayResume: boolean;
}

/** Where the run is, and why. */
function standing(
  run: RunView,
  { mayApprove, mayResume }: Powers,
  latest?: TimelineEntry,
): [what: ReactNode, why: ReactNode] {
  const isQuestion = run.kind === "question";
  const reason = isQuestion ? "" : run.phaseReason;
  const onlyVouches = run.delivery?.pull?.existing?.isReviewed;
  const nothing = onlyVouches ? "The pull request got no status." : "Nothing was merged.";
  const outcome = isQuestion ? "It was not answered." : nothing;
  switch (run.status) {
    case "queued":
    case "working":
      return [
        <>
          {run.activity ?? WAITING_FOR_WORKER}
          {run.waits && <Behind of={run.id} />}…
        </>,
        latest?.failed && ["model.failed", "agent.served"].includes(latest.type) ? latest.title : !run.waits && reason,
      ];
    case "waiting_approval":
      if (run.checkpoint?.kind !== "merge")
        return mayApprove
          ? ["Waiting for your answer.", "Nothing goes on until you give it."]
          : ["Waiting for an answer.", "Someone else must approve this."];
      return [
        mayApprove ? "Ready for your review." : "Ready for review.",
        `${describePass(run.verdict?.findings ?? [])} ${heldBack(run)} until ${mayApprove ? "you approve" : "someone else approves"}.`,
      ];
    case "blocked":
      if (run.stop?.reason === "pull_request") return [run.stop.message, null];
      if (run.awaitsForge) return ["Waiting for the forge.", "The approval is kept, and the run goes on by itself."];
      if (run.stop?.reason === "question")
        return [`Waiting for ${mayResume ? "your" : "an"} answer.`, "The agent’s work is kept."];
      if (run.stop?.reason === "merge")
        return ["It has not landed yet.", "The approval is kept, and resuming tries again."];
      return ["Stopped, with its work kept.", `It goes on when ${mayResume ? "you resume" : "someone resumes"} it.`];
    case "done":
      if (run.undone) return ["Undone.", <Undos key="undos" run={run} />];
      if (run.pull) return pullStanding(run, run.pull);
      return [
        run.merged && `${describeLanded(run.merged, run.delivered, run.takenAlong)}.`,
        run.undos.length > 0 ? (
          <Undos key="undos" run={run} />
        ) : run.takenAlong ? (
          "Those files are as the gate passed them. It has not seen the rest of that commit."
        ) : (
          `It is exactly what the gate passed. ${run.checkout ?? ""}`.trim()
        ),
      ];
    case "failed":
      if (run.feedback) return ["A reviewer requested changes.", `${outcome} The work can be sent again.`];
      return [run.stop?.message, outcome];
    case "cancelled":
      if (run.replacedBy) {
        return [
          "The work was sent again.",
          <Link key="newer" href={`/runs/${run.replacedBy}`} className="link">
            Open the newer review
          </Link>,
        ];
      }
      return ["Cancelled.", outcome];
  }
}

export function Progress({ run, latest }: { run: RunView; latest?: TimelineEntry }): ReactNode {
  // An outside agent finds its own files, and has a phase for its plan only if a person reviews that.
  const skipped = run.task.agent ? ["retrieve", !run.task.reviewPlan && run.phase !== "plan" && "plan"] : [];
  const phases = PHASES[run.kind].filter((phase) => !skipped.includes(phase));
  const LandedActions = useModule("landed", () => import("../landing/landed-actions")).data?.LandedActions;
  // Between rounds, all of the run's own work is behind it.
  const reached = run.pull && !run.pull.round ? phases.length : phases.indexOf(run.phase);
  const powers = { mayApprove: useWhyNotApprove(run) === null, mayResume: useCaller().is("member") };
  const [what, why] = standing(run, powers, latest);
  const tone = run.undone || run.feedback ? "neutral" : STATUS_LOOKS[run.status][1];
  return (
    <div className="flex rounded-lg border bg-surface max-lg:flex-col">
      <ol
        aria-label="Phases"
        hidden={phases.length === 0}
        className={clsx(
          "flex shrink-0 items-center gap-0.5 p-1.5 max-lg:border-b lg:border-r lg:px-2",
          phases.length > 2 ? "lg:w-114" : "lg:w-52",
        )}
      >
        {phases.map((phase, index) => (
          <li
            key={phase}
            aria-current={index === reached ? "step" : undefined}
            className={clsx(
              "flex h-8 items-center justify-center gap-1.5 rounded-md px-1 flex-auto max-sm:gap-1 max-sm:text-xs",
              index === reached ? `font-semibold ${SOFT[tone]}` : index > reached && "text-muted",
            )}
          >
            {index < reached && <Check className="size-3.5 text-good max-sm:hidden" />}
            {index === reached && <StatusIcon status={run.status} />}
            {phase === "commit" && run.delivery?.pull?.existing?.isReviewed ? "Vouch" : capitalize(phase)}
          </li>
        ))}
      </ol>
      <div className="flex min-h-12 min-w-0 flex-1 flex-wrap items-center justify-between gap-2 px-4 py-1.5">
        <div className="min-w-0 flex-1 basis-64 wrap-anywhere">
          {/* This line changes with every step of a run at work, and the page must not jump each time. */}
          <p role="status" aria-label="Standing" className={clsx(run.activity && !run.waits && "lg:line-clamp-1")}>
            <span className="font-medium">{what}</span> <span className="text-muted">{why}</span>
          </p>
          {run.kind === "task" && (
            <p className="line-clamp-2 text-muted">
              <DoneLine run={run} />
            </p>
          )}
        </div>
        {LandedActions && <LandedActions run={run} />}
      </div>
    </div>
  );
}
