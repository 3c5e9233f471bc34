import { once } from "node:events";

/** Stops waiting when the signal aborts, and then throws. */
export async function unlessAborted(waiting: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  const over = new AbortController();
  await Promise.race([waiting, ...(signal ? [once(signal, "abort", over)] : [])]).finally(() => over.abort());
  signal?.throwIfAborted();
}
