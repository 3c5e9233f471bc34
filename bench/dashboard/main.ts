// Usage: npm run bench:dashboard. Each figure is measured at two sizes in one run, and a missed target exits 1.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "@playwright/test";
import { createTRPCClient, httpLink, type TRPCClient } from "@trpc/client";
import playwright from "../../playwright.config";
import { openPages } from "../../server/api/pages";
import type { AppRouter } from "../../server/api/router";
import { startServer, type RunningServer } from "../../server/api/server";
import { tryToOwn } from "../../server/config/ownership";
import { ensureToken } from "../../server/config/token";
import type { RunEvent } from "../../server/core/run/events";
import { dayOf } from "../../server/store/projection";
import { seedHistory } from "./seed";
import { created, MODELS, toolResult } from "./synthetic-runs";

const TARGET = 3;
const ROUNDS = 31;

interface Subject {
  server: RunningServer;
  api: TRPCClient<AppRouter>;
  token: string;
  project: string;
}

const folder = mkdtempSync(join(tmpdir(), "holdpoint-bench-"));
const pages = await openPages();
const median = (times: number[]): number => times.toSorted((a, b) => a - b)[times.length >> 1] ?? NaN;
const daysAgo = (days: number): string => dayOf(Date.now() - days * 86_400_000);

async function open(runs: number): Promise<Subject> {
  const home = mkdtempSync(join(folder, "data-"));
  const ownership = await tryToOwn(home);
  if (!ownership) throw new Error(`${home} is in use.`);
  const server = await startServer({
    home,
    env: { PATH: process.env.PATH },
    ownership,
    host: "127.0.0.1",
    port: 0,
    pages,
  });
  const [project = ""] = await seedHistory(server.services.store.database, runs);
  const token = ensureToken(home);
  const link = httpLink({ url: `${server.url}/api/trpc`, headers: { authorization: `Bearer ${token}` } });
  return { server, token, project, api: createTRPCClient<AppRouter>({ links: [link] }) };
}

function report(name: string, [small = NaN, large = NaN]: number[]): void {
  const missed = !(large / small <= TARGET);
  if (missed) process.exitCode = 1;
  const cells = [
    name,
    `${small.toFixed(1)} ms`,
    `${large.toFixed(1)} ms`,
    `${(large / small).toFixed(2)}×`,
    missed ? "MISSED" : "met",
  ];
  console.log(`| ${cells.join(" | ")} |`);
}

/** The two sizes take turns, so that a machine that slows down slows both. */
async function compare<Size>(
  name: string,
  sizes: Size[],
  act: (size: Size) => Promise<unknown>,
  rounds = ROUNDS,
): Promise<void> {
  const times = sizes.map((): number[] => []);
  for (let round = -3; round < rounds; round++) {
    for (const [index, size] of sizes.entries()) {
      const start = performance.now();
      await act(size);
      if (round >= 0) times[index]?.push(performance.now() - start);
    }
  }
  report(name, times.map(median));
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
  for (let round = 0; round < 10 * ROUNDS; round++) {
    await sleep(20);
    const [start, arrived] = [process.hrtime.bigint(), once(child, "message")];
    await subject.server.services.store.log.append(runId, () => [toolResult("edit_file")], { actor: "harness" });
    rounds.push(((await arrived)[0] as string[]).map((time) => Number(BigInt(time) - start) / 1e6));
  }
  child.kill();
  return { typical: median(rounds.flat()), last: median(rounds.map((times) => Math.max(...times))) };
}

const load = loadavg()[0]?.toFixed(1);
console.error("Writing histories of 1,000 and 100,000 runs…");
const subjects = [await open(1000), await open(100_000)] as const;
const [few] = subjects;
try {
  console.log(`${availableParallelism()} × ${cpus()[0]?.model}, Node ${process.version}, load ${load} at the start\n`);
  console.log(`| What | Small | Large | Ratio | Target: ≤ ${TARGET}× |\n| --- | --- | --- | --- | --- |`);
  const both = (name: string, act: (subject: Subject) => Promise<unknown>): Promise<void> =>
    compare(name, [...subjects], act);
  await both("History: the first page", ({ api }) => api.history.search.query({}));
  await both("History: two common words", ({ api }) => api.history.search.query({ q: "retry invoices" }));
  await both("History: a word that no run has", ({ api }) => api.history.search.query({ q: "kubernetes" }));
  await both("History: two letters that no run has", ({ api }) => api.history.search.query({ q: "ßß" }));
  await both("History: one character that no run has", ({ api }) => api.history.search.query({ q: "数" }));
  await both("History: two common words that no run has together", ({ api }) =>
    api.history.search.query({ q: "retry paginate" }),
  );
  await both("History: project, model and status", ({ api, project }) =>
    api.history.search.query({ project, model: MODELS[1], status: "done" }),
  );
  await both("History: a reason, half a year ago", ({ api }) =>
    api.history.search.query({ reason: "rejected", from: daysAgo(270), to: daysAgo(180) }),
  );
  await both("History: filters that no run matches together", ({ api }) =>
    api.history.search.query({ status: "done", reason: "stuck" }),
  );
  await both("History: the runs behind a figure", ({ api }) => api.history.search.query({ fact: "code:TS2345" }));
  await both("History: a word, a figure and a model that no run matches together", ({ api }) =>
    api.history.search.query({ q: "the", fact: "priced", model: MODELS[2] }),
  );
  await both("Metrics: 30 days", ({ api }) => api.history.metrics.query({ from: daysAgo(29) }));
  await both("Metrics: all time", ({ api }) => api.history.metrics.query({}));
  await both("Metrics: 90 days of one project", ({ api, project }) =>
    api.history.metrics.query({ project, from: daysAgo(89) }),
  );

  const runs = [await runOf(few, 100), await runOf(few, 10_000)];
  await compare("A run's first requests", runs, async (runId) => [
    await few.api.runs.get.query({ runId }),
    await few.api.runs.timeline.query({ runId }),
  ]);
  const browser = await chromium.launch(playwright.use?.launchOptions);
  const page = await browser.newPage();
  await page.goto(few.server.signInLink);
  const show = async (runId: string): Promise<void> => {
    await page.goto(`${few.server.url}/runs/${runId}`);
    await page.waitForFunction(() => document.body.textContent.includes("The last step"));
  };
  await compare("A run's page, in Chromium", runs, show, 11);
  await browser.close();

  const arrivals = [await arrival(few, 1), await arrival(few, 100)];
  report(
    "An event reaches the median viewer",
    arrivals.map(({ typical }) => typical),
  );
  report(
    "An event reaches the last viewer",
    arrivals.map(({ last }) => last),
  );
} finally {
  for (const { server } of subjects) await server.close();
  rmSync(folder, { recursive: true, force: true });
}
process.exit();
