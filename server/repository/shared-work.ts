interface Job {
  done: Promise<void>;
  stop: AbortController;
  waiting: number;
}

/** Lets all who want the same thing at once wait for one doing of it. It is stopped when the last of them gives up. */
export class SharedWork {
  private readonly jobs = new Map<string, Job>();

  async join(key: string, work: (signal: AbortSignal) => Promise<void>, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    const job = this.jobs.get(key) ?? this.start(key, work);
    job.waiting++;
    const left = new AbortController();
    try {
      await new Promise<void>((resolve, reject) => {
        signal?.addEventListener("abort", () => resolve(), { signal: left.signal });
        job.done.then(resolve, reject);
      });
      signal?.throwIfAborted();
    } finally {
      left.abort();
      if (--job.waiting === 0) {
        this.jobs.delete(key);
        job.stop.abort();
      }
    }
  }

  private start(key: string, work: (signal: AbortSignal) => Promise<void>): Job {
    const stop = new AbortController();
    const job = { done: work(stop.signal), stop, waiting: 0 };
    this.jobs.set(key, job);
    return job;
  }
}
