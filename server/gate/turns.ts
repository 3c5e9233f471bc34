import pLimit from "p-limit";
import { readSettings } from "../config/stored-settings";
import { unlessAborted } from "../system/unless-aborted";
import type { Watcher } from "./context";

/** Runs mostly wait for their models, so many fit on a machine where few test suites do. These take turns. */
export class Turns {
  private readonly limit = pLimit(1);

  constructor(private readonly home: string) {}

  /** `work` must not ask for a second turn. */
  async take<T>({ signal, onProgress, onWait }: Watcher, work: () => Promise<T>): Promise<T> {
    const { limit } = this;
    limit.concurrency = readSettings(this.home).parallelChecks;
    const waits = limit.activeCount + limit.pendingCount >= limit.concurrency;
    if (waits) onProgress?.("Waiting for other checks to finish");

    let release = (): void => undefined;
    const released = new Promise<void>((resolve) => (release = resolve));
    const granted = new Promise<void>((grant) => {
      void limit(() => {
        grant();
        return released;
      });
    });
    try {
      if (waits) await onWait?.(true);
      await unlessAborted(granted, signal);
      if (waits) await onWait?.(false);
      return await work();
    } finally {
      release();
    }
  }
}
