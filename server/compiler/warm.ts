import { appendFileSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import pLimit from "p-limit";
import semver from "semver";
import type { RunOptions } from "../sandbox/command";
import type { SandboxProcess } from "../sandbox/sandbox";
import { afterAwake } from "../system/awake-clock";
import type { LastingProcess } from "../workspace/machine";
import { OWN_NODE } from "../workspace/node/build";
import type { Workspace } from "../workspace/workspace";
import { CompilerReply, type CompilerAnswer, type CompilerRequest } from "./protocol";
import { processSource } from "./process-source";

export const MEMORY_LIMITS_MB = {
  /** Above this, a compiler's allocations fail. */
  process: 4096,
  /** The heap's limit is lower, so that the garbage collector works harder before the process reaches its own. */
  heap: 3072,
  /** The most that all idle compilers may hold together. */
  idle: 4096,
};
const IDLE_LIMIT_MS = 10 * 60_000;

interface Running {
  process: SandboxProcess;
  replies: AsyncIterator<string>;
  /** Its mounts show the packages as they were when it started. */
  generation: number;
}

/** A workspace's compiler process, which outlives runs. Whatever goes wrong with it, the command line still answers. */
export class WarmCompiler implements LastingProcess {
  private running: Running | null = null;
  /** A new process that dies, as past its memory limit, would only delay every check by dying again. */
  private hasGivenUp = false;
  private idleTimer: NodeJS.Timeout | undefined;
  private readonly oneAtATime = pLimit(1);

  private constructor(private readonly workspace: Workspace) {}

  static of(workspace: Workspace): WarmCompiler {
    if (workspace.compiler instanceof WarmCompiler) return workspace.compiler;
    const compiler = new WarmCompiler(workspace);
    workspace.compiler = compiler;
    return compiler;
  }

  /** Null while none is running. */
  get processId(): number | null {
    return this.running?.process.child.pid ?? null;
  }

  /** Answers the first commands, or none if the compiler dies or runs out of time. */
  check(
    request: Omit<CompilerRequest, "installed" | "generated">,
    { signal, timeoutMs }: RunOptions & { timeoutMs: number },
  ): Promise<CompilerAnswer[]> {
    return this.oneAtATime(async () => {
      const { installation, root } = this.workspace;
      if (this.hasGivenUp) return [];
      clearTimeout(this.idleTimer);
      this.workspace.machine.idleCompilers.delete(this);
      if (this.running?.generation !== installation.generation) this.stop();
      const isNew = this.running === null;
      const running = (this.running ??= await this.start());
      let wasStopped = false;
      const stop = (): void => {
        wasStopped = true;
        this.stop();
      };
      // The process itself never keeps Holdpoint alive, so while it works this timer does.
      const cancelTimer = afterAwake(timeoutMs, stop);
      signal?.addEventListener("abort", stop);
      try {
        signal?.throwIfAborted();
        const installed = installation.folders.map((folder) => join(root, folder));
        const generated = installation.generated.map((folder) => join(root, folder));
        running.process.child.stdin.write(
          `${JSON.stringify({ ...request, installed, generated } satisfies CompilerRequest)}\n`,
        );
        const line = await running.replies.next();
        signal?.throwIfAborted();
        const reply = line.done ? null : parseReply(line.value);
        if (reply) this.rest(reply.memoryMb);
        else this.stop();
        this.hasGivenUp = !reply && isNew && !wasStopped;
        return reply?.answers ?? [];
      } finally {
        cancelTimer();
        signal?.removeEventListener("abort", stop);
        this.idleTimer = setTimeout(() => this.stop(), IDLE_LIMIT_MS).unref();
      }
    });
  }

  /** The next check starts another process. */
  stop(): void {
    clearTimeout(this.idleTimer);
    this.workspace.machine.idleCompilers.delete(this);
    // A check that is waiting learns of the end from this stream, so Node must stay to see it close.
    (this.running?.process.child.stdout as Socket | undefined)?.ref();
    this.running?.process.kill();
    this.running = null;
    this.hasGivenUp = false;
  }

  private rest(memoryMb: number): void {
    const idle = this.workspace.machine.idleCompilers;
    idle.set(this, memoryMb);
    const total = (): number => [...idle.values()].reduce((sum, each) => sum + each, 0);
    for (const compiler of idle.keys()) if (total() > MEMORY_LIMITS_MB.idle) compiler.stop();
  }

  private async start(): Promise<Running> {
    const { folder, root, installation } = this.workspace;
    const program = join(folder, "compiler.mjs");
    writeFileSync(program, await processSource());
    // Only a file that exists can be mounted.
    appendFileSync(installation.compilerCache, "");
    // Checking makes much short-lived garbage, which a larger young generation collects less often.
    const memory = [`--max-old-space-size=${MEMORY_LIMITS_MB.heap}`, "--max-semi-space-size=64", "--expose-gc"];
    // The native compiler takes its heap limit only as advice. It inherits this one, which it can't pass.
    const limited = ["sh", "-c", `ulimit -d ${MEMORY_LIMITS_MB.process * 1024} 2>/dev/null; exec "$@"`, "sh"] as const;
    // This program is Holdpoint's, and may need more than a project's older Node has.
    const node = semver.lt(installation.node.version, OWN_NODE.version) ? join(OWN_NODE.bin, "node") : "node";
    const process = this.workspace.spawn([...limited, node, ...memory, program, installation.compilerCache], {
      cwd: ".",
      env: { GOMEMLIMIT: `${MEMORY_LIMITS_MB.heap}MiB` },
      mounts: [
        { kind: "read", path: program },
        { kind: "read", path: root },
        { kind: "write", path: installation.compilerCache },
      ],
    });
    const { child } = process;
    const lines = createInterface({ input: child.stdout });
    child.once("error", () => lines.close());
    child.once("exit", () => {
      if (this.running?.process !== process) return;
      this.running = null;
      this.workspace.machine.idleCompilers.delete(this);
    });
    child.stderr.resume();
    for (const handle of [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])]) handle.unref();
    return { process, replies: lines[Symbol.asyncIterator](), generation: installation.generation };
  }
}

/** The compiler is the repository's code, and may print anything. */
function parseReply(line: string): CompilerReply | null {
  try {
    return CompilerReply.parse(JSON.parse(line));
  } catch {
    return null;
  }
}
