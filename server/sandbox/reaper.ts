import { spawn } from "node:child_process";
import type { Socket } from "node:net";

// After a `kill -9` this process can end nothing, so a shell does. It keeps the last line that it was sent, and its
// input ends only when this process has.
const SCRIPT = 'while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done';

const groups = new Set<number>();
let input: Socket | null = null;

function start(): Socket {
  const shell = spawn("/bin/sh", ["-c", SCRIPT], {
    cwd: "/",
    env: {} as NodeJS.ProcessEnv,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const forget = (): void => {
    input = null;
  };
  shell.once("error", forget).once("exit", forget).unref();
  return (shell.stdin as Socket).on("error", forget).unref();
}

function report(): void {
  (input ??= start()).write(`${[...groups].join(" ")}\n`);
}

/** Sees to it that a process group doesn't outlive this process, until it is killed or released. */
export function guardGroup(id: number | undefined): { kill: () => void; release: () => void } {
  if (id === undefined) return { kill: () => undefined, release: () => undefined };
  groups.add(id);
  report();
  const release = (): void => {
    if (groups.delete(id)) report();
  };
  const kill = (): void => {
    try {
      // Kill only once, since the system may give the number to another group.
      if (groups.has(id)) process.kill(-id, "SIGKILL");
    } catch {
      // The group has already gone.
    }
    release();
  };
  return { kill, release };
}
