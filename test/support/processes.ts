import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { expect, vi } from "vitest";

/** The limit only catches what never happens. */
export const eventually = (check, interval = 50) => vi.waitFor(check, { timeout: 120_000, interval });

export const noProcessIn = (folder) => eventually(() => expect(processesIn(folder)).toEqual([]));

/** The command lines of the living processes that name this folder, or work in it. Linux only. */
export function processesIn(folder) {
  return readdirSync("/proc").flatMap((id) => {
    try {
      const line = readFileSync(`/proc/${id}/cmdline`, "utf8").replaceAll("\0", " ");
      return /^\d+$/.test(id) && `${line} ${readlinkSync(`/proc/${id}/cwd`)}`.includes(folder) ? [line] : [];
    } catch {
      return []; // It is no process, has just ended, or is someone else's.
    }
  });
}

/** On Linux. One that has ended counts as gone, whether or not anything has collected it. */
export function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
