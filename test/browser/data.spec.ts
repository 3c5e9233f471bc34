import { join } from "node:path";
import { sqlIn, tracesIn } from "../data/traces";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";
import { NOTES, STOP } from "../support/scripts";
import { button, chooseAction, expect, inspect, region, test } from "./fixtures";

// Each test has a project of its own, since deleting would cost the shared one its installed workspace.
const addProject = (app, path) => app.api.projects.add.mutate({ path: createRepository(NOTES, path).path });

const keptIn = (page, id) =>
  page.evaluate(async (runId) => {
    const resultOf = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const keys = [localStorage, sessionStorage].flatMap(Object.keys).filter((key) => key.includes(runId));
    const isMade = (await indexedDB.databases()).length > 0;
    const records = isMade && (await resultOf(indexedDB.open("holdpoint"))).transaction("files").objectStore("files");
    return { drafts: keys.length, files: records && (await resultOf(records.count())) };
  }, id);

test("a damaged run says so, and a deleted one leaves every tab and the data folder", async ({ app, page }) => {
  const { id: projectId } = await addProject(app);
  const damaged = await app.run([STOP], { projectId, goal: "Tidy the notes" });
  const leaky = await app.run([STOP], { projectId, goal: "Use the password browser-6a1" });
  await sqlIn(app, `UPDATE "Event" SET data = '{' WHERE "runId" = '${damaged.id}' AND seq = 2`);

  await app.show(damaged);
  await expect(page.getByRole("alert").filter({ hasText: `Event 2 of run ${damaged.id} is damaged` })).toBeVisible();
  await expect(page.getByText("This run can’t be opened.")).toBeVisible();
  if (process.env.SCREENSHOTS) await inspect(page, "run-damaged");
  const list = await page.context().newPage();
  await list.goto(`${app.server.url}/history?project=${projectId}`);
  const rows = list.getByRole("listitem");
  await expect(rows.filter({ hasText: "Tidy the notes" })).toContainText("Damaged");
  await button(page, "Delete the run").click();
  await button(page.getByRole("dialog"), "Delete the run").click();
  await expect(page.getByText(`Run ${damaged.id} was deleted`)).toBeVisible();

  await app.show(leaky);
  await page.getByLabel("Your answer").fill("It is browser-6a1");
  await page
    .locator("[type=file]")
    .first()
    .setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("a") });
  await expect.poll(() => keptIn(page, leaky.id)).toEqual({ drafts: 4, files: 1 });
  await chooseAction(page, "Delete the run");
  await expect(page.getByRole("dialog")).toContainText("It is still open, and is cancelled first.");
  await inspect(page, "run-delete");
  await button(page.getByRole("dialog"), "Delete the run").dblclick();

  await expect(page.getByText("Its files have been removed from the data folder.")).toBeVisible();
  if (process.env.SCREENSHOTS) await inspect(page, "run-deleted");
  await expect(rows.filter({ hasText: /Tidy the notes|browser-6a1/ })).toHaveCount(0);
  expect(tracesIn(app.home, "browser-6a1")).toEqual([]);
  await expect.poll(() => keptIn(page, leaky.id)).toEqual({ drafts: 0, files: 0 });
  await app.api.data.deleteProject.mutate({ projectId });
});

test("a project is told from its namesake, renamed, archived and deleted", async ({ app, page }) => {
  const parent = temporaryFolder();
  const other = await addProject(app, join(parent, "acme", "shop"));
  const { id } = await addProject(app, join(parent, "own", "shop"));
  const card = region(page, "Rename, archive or delete");

  await app.show(`/projects/${id}`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("shop (own)");
  await card.getByLabel("Name").fill("shop (acme)");
  await page.keyboard.press("Enter");
  await expect(card.getByLabel("Name")).toHaveAccessibleDescription(/has that name/);
  await card.getByLabel("Name").fill("web shop");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("web shop");
  await button(card, "Archive").click();
  await expect(page.getByText("This project is archived")).toBeVisible();
  if (process.env.SCREENSHOTS) await inspect(page, "project-archived");

  await app.show("/new");
  await expect(page.getByLabel("Project").getByRole("option", { name: /shop/ })).toHaveText(["shop"]);
  await app.show("/settings");
  await expect(region(page, "Storage").getByRole("row", { name: /^Runs and projects .* MB$/ })).toBeVisible();
  if (process.env.SCREENSHOTS) await inspect(page, "settings-storage");
  await page.getByRole("link", { name: /^web shop Archived/ }).click();
  await button(card, "Delete…").click();
  await button(page, "Delete the project").click();
  await expect(page.getByText("This project was deleted")).toBeVisible();
  await app.api.data.deleteProject.mutate({ projectId: other.id });
});
