import { setFlagsFromString } from "node:v8";
import type { WorkspacePool } from "../workspace/pool";

const RECLAIM_EVERY_MS = 60 * 60_000;

const LESS_MEMORY = [
  // Otherwise garbage may grow to three times what is live.
  "--heap-growing-percent=30",
  // Optimizing the WebAssembly of Prisma and of `fetch` takes 85 MB, which is never given back.
  "--no-wasm-dynamic-tiering",
  "--no-wasm-tier-up",
];

/** A server or a worker stays up for weeks, beside compilers and test suites that need the memory more. */
export function spareMemory(): void {
  for (const flag of LESS_MEMORY) setFlagsFromString(flag);
}

/** Deletes idle workspaces now and then, and returns once the process is to stop. */
export async function reclaimUntil(stopped: Promise<unknown>, pool: WorkspacePool): Promise<void> {
  const reclaim = (): void => {
    pool.reclaim().catch(console.error);
  };
  const reclaiming = setInterval(reclaim, RECLAIM_EVERY_MS);
  reclaim();
  await stopped;
  clearInterval(reclaiming);
}
