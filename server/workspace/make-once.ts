import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tryLock } from "../system/process-lock";
import { removeFolder } from "./remove-folder";

const POLL_MS = 100;

/** Runs `work` while no other workspace or process holds the lock at `path`. */
export async function withLock<T>(path: string, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  for (;;) {
    const lock = await tryLock(path);
    if (lock) return work().finally(() => lock.release());
    await sleep(POLL_MS, null, { signal });
  }
}

/**
 * Makes `folder` unless it is there. `fill` works in a draft that takes the name only when it is complete, so a folder
 * that exists is whole. Of several that want it at once, one makes it and the others wait.
 */
export async function makeOnce(
  folder: string,
  signal: AbortSignal | undefined,
  fill: (draft: string) => Promise<void>,
): Promise<void> {
  if (existsSync(folder)) return;
  await withLock(`${folder}.lock`, signal, async () => {
    if (existsSync(folder)) return;
    const draft = `${folder}.draft`;
    // A process that was killed may have left one.
    await removeFolder(draft);
    await mkdir(draft);
    try {
      await fill(draft);
      await rename(draft, folder);
    } finally {
      await removeFolder(draft);
    }
  });
}
