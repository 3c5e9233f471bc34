import { nodeTests } from "../support/gate";
import { sandboxWorks } from "../support/machine";
import { createRepository } from "../support/repository";
import { QUICK, writing } from "../support/scripts";
import { button, expect, inspect, mergeButton, region, test } from "./fixtures";

test("a new project is checked, and a base that can't load is mended or accepted", async ({ app, page }) => {
  const needsKey = nodeTests('process.loadEnvFile(".env");\ntest("has its key", () => assert.ok(process.env.KEY));');
  const repository = createRepository({
    ...QUICK,
    "package.json": {
      ...QUICK["package.json"],
      scripts: { test: "node --test", postinstall: "echo no database; false" },
    },
    "test/a.test.js": needsKey,
    "test/b.test.js": needsKey,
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
  app.model.play(...writing({ "notes.txt": "two\n" }));
  await expect(button(page, "Go on regardless in this project")).toBeVisible();
  if (process.env.SCREENSHOTS) await inspect(page, "run-unfit");
  await button(page, "Go on regardless in this project").click();
  await expect(mergeButton(page)).toBeVisible();

  await app.show(projectPage);
  await button(card, "Ask me again").click();
  await expect(button(card, "Go on regardless")).toBeVisible();
  await button(page, "Database and ignored files").click();
  await page.getByLabel("Ignored files to copy in").fill(".env.local");
  await button(region(page, "How it is checked"), "Save").click();
  await expect(page.getByText("has no file .env.local")).toBeVisible();
  await page.getByLabel("Ignored files to copy in").fill(".env");
  await button(region(page, "How it is checked"), "Save").click();
  await expect(card).toContainText(/3 tests in 3 files\s*[\d.]+ s/);
  await expect(card).not.toContainText("can't even load");
  if (process.env.SCREENSHOTS) await inspect(page, "project-mended");
});
