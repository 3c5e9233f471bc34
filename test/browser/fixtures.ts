import { join } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";
import { available } from "../support/available";
import { startHoldpoint } from "../support/holdpoint";
import { sandboxWorks } from "../support/machine";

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

/** Checks a screen in both themes and at a phone's width. With SCREENSHOTS set to a folder, it saves pictures too. */
export async function inspect(page, name) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  const desktop = page.viewportSize();
  for (const [variant, colorScheme, size] of [
    ["light", "light", desktop],
    ["phone", "dark", PHONE],
    ...(process.env.SCREENSHOTS ? [["dark", "dark", desktop]] : []),
  ]) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize(size);
    // Colours are judged once they have stopped fading.
    await page.evaluate(() => Promise.allSettled(document.getAnimations().map(({ finished }) => finished)));
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    if (process.env.SCREENSHOTS) {
      const fullPage = (await page.getByRole("dialog").count()) === 0;
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${variant}.png`), fullPage });
    }
    expect
      .soft(
        serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
        `${name}, ${variant}`,
      )
      .toEqual([]);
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
