import { posix } from "node:path";
import { quoteWord } from "../core/base/shell";
import type { Profile } from "../core/model/profile";
import { purposeOf } from "../repository/profile/programs";
import type { ShellStep } from "../repository/profile/scripts";
import type { CommandResult } from "../sandbox/command";
import type { ExecOptions, Workspace } from "../workspace/workspace";

export const SET_UP_FAILED = 125;
const TEAR_DOWN_TIMEOUT_MS = 60_000;

/** Linters and compilers need no database. `prepare` comes first, since a seed script may import what it generates. */
export function mayRunTests(step: ShellStep & { prepares?: boolean }): boolean {
  return !step.prepares && ["test", "other"].includes(purposeOf(step));
}

/** Some generators read the database, too. */
export function mayUseDatabase(step: ShellStep & { prepares?: boolean }): boolean {
  return (
    mayRunTests(step) || /\bprisma (migrate|db|generate .*--sql)\b|\b(kysely-codegen|pgtyped|kanel)\b/.test(step.text)
  );
}

export function hasSetUp({ setUp = [], tearDown = [] }: Profile, step: ShellStep): boolean {
  return setUp.length + tearDown.length > 0 && mayRunTests(step);
}

/**
 * Runs a step between the project's set-up and tear-down. Each sandbox has a loopback and a /tmp of its own, so all three
 * share one, and one shell, whose exported variables the step inherits.
 */
export async function runWithSetUp(
  workspace: Workspace,
  { root, setUp = [], tearDown = [] }: Profile,
  step: ShellStep,
  options: ExecOptions,
): Promise<CommandResult> {
  const enter = (folder: string): string => `cd ${quoteWord(posix.join(workspace.root, folder))}`;
  const evaluate = (command: string): string => `eval ${quoteWord(command)}`;
  const undo = [enter(root), ...tearDown.map((command) => `(${evaluate(command)})`)].join("; ");
  // What set-up prints shows only if it fails. A server's chatter would otherwise count as the step's complaints.
  const script = `
    set_up_log=$(mktemp)
    (
      trap ${quoteWord(`(${undo}) >/dev/null 2>&1`)} EXIT
      { ${[enter(root), ...setUp.map(evaluate)].join(" && ")}; } >"$set_up_log" 2>&1 || exit
      rm "$set_up_log" && ${enter(step.cwd)} && sh -c ${quoteWord(step.text)}
    )
    status=$?
    [ -e "$set_up_log" ] || exit $status
    cat "$set_up_log"; rm "$set_up_log"; echo "A set-up command of the project's Settings failed."
    exit ${SET_UP_FAILED}`;

  let result: CommandResult | undefined;
  try {
    result = await workspace.exec(script, options);
    return result;
  } finally {
    // A kill ends the sandbox with all that is in it. With no sandbox, a container or a daemon may live on.
    const wasKilled = (result?.exitCode ?? null) === null;
    if (wasKilled && workspace.machine.sandbox.problem) await workspace.exec(undo, { timeoutMs: TEAR_DOWN_TIMEOUT_MS });
  }
}
