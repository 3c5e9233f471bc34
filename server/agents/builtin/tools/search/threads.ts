import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { MOST } from "../../../../core/base/size-limits";
import { scan, type Job, type Scan } from "./scan";

/** Starting a thread costs about as much as reading this many files. */
const FILES_PER_THREAD = 2000;
const MOST_THREADS = 4;
// Time is counted in looks at the threads, so a machine that sleeps or a busy server uses none of it.
const LOOK_EVERY_MS = 1000;
const MOST_LOOKS = 120;
/** A thread that is seen this often at one line has met a pattern that never ends. */
const MOST_LOOKS_AT_ONE_LINE = 3;

const THREAD = `const { parentPort, workerData } = require("node:worker_threads");
parentPort.postMessage((${scan.toString()})(require("node:fs"), workerData));`;

const sharedNumbers = (length: number): Int32Array => new Int32Array(new SharedArrayBuffer(4 * length));

/** Searches away from the server's thread, where it can also be stopped. If it had to be, it says at which path. */
export async function scanInThreads(
  request: Pick<Job, "root" | "paths" | "expression" | "sieve" | "mostMatches">,
  signal: AbortSignal,
): Promise<Scan | { stoppedAt: number }> {
  const next = sharedNumbers(1);
  const length = Math.min(Math.ceil(request.paths.length / FILES_PER_THREAD), availableParallelism(), MOST_THREADS);
  const threads = Array.from({ length }, () => {
    const workerData: Job = { ...request, mostBytes: MOST.fileBytes, next, position: sharedNumbers(2).fill(-1) };
    const worker = new Worker(THREAD, { eval: true, workerData, execArgv: [], env: {} });
    return { worker, position: workerData.position, seenAt: "", looks: 0, isDone: false };
  });
  const scans = Promise.all(
    threads.map(async (thread) => {
      const [found] = (await once(thread.worker, "message", { signal })) as [Scan];
      thread.isDone = true;
      return found;
    }),
  );

  let watch: NodeJS.Timeout | undefined;
  const stopped = new Promise<{ stoppedAt: number }>((stop) => {
    let looks = 0;
    watch = setInterval(() => {
      looks++;
      for (const thread of threads.filter(({ isDone }) => !isDone)) {
        const [file = -1, line] = thread.position;
        thread.looks = file !== -1 && thread.seenAt === `${file}:${line}` ? thread.looks + 1 : 1;
        thread.seenAt = `${file}:${line}`;
        if (thread.looks > MOST_LOOKS_AT_ONE_LINE || looks > MOST_LOOKS) stop({ stoppedAt: Math.max(file, 0) });
      }
    }, LOOK_EVERY_MS);
  });
  try {
    return await Promise.race([scans.then((all) => joined(all, request.mostMatches)), stopped]);
  } finally {
    clearInterval(watch);
    for (const { worker } of threads) void worker.terminate();
  }
}

function joined(scans: readonly Scan[], mostMatches: number): Scan {
  return {
    // The sort is stable, and one thread has all the matches of a file.
    matches: scans
      .flatMap(({ matches }) => matches)
      .sort((a, b) => a.file - b.file)
      .slice(0, mostMatches),
    total: scans.reduce((sum, { total }) => sum + total, 0),
    named: scans.flatMap(({ named }) => named).sort((a, b) => a - b),
  };
}
