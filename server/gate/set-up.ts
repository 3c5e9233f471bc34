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

const enter = ({ root }: Workspace, folder: string): string => `cd ${quoteWord(posix.join(root, folder))}`;
const evaluate = (command: string): string => `eval ${quoteWord(command)}`;

function tearDownScript(workspace: Workspace, { root, tearDown = [] }: Profile): string {
  return [enter(workspace, root), ...tearDown.map((command) => `(${evaluate(command)})`)].join("; ");
}

/**
 * Shell text that runs a step between the project's set-up and tear-down. Each sandbox has a loopback and a /tmp of its
 * own, so all three share one, and one shell, whose exported variables the step inherits.
 */
export function betweenSetUpAndTearDown(
  workspace: Workspace,
  profile: Profile,
  step: Pick<ShellStep, "cwd" | "text">,
): string {
  const { root, setUp = [] } = profile;
  // What set-up prints shows only if it fails. A server's chatter would otherwise count as the step's complaints.
  return `
    set_up_log=$(mktemp)
    (
      trap ${quoteWord(`(${tearDownScript(workspace, profile)}) >/dev/null 2>&1`)} EXIT
      { ${[enter(workspace, root), ...setUp.map(evaluate)].join(" && ")}; } >"$set_up_log" 2>&1 || exit
      rm "$set_up_log" && ${enter(workspace, step.cwd)} && sh -c ${quoteWord(step.text)}
    )
    status=$?
    [ -e "$set_up_log" ] || exit $status
    cat "$set_up_log"; rm "$set_up_log"; echo "A set-up command of the project's Settings failed."
    exit ${SET_UP_FAILED}`;
}

/** A kill ends the sandbox with all that is in it. With no sandbox, a container or a daemon may live on. */
export async function tearDownAfterKill(workspace: Workspace, profile: Profile): Promise<void> {
  if (workspace.machine.sandbox.problem)
    await workspace.exec(tearDownScript(workspace, profile), { timeoutMs: TEAR_DOWN_TIMEOUT_MS });
}

export async function runWithSetUp(
  workspace: Workspace,
  profile: Profile,
  step: ShellStep,
  options: ExecOptions,
): Promise<CommandResult> {
  let result: CommandResult | undefined;
  try {
    result = await workspace.exec(betweenSetUpAndTearDown(workspace, profile, step), options);
    return result;
  } finally {
    if ((result?.exitCode ?? null) === null) await tearDownAfterKill(workspace, profile);
  }
}
