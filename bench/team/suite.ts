import { setTimeout as sleep } from "node:timers/promises";
import { UserFacingError } from "../../server/core/base/errors";
import { POSTGRES_PROGRAMS, startCluster } from "../../test/support/postgres";
import type { Report } from "../figures";
import { FILES, goalOf, nextCall } from "../job";
import { onSite, type Plan } from "./site";
import { measureCommits, measureWrites, type Writes } from "./writes";

const MODEL_MS = 1000;
const REQUESTS = 10;
const RUNS_PER_WORKER = 16;
const LEAST_GAIN = 3;
const KILLS = 5;
const LONGEST_TAKEOVER_S = 30;

type Place = Omit<Plan, "model">;

/** Runs merged in a minute, from the first one's creation to the last one's merge. */
function throughput(place: Place, workers: number): Promise<number> {
  return onSite(
    { ...place, model: (request) => sleep(MODEL_MS, nextCall(request)) },
    async ({ addWorker, start, drain }) => {
      await Promise.all(Array.from({ length: workers }, addWorker));
      const began = performance.now();
      const runs = RUNS_PER_WORKER * workers;
      for (let part = 0; part < runs; part++) await start(goalOf(part, REQUESTS));
      await drain();
      return runs / ((performance.now() - began) / 60_000);
    },
  );
}

/** Seconds from a `kill -9` until the model is asked again, by a worker that has never seen the repository. */
function takeovers(place: Place): Promise<number[]> {
  let onRequest = (): void => undefined;
  const asked = (): Promise<void> => new Promise((resolve) => (onRequest = resolve));
  const neverAnswers = (): Promise<null> => new Promise(() => onRequest());
  return onSite({ ...place, model: neverAnswers }, async ({ addWorker, start, api }) => {
    let holder = await addWorker();
    const seconds = [];
    for (let kills = 0; kills < KILLS; kills++) {
      const [runId] = await Promise.all([start(goalOf(kills, REQUESTS)), asked()]);
      const successor = await addWorker();
      // At another moment between two heartbeats each time.
      await sleep(700 * kills);
      const killedAt = performance.now();
      process.kill(holder, "SIGKILL");
      await asked();
      seconds.push((performance.now() - killedAt) / 1000);
      await api.runs.cancel.mutate({ runId });
      holder = successor;
    }
    return seconds;
  });
}

export async function measureTeam(folder: string): Promise<Report> {
  if (!POSTGRES_PROGRAMS)
    throw new UserFacingError("environment", 'The team suite needs PostgreSQL: "sudo apt install postgresql".');
  const cluster = await startCluster({ durable: true });
  try {
    const place = { cluster: cluster.url, folder, files: FILES };
    const one = await throughput(place, 1);
    const four = await throughput(place, 4);
    console.error(`One worker merged ${one.toFixed(1)} runs in a minute, and four ${four.toFixed(1)}.`);
    const seconds = await takeovers(place);
    const { step, run } = await onSite({ ...place, model: nextCall }, measureWrites);
    const commits = await measureCommits(cluster.url);

    const met = [four / one >= LEAST_GAIN, Math.max(...seconds) <= LONGEST_TAKEOVER_S];
    const [gain, takeover] = met.map((isMet) => (isMet ? "met" : "MISSED"));
    const kB = (bytes: number): string => `${(bytes / 1000).toFixed(1)} kB`;
    const writes = (name: string, { transactions, events, walBytes, storedBytes }: Writes): string =>
      `| ${[name, transactions.toFixed(1), events.toFixed(1), kB(walBytes), kB(storedBytes)].join(" | ")} |`;
    const table = [
      "| What | Measured | Target |\n| --- | --- | --- |",
      `| Runs merged in a minute: one worker, and four | ${one.toFixed(1)}, ${four.toFixed(1)}: ${(four / one).toFixed(2)}× | ≥ ${LEAST_GAIN}×, ${gain} |`,
      `| From a kill to the next request | ${Math.min(...seconds).toFixed(1)} to ${Math.max(...seconds).toFixed(1)} s | ≤ ${LONGEST_TAKEOVER_S} s, ${takeover} |`,
      "\n| Written for | Transactions | Events | Write-ahead log | Kept |\n| --- | --- | --- | --- | --- |",
      writes("Each step", step),
      writes("Each run, besides", run),
      `\nIn a second: ${commits.stored.toFixed(0)} commits that store and notify, or ${commits.live.toFixed(0)} that only notify.`,
    ].join("\n");
    return { table, missed: met.includes(false) };
  } finally {
    cluster.remove();
  }
}
