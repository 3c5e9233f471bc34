import { withAttachments } from "../../../core/model/attachment";
import type { Turn } from "../../../core/model/conversation";
import { isStillGreen } from "../../../core/run/answering";
import { latestResult } from "../../../core/run/gate-state";
import type { BuiltinRun } from "../../../core/run/state";
import {
  bullets,
  describeDone,
  explainConflicts,
  notesSection,
  owedReplies,
  repliesSection,
  showSections,
} from "../../sections";
import { Room } from "./room";
import { describeDatabase } from "./services";

/** The same for every request of every run. */
export const SYSTEM = `You are a careful TypeScript engineer, working in a sandboxed copy of a repository. Paths are from its root.
A task has two phases. First look around, and call submit_plan. Then make the smallest change that does the task well, in the repository's style, check it with run_type_check and run_tests, and call finish.
The repository's compiler, tests and linters then decide whether you are done, and a person reviews the diff.
Mend causes. Suppressed errors, "any", looser settings, and skipped, removed or altered tests are all shown to the reviewer.
If the task, or what counts as done, can't honestly be met, call ask_human.
One reply may hold several calls, which run in order. A person reads what you write beside them.`;

/** A repository's rules are cut only where they would take more than this share of a small context. */
export const RULES_SHARE = 1 / 5;

const fitRules = (text: string, contextTokens: number): string => new Room(contextTokens * RULES_SHARE).takeEnds(text);

/** What no compaction drops. Texts in `inView` are in the conversation already, and are not said twice. */
export function fixedLayer(run: BuiltinRun, contextTokens: number, inView: (text: string) => boolean): string[] {
  const { task, setup, source, convention } = run;
  const { plan, notes } = run.work;
  const profile = setup?.profile;
  const project = [
    profile && `Package manager: ${profile.packageManager.name}, on Node ${process.versions.node}`,
    profile &&
      profile.root !== "." &&
      `These commands run in ${profile.root}. Any other package that you touch is checked by its own.`,
    profile?.prepare.length && `Run for you before checks and commands: ${profile.prepare.join("; ")}`,
    profile?.typecheck && `Type check: ${profile.typecheck}`,
    profile?.test && `Tests: ${profile.test}`,
    ...Object.entries(profile?.checks ?? {}).map(([name, command]) => `The ${name} check: ${command}`),
    ...(profile ? describeDatabase(profile) : []),
    profile?.format && "Holdpoint runs the project's formatter on your change.",
    setup?.baseline,
  ].flatMap((line) => line || []);
  const skills = bullets((setup?.skills ?? []).map(({ name, description }) => `${name}: ${description}`));
  const unseen = (text: string): string | false => !inView(text) && text;
  const isProposed = task.doneBy === "agent";
  const isTask = !source.question;

  return showSections([
    [isTask ? "Goal" : "Question", withAttachments(task.goal, run.attachments)],
    [
      `What counts as done${isProposed ? ", as you proposed" : ""}`,
      isTask && (!isProposed || plan) && describeDone(task.done),
    ],
    ["Protected paths, which must not change", isTask && bullets([...task.protect, ...(profile?.protect ?? [])])],
    ["Project", unseen(bullets(project))],
    ["The repository's rules", unseen(fitRules(setup?.instructions ?? "", contextTokens))],
    ["Skills, for read_skill where one fits the work", unseen(fitRules(skills, contextTokens / 2))],
    ["Recent commit subjects", isTask && unseen(bullets(convention?.examples ?? []))],
    [
      run.phase === "plan" ? "Your earlier plan" : "Your plan",
      plan && [plan.summary, bullets(plan.steps), `Files: ${plan.files.join(", ")}`].filter(Boolean).join("\n"),
    ],
    notesSection(notes.filter((note) => !inView(note))),
  ]);
}

export function turnOf({ source, phase }: BuiltinRun): Turn {
  if (source.question) return "answer";
  return phase === "plan" ? "plan" : "edit";
}

/** What the present phase asks for. */
export function whatNow(run: BuiltinRun): string[] {
  return showSections([["Conflicts", explainConflicts(run)], repliesSection(run), ["Now", describeTurn(run)]]);
}

function describeTurn(run: BuiltinRun): string {
  const looking = "Read, search and run commands as you need. What a command writes in the repository is discarded.";
  switch (turnOf(run)) {
    case "answer":
      return `Answer the question, and change nothing. ${looking} Then reply with no call, in Markdown. Cite code as path:line, which becomes a link.`;
    case "plan": {
      const proposal =
        " Nobody has said what counts as done, so propose it there: expect for new or mended behaviour that a test can show, " +
        "and neither expect nor accept for a refactor, for tests of existing behaviour, or for what no test here can show.";
      const orAnswer = run.work.plan ? "" : " If the goal only asks a question, call answer instead.";
      return `Plan. ${looking} Then call submit_plan.${run.task.doneBy === "agent" ? proposal + orAnswer : ""}`;
    }
    case "edit":
      if (isStillGreen(run) && owedReplies(run).length > 0)
        return "Make any change that is called for, and call reply_to_comment. Then call finish if you have changed a file. If you haven't, end with a line for the person who approves.";
      if (isStillGreen(run))
        return "Make any change that is called for, then call finish. If words are all that it takes, reply with no call and leave the files alone.";
      return run.agent.retrieved ? "Make the change, then call finish." : "Go on from there, then call finish.";
  }
}

export function hasHandedOver({ gate }: BuiltinRun): boolean {
  return gate.kind === "conflicted" || latestResult(gate) !== null;
}
