import { firstLine, keepEnds, listSome } from "../../core/base/text";
import { withAttachments } from "../../core/model/attachment";
import { DATABASE_LABELS, GENERATING } from "../../core/model/services";
import { isStillGreen } from "../../core/run/answering";
import type { RunEvent } from "../../core/run/events";
import { latestResult } from "../../core/run/gate-state";
import type { AcpRun } from "../../core/run/state";
import {
  bullets,
  describeDone,
  explainConflicts,
  notesSection,
  owedReplies,
  repliesSection,
  showSections,
  whatChecksSaid,
  type Section,
} from "../sections";
import { AGENT_ROOT } from "./paths";

// An outside agent has a system prompt of its own, so all that Holdpoint tells it is said as the user.

const MOST_SUMMARY = 20_000;
const MOST_FEEDBACK = 16_000;

const HOW_IT_WORKS = bullets([
  `You work in a sandboxed copy of the repository, at ${AGENT_ROOT}. It has no network but localhost. git can only read: your change is taken from the files, and is committed for you.`,
  "When you end your turn, the repository's compiler, tests and linters decide whether you are done. Then a person reviews the diff, with your last message as its summary. What you have started ends with your turn.",
  'Make the smallest change that does the task well. Fix causes: suppressed errors, "any", looser settings, and skipped, removed or altered tests are all shown to the reviewer.',
  "The MCP server holdpoint has run_type_check and run_tests, which are quick after their first call and tell your faults from those that were there.",
  "No package manager can install here. Call holdpoint's request_packages, and a person decides.",
  "If the task is unclear, or can't honestly be done as asked, call holdpoint's ask_human. A question in your last message is not answered: the checks just begin.",
]);

/** What came before this conversation. */
export interface Past {
  /** Of the runs that this one follows. */
  background: string;
  /** This run's events, if it has had a conversation that can't go on. */
  events: readonly RunEvent[];
}

/** `asides` are the questions that people have asked about the run meanwhile, with their answers. */
export function composeOpening(run: AcpRun, { background, events }: Past, asides: readonly string[]): string {
  const { task, setup, work, change } = run;
  const isProposed = task.doneBy === "agent";
  const files = change.files.map(({ path, added, removed }) => `${path} +${added} -${removed}`);
  const skills = (setup?.skills ?? []).map(({ name, description }) => `${name}: ${description}`);
  const folders = setup?.ruleFolders ?? [];
  return showSections([
    ["Goal", withAttachments(task.goal, run.attachments)],
    [
      `What counts as done${isProposed ? ", as you proposed" : ""}`,
      (!isProposed || work.plan) && describeDone(task.done),
    ],
    ["Protected paths, which must not change", bullets([...task.protect, ...(setup?.profile.protect ?? [])])],
    ["How this works", HOW_IT_WORKS],
    ["Project", bullets(describeProject(run))],
    ["The repository's rules", setup?.instructions],
    [
      "Folders with rules of their own",
      folders.length > 0 && `Read the AGENTS.md or CLAUDE.md there before you work in ${listSome(folders, 50)}.`,
    ],
    ["Skills, to read where one fits the work", bullets(skills)],
    ["Before this task", background],
    ["Your plan", work.plan && [work.plan.summary, bullets(work.plan.steps)].filter(Boolean).join("\n")],
    [
      "What you have done so far, in a conversation that is over",
      keepEnds(events.flatMap(sumUp).join("\n"), MOST_SUMMARY),
    ],
    ["Your change so far, which git diff and git status show", listSome(files, 100)],
    ...whatIsNew(run, { notes: work.notes, asides, knowsPhase: false }),
  ]).join("\n\n");
}

export function composeSequel(run: AcpRun, asides: readonly string[]): string {
  const { agent, work } = run;
  const notes = work.notes.slice(agent.told.notes);
  const sections = whatIsNew(run, { notes, asides, knowsPhase: agent.briefed });
  if (!agent.unanswered) return showSections(sections).join("\n\n");
  // That prompt says already what to do now, unless the phase has changed.
  return [agent.unanswered.text, ...showSections(agent.briefed ? sections.slice(0, -1) : sections)].join("\n\n");
}

function whatIsNew(
  run: AcpRun,
  { notes, asides, knowsPhase }: { notes: readonly string[]; asides: readonly string[]; knowsPhase: boolean },
): Section[] {
  const { agent, gate } = run;
  const { text, isReviewed } = whatChecksSaid(run);
  const isBack = !knowsPhase && (gate.kind === "conflicted" || latestResult(gate) !== null);
  // The phase's reason is written for people. After a pass, the notes or the weakenings say it better.
  const isExplained = isReviewed || isStillGreen(run) || run.work.replanned;
  const lost = "Holdpoint was stopped abruptly, so your very last edits may be missing: look at git diff.";
  return [
    ["Questions about this run that were answered aside", asides.join("\n\n")],
    notesSection(notes),
    ["Meanwhile", bullets([...agent.news, ...(agent.isInTurn ? [lost] : [])])],
    ["Why you are here again", isBack && !isExplained && run.phaseReason],
    ["What the checks said", isBack && keepEnds(text, MOST_FEEDBACK)],
    ["Conflicts", !knowsPhase && explainConflicts(run)],
    repliesSection(run),
    ["Now", knowsPhase ? "Go on from where you were, and end your turn when it is done." : describeTurn(run)],
  ];
}

function describeTurn(run: AcpRun): string {
  const { task, work, phase, gate } = run;
  const proposal =
    "Nobody has said what counts as done, so propose it there. For new or fixed behaviour that a test can show, give expect: you must then add a test that fails without your change and passes with it. For anything else, leave out expect and accept.";
  const proposes = task.doneBy === "agent";
  if (phase === "plan") {
    return `Only plan: whatever you write in the repository is discarded. Then call holdpoint's submit_plan, for a person to approve.${proposes ? ` ${proposal}` : ""}`;
  }
  if (isStillGreen(run) && owedReplies(run).length > 0)
    return "Make any change that is called for, call holdpoint's reply_to_comment, and end your turn. A question may need no change.";
  if (isStillGreen(run))
    return "Make any change that is called for. If words are all that it takes, reply and leave the files alone.";
  if (work.replanned)
    return "Your attempts have stopped getting anywhere. Read the code again, and take another approach.";
  if (gate.kind === "conflicted" || latestResult(gate)) return "Go on from there, and end your turn when it is done.";
  if (!proposes || work.plan) return "Make the change, and end your turn when it is done.";
  return `Look around, and call holdpoint's submit_plan before you edit. ${proposal} Then make the change, and end your turn. If the goal only asks a question, just answer it.`;
}

function describeProject({ setup }: AcpRun): string[] {
  if (!setup) return [];
  const { packageManager, root, typecheck, test, checks, prepare, database, format } = setup.profile;
  return [
    `Package manager: ${packageManager.name}. Its packages are installed.`,
    root !== "." && `These commands run in ${root}. Any other package that you touch is checked by its own.`,
    prepare.length > 0 && `Run for you before each turn and each check: ${prepare.join("; ")}`,
    typecheck && `Type check: ${typecheck}`,
    test && `Tests: ${test}`,
    ...Object.entries(checks).map(([name, command]) => `The ${name} check: ${command}`),
    database &&
      `Your commands share a throw-away ${DATABASE_LABELS[database.kind]} database, which is fresh at each turn.`,
    database?.tool &&
      `If the project keeps migrations, a change to the schema needs one. Make it with \`${GENERATING[database.tool]}\`.`,
    format && "Holdpoint runs the project's formatter on your change.",
    setup.baseline,
  ].flatMap((line) => line || []);
}

function sumUp(event: RunEvent): string[] {
  switch (event.type) {
    case "agent.said":
      return event.text ? [`You said: ${keepEnds(event.text, 1000)}`] : [];
    case "tool.finished":
      return [`- ${event.name} ${firstLine(event.target, 200)}${event.error ? " (failed)" : ""}`];
    case "gate.finished":
      return [event.verdict.passed ? "The checks passed." : `The checks failed: ${firstLine(event.feedback, 300)}`];
    default:
      return [];
  }
}
