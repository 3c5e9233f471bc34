import { readFileSync, renameSync } from "node:fs";
import { createServer } from "node:http";
import { nodeTests } from "../support/gate";
import { listen } from "../support/listen";
import { sandboxWorks } from "../support/machine";
import { EVERYTHING } from "../support/mcp";
import { call } from "../support/model-server";
import { createRepository } from "../support/repository";
import { NOTES, QUICK, writing } from "../support/scripts";
import { button, chooseAction, expect, inspect, mergeButton, region, standing, test } from "./fixtures";

test("a new project is checked, and a base that can't load is fixed or accepted", async ({ app, page }) => {
  const needsKey = nodeTests('process.loadEnvFile(".env");\ntest("has its key", () => assert.ok(process.env.KEY));');
  const repository = createRepository({
    ...QUICK,
    "package.json": {
      ...QUICK["package.json"],
      scripts: { test: "node --test", "test:e2e": "sh e2e.sh", postinstall: "echo no database; false" },
    },
    "test/a.test.js": needsKey,
    "test/b.test.js": needsKey,
    ".husky/pre-commit": "test -f notes.txt\n",
  });
  repository.write({ ".env": "KEY=for-tests-only\n" });
  const card = region(page, "What the checks find on main");

  await app.show("/settings");
  await page.getByLabel("Repository folder").fill(repository.path);
  await button(page, "Add").click();
  if (!sandboxWorks()) await button(card, "Allow and check").click();
  await expect(card).toContainText("2 of 3 test files can't even load");
  await expect(card).toContainText("An install script failed");
  await inspect(page, "project-unfit");
  const projectPage = new URL(page.url()).pathname;

  await app.show(await app.run([], { projectId: projectPage.split("/").at(-1) }));
  app.model.play(...writing({ "src/math.js": "export const add = (a, b) => b + a;\n" }));
  await expect(button(page, "Go on regardless in this project")).toBeVisible();
  if (process.env.SCREENSHOTS) await inspect(page, "run-unfit");
  await button(page, "Go on regardless in this project").click();
  await expect(page.getByRole("list", { name: "Not checked" })).toHaveText(
    "test:e2e did not run, and so said nothing about src/math.js.",
  );
  await expect(standing(page)).toContainText("The gate passed, but not all was checked.");
  await expect(mergeButton(page)).toBeDisabled();
  await expect(mergeButton(page)).toHaveAccessibleDescription(/^Acknowledge what was not checked first/);
  await page.getByRole("checkbox", { name: "Acknowledge Not checked at src/math.js" }).check();
  await expect(mergeButton(page)).toBeEnabled();

  await page.getByRole("link", { name: "Open the project’s settings" }).click();
  await button(card, "Ask me again").click();
  await expect(button(card, "Go on regardless")).toBeVisible();
  await expect(region(page, "Git hooks")).toContainText("Skipped");
  await button(page, "Run it as a check").click();
  await expect(page.getByLabel("Command of check 1")).toHaveValue("test -f notes.txt");
  await button(page, "Database and ignored files").click();
  await page.getByLabel("Ignored files to copy in").fill(".env.local");
  await button(region(page, "How it is checked"), "Save").click();
  await expect(page.getByText("has no file .env.local")).toBeVisible();
  await page.getByLabel("Ignored files to copy in").fill(".env");
  await button(region(page, "How it is checked"), "Save").click();
  await expect(card).toContainText(/3 tests in 3 files\s*[\d.]+ s/);
  await expect(card).not.toContainText("can't even load");
  await expect(region(page, "Git hooks")).toContainText("Runs as a check");
  if (process.env.SCREENSHOTS) await inspect(page, "project-mended");
});

test("a new project shows each stage as it goes, and then its gaps, of which one click closes one", async ({
  app,
  page,
}) => {
  const repository = createRepository({
    ...QUICK,
    ".worktreeinclude": ".env\n",
    "holdpoint.json": { checks: { slow: "test -f .env || sleep 4" } },
    "test/key.test.js": nodeTests('import "../src/math.js";\ntest("has its key", () => process.loadEnvFile(".env"));'),
  });
  repository.write({ ".env": "KEY=for-tests-only\n" });
  const card = region(page, "What the checks find on main");
  const list = (name) => card.getByRole("list", { name, exact: true });

  await app.show("/settings");
  await page.getByLabel("Repository folder").fill(repository.path);
  await button(page, "Add").click();
  if (!sandboxWorks()) await button(card, "Allow and check").click();
  await expect(list("Stages")).toContainText(/Install.*Tests.*1 failing.*Slow\s*Running slow on the base…/s);
  if (process.env.SCREENSHOTS) await inspect(page, "project-stages");
  await expect(list("Not covered")).toContainText("test/key.test.js stopped before an assertion here.");
  await inspect(page, "project-gaps");
  await button(card, "Copy it in").click();

  await expect(list("Covered")).toContainText("2 passing tests in 2 files");
  await expect(list("Not covered")).toBeHidden();
});

test("an MCP server is added and tried, its call is approved, and the run is exported", async ({ app, page }) => {
  const { id: projectId } = await app.api.projects.add.mutate({ path: createRepository(NOTES).path });
  const card = region(page, "MCP servers");
  const mcpServers = { demo: EVERYTHING, down: { command: "no-such-program" } };

  await app.show(`/projects/${projectId}`);
  await card.getByLabel("Servers, as JSON").fill('{ "mcpservers": {} }');
  await button(card, "Save").click();
  await expect(card).toContainText('the nearest is "mcpServers"');
  await card.getByLabel("Servers, as JSON").fill(JSON.stringify({ mcpServers }, null, 2));
  await button(card, "Try these servers").click();
  await expect(card).toContainText("demo/echo");
  await expect(card).toContainText("The MCP server down failed");
  expect((await app.api.projects.get.query({ projectId })).settings.mcpServers).toEqual({});
  await button(card, "Save").click();
  await expect(card).toContainText("Saved");
  await button(page, "Network and variables").click();
  await inspect(page, "project-mcp");

  await app.show(
    await app.run([call("mcp__demo__echo", { message: "<b>hello</b>" }), ...writing({ "notes.txt": "two\n" })], {
      projectId,
    }),
  );
  await expect(page.getByLabel("The call")).toContainText('"message": "<b>hello</b>"');
  await page.getByLabel("Always allow this tool").check();
  if (process.env.SCREENSHOTS) await inspect(page, "run-mcp");
  await button(page, "Call it").click();
  await expect(mergeButton(page)).toBeVisible();
  const [download] = await Promise.all([page.waitForEvent("download"), chooseAction(page, "Export the run")]);
  expect(readFileSync(await download.path(), "utf8")).toMatch(
    /^{"type":"holdpoint-run".*Echo: <b>hello.*{"type":"end"/s,
  );

  await app.show(`/projects/${projectId}`);
  await button(card, "Revoke demo/echo").click();
  await expect(card).toContainText("None. You can allow one");
});

test("a project follows its repository to a new folder, and lends its tests the network", async ({ app, page }) => {
  const { path } = createRepository(QUICK);
  const { id: projectId } = await app.api.projects.add.mutate({ path });
  renameSync(path, `${path}-moved`);

  await app.show(`/projects/${projectId}`);
  await page.getByLabel("Its new folder").fill(`"${path}-moved/"`);
  if (process.env.SCREENSHOTS) await inspect(page, "project-gone");
  await button(page, "Use this folder").click();
  await button(page, "Suites that run elsewhere").click();
  await page.getByLabel("Run elsewhere").fill("test:e2e\nmobile/");
  await button(page, "Network and variables").click();
  await page.getByLabel("Let the tests use the network").check();
  await page.getByLabel("Variables to pass to the tests").fill("GIT_CONFIG_NOSYSTEM");
  await button(region(page, "How it is checked"), "Save").click();

  await expect(region(page, "How it is checked")).toContainText("Saved");
  expect(await app.api.projects.get.query({ projectId })).toMatchObject({
    location: `${path}-moved`,
    settings: { profile: { elsewhere: ["test:e2e", "mobile/"], network: true, variables: ["GIT_CONFIG_NOSYSTEM"] } },
  });
});

test("a host that an install script was refused is shown, and one click admits it", async ({ app, page }) => {
  const mirror = await listen(createServer((_, response) => response.end()));
  const host = `127.0.0.1:${mirror.port}`;
  const repository = createRepository({
    ...QUICK,
    "package.json": { ...QUICK["package.json"], dependencies: { "needs-download": "1.0.0" } },
    ".npmrc": `needs_download_binary_host=${mirror.url}/\n`,
  });
  const card = region(page, "What the checks find on main");

  await app.show("/settings");
  await page.getByLabel("Repository folder").fill(repository.path);
  await button(page, "Add").click();
  if (!sandboxWorks()) await button(card, "Allow and check").click();
  await expect(card).toContainText(`An install script failed: needs-download@1.0.0It was refused ${host}`);
  if (process.env.SCREENSHOTS) await inspect(page, "project-refused-host");
  await button(card, `Allow ${host}`).click();

  await expect(card).toContainText("Ran needs-download@1.0.0");
  await expect(page.getByLabel("Download hosts")).toHaveValue(host);
  if (process.env.SCREENSHOTS) await inspect(page, "project-admitted-host");
  await mirror.close();
});
