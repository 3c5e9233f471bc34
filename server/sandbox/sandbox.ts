import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import which from "which";
import type { Environment } from "../settings/environment";
import { messageOf } from "../run/errors";
import { bubblewrapArguments, NODE_FOLDER } from "./bubblewrap";
import type { Command, CommandResult, RunOptions } from "./command";
import { OutputBuffer } from "./output-buffer";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
const SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"];

export interface SandboxProcess {
  child: ChildProcessWithoutNullStreams;
  /** Ends the process and everything that it started. */
  kill: () => void;
}

type Confinement = { bubblewrap: string } | { problem: string };

/**
 * The one way to run a repository's or an agent's code. When `problem` is set nothing is contained, and callers must
 * have a person's consent before they run anything.
 */
export class Sandbox {
  private constructor(
    private readonly confinement: Confinement,
    private readonly home: string,
    private readonly hostPath: string,
  ) {}

  /** Tries the sandbox once: an installed bubblewrap may still be forbidden to make namespaces. */
  static async detect(home: string, env: Environment): Promise<Sandbox> {
    const hostPath = env.PATH ?? "";
    const uncontained = (problem: string): Sandbox => new Sandbox({ problem }, home, hostPath);
    if (process.platform !== "linux") {
      return uncontained(
        "The sandbox needs Linux with bubblewrap. To get one, run Holdpoint in a Linux virtual machine.",
      );
    }
    const bubblewrap = await which("bwrap", { path: hostPath, nothrow: true });
    if (!bubblewrap) {
      return uncontained(
        'bubblewrap is not installed. Install it ("sudo apt install bubblewrap") and restart Holdpoint.',
      );
    }
    const sandbox = new Sandbox({ bubblewrap }, home, hostPath);
    const trial = await sandbox.run({ argv: ["node", "--version"], cwd: "/", mounts: [] }, { timeoutMs: 30_000 });
    if (trial.exitCode === 0) return sandbox;
    return uncontained(
      `bubblewrap can't start here (${trial.output.trim()}). Allow it to create user namespaces, and restart Holdpoint.`,
    );
  }

  /** Why this machine has no sandbox and how to get one, or null if it has. */
  get problem(): string | null {
    return "problem" in this.confinement ? this.confinement.problem : null;
  }

  /** Starts a process that stays, such as a warm compiler. */
  spawn(command: Command): SandboxProcess {
    const [program, ...args] =
      "bubblewrap" in this.confinement ? [this.confinement.bubblewrap, ...bubblewrapArguments(command)] : command.argv;
    // Its own process group lets one signal reach every child, with or without bubblewrap.
    const child = spawn(program, args, { cwd: command.cwd, env: this.environment(command), detached: true });
    child.stdin.on("error", () => undefined); // A command may end without reading its input.
    const kill = (): void => {
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        // The group has already gone.
      }
    };
    // A background child would otherwise outlive the command and hold its output open.
    child.once("exit", kill);
    return { child, kill };
  }

  async run(command: Command, options: RunOptions = {}): Promise<CommandResult> {
    options.signal?.throwIfAborted();
    const started = performance.now();
    const { child, kill } = this.spawn(command);
    child.stdin.end();

    const output = new OutputBuffer();
    let stdout = "";
    const collect = (text: string): void => {
      output.add(text);
      options.onOutput?.(text);
    };
    child.stdout.setEncoding("utf8").on("data", options.captureStdout ? (text: string) => (stdout += text) : collect);
    child.stderr.setEncoding("utf8").on("data", collect);

    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      kill();
    }, options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    options.signal?.addEventListener("abort", kill);
    const exitCode = await new Promise<number | null>((resolve) => {
      child.once("close", resolve).once("error", (error) => {
        collect(messageOf(error));
        resolve(127);
      });
    });
    clearTimeout(timer);
    options.signal?.removeEventListener("abort", kill);
    options.signal?.throwIfAborted();
    return { exitCode, timedOut, output: output.toString(), stdout, durationMs: performance.now() - started };
  }

  private environment(command: Command): NodeJS.ProcessEnv {
    const contained = this.problem === null;
    const home = contained ? "/tmp/home" : join(this.home, "command-home");
    if (!contained) mkdirSync(home, { recursive: true });
    const path = [...(command.path ?? []), NODE_FOLDER, ...(contained ? SYSTEM_PATH : [this.hostPath])];
    // Next's types make NODE_ENV a required variable, but a repository's commands must not inherit Holdpoint's.
    const env: Record<string, string> = { PATH: path.join(delimiter), HOME: home, LANG: "C.UTF-8", ...command.env };
    return env as NodeJS.ProcessEnv;
  }
}
