import { spawn, type ChildProcess } from "node:child_process";
import { z } from "zod";

// On Linux, Node starts a program by forking, which stops it for as long as its page tables take to copy: about 10 ms in
// a server, where git itself often needs 2. So a process that starts many programs has a small one start them for it.

/** A command that starts fewer programs, as `holdpoint check` does, would not gain what the launcher costs to start. */
const WORTH_IT_AFTER = 30;
const IDLE_MS = 60_000;

const SOURCE = `
  const { spawn } = require("node:child_process");
  process.on("disconnect", () => process.exit()).send("ready");
  process.on("message", ({ id, program, args, env, input }) => {
    const fail = ({ code, message }) => process.send({ id, error: { code, message } });
    try {
      const child = spawn(program, args, { env, detached: true }).on("error", fail);
      if (child.pid === undefined) return;
      const [stdout, stderr] = [[], []];
      child.stdout.on("data", (chunk) => stdout.push(chunk));
      child.stderr.on("data", (chunk) => stderr.push(chunk));
      child.on("close", (exitCode) => {
        process.send({ id, ended: { exitCode, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) } });
      });
      child.stdin.on("error", () => {}).end(input);
    } catch (error) {
      fail(error);
    }
  });`;

/** Its paths must be absolute, since it may be started in any folder. */
export interface Program {
  program: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  input?: string | Uint8Array;
}

const Bytes = z.custom<Buffer>((value) => Buffer.isBuffer(value));
/** `exitCode` is null if a signal ended it. */
const Ended = z.object({ exitCode: z.number().nullable(), stdout: Bytes, stderr: Bytes });
export type Ended = z.infer<typeof Ended>;

const Reply = z.union([
  z.literal("ready"),
  z.object({ id: z.number(), ended: Ended }),
  z.object({ id: z.number(), error: z.object({ code: z.string().optional(), message: z.string() }) }),
]);

/** Runs a program to its end, as the leader of a process group of its own, whose id `onStart` is given. */
export function runHere({ program, args, env, input }: Program, onStart?: (id: number) => void): Promise<Ended> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env, detached: true }).on("error", reject);
    if (child.pid === undefined) return;
    onStart?.(child.pid);
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout.on("data", (chunk: Buffer) => stdout.push(chunk));
    child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
    child.on("close", (exitCode) =>
      resolve({ exitCode, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) }),
    );
    // It may exit before it has read its input. Its exit code then says what went wrong.
    child.stdin.on("error", () => undefined).end(input);
  });
}

/** Does what `runHere` does, at less cost to a large process. Its own process never keeps this one alive, or outlives it. */
export class Launcher {
  private child: ChildProcess | null = null;
  private isReady = false;
  private asked = 0;
  private readonly waiting = new Map<number, { resolve: (ended: Ended) => void; reject: (error: Error) => void }>();
  private idleTimer: NodeJS.Timeout | undefined;

  run(program: Program): Promise<Ended> {
    const id = ++this.asked;
    if (!this.child && id > WORTH_IT_AFTER && process.platform === "linux") this.start();
    const { child } = this;
    if (!child || !this.isReady) return runHere(program);
    return new Promise((resolve, reject) => {
      child.send({ id, ...program });
      this.waiting.set(id, { resolve, reject });
      clearTimeout(this.idleTimer);
      // Its end must be seen too, or a wait for its reply would never be settled.
      child.ref();
    });
  }

  private start(): void {
    // Detached, because a Ctrl-C goes to the whole process group.
    const child = spawn(process.execPath, ["-e", SOURCE], {
      cwd: "/",
      env: {} as NodeJS.ProcessEnv,
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      serialization: "advanced",
    });
    this.child = child;
    child.on("error", () => this.stop(child)).on("exit", () => this.stop(child));
    child.on("message", (message) => this.receive(child, Reply.parse(message)));
    child.unref();
    child.channel?.unref();
  }

  private receive(child: ChildProcess, reply: z.infer<typeof Reply>): void {
    if (this.child !== child) return;
    if (reply === "ready") this.isReady = true;
    else {
      const caller = this.waiting.get(reply.id);
      this.waiting.delete(reply.id);
      if ("ended" in reply) caller?.resolve(reply.ended);
      else caller?.reject(Object.assign(new Error(), reply.error));
    }
    if (this.waiting.size > 0) return;
    child.unref();
    this.idleTimer = setTimeout(() => this.stop(child), IDLE_MS).unref();
  }

  /** A program that was under way is not tried again, since it may have done its work. */
  private stop(child: ChildProcess): void {
    if (this.child !== child) return;
    clearTimeout(this.idleTimer);
    child.kill();
    this.child = null;
    this.isReady = false;
    this.asked = 0;
    for (const { reject } of this.waiting.values()) reject(new Error("the process that started it was ended"));
    this.waiting.clear();
  }
}
