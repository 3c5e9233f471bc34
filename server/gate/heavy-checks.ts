import { once } from "node:events";
import pLimit, { type LimitFunction } from "p-limit";
import { readSettings } from "../config/stored-settings";
import type { Machine } from "../workspace/toolchain";
import type { GateContext } from "./context";

const limits = new WeakMap<Machine, LimitFunction>();

/**
 * Waits for a turn at a gate, a check of a base or a run of tests. Runs mostly wait for their models, so many fit on a
 * machine where few test suites do. `work` must not ask for a second turn.
 */
export async function inTurn<T>(context: GateContext, work: () => Promise<T>): Promise<T> {
  const { workspace, signal, onProgress, onWait } = context;
  const { machine } = workspace;
  const { parallelChecks } = readSettings(machine.home);
  const limit = limits.get(machine) ?? pLimit(parallelChecks);
  limits.set(machine, limit);
  limit.concurrency = parallelChecks;
  const waits = limit.activeCount + limit.pendingCount >= parallelChecks;
  if (waits) onProgress?.("Waiting for other checks to finish");

  let release = (): void => undefined;
  const released = new Promise<void>((resolve) => (release = resolve));
  const granted = new Promise<void>((grant) => void limit(() => (grant(), released)));
  try {
    if (waits) await onWait?.(true);
    await unlessAborted(granted, signal);
    if (waits) await onWait?.(false);
    return await work();
  } finally {
    release();
  }
}

/** Stops waiting when the signal aborts, and then throws. */
export async function unlessAborted(waiting: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  const over = new AbortController();
  await Promise.race([waiting, ...(signal ? [once(signal, "abort", over)] : [])]).finally(() => over.abort());
  signal?.throwIfAborted();
}
