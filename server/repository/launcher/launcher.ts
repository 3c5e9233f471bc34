import { fork, type ChildProcess } from "node:child_process";
import { UserFacingError } from "../../core/base/errors";
import { packagePath } from "../../system/package-root";
import type { GitCall, GitResult } from "./launch-git";

export interface Request {
  id: number;
  call: GitCall;
}

export type Reply = { id: number } & ({ result: GitResult | null } | { problem: string });

/**
 * Starts git from a small process of its own. Node starts a program by forking, which costs more the more memory the
 * parent has, and a worker's merges are mostly short calls of git.
 */
export class GitLauncher {
  private child: ChildProcess | null = null;
  private lastId = 0;
  private readonly waiting = new Map<number, (reply: Reply) => void>();

  async launch(call: GitCall): Promise<GitResult | null> {
    const id = ++this.lastId;
    const reply = await new Promise<Reply>((resolve) => {
      this.waiting.set(id, resolve);
      (this.child ??= this.start()).send({ id, call } satisfies Request);
    }).finally(() => this.waiting.delete(id));
    if ("problem" in reply) throw new UserFacingError("environment", `git could not be run: ${reply.problem}`);
    return reply.result;
  }

  /** A later call starts another process. */
  close(problem = "Holdpoint is stopping."): void {
    if (this.child?.connected) this.child.disconnect();
    this.child = null;
    for (const [id, answer] of this.waiting) answer({ id, problem });
  }

  private start(): ChildProcess {
    const child = fork(packagePath("dist", "git-launcher.js"), {
      // Each call brings git's variables, so this process never holds a key.
      env: { NODE_ENV: "production" },
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    const lose = (): void => {
      if (this.child === child) this.close("the process that starts it has ended. Try again.");
    };
    return child
      .on("message", (reply: Reply) => this.waiting.get(reply.id)?.(reply))
      .on("error", lose)
      .on("disconnect", lose);
  }
}
