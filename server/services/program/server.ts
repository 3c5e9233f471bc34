import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";

/** A server that listens on a Unix socket. */
export interface Server {
  socket: string;
  /** Leaves its folder fit to be started from again. */
  stop(): Promise<void>;
}

/** Starts a program, and waits until it prints `ready`. SIGINT is what makes both PostgreSQL and Redis shut down in order. */
export async function startServer(
  [program = "", ...args]: string[],
  socket: string,
  ready: RegExp,
  argv0?: string,
): Promise<Server> {
  const child = spawn(program, args, { argv0, stdio: ["ignore", "pipe", "pipe"], cwd: "/", env: serverEnvironment() });
  let log = "";
  const ended = once(child, "exit");
  await new Promise<void>((resolve, reject) => {
    const read = (chunk: Buffer): void => {
      log = (log + chunk.toString()).slice(-4000);
      if (ready.test(log)) resolve();
    };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", read);
    ended.then(() => reject(new Error(`${program} did not start:\n${log}`)), reject);
  });
  return {
    socket,
    async stop() {
      child.kill("SIGINT");
      await ended;
    },
  };
}

export function runToEnd([program = "", ...args]: string[], input = ""): void {
  const { status, stderr, error } = spawnSync(program, args, {
    input,
    cwd: "/",
    env: serverEnvironment(),
    encoding: "utf8",
  });
  if (status !== 0) throw error ?? new Error(stderr.trim());
}

/** `cp` takes a third of the time that Node does for the thousand files of a cluster. */
export function copyContents(from: string, to: string): void {
  runToEnd(["cp", "-R", `${from}/.`, to]);
}

/** The command's own variables, such as PGPORT, are not meant for the server. */
function serverEnvironment(): NodeJS.ProcessEnv {
  const env: Record<string, string | undefined> = {
    PATH: "/usr/bin:/bin:/run/current-system/sw/bin",
    LC_ALL: "C",
    TZ: "UTC",
  };
  return env as NodeJS.ProcessEnv;
}
