import { writeFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import pLimit from "p-limit";
import type { RunOptions } from "../../sandbox/command";
import type { SandboxProcess } from "../../sandbox/sandbox";
import type { Workspace } from "../../workspace/workspace";
import { CompilerReply, type CompilerCommand, type CompilerRequest } from "./protocol";
import { workerSource } from "./worker-file";

const MEMORY_LIMIT_MB = 3072;
const IDLE_LIMIT_MS = 10 * 60_000;

interface Worker {
  process: SandboxProcess;
  replies: AsyncIterator<string>;
  /** Its mounts show the packages as they were when it started. */
  generation: number;
}

const compilers = new WeakMap<Workspace, WarmCompiler>();

/** A workspace's compiler process, which outlives runs. Whatever goes wrong with it, the command line still answers. */
export class WarmCompiler {
  private worker: Worker | null = null;
  private idleTimer: NodeJS.Timeout | undefined;
  private readonly oneAtATime = pLimit(1);

  private constructor(private readonly workspace: Workspace) {}

  static of(workspace: Workspace): WarmCompiler {
    const known = compilers.get(workspace);
    if (known) return known;
    const compiler = new WarmCompiler(workspace);
    compilers.set(workspace, compiler);
    workspace.onDispose(() => {
      compilers.delete(workspace);
      compiler.stop();
    });
    return compiler;
  }

  /** Null while none is running. */
  get processId(): number | null {
    return this.worker?.process.child.pid ?? null;
  }

  /** Null if the compiler died, as it does past its memory limit, or ran out of time. */
  check(commands: CompilerCommand[], { signal, timeoutMs }: RunOptions): Promise<CompilerReply | null> {
    return this.oneAtATime(async () => {
      clearTimeout(this.idleTimer);
      const { installation, root } = this.workspace;
      if (this.worker?.generation !== installation.generation) this.stop();
      const worker = (this.worker ??= await this.start());
      const stop = (): void => this.stop();
      // The process itself never keeps Holdpoint alive, so while it works this timer does.
      const timer = setTimeout(stop, timeoutMs);
      signal?.addEventListener("abort", stop);
      try {
        signal?.throwIfAborted();
        const request: CompilerRequest = {
          installed: installation.folders.map((folder) => join(root, folder)),
          commands,
        };
        worker.process.child.stdin.write(`${JSON.stringify(request)}\n`);
        const line = await worker.replies.next();
        signal?.throwIfAborted();
        const reply = line.done ? null : parseReply(line.value);
        if (!reply) this.stop();
        return reply;
      } finally {
        clearTimeout(timer);
        signal?.removeEventListener("abort", stop);
        this.idleTimer = setTimeout(stop, IDLE_LIMIT_MS).unref();
      }
    });
  }

  stop(): void {
    clearTimeout(this.idleTimer);
    // A check that is waiting learns of the end from this stream, so Node must stay to see it close.
    (this.worker?.process.child.stdout as Socket | undefined)?.ref();
    this.worker?.process.kill();
    this.worker = null;
  }

  private async start(): Promise<Worker> {
    const { folder, root, installation } = this.workspace;
    const program = join(folder, "compiler.mjs");
    await writeFile(program, await workerSource());
    // Checking makes much short-lived garbage, which a larger young generation collects less often.
    const memory = [`--max-old-space-size=${MEMORY_LIMIT_MB}`, "--max-semi-space-size=64"];
    const process = this.workspace.spawn(["node", ...memory, program], {
      cwd: ".",
      env: { GOMEMLIMIT: `${MEMORY_LIMIT_MB}MiB` },
      mounts: [program, root].map((path) => ({ kind: "read", path })),
    });
    const { child } = process;
    const lines = createInterface({ input: child.stdout });
    child.once("error", () => lines.close());
    child.once("exit", () => {
      if (this.worker?.process === process) this.worker = null;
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
