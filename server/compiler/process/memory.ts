import { existsSync, readdirSync, readFileSync } from "node:fs";
import { getHeapStatistics } from "node:v8";

const GARBAGE_WORTH_COLLECTING = 200 * 2 ** 20;
const IDLE_AFTER_MS = 3000;

export function isHeapNearlyFull(): boolean {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  return used > 0.7 * limit;
}

let usedAfterCollecting = 0;
let idleTimer: NodeJS.Timeout | undefined;

/** Left alone, the heap keeps several discarded checkers before it is collected. */
export function collectGarbageWhenIdle(): void {
  postponeCollecting();
  idleTimer = setTimeout(collectGarbage, IDLE_AFTER_MS);
}

export function postponeCollecting(): void {
  clearTimeout(idleTimer);
}

function collectGarbage(): void {
  if (getHeapStatistics().used_heap_size < usedAfterCollecting + GARBAGE_WORTH_COLLECTING) return;
  globalThis.gc?.();
  usedAfterCollecting = getHeapStatistics().used_heap_size;
}

/** The resident memory of this process. On Linux it includes its children: the native compiler, or a partner. */
export function memoryInUseMb(): number {
  const others = existsSync("/proc") ? readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
  return Math.ceil(others.reduce((sum, id) => sum + bytesIfChild(id), process.memoryUsage.rss()) / 2 ** 20);
}

function bytesIfChild(id: string): number {
  try {
    const status = readFileSync(`/proc/${id}/status`, "utf8");
    return status.includes(`\nPPid:\t${process.pid}\n`) ? 1024 * Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1] ?? 0) : 0;
  } catch {
    // The process has just ended.
    return 0;
  }
}
