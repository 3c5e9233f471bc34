import { readFileSync } from "node:fs";
import { totalmem } from "node:os";

export interface ResourceLimits {
  /** Processor time, for each process. */
  cpuSeconds: number;
  /** Written memory, for each process. A limit on addresses would break WebAssembly, and with it `fetch`. */
  memoryBytes: number;
  /** Threads count too. The system doesn't hold root to it. */
  processes: number;
  /** How much a command may print, on both streams together. */
  outputCharacters: number;
}

export const RESOURCE_LIMITS: ResourceLimits = {
  cpuSeconds: 4 * 60 * 60,
  memoryBytes: Math.max(4 * 1024 ** 3, Math.floor(totalmem() * 0.75)),
  processes: 4096,
  outputCharacters: 250_000_000,
};

let ownLimits: string | undefined;

/** The options of Linux's `prlimit`. None is above this process's own limit, which it would refuse. */
export function prlimitOptions({ cpuSeconds, memoryBytes, processes }: ResourceLimits): string[] {
  const own = (ownLimits ??= readFileSync("/proc/self/limits", "utf8"));
  const atMost = (wanted: number, row: string): number =>
    Math.min(wanted, Number(new RegExp(`^Max ${row} +(\\d+)`, "m").exec(own)?.[1] ?? Infinity));
  return [
    `--cpu=${atMost(cpuSeconds, "cpu time")}`,
    `--data=${atMost(memoryBytes, "data size")}`,
    `--nproc=${atMost(processes, "processes")}`,
    "--core=0",
  ];
}
