const underWay = new Set<Promise<unknown>>();

/** For short work that must not be left half done, such as writing the user's checkout. */
export async function uninterrupted<T>(work: () => Promise<T>): Promise<T> {
  const running = work();
  underWay.add(running);
  try {
    return await running;
  } finally {
    underWay.delete(running);
  }
}

/** Resolves once no such work is running. Wait for it before forcing the process to exit. */
export async function safeToExit(): Promise<void> {
  while (underWay.size > 0) await Promise.allSettled(underWay);
}
