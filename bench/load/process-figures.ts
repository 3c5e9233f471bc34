import { existsSync, readdirSync, readFileSync } from "node:fs";

// Of one process, without its children. Only Linux tells, and elsewhere each is NaN.

function read(pid: number | undefined, name: string): string {
  const file = `/proc/${pid}/${name}`;
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}

/** How long its main thread has run. */
export function busyMsOf(pid: number | undefined): number {
  return parseInt(read(pid, "schedstat")) / 1e6;
}

/** Resident memory: now, or at its highest so far. */
export function memoryMbOf(pid: number | undefined, field: "VmRSS" | "VmHWM" = "VmRSS"): number {
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(read(pid, "status"))?.[1]) / 1024;
}

export function descriptorsOf(pid: number | undefined): number {
  return existsSync(`/proc/${pid}/fd`) ? readdirSync(`/proc/${pid}/fd`).length : NaN;
}
