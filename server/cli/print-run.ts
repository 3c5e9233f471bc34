import { count, firstLine } from "../core/base/text";
import { describeFeedback, isRevisable, type Checkpoint } from "../core/model/checkpoint";
import { missingConfirmations } from "../core/model/confirmations";
import { isUnreadable } from "../core/model/damage";
import { describeLanded } from "../core/model/landing-branch";
import { describeDependencyChanges } from "../core/model/packages";
import { describeCost } from "../core/model/spending";
import { describeDone } from "../core/model/task";
import type { LoggedEvent } from "../core/run/events";
import type { EvidenceReport } from "../core/views/evidence";
import { answerHeading, describeSubject, describeUndo, narrate } from "../core/views/narrate";
import { statusWord } from "../core/views/status";
import { describeEvent } from "../core/views/timeline";
import type { RunView } from "../core/views/view";
import { formatFile, formatVerdict } from "./check/print-verdict";
import { printable, printableBlock } from "./check/printable";
import { painter, type Paint } from "./paint";
import { askWithoutCommit, pullLines, replyLines } from "./print-pull";

const MOST_ERRORS = 5;
const MOST_FILES = 10;
const RESUME_HINTS: Record<string, string> = {
  attempts: " --max-attempts N",
  budget: " --max-steps N (or the limit that was reached)",
  question: " --note ANSWER",
  stuck: " [--note ADVICE] [--refactor | --expect TEXT | --accept COMMAND]",
  provider: " [--model PROVIDER:ID]",
};

export const label = ({ damage, scripted, goal }: RunView): string =>
  `${damage ? "[damaged] " : ""}${scripted ? "[scripted] " : ""}${goal}`;

export function progressLines({ event }: LoggedEvent, paint: Paint): string[] {
  const line = narrate(event);
  if (line === null) return [];
  if (event.type === "phase.entered") return [`${paint("bold", `${event.phase}:`)} ${printable(event.reason)}`];
  if (event.type === "files.changed" && event.restored.length === 0 && event.changed.length <= MOST_FILES)
    return event.changed.map((file) => `  ${formatFile(file, paint)}`);
  const found = event.type === "gate.finished" ? event.verdict : null;
  const called = event.type === "tool.finished" ? event : null;
  const faults = [
    ...(found?.typeErrors.introduced ?? called?.typeErrors ?? []).map(({ file, line, code, message }) => ({
      place: file && `${file}:${line}`,
      text: `${code} ${firstLine(message, 200)}`,
    })),
    ...(found?.tests.failed ?? called?.failedTests ?? []).map(({ file, name }) => ({
      place: file,
      text: firstLine(name, 200),
    })),
  ];
  const style = describeEvent(event).failed ? "red" : found && "green";
  return [
    `  ${style ? paint(style, printable(line)) : printable(line)}`,
    ...faults
      .slice(0, MOST_ERRORS)
      .map(({ place, text }) => `    ✗ ${place ? `${paint("cyan", printable(place))} ` : ""}${printable(text)}`),
    ...(faults.length > MOST_ERRORS ? [`    and ${faults.length - MOST_ERRORS} more`] : []),
  ];
}

export function formatRun(view: RunView, { color }: { color: boolean }): string {
  const heading = `Run ${view.id}: ${printable(firstLine(label(view), 100))}`;
  if (isUnreadable(view)) return `${heading}\n\n${view.damage?.message}`;
  const { usage, verdict } = view;
  const tokens = `${usage.complete ? "" : "at least "}${count(usage.inputTokens + usage.outputTokens, "token")}`;
  const progress =
    view.kind === "question"
      ? statusWord(view).toLowerCase()
      : `${view.undone ? "undone" : view.status}, in phase ${view.phase} · ${count(view.attempts, "attempt")}`;
  const agent = view.task.agent ? ` · agent ${view.task.agent}` : "";
  const sections = [
    [
      heading,
      view.kind === "review"
        ? reviewProgress(view)
        : `${progress} · ${count(view.steps, "step")} · ${tokens} · ${describeCost(view, "at least")}${agent}`,
    ],
    view.kind === "task" && view.task.doneBy && view.plan
      ? [printable(`What counts as done, as the agent proposed. ${describeDone(view.task.done)}`)]
      : [],
    verdict && view.gated
      ? [formatVerdict(verdict, { color, report: evidenceSoFar(view) })]
      : view.files.map((file) => `  ${formatFile(file, painter(color))}`),
    (view.conflicts ?? []).map(({ what, outcome }) => printable(`Conflict: ${what} ${outcome ?? "It is still open."}`)),
    [view.askedAgain ?? view.checkedAgain ?? []].flat().map(printable),
    answerLines(view),
    view.checkpoint?.kind === "merge" && view.remark ? ["The agent says:", ...printableBlock(view.remark)] : [],
    view.damage && view.damage.message !== view.stop?.message ? [view.damage.message] : [],
    view.pull ? pullLines(view.pull) : [],
    standing(view),
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

/** Only a server gathers evidence beside a review, so the terminal promises none that has not begun. */
function evidenceSoFar({ errands: { evidence: standing }, verdict, blindSpots }: RunView): EvidenceReport | undefined {
  if (!standing || standing.state === "waiting") return undefined;
  return { standing, evidence: verdict?.evidence ?? null, blindSpots };
}

/** Beside a verdict, an answer is marked as the agent's, so that it can't be taken for a part of that. */
function answerLines({ answer, checkpoint, pull }: RunView): string[] {
  if (answer === null) return [];
  if (!pull && checkpoint?.kind !== "merge") return answer.split("\n").map(printable);
  return [`${answerHeading(Boolean(pull))}:`, ...printableBlock(answer)];
}

/** A review has no model, so there are no steps, tokens or cost to tell of. */
function reviewProgress({ status, undone, feedback, review, task }: RunView): string {
  const what = review?.checkout ? `the working tree on ${review.branch}` : review?.branch;
  return printable(`${undone ? "undone" : feedback ? "changes requested" : status} · ${what}, for ${task.target}`);
}

/** Where the run stands, and what a person can type next. */
function standing(view: RunView): string[] {
  if (view.stop?.reason === "pull_request") {
    const toAgent =
      view.pull?.mayHandOver && view.pull.concerns.some(({ isNew, isTrusted }) => isNew && isTrusted)
        ? [`  holdpoint resume ${view.id} [--note TEXT]   (hands it to the agent)`]
        : [];
    return [printable(view.stop.message), ...toAgent, `  holdpoint cancel ${view.id}   (leaves it as it is)`];
  }
  if (view.merged) {
    const link = view.delivered?.url && !view.pull ? [`Open the pull request: ${view.delivered.url}`] : [];
    const undos = view.undos.map((undo) => `${describeUndo(undo, undo.runId === view.undone?.runId)}.`);
    // How a pull request has ended is said above, and outdates its last round.
    const hasEnded = view.pull && view.pull.state !== "open";
    const landed = hasEnded ? [] : [`${describeLanded(view.merged, view.delivered, view.takenAlong)}.`];
    return [...landed, ...(view.checkout ? [view.checkout] : []), ...undos, ...link].map(printable);
  }
  if (view.replacedBy) return [`A newer review has taken its place: holdpoint show ${view.replacedBy}`];
  if (view.feedback && view.review) {
    const again = `holdpoint review${view.review.checkout ? "" : ` ${view.review.branch}`}`;
    // A comment is shown whole, since there is nowhere else in a terminal to read it.
    const request = describeFeedback(view.feedback)
      .split("\n")
      .map((line) => `  ${printable(line)}`.trimEnd());
    return ["A reviewer requested changes:", ...request, "", printable(`Make them, then run: ${again}`)];
  }
  if (view.checkpoint) return question(view, view.checkpoint);
  if (view.status === "done") return [`To act on it: holdpoint run GOAL --follow ${view.id}`];
  if (!view.stop) return [];
  const resume =
    view.status === "blocked" ? [`  holdpoint resume ${view.id}${RESUME_HINTS[view.stop.reason] ?? ""}`] : [];
  const instead = view.mayLandAsBranch ? [`  holdpoint resume ${view.id} --as-branch   (a new branch instead)`] : [];
  return [`Stopped (${view.stop.reason}):`, ...printableBlock(view.stop.message), ...resume, ...instead];
}

function question(view: RunView, checkpoint: Checkpoint): string[] {
  const { id, kind } = checkpoint;
  const unconfirmed = kind === "merge" && view.verdict && missingConfirmations(view.verdict, view.files, []);
  const revisable = isRevisable(view.kind, kind);
  return [
    ...subjectLines(view, checkpoint),
    `  holdpoint approve ${id}${unconfirmed ? ` --acknowledge   (confirms ${unconfirmed})` : ""}`,
    ...(revisable ? [`  holdpoint revise ${id} --note TEXT`] : []),
    `  holdpoint reject ${id}`,
  ];
}

function subjectLines({ id, pull }: RunView, checkpoint: Checkpoint): string[] {
  const subject = [printable(describeSubject(checkpoint)), ...printableBlock(details(checkpoint))];
  if (checkpoint.kind !== "merge") return subject;
  const replies = checkpoint.replies ?? [];
  return [
    ...(pull?.round?.changesFiles === false ? [askWithoutCommit(pull, replies.length)] : subject),
    ...replyLines(replies, pull),
    `  holdpoint show ${id} --diff`,
  ];
}

function details(checkpoint: Checkpoint): string {
  switch (checkpoint.kind) {
    case "sandbox":
      return checkpoint.problem;
    case "plan":
      return [
        checkpoint.plan.summary,
        ...checkpoint.plan.steps.map((step) => `- ${step}`),
        `Files: ${checkpoint.plan.files.join(", ")}`,
      ].join("\n");
    case "command":
      return `${checkpoint.command}\n${checkpoint.reason}`;
    case "dependency":
      return [
        ...describeDependencyChanges(checkpoint),
        ...checkpoint.facts
          .filter(({ installScripts }) => Object.keys(installScripts).length > 0)
          .map(({ name, version }) => `${name}@${version} has install scripts.`),
        ...checkpoint.facts.flatMap(({ name, needsNode }) => (needsNode ? `${name} needs Node ${needsNode}.` : [])),
        "Install scripts stay off, unless you tick them in the dashboard.",
      ].join("\n");
    case "merge":
      return checkpoint.message;
  }
}
