import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test as base, expect } from "@playwright/test";
import { available } from "../support/available";
import { startHoldpoint } from "../support/holdpoint";
import { sandboxWorks } from "../support/machine";
import { FULL_BROWSER } from "./chromium";

export { expect };

const PHONE = { width: 390, height: 844 };

export const test = base.extend({
  // Before any browser is launched, so that a machine without one skips.
  chromium: [
    async ({ launchOptions }, use) => {
      const remedy = 'The browser tests need Chromium: "sudo apt install chromium", or set CHROMIUM_PATH.';
      base.skip(!available(launchOptions.executablePath, remedy), remedy);
      await use();
    },
    { scope: "worker", auto: true },
  ],
  /** One server for most tests, so that its workspace is installed once. */
  shared: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const app = await startHoldpoint({ dashboard: true });
      await app.api.projects.update.mutate({ projectId: app.project.id, settings: { sandboxWaived: !sandboxWorks() } });
      await use(app);
      await app.close();
    },
    { scope: "worker" },
  ],
  app: async ({ shared, page }, use) => {
    await shared.reset();
    await page.request.get(shared.server.signInLink);
    await use(
      Object.assign(shared, {
        show: (path) => page.goto(`${shared.server.url}${path.id ? `/runs/${path.id}` : path}`),
      }),
    );
  },
  /** Any script error, refused resource or request to another site fails the test. */
  page: async ({ page }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
    page.on(
      "request",
      (request) => /^(http:\/\/127\.0\.0\.1:|blob:|data:)/.test(request.url()) || faults.push(request.url()),
    );
    await use(page);
    expect(faults).toEqual([]);
  },
});

/** For a test of what the headless shell lacks, such as notifications. */
export const testInFullBrowser = test.extend({
  context: async ({ playwright, launchOptions }, use) => {
    const remedy = 'This test needs the whole of Chromium: "sudo apt install chromium".';
    base.skip(!available(FULL_BROWSER, remedy), remedy);
    const browser = await playwright.chromium.launch({ ...launchOptions, executablePath: FULL_BROWSER });
    await use(await browser.newContext());
    await browser.close();
  },
});

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** What axe finds serious or critical. Loading it costs more than running it, so each document gets it only once. */
async function seriousViolations(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(`${AXE};0`);
  return page.evaluate(async () => {
    const { axe } = window;
    const isSerious = ({ impact }) => impact === "serious" || impact === "critical";
    const lesser = axe._audit.rules.filter((rule) => rule.impact && !isSerious(rule));
    const rules = Object.fromEntries(lesser.map(({ id }) => [id, { enabled: false }]));
    const { violations } = await axe.run({ rules, resultTypes: ["violations"], selectors: false });
    return violations.filter(isSerious).flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  });
}

/** Checks a screen in both themes and at a phone's width. With SCREENSHOTS set to a folder, it saves pictures too. */
export async function inspect(page, name) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  const desktop = page.viewportSize();
  for (const [variant, colorScheme, size] of [
    ["light", "light", desktop],
    ["phone", "dark", PHONE],
    ...(process.env.SCREENSHOTS ? [["dark", "dark", desktop]] : []),
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    // Colours are judged once they have stopped fading.
    await page.evaluate(() => Promise.allSettled(document.getAnimations().map(({ finished }) => finished)));
    const violations = await seriousViolations(page);
    if (process.env.SCREENSHOTS) {
      const fullPage = (await page.getByRole("dialog").count()) === 0;
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${variant}.png`), fullPage });
    }
    expect.soft(violations, `${name}, ${variant}`).toEqual([]);
    expect
      .soft(await page.evaluate(() => document.documentElement.scrollWidth), `the width of ${name}, ${variant}`)
      .toBeLessThanOrEqual(size.width);
  }
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize(desktop);
}

export const button = (within, name) => within.getByRole("button", { name, exact: typeof name === "string" });
export const region = (page, name) => page.getByRole("region", { name, exact: true });
export const fileCard = (page, path) => page.getByRole("group", { name: path, exact: true });
export const standing = (page) => page.getByRole("status", { name: "Standing" });
export const mergeButton = (page) => button(page, /^Merge [\d,]+ files? into/);

export async function merge(page) {
  await mergeButton(page).click();
  await button(page, "Approve and merge").click();
  await expect(standing(page)).toContainText("Merged into");
}

export async function chooseAction(page, name) {
  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name }).click();
}
