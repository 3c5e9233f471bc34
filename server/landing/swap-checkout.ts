import { spawn, type ChildProcess, type StdioOptions } from "node:child_process";
import { createInterface } from "node:readline";
import type { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { refuse } from "../core/base/errors";
import type { Landing } from "../core/model/commit";
import { gitArguments, gitEnvironment } from "../repository/git";
import { currentBranch } from "../repository/repository";

// The shell writes the files and then tells the transaction to commit, so from its start nothing depends on Holdpoint.
// It holds back what git prints, since a write to a Holdpoint that has died would end git.
const detached = (script: string): string =>
  `said=$({ ${script}; } 2>&1) && echo commit && exit; status=$?; echo "$said" >&2; exit $status`;

/** The exit status from which a shell says that its command was killed. */
const KILLED = 129;

/** A branch of null is a detached HEAD. */
export type BranchMove = Pick<Landing, "base" | "commit"> & { branch: string | null };

export interface SwapSteps {
  /** The shell commands that update the checkout. In them, `git "$@"` is git in its folder. */
  script: string;
  /** Variables for those commands. */
  env: Record<string, string>;
  /** Called under the branch's lock, just before the first file is written. */
  beforeWriting: () => Promise<void>;
  /** Git has declined to write the files, and has said why. */
  onDeclined: () => void;
}

/**
 * Holds the branch's lock while the files are updated, and moves the branch only if they were. Moving it alone would
 * leave a staged reverse diff, and the user's next commit would undo the merge.
 */
export async function swapCheckout(folder: string, move: BranchMove, steps: SwapSteps): Promise<void> {
  const { base, commit } = move;
  const branch = move.branch ?? "HEAD";
  const transaction = start("git", gitArguments(folder, ["update-ref", "-m", "holdpoint: merge", "--stdin"]), "pipe");
  const { stdin, stdout } = transaction.child;
  if (!stdin || !stdout) throw new Error("git was started without its pipes.");
  stdin.on("error", () => undefined);
  const replies = createInterface({ input: stdout })[Symbol.asyncIterator]();
  const expect = async (expected: string, what: string): Promise<void> => {
    for (let reply = await replies.next(); !reply.done; reply = await replies.next()) {
      if (reply.value === expected) return;
    }
    refuse(`git could not ${what} ${branch} (${(await transaction.ended).stderr}): mend that, then resume.`);
  };
  try {
    stdin.write(`start\nupdate ${move.branch ? `refs/heads/${branch}` : branch} ${commit} ${base}\nprepare\n`);
    await expect("prepare: ok", "lock");
    if ((await currentBranch(folder)) !== move.branch)
      refuse(`${folder} left ${branch} during the merge: resume to try again.`);
    await updateCheckout(folder, steps, stdin);
    await expect("commit: ok", "move");
  } finally {
    // Without a `commit`, the end of its input aborts the transaction.
    stdin.end();
    await transaction.ended;
  }
}

/** Runs the steps' script, which finishes even if Holdpoint dies. It then tells a `transaction` to commit. */
export async function updateCheckout(folder: string, steps: SwapSteps, transaction?: Writable): Promise<void> {
  await steps.beforeWriting();
  const args = ["-c", detached(steps.script), "sh", ...gitArguments(folder, [])];
  const { status, stderr } = await start("sh", args, ["ignore", transaction ?? "ignore", "pipe"], steps.env).ended;
  if (status === 0) return;
  if (status !== null && status < KILLED) steps.onDeclined();
  refuse(`git could not update the files in ${folder} (${stderr || "it was killed"}): mend that, then resume.`);
}

/** Starts git in a process group of its own, so that a signal to Holdpoint's group doesn't reach it. */
function start(
  program: string,
  args: string[],
  stdio: StdioOptions,
  env: Record<string, string> = {},
): { child: ChildProcess; ended: Promise<{ status: number | null; stderr: string }> } {
  const child = spawn(program, args, { env: gitEnvironment(env), stdio, detached: true });
  const status = new Promise<number | null>((resolve) =>
    child.once("exit", resolve).once("error", () => resolve(null)),
  );
  const stderr = child.stderr ? text(child.stderr).catch(() => "") : "";
  return {
    child,
    ended: Promise.all([status, stderr]).then(([code, said]) => ({ status: code, stderr: said.trim() })),
  };
}
