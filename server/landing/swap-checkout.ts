import { spawn, type ChildProcess, type StdioOptions } from "node:child_process";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { refuse } from "../core/base/errors";
import type { Landing } from "../core/model/commit";
import { gitArguments, gitEnvironment } from "../repository/git";
import { currentBranch } from "../repository/repository";

// The shell writes the files and then tells the transaction to commit, so from its start nothing depends on Holdpoint.
// It holds back what git prints, since a write to a Holdpoint that has died would end git.
const UPDATE_FILES = 'said=$(git "$@" 2>&1) && echo commit && exit; status=$?; echo "$said" >&2; exit $status';

/** The exit status from which a shell says that its command was killed. */
const KILLED = 129;

export interface SwapSteps {
  /** Variables for the git process that writes the files. */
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
export async function swapCheckout(folder: string, landing: Landing, steps: SwapSteps): Promise<void> {
  const { base, commit, branch } = landing;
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
    stdin.write(`start\nupdate refs/heads/${branch} ${commit} ${base}\nprepare\n`);
    await expect("prepare: ok", "lock");
    if ((await currentBranch(folder)) !== branch)
      refuse(`${folder} left ${branch} during the merge: resume to try again.`);
    await steps.beforeWriting();

    const readTree = gitArguments(folder, ["read-tree", "-m", "-u", "--no-recurse-submodules", base, commit]);
    const writer = start("sh", ["-c", UPDATE_FILES, "sh", ...readTree], ["ignore", stdin, "pipe"], steps.env);
    const { status, stderr } = await writer.ended;
    if (status !== 0) {
      if (status !== null && status < KILLED) steps.onDeclined();
      refuse(`git could not update the files in ${folder} (${stderr || "it was killed"}): mend that, then resume.`);
    }
    await expect("commit: ok", "move");
  } finally {
    // Without a `commit`, the end of its input aborts the transaction.
    stdin.end();
    await transaction.ended;
  }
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
