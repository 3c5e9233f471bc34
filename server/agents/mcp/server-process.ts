import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Transport } from "@modelcontextprotocol/client";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { guardGroup } from "../../sandbox/reaper";

const GRACE_MS = 2000;
const KEPT_CHARACTERS = 6000;

export interface ServerProcess {
  transport: Transport;
  /** The end of its standard error. */
  printed: () => string;
  end: () => Promise<void>;
}

/**
 * The SDK's own way to start a server ends only its direct child, and so leaves whatever npx or a shell has started.
 * This one gives it a process group, which a `kill -9` of Holdpoint ends too.
 */
export async function startServerProcess(
  command: string,
  args: readonly string[],
  { env, cwd }: { env: Record<string, string>; cwd: string },
): Promise<ServerProcess> {
  const child = spawn(command, args, { env: env as NodeJS.ProcessEnv, cwd, detached: true });
  const { kill } = guardGroup(child.pid);
  const closed = new Promise((resolve) => child.once("exit", kill).once("close", resolve));
  await once(child, "spawn").catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT"
      ? new Error(existsSync(cwd) ? `there is no program ${command}` : `there is no folder ${cwd}`)
      : error;
  });
  let printed = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (printed = (printed + text).slice(-KEPT_CHARACTERS)));
  child.stdin.on("error", () => undefined);
  return {
    // The SDK's server transport frames messages as its client does, and only it accepts any pair of streams.
    transport: new StdioServerTransport(child.stdout, child.stdin),
    printed: () => printed,
    async end() {
      child.stdin.end();
      child.stdout.resume();
      await Promise.race([closed, sleep(GRACE_MS)]);
      kill();
    },
  };
}
