import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, statSync, symlinkSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import type { Command } from "./command";
import type { Confinement } from "./confinement";
import { seatbeltProfile } from "./seatbelt-profile";

const SYSTEM_PATH = [
  "/opt/homebrew/bin",
  "/usr/local/bin",
  "/Library/Developer/CommandLineTools/usr/bin",
  "/usr/bin",
  "/bin",
];

/** macOS's sandbox. It has no mounts, so it allows and denies paths where they are. */
export function seatbelt(home: string, { loopback }: { loopback: boolean }): Confinement {
  return {
    name: "Seatbelt",
    remedy: "To get a sandbox, run Holdpoint in a Linux virtual machine.",
    launch(command) {
      // Short, because a socket's path has at most 104 bytes.
      const scratch = mkdtempSync("/private/tmp/holdpoint-");
      for (const { path } of command.mounts.filter(({ kind }) => kind === "temporary")) {
        rmSync(path, { recursive: true, force: true });
        mkdirSync(path);
      }
      if (command.tmp) mkdirSync(command.tmp, { recursive: true, mode: 0o700 });
      linkSettings(command, scratch);
      const profile = seatbeltProfile(command, { home, scratch, takenPorts: loopback ? listeningPorts() : null });
      return {
        argv: ["/usr/bin/sandbox-exec", "-p", profile, "/usr/bin/env", `HOME=${scratch}`, ...command.argv],
        env: { TMPDIR: command.tmp ?? scratch },
        path: SYSTEM_PATH,
        cleanUp: () => void rm(scratch, { recursive: true, force: true }).catch(() => undefined),
      };
    },
  };
}

/** A download asks for the user's home folder, for the settings there. Here it could write nothing in that, so it gets links. */
export function linkSettings({ env, mounts }: Command, scratch: string): void {
  if (!env?.HOME) return;
  for (const path of new Set(mounts.map(({ path }) => path))) {
    const name = relative(env.HOME, path);
    if (name.startsWith("..") || !statSync(path, { throwIfNoEntry: false })?.isFile()) continue;
    mkdirSync(dirname(join(scratch, name)), { recursive: true });
    symlinkSync(path, join(scratch, name));
  }
}

function listeningPorts(): number[] | null {
  const { status, stdout } = spawnSync("/usr/sbin/netstat", ["-an", "-p", "tcp"], { encoding: "utf8" });
  return status === 0 ? portsIn(stdout) : null;
}

/** netstat writes a port after a dot, as in "127.0.0.1.5432" or "*.80". */
export function portsIn(table: string): number[] {
  return [...new Set([...table.matchAll(/\.(\d+) +\S+ +LISTEN\b/g)].map(([, port]) => Number(port)))];
}
