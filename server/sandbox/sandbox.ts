import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { delimiter } from "node:path";
import type { Environment } from "../config/environment";
import { messageOf, UserFacingError } from "../core/base/errors";
import { count } from "../core/base/text";
import { afterAwake, awakeNow } from "../system/awake-clock";
import { requireRoom } from "../system/disk";
import { findBubblewrap } from "./bubblewrap";
import type { Command, CommandResult, RunOptions } from "./command";
import { NODE_FOLDER, unconfined, type Confinement } from "./confinement";
import { RESOURCE_LIMITS } from "./limits";
import { OutputBuffer } from "./output-buffer";
import { guardGroup } from "./reaper";
import { withRelay } from "./relay";
import { seatbelt } from "./seatbelt";
import { selfTest } from "./self-test";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
const SELF_TEST_TIMEOUT_MS = 30_000;
/** How long a command's streams may stay open after its end. Only a child that left its group holds them for longer. */
const LAST_OUTPUT_MS = 5000;

export interface SandboxProcess {
  child: ChildProcessWithoutNullStreams;
  /** Ends the process and everything that it started. */
  kill: () => void;
}

/** This system's ways to contain commands, with the best first, or why it has none. */
async function findConfinements(home: string, hostPath: string): Promise<Confinement[] | string> {
  if (process.platform === "darwin") return [true, false].map((loopback) => seatbelt(home, { loopback }));
  if (process.platform !== "linux")
    return "The sandbox needs Linux or macOS. To get one, run Holdpoint in a Linux virtual machine.";
  const found = await findBubblewrap(home, hostPath);
  return typeof found === "string" ? found : [found];
}

/**
 * The one way to run a repository's or an agent's code. When `problem` is set nothing is contained, and callers must
 * have a person's consent before they run anything.
 */
export class Sandbox {
  private constructor(
    private readonly confinement: Pick<Confinement, "launch">,
    private readonly home: string,
    /** Why this machine has no sandbox and how to get one, or null if it has. */
    readonly problem: string | null,
  ) {}

  /** Only a sandbox that passes its self-test counts: an installed one may still be forbidden to do its work. */
  static async detect(home: string, env: Environment): Promise<Sandbox> {
    const hostPath = env.PATH ?? "";
    const uncontained = (problem: string): Sandbox => new Sandbox(unconfined(home, hostPath), home, problem);
    const confinements = await findConfinements(home, hostPath);
    if (typeof confinements === "string") return uncontained(confinements);
    let problem = "";
    for (const confinement of confinements) {
      const sandbox = new Sandbox(confinement, home, null);
      const fault = await selfTest(home, (command) => sandbox.follow(command, { timeoutMs: SELF_TEST_TIMEOUT_MS }));
      if (!fault) return sandbox;
      problem = `${confinement.name} failed its self-test (${fault}). ${confinement.remedy}`;
    }
    return uncontained(problem);
  }

  /** Starts a process that stays, such as a warm compiler. */
  spawn(given: Command): SandboxProcess {
    const command = withRelay(given);
    const launch = this.confinement.launch(command);
    const [program, ...args] = launch.argv;
    const PATH = [...(command.path ?? []), NODE_FOLDER, ...launch.path].join(delimiter);
    // Next's types make NODE_ENV a required variable, but a repository's commands must not inherit Holdpoint's.
    const env: Record<string, string> = { PATH, ...launch.env, LANG: "C.UTF-8", ...command.env };
    // Its own process group lets one signal reach every child, with or without a sandbox.
    const child = spawn(program, args, {
      cwd: launch.cwd ?? command.cwd,
      env: env as NodeJS.ProcessEnv,
      detached: true,
    });
    const { kill } = guardGroup(child.pid);
    child.stdin.on("error", () => undefined); // A command may end without reading its input.
    // A background child would otherwise outlive the command and hold its output open.
    child.once("exit", kill).once("close", () => launch.cleanUp?.());
    return { child, kill };
  }

  async run(command: Command, options: RunOptions = {}): Promise<CommandResult> {
    if (command.argv.some((word) => word.includes("\0")))
      throw new UserFacingError("environment", "One of the project's commands holds a NUL character: take it out.");
    const result = await this.follow(command, options);
    // On a full disk anything fails, and that must count against neither the change nor its base.
    if (result.exitCode !== 0) requireRoom(this.home);
    return result;
  }

  private async follow(command: Command, options: RunOptions): Promise<CommandResult> {
    options.signal?.throwIfAborted();
    const started = awakeNow();
    const { child, kill } = this.spawn(command);
    child.stdin.end();

    const { outputCharacters } = { ...RESOURCE_LIMITS, ...command.limits };
    const output = new OutputBuffer();
    let stdout = "";
    let printed = 0;
    const collect = (text: string): void => {
      output.add(text);
      options.onOutput?.(text);
    };
    const counted = (keep: (text: string) => void) => (text: string) => {
      printed += text.length;
      if (printed > outputCharacters) kill();
      else keep(text);
    };
    child.stdout.setEncoding("utf8").on("data", counted(options.captureStdout ? (text) => (stdout += text) : collect));
    child.stderr.setEncoding("utf8").on("data", counted(collect));

    let timedOut = false;
    let cancelTimer = afterAwake(options.timeoutMs ?? DEFAULT_TIMEOUT_MS, () => {
      timedOut = true;
      kill();
    });
    child.once("exit", () => {
      cancelTimer();
      // Read the streams once more before closing them, in case this thread has been too busy to read them.
      const stopReading = (): void => [child.stdout, child.stderr].forEach((stream) => stream.destroy());
      cancelTimer = afterAwake(LAST_OUTPUT_MS, () => setImmediate(stopReading));
    });
    options.signal?.addEventListener("abort", kill);
    const exitCode = await new Promise<number | null>((resolve) => {
      child.once("close", resolve).once("error", (error) => {
        collect(messageOf(error));
        resolve(127);
      });
    });
    cancelTimer();
    options.signal?.removeEventListener("abort", kill);
    options.signal?.throwIfAborted();

    const flooded = printed > outputCharacters;
    if (flooded) collect(`\nStopped for printing more than ${count(outputCharacters, "character")}.\n`);
    const durationMs = awakeNow() - started;
    return { exitCode: flooded ? null : exitCode, timedOut, output: output.toString(), stdout, durationMs };
  }
}
