// What a person waits for: the list of runs in a terminal, and a run's page in a browser.
import { existsSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium, type Browser, type Page } from "@playwright/test";
import playwright from "../playwright.config";
import { UserFacingError } from "../server/core/base/errors";
import type { Summary } from "../server/core/views/view";
import { packagePath } from "../server/system/package-root";
import { holdpoint, signInLink, stop, type Command } from "./command";
import { inTurns, millisecondsOf, tableOf, type Report } from "./figures";
import { commitFiles } from "./generate";
import { FILES, goalOf, nextCall } from "./job";
import { serveModel } from "./scripted-model";

const ROUNDS = 15;
/** This makes a run of about a hundred events. */
const REQUESTS = 28;

const MOST_LIST_RATIO = 2.5;
const MOST_SCRIPT_KB = 230;
const MOST_PAGE_RATIO = 0.4;

/** The run's two tabs, each with the last thing that it shows: the newest step, and a line of the diff. */
const TABS = {
  activity: { selector: "[role=tabpanel] section button", text: "Asked: Merge" },
  changes: { selector: ".diff-code", text: "// step" },
};

/** One checkout's built command, with a data folder in which it has brought a run up to its approval. */
interface Side {
  checkout: string;
  env: Record<string, string>;
  runId: string;
}

interface Visitor {
  page: Page;
  url: string;
}

async function prepare(folder: string, checkout: string): Promise<Side> {
  if (!existsSync(join(checkout, ".next", "BUILD_ID")))
    throw new UserFacingError("environment", `${checkout} is not built: run "npm run build" there.`);
  const repository = mkdtempSync(join(folder, "repository-"));
  await commitFiles(repository, FILES);
  const env = { HOLDPOINT_HOME: mkdtempSync(join(folder, "data-")) };
  const model = await serveModel(nextCall);
  const args = ["run", goalOf(0, REQUESTS), "--repo", repository, "--refactor", "--no-sandbox", "--json"];
  const { stdout, stderr } = await holdpoint(args, { ...env, ...model.env }, checkout);
  model.close();
  const run = JSON.parse(stdout) as Summary;
  if (run.checkpoint?.kind !== "merge") throw new Error(`The run did not reach its approval:\n${stdout}\n${stderr}`);
  return { checkout, env, runId: run.id };
}

function timeList({ checkout, env }: Side): Promise<number[]> {
  return inTurns(["--version", "list"], ROUNDS, (argument) =>
    millisecondsOf(async () => {
      const { failed, stderr } = await holdpoint([argument], env, checkout);
      if (failed) throw new Error(stderr);
    }),
  );
}

async function signIn(browser: Browser, server: Command, runId: string): Promise<Visitor> {
  const link = await signInLink(server);
  const context = await browser.newContext({ viewport: playwright.use?.viewport });
  const page = await context.newPage();
  await page.goto(link);
  return { page, url: new URL(`/runs/${runId}`, link).href };
}

/** The scripts that the page's HTML names, without those for browsers that lack modules. */
async function firstScriptsKb({ page, url }: Visitor): Promise<number> {
  const html = await (await page.request.get(url)).text();
  const tags = [...html.matchAll(/<(?:script|link)\b[^>]*?(?:src|href)="([^"]+\.js)[^>]*>/g)];
  const paths = new Set(tags.filter(([tag]) => !/nomodule/i.test(tag)).map(([, path = ""]) => path));
  let bytes = 0;
  for (const path of paths) bytes += gzipSync(await (await page.request.get(new URL(path, url).href)).body()).length;
  return bytes / 1000;
}

/** From the start of the navigation until the tab is whole, by the page's own clock. The browser's cache is warm. */
async function timePage({ page, url }: Visitor, tab: keyof typeof TABS): Promise<number> {
  await page.goto(`${url}?tab=${tab}`, { waitUntil: "commit" });
  const shown = await page.waitForFunction(
    ({ selector, text }) =>
      [...document.querySelectorAll(selector)].some(({ textContent }) => textContent.includes(text)) &&
      performance.now(),
    TABS[tab],
  );
  const time = Number(await shown.jsonValue());
  // A page that stayed open would take the processor from the other side's turn.
  // From about:blank, the opener policy would cost a new process at each visit, but only on the side that has one.
  await page.goto(new URL("/icon.svg", url).href);
  return time;
}

/** A new window has a process of its own, which has run none of the scripts yet. */
async function timeNewWindow({ page, url }: Visitor, tab: keyof typeof TABS): Promise<number> {
  const opened = await page.context().newPage();
  const time = await timePage({ page: opened, url }, tab);
  await opened.close();
  return time;
}

const VISITS = { "loaded again": timePage, "in a new window": timeNewWindow };

/** `released` is a built checkout of an earlier version, which is the baseline for the page. */
export async function measureWaits(folder: string, released: string | undefined): Promise<Report> {
  const ours = await prepare(folder, packagePath());
  const sides = released ? [ours, await prepare(folder, released)] : [ours];

  let missed = false;
  const rows: string[][] = [];
  function add(name: string, unit: "ms" | "kB", measured = NaN, baseline = NaN, most?: number): void {
    const show = (value: number): string => (Number.isNaN(value) ? "" : `${value.toFixed(0)} ${unit}`);
    const ratio = measured / baseline;
    const judged = unit === "kB" ? measured : ratio;
    const isMissed = judged > (most ?? Infinity);
    missed ||= isMissed;
    const outcome = Number.isNaN(judged) ? "needs --released" : isMissed ? "MISSED" : "met";
    const target = most === undefined ? "" : `≤ ${most}${unit === "kB" ? " kB" : "×"}, ${outcome}`;
    rows.push([name, show(baseline), show(measured), Number.isNaN(ratio) ? "" : `${ratio.toFixed(2)}×`, target]);
  }
  async function addList(name: string): Promise<void> {
    for (const side of sides) {
      const [version, list] = await timeList(side);
      if (side === ours) add(`\`list\` ${name}, against \`--version\``, "ms", list, version, MOST_LIST_RATIO);
      else add("The same in the released version", "ms", list, version);
    }
  }

  await addList("with no server");
  const servers: Command[] = [];
  const browser = await chromium.launch(playwright.use?.launchOptions);
  try {
    const visitors: Visitor[] = [];
    for (const { checkout, env, runId } of sides) {
      const server = holdpoint(["--port", "0"], env, checkout);
      servers.push(server);
      visitors.push(await signIn(browser, server, runId));
    }
    const [size, sizeBefore] = await Promise.all(visitors.map(firstScriptsKb));
    add("Scripts that a run's page loads first, gzipped", "kB", size, sizeBefore, MOST_SCRIPT_KB);
    for (const tab of ["activity", "changes"] as const) {
      for (const [how, visit] of Object.entries(VISITS)) {
        const [time, timeBefore] = await inTurns(visitors, ROUNDS, (visitor) => visit(visitor, tab));
        add(`A run's page in Chromium, ${how}: its ${tab}`, "ms", time, timeBefore, MOST_PAGE_RATIO);
      }
    }
    await addList("beside a server");
  } finally {
    await browser.close();
    await Promise.all(servers.map(stop));
  }
  return { table: tableOf(["What", "Baseline", "Measured", "Ratio", "Target"], rows), missed };
}
