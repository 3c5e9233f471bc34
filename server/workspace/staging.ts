import { existsSync } from "node:fs";
import { appendFile, cp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { UserFacingError } from "../core/base/errors";
import type { Command, CommandResult, Mount } from "../sandbox/command";
import type { Checkout } from "./checkout";
import { removeFolder } from "./remove-folder";

// A workspace shows its change as unstaged, and its git directory is read-only. A pre-commit hook needs the opposite, or
// it passes anything. Setting GIT_DIR is not enough, since lint-staged unsets it, so ".git" points to a copy meanwhile.

interface Workspace {
  folder: string;
  root: string;
  checkout: Checkout;
  exec(command: Command["argv"], options: { cwd: string; mounts: Mount[] }): Promise<CommandResult>;
}

const copyIn = ({ folder }: Workspace): string => join(folder, "git-staged");

/** Calls `work` with the mounts under which its commands find these paths staged, and may stash. */
export async function whileStaged<T>(
  workspace: Workspace,
  paths: readonly string[],
  work: (mounts: Mount[]) => Promise<T>,
): Promise<T> {
  const copy = copyIn(workspace);
  const mounts: Mount[] = [{ kind: "write", path: copy }];
  try {
    await cp(workspace.checkout.gitDir, copy, { recursive: true });
    await appendFile(join(copy, "config"), "[user]\nname = Holdpoint\nemail = holdpoint@localhost\n");
    const list = join(copy, "paths");
    await writeFile(list, paths.map((path) => `${path}\0`).join(""));
    await pointTo(workspace, copy);
    const stage = 'git update-index --add --remove --replace -z --stdin <"$0"';
    const { exitCode, output } = await workspace.exec(["sh", "-c", stage, list], { cwd: ".", mounts });
    if (exitCode !== 0) throw new UserFacingError("environment", `git could not stage the change: ${output.trim()}`);
    return await work(mounts);
  } finally {
    await endStaging(workspace);
  }
}

/** Nothing that a command wrote in the copy outlives it, even after a crash. */
export async function endStaging(workspace: Workspace): Promise<void> {
  if (!existsSync(copyIn(workspace))) return;
  if (workspace.checkout.exists) await pointTo(workspace, workspace.checkout.gitDir);
  await removeFolder(copyIn(workspace));
}

/** Commands can only read this file, so it is never a link of theirs. */
function pointTo({ root }: Workspace, gitDir: string): Promise<void> {
  return writeFile(join(root, ".git"), `gitdir: ${gitDir}\n`);
}
