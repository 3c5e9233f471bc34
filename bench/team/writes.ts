import pg from "pg";
import { createDatabase, query } from "../../test/support/postgres";
import { goalOf } from "../job";
import type { Site } from "./site";

/** Both stay clear of a compaction, which would make the job lose count. */
const FEW = 10;
const MANY = 40;
const ROUNDS = 10;
const WRITERS = 16;
const TRIAL_MS = 5000;

export interface Writes {
  transactions: number;
  events: number;
  walBytes: number;
  storedBytes: number;
}

async function readCounters(url: string): Promise<Writes> {
  const [counters] = await query<Writes>(
    url,
    `SELECT pg_snapshot_xmax(pg_current_snapshot())::text::float8 AS transactions,
       (SELECT count(*) FROM "Event")::float8 AS events,
       (pg_current_wal_insert_lsn() - '0/0')::float8 AS "walBytes",
       (pg_total_relation_size('"Event"') + pg_total_relation_size('"Blob"'))::float8 AS "storedBytes"`,
  );
  return counters as Writes;
}

const combine = (of: (key: keyof Writes) => number): Writes => ({
  transactions: of("transactions"),
  events: of("events"),
  walBytes: of("walBytes"),
  storedBytes: of("storedBytes"),
});

/** A step's cost is the difference between long and short runs. What is left of a short one is a run's own. */
export async function measureWrites({
  addWorker,
  start,
  drain,
  databaseUrl,
}: Site): Promise<{ step: Writes; run: Writes }> {
  await addWorker();
  let part = 0;
  async function costOfRun(requests: number): Promise<Writes> {
    const before = await readCounters(databaseUrl);
    for (let round = 0; round < ROUNDS; round++) await start(goalOf(part++, requests)).then(drain);
    const after = await readCounters(databaseUrl);
    return combine((key) => (after[key] - before[key]) / ROUNDS);
  }
  const short = await costOfRun(FEW);
  const long = await costOfRun(MANY);
  const step = combine((key) => (long[key] - short[key]) / (MANY - FEW));
  return { step, run: combine((key) => short[key] - FEW * step[key]) };
}

/** Transactions that notify commit one at a time, however many cores there are. These are the most in a second. */
export async function measureCommits(cluster: string): Promise<{ stored: number; live: number }> {
  const pool = new pg.Pool({ connectionString: await createDatabase(cluster), max: WRITERS + 1 });
  await pool.query("CREATE TABLE steps (data text)");
  const listener = await pool.connect();
  await listener.query("LISTEN trial");
  async function rateOf(sql: string): Promise<number> {
    let done = 0;
    const end = performance.now() + TRIAL_MS;
    const write = async (): Promise<void> => {
      for (; performance.now() < end; done++) await pool.query(sql);
    };
    await Promise.all(Array.from({ length: WRITERS }, write));
    return done / (TRIAL_MS / 1000);
  }
  const stored = await rateOf("INSERT INTO steps VALUES (repeat('x', 1500)); NOTIFY trial, 'appended'");
  const live = await rateOf("SELECT pg_notify('trial', repeat('x', 1200))");
  listener.release();
  await pool.end();
  return { stored, live };
}
