// Whether the dashboard's requests stay quick as the history, a run and the number of viewers grow.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunEvent } from "../../server/core/run/events";
import type { HistoryFilter } from "../../server/core/views/history-filter";
import { dayOf } from "../../server/store/projection";
import { inTurns, median, millisecondsOf, tableOf, type Report } from "../figures";
import { seedHistory } from "./seed";
import { serve, type Served } from "./serve";
import { created, MODELS, toolResult } from "./synthetic-runs";

/** At the large size. */
const MOST_MS = 500;
const ROUNDS = 15;
const ARRIVAL_ROUNDS = 300;

interface Subject extends Served {
  project: string;
}

const daysAgo = (days: number): string => dayOf(Date.now() - days * 86_400_000);

async function open(folder: string, runs: number): Promise<Subject> {
  const served = await serve(mkdtempSync(join(folder, "data-")));
  const [project = ""] = await seedHistory(served.server.services.store.database, runs);
  return { ...served, project };
}

async function runOf({ server, project }: Subject, events: number): Promise<string> {
  const { log } = server.services.store;
  const { id } = await log.create(created(project, "A long run"));
  const steps = Array.from({ length: events - 2 }, (): RunEvent => toolResult("edit_file"));
  await log.append(id, () => [...steps, { type: "note.added", text: "The last step" }], { actor: "harness" });
  return id;
}

/** From before an event is stored until each viewer has it: for the median viewer, and for the last. */
async function arrival(subject: Subject, viewers: number): Promise<{ typical: number; last: number }> {
  const runId = await runOf(subject, 2);
  const input = encodeURIComponent(JSON.stringify({ cursors: `${runId}:2` }));
  const url = `${subject.server.url}/api/trpc/runs.watch?input=${input}`;
  const child = fork(new URL("viewers.ts", import.meta.url), [url, subject.token, String(viewers)]);
  await once(child, "message");
  const rounds: number[][] = [];
  for (let round = 0; round < ARRIVAL_ROUNDS; round++) {
    await sleep(20);
    const start = process.hrtime.bigint();
    const arrived = once(child, "message");
    await subject.server.services.store.log.append(runId, () => [toolResult("edit_file")], { actor: "harness" });
    rounds.push(((await arrived)[0] as string[]).map((time) => Number(BigInt(time) - start) / 1e6));
  }
  child.kill();
  return { typical: median(rounds.flat()), last: median(rounds.map((times) => Math.max(...times))) };
}

const searches = (project: string): Record<string, HistoryFilter> => ({
  "the first page": {},
  "two common words": { q: "retry invoices" },
  "a word that no run has": { q: "kubernetes" },
  "one character that no run has": { q: "数" },
  "two common words that no run has together": { q: "retry paginate" },
  "project, model and status": { project, model: MODELS[1], status: "done" },
  "a reason, half a year ago": { reason: "rejected", from: daysAgo(270), to: daysAgo(180) },
  "filters that no run matches together": { status: "done", reason: "stuck" },
  "the runs behind a figure": { fact: "code:TS2345" },
  "a figure that no run is behind": { fact: "code:TS9999" },
  "a word, a figure and a model that no run matches together": { q: "the", fact: "priced", model: MODELS[2] },
});

export async function measureDashboard(folder: string): Promise<Report> {
  console.error("Writing histories of 1,000 and 100,000 runs…");
  const few = await open(folder, 1000);
  const many = await open(folder, 100_000);

  let missed = false;
  const rows: string[][] = [];
  function add(name: string, [small = NaN, large = NaN]: number[]): void {
    const isMet = large <= MOST_MS;
    missed ||= !isMet;
    rows.push([name, `${small.toFixed(1)} ms`, `${large.toFixed(1)} ms`, isMet ? "met" : "MISSED"]);
  }
  async function compare<Size>(name: string, sizes: Size[], act: (size: Size) => Promise<unknown>): Promise<void> {
    add(name, await inTurns(sizes, ROUNDS, (size) => millisecondsOf(() => act(size))));
  }

  try {
    const both = [few, many];
    for (const name of Object.keys(searches("")))
      await compare(`History: ${name}`, both, ({ api, project }) =>
        api.history.search.query({ ...searches(project)[name] }),
      );
    await compare("Metrics: 30 days", both, ({ api }) => api.history.metrics.query({ from: daysAgo(29) }));
    await compare("Metrics: all time", both, ({ api }) => api.history.metrics.query({}));
    await compare("Metrics: 90 days of one project", both, ({ api, project }) =>
      api.history.metrics.query({ project, from: daysAgo(89) }),
    );

    const runs = [await runOf(few, 100), await runOf(few, 10_000)];
    await compare("A run's first requests, at 100 and 10,000 events", runs, async (runId) => {
      await few.api.runs.get.query({ runId });
      await few.api.runs.timeline.query({ runId });
    });

    const one = await arrival(few, 1);
    const hundred = await arrival(few, 100);
    add("An event reaches the median of 1 and 100 viewers", [one.typical, hundred.typical]);
    add("An event reaches the last of them", [one.last, hundred.last]);
  } finally {
    await few.server.close();
    await many.server.close();
  }
  return { table: tableOf(["What", "Small", "Large", `Target: ≤ ${MOST_MS} ms`], rows), missed };
}
