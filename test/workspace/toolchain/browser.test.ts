import { mkdirSync, readdirSync, renameSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { runSuite } from "../../../server/gate/suites/run-suite";
import { TreeUnderTest } from "../../../server/gate/tree-under-test";
import { StageLog } from "../../../server/system/stage-log";
import { browserNeeds } from "../../../server/workspace/browsers/needs";
import { Browsers } from "../../../server/workspace/browsers/browsers";
import { FULL_BROWSER } from "../../browser/chromium";
import { available } from "../../support/available";
import { kindsOf, openProject } from "../../support/gate";
import { listen } from "../../support/listen";
import { canTestContainment, temporaryFolder, testEnvironment } from "../../support/machine";

const page = (greeting) => ({ "src/page.js": `export const page = "<h1>${greeting}</h1>";\n` });
const config = (more = "") => ({
  "playwright.config.js": `export default {
  testDir: "e2e",
  use: { baseURL: "http://localhost:4173", launchOptions: { args: ["--disable-gpu"] } },
  webServer: { command: "node src/server.js", port: 4173 },
${more}
};\n`,
});

const APP = {
  ".gitignore": "node_modules\ntest-results\n",
  "package.json": { name: "app", type: "module", devDependencies: { "@playwright/test": "*" } },
  ...config(`  projects: [{ use: { video: "retain-on-failure" } }],`),
  ...page("Hello"),
  "src/server.js": `import { createServer } from "node:http";
import { page } from "./page.js";
createServer((_, response) => response.setHeader("content-type", "text/html").end(page)).listen(4173);\n`,
  "e2e/home.spec.js": `import { expect, test } from "@playwright/test";
test.describe("the home page", () => {
  test("greets", async ({ page }) => {
    await page.goto("/");
    expect(await page.locator("h1").textContent()).toContain("Hello");
  });
});\n`,
};

describe.runIf(canTestContainment())("a project whose only tests are Playwright's", () => {
  let project, base;
  beforeAll(async () => {
    project = await openProject(APP, { shortcuts: false });
    base = await project.base();
  });
  afterAll(() => project.close());

  test.runIf(available(FULL_BROWSER, 'This needs a browser: "sudo apt install chromium".'))(
    "passes on the machine's browser, and fails on a fault",
    async () => {
      const harmless = await base.gate(page("Hello there"));
      const broken = await base.gate(page("Goodbye"));

      expect(harmless.outcomes, harmless.feedback).toMatchObject({ tests: "passed" });
      expect(kindsOf(harmless.verdict)).toEqual([]);
      expect(broken.outcomes).toMatchObject({ tests: "failed" });
      expect(broken.feedback).toMatch(/e2e\/home\.spec\.js.*the home page > greets.*Goodbye/s);
    },
  );

  test.each([
    ["", ["chromium"]],
    ['// projects: [{ name: "firefox" }],\n  video: "off",', ["chromium"]],
    [
      'projects: [{ name: "firefox" }, devices["iPhone 12"]], video: "on",',
      ["chromium", "firefox", "webkit", "ffmpeg"],
    ],
  ])("with the settings %j needs %j", async (more, names) => {
    const { snapshot } = await base.contextOf(config(more));

    expect(await browserNeeds(project.clone, snapshot.tree, snapshot.profile)).toEqual({ names, mayDownload: true });
  });

  test.runIf(FULL_BROWSER)("is told why its server did not start, and of no lost test", async () => {
    const { feedback, verdict } = await base.gate({
      "src/page.js": 'throw new Error("no page today");\nexport let page;\n',
    });

    expect(feedback).toMatch(/Playwright stopped.*no page today/s);
    expect(kindsOf(verdict)).toEqual([]);
  });

  test.runIf(FULL_BROWSER)("doesn't wait for each test of a browser that is not here", async () => {
    const projects = `  retries: 2, workers: 1, projects: [{ name: "chromium" }, { name: "firefox", use: { browserName: "firefox" } }],`;
    const underTest = await TreeUnderTest.open(await base.holding(config(projects)));
    const [step] = await underTest.steps(underTest.snapshot.profile.test);

    const { report, result } = await runSuite(underTest, step, { selection: { except: [] }, timeoutMs: 200_000 });

    expect(report.results).toMatchObject([
      { project: "chromium", status: "passed" },
      { name: "There is no firefox here" },
    ]);
    expect(result.exitCode, "that of an interruption").toBe(130);
  });

  /** The workspace's Playwright on a machine with no browser on its PATH. */
  async function bareMachine(extra) {
    const { snapshot, workspace } = await base.holding();
    const env = testEnvironment({ PATH: temporaryFolder("bin"), ...extra });
    const machine = { ...workspace.machine, env, home: env.HOLDPOINT_HOME };
    async function provide() {
      const { root, clone, installation } = workspace;
      const browsers = new Browsers({ folder: temporaryFolder("workspace"), root, clone, machine, installation });
      const stages = new StageLog();
      await browsers.ensure(snapshot.base, snapshot.profile, stages);
      const run = async (text) => (await workspace.exec(text, browsers.reach)).output;
      return { ...stages.ended[0], run };
    }
    return { env, provide };
  }

  test("downloads one once, never uses one that was cut off, and prefers the user's own", async () => {
    const asked = [];
    let isCutOff = true;
    const mirror = await listen(
      createServer(async ({ url }, response) => {
        asked.push(url);
        const zip = await zipFor(url);
        response.end(isCutOff ? zip.subarray(0, 40) : zip);
      }),
    );
    onTestFinished(() => mirror.close());
    const { env, provide } = await bareMachine({ PLAYWRIGHT_DOWNLOAD_HOST: mirror.url });
    const SHOW = `$(node -p 'require("playwright-core").chromium.executablePath()')`;

    expect(await provide()).toMatchObject({
      passed: false,
      found: expect.stringMatching(/^No chromium, since the download failed/),
    });

    isCutOff = false;
    const first = await provide();
    expect(first).toMatchObject({ passed: true, found: "Playwright's chromium, downloaded" });
    expect(await first.run(`p=${SHOW}; $p; touch $p`)).toMatch(/^a browser\n.*Read-only/);

    asked.length = 0;
    expect((await provide()).passed).toBe(true);
    expect(asked).toEqual([]);

    const shelf = join(env.HOLDPOINT_HOME, "tools", "browsers");
    const downloaded = readdirSync(shelf).find((name) => /^chromium-\w+$/.test(name));
    mkdirSync(join(env.HOME, ".cache"));
    renameSync(join(shelf, downloaded), join(env.HOME, ".cache", "ms-playwright"));
    expect(await provide()).toMatchObject({
      passed: true,
      found: "Playwright's chromium, from this machine. Playwright's ffmpeg, from this machine",
    });
  });
});

/** An archive as Playwright's mirror has it, with a script in the program's place. */
async function zipFor(url) {
  const { yazl } = createRequire(import.meta.url)("playwright-core/lib/utilsBundle");
  const folder = basename(url, ".zip");
  const path = folder.startsWith("ffmpeg") ? "ffmpeg-linux" : `${folder}/${folder.replace(/-linux.*/, "")}`;
  const zip = new yazl.ZipFile();
  zip.addBuffer(Buffer.from("#!/bin/sh\necho a browser\n"), path, { mode: 0o100755 });
  zip.end();
  return Buffer.concat(await zip.outputStream.toArray());
}
