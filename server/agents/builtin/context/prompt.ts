import { describeConflict, hasMarkers, type Conflict, type ConflictKind } from "../../../core/model/conflict";
import type { Done } from "../../../core/model/task";
import { latestResult, openConflicts } from "../../../core/run/gate-state";
import type { BuiltinRun } from "../../../core/run/state";

const ROLE =
  "You are a careful TypeScript engineer, working on one task in a sandboxed copy of a repository. Paths are from its root.";

const INSTRUCTIONS = {
  plan: `${ROLE}
Now you only plan. Read what you need to understand the task, then call submit_plan. You will make the edits afterwards.`,
  edit: `${ROLE}
Make the smallest change that does the task well, in the repository's style. Check it with run_type_check and run_tests, then call finish.
The repository's compiler and tests decide whether you are done, and a person reviews the diff.
Mend causes. Suppressed errors, "any", looser settings, and skipped, removed or altered tests are all shown to the reviewer.
If the task can't be done as asked, call ask_human.`,
};

function describeDone(done: Done): string {
  switch (done.kind) {
    case "accept":
      return `This command exits with 0, and the existing checks still pass: ${done.command}`;
    case "expect":
      return `${done.text}\nProve it with a new test that fails without your change and passes with it.`;
    case "refactor":
      return "The goal is met, and the existing checks stay as green as they were.";
  }
}

const bullets = (items: readonly string[]): string => items.map((item) => `- ${item}`).join("\n");

export type Section = [title: string, body: string | null | undefined | false];

export function showSections(sections: readonly Section[]): string[] {
  return sections.flatMap(([title, body]) => (body ? [`## ${title}\n${body}`] : []));
}

export const instructionsFor = ({ phase }: BuiltinRun): string => INSTRUCTIONS[phase === "plan" ? "plan" : "edit"];

/** The layer that is never cut. It comes first, so that a provider's cache can serve it. */
export function fixedLayer(run: BuiltinRun): string[] {
  const { task, setup } = run;
  const { plan } = run.work;
  const profile = setup?.profile;
  const project = [
    profile && `Package manager: ${profile.packageManager.name}`,
    profile &&
      profile.root !== "." &&
      `These commands run in ${profile.root}. Any other package that you touch is checked by its own.`,
    profile?.typecheck && `Type check: ${profile.typecheck}`,
    profile?.test && `Tests: ${profile.test}`,
    setup?.baseline,
  ].filter((line) => typeof line === "string");

  return showSections([
    ["Goal", task.goal],
    ["What counts as done", describeDone(task.done)],
    ["Protected paths, which must not change", bullets([...task.protect, ...(profile?.protect ?? [])])],
    ["Project", bullets(project)],
    ["The repository's AGENTS.md", setup?.instructions],
    [
      run.phase === "plan" ? "Your earlier plan" : "Your plan",
      plan && [plan.summary, bullets(plan.steps), `Files: ${plan.files.join(", ")}`].filter(Boolean).join("\n"),
    ],
    ["Notes that you must follow", bullets(run.work.notes)],
  ]);
}

/** Why the agent is back at a change that it had handed over, or at a plan that it had made. */
export function reasonToReturn(run: BuiltinRun): string[] {
  const isBack =
    (hasHandedOver(run) || run.work.notes.length > 0) && (run.phase === "plan" ? run.work.plan : !run.agent.workingSet);
  return showSections([
    ["Why you are here again", isBack && run.phaseReason],
    ["Conflicts", explainConflicts(run)],
  ]);
}

export function hasHandedOver({ gate }: BuiltinRun): boolean {
  return gate.kind === "conflicted" || latestResult(gate) !== null;
}

/** What the workspace holds, where that is not the target's version. */
const LEFT_BY_GIT: Partial<Record<ConflictKind, string>> = {
  target_deleted: "Your version is there now.",
  change_renamed: "Your file is there now.",
  both_renamed: "Both files are there now, and may hold conflict markers.",
  folder_moved: 'Where it could, git has moved the file along. Keeping "change" accepts the files where they are.',
  other: "Look at what is there now.",
};

function explainConflicts({ gate, task }: BuiltinRun): string {
  const conflicts = openConflicts(gate);
  if (conflicts.length === 0) return "";
  const explain = (conflict: Conflict): string => {
    const { kind, aside } = conflict;
    const now = aside ? `The target's is there now. Yours is at ${aside}, where it can't stay.` : LEFT_BY_GIT[kind];
    return `${describeConflict(conflict, task.target)} ${now ?? "The target's version is there now."}`;
  };
  const marked = conflicts.filter(hasMarkers).flatMap(({ paths }) => paths);
  const others = conflicts.filter((conflict) => !hasMarkers(conflict)).map(explain);
  return [
    marked.length > 0 && `Resolve git's conflict markers in:\n${bullets(marked)}`,
    others.length > 0 &&
      `Decide each of these: change its files, or call settle_conflict to keep one side. Leaving one as it is settles nothing.\n${bullets(others)}`,
    "Then call finish. Its summary becomes the commit message: start with a short subject line, describe the whole change as it now is, and claim nothing that you gave up.",
  ]
    .filter(Boolean)
    .join("\n");
}
