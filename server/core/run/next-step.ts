import { count } from "../base/text";
import { checkpointId, type Subject } from "../model/checkpoint";
import type { RunConflict } from "../model/conflict";
import { isAvoidable } from "../model/finding-kinds";
import { landingBranch } from "../model/landing-branch";
import type { Verdict } from "../model/verdict";
import { nextAcpStep } from "./acp/next-step";
import { outOfAttempts, overBudget } from "./budget";
import { nextBuiltinStep } from "./builtin/next-step";
import { proposedMessage } from "./commit-message";
import { evidenceFirst, whyEvidenceFails } from "./evidence";
import { approvalCovers, mayMergeUnasked } from "./merge-policy";
import { hasStalled } from "./progress";
import { whyOpen } from "./settling";
import { isAcp, type RunState } from "./state";
import { ask, block, enter, record, type Step } from "./step";
import { needsSummary } from "./summary";

const MOST_CRASHES = 3;

/** What happens next, from the log alone. Starting and resuming are the same question. */
export function nextStep(run: RunState): Step {
  if (run.status !== "working" || !run.worker) return { kind: "wait" };
  if (run.recovery.crashes >= MOST_CRASHES) {
    return block(
      "crash",
      `Holdpoint died ${run.recovery.crashes} times at this step. Check its output before you resume.`,
    );
  }
  // Only the repository can say how an interrupted merge went, so that is settled before all else.
  if (run.landing) return { kind: "merge" };

  const { sandboxProblem, sandboxWaived } = run.worker;
  if (sandboxProblem && !sandboxWaived && !run.task.noSandbox) return ask({ kind: "sandbox", problem: sandboxProblem });
  if (run.pull?.round?.head === null) return { kind: "syncPull" };
  if (!run.setup) return { kind: "prepare" };
  if (run.packages.answered) return { kind: "settleDependencies" };

  switch (run.phase) {
    case "plan":
    case "retrieve":
    case "edit":
      if (!run.agent) throw new Error(`Run ${run.id} has no agent to ${run.phase}.`);
      return isAcp(run) ? nextAcpStep(run) : nextBuiltinStep(run);
    case "verify":
    case "commit":
      return towardsLanding(run);
  }
}

/** Whether this step makes a verdict or acts on one. If the project's checks have changed, the run is set up anew first. */
export function restsOnChecks({ phase, gate, landing, recovery: { crashes } }: RunState, step: Step): boolean {
  if (landing || crashes >= MOST_CRASHES || (phase !== "verify" && phase !== "commit")) return false;
  return step.kind === "runGate" || gate.kind === "judged";
}

function towardsLanding(run: RunState): Step {
  const { gate, phase } = run;
  switch (gate.kind) {
    case "conflicted":
      return resolve(run, gate.conflicts);
    case "due":
      return regate(run);
    case "judged": {
      const { verdict } = gate.result;
      if (phase !== "commit" || !verdict.passed) return judge(run, verdict);
      const first = evidenceFirst(run, isUnasked(run, verdict));
      if (first) return first;
      return run.agent && needsSummary(run) ? { kind: "summarize" } : commit(run, verdict);
    }
  }
}

function resolve(run: RunState, conflicts: readonly RunConflict[]): Step {
  const message = whyOpen(conflicts, run.task.target);
  if (!run.agent) return record({ type: "run.failed", reason: "conflict", message });
  return conflicts.some(({ answer }) => answer) ? { kind: "checkConflicts" } : enter("edit", message);
}

function judge(run: RunState, verdict: Verdict): Step {
  if (run.work.unheard) return enter("edit", "A person sent a note that the agent has not read yet.");
  if (verdict.passed) {
    const weakenings = verdict.findings.filter(isAvoidable).length;
    const mayReturn =
      run.agent && !run.review.approval && !run.work.weakeningsReturned && !outOfAttempts(run) && !overBudget(run);
    return weakenings > 0 && mayReturn
      ? enter(
          "edit",
          `The checks pass, but with ${count(weakenings, "weakening")}. The agent is asked once to do without.`,
        )
      : enter("commit", "The gate passed.");
  }
  const why = whyRed(verdict);
  if (!run.agent) return record({ type: "run.failed", reason: "gate", message: why });
  if (!hasStalled(run.work.failures)) return enter("edit", why);
  if (run.work.replanned) return block("stuck", `The failures stopped falling, even after a new plan. ${why}`);
  return enter("plan", `The failures are not falling, so the agent must read again and make a new plan. ${why}`);
}

function whyRed({ checks }: Verdict): string {
  const failed = checks.find(({ outcome }) => outcome === "failed");
  return failed
    ? `The gate failed on ${failed.name}. ${failed.message}`
    : "The gate failed, since nothing was checked.";
}

/** Whether the change is about to merge with no person's approval. */
function isUnasked(run: RunState, verdict: Verdict): boolean {
  return approvalCovers(run, verdict) ? run.review.approval?.waived === true : mayMergeUnasked(run, verdict);
}

function commit(run: RunState, verdict: Verdict): Step {
  const lacksEvidence = isUnasked(run, verdict) && whyEvidenceFails(run) !== null;
  if (approvalCovers(run, verdict) && !lacksEvidence) return { kind: "merge" };
  const { base, tree } = verdict;
  const subject: Subject = {
    kind: "merge",
    base,
    tree,
    target: run.task.target,
    message: proposedMessage(run),
    ...(run.delivery && { delivery: { ...run.delivery, branch: landingBranch(run) } }),
    ...(run.pull?.round && { replies: [...run.pull.round.replies] }),
  };
  if (!mayMergeUnasked(run, verdict) || lacksEvidence) return ask(subject);
  return record(
    { type: "checkpoint.opened", subject },
    {
      type: "checkpoint.answered",
      checkpointId: checkpointId(run.id, run.seq + 1),
      decision: "approve",
      note: "The task allows a small green change with no findings to merge by itself.",
      confirmed: [],
    },
  );
}

/** The present files have no verdict. In `commit`, that is because the target moved after the gate had passed. */
function regate({ task: { target }, change: { files, settled }, phase, review, work }: RunState): Step {
  if (files.length === 0 && !work.unheard && (settled.length > 0 || review.approval || phase === "commit")) {
    const message =
      settled.length > 0
        ? `The change conflicted with ${target}, and now that this is settled, nothing is left of it to land.`
        : `${target} already has this change.`;
    return record({ type: "run.failed", reason: "conflict", message });
  }
  if (phase === "verify") return { kind: "runGate" };
  return enter("verify", `${target} has moved, so the change is checked again on its new tip.`);
}
