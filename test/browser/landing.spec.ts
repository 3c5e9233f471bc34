import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sandboxWorks, temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";
import { NOTES, writing } from "../support/scripts";
import { button, expect, inspect, region, standing, test } from "./fixtures";

const PULL_REQUEST = "https://git.example/quick/pulls/new";

test("a change is pushed, followed up and undone, and a blocked merge lands on a branch", async ({ app, page }) => {
  const repository = createRepository(NOTES);
  const { git } = repository;
  const remote = temporaryFolder("remote");
  git("clone", "--quiet", "--bare", ".", remote);
  git("remote", "add", "--fetch", "origin", remote);
  writeFileSync(join(remote, "hooks/post-receive"), `#!/bin/sh\necho ${PULL_REQUEST}\n`, { mode: 0o755 });
  const { id: projectId } = await app.api.projects.add.mutate({ path: repository.path });
  await app.api.projects.update.mutate({ projectId, settings: { sandboxWaived: !sandboxWorks() } });
  const push = async () => {
    await button(page, "Push 1 file to origin").click();
    await button(page, "Approve and push").click();
    await expect(standing(page)).toContainText(`Pushed ${branch} to origin`);
    return git("-C", remote, "show", `${branch}:notes.txt`);
  };

  await app.show(`/projects/${projectId}`);
  await page.getByLabel("An approved change").selectOption("push");
  await expect(region(page, "Landing")).toContainText("pushed with your git credentials");
  const first = await app.run(writing({ "notes.txt": "two\n" }), { projectId, goal: "Count on" });
  const branch = `holdpoint/count-on-${first.id}`;
  await app.show(`/runs/${first.id}`);
  expect(await push()).toBe("two");
  await expect(page.getByText("Delivered", { exact: true })).toBeVisible();
  await expect(page.getByRole("link", { name: "Open the pull request" })).toHaveAttribute("href", PULL_REQUEST);
  await inspect(page, "delivered");

  app.model.play(...writing({ "notes.txt": "three\n" }));
  await page.getByRole("link", { name: "Follow up" }).click();
  await page.getByLabel("Goal").fill("Count further");
  await page.getByRole("radio", { name: "It is a refactor" }).click();
  await button(page, "Start the task").click();
  expect(await push()).toBe("three");

  await button(page, "Undo").click();
  await button(page, "Start the undo").click();
  await expect(page.getByRole("link", { name: "The run that it undoes" })).toBeVisible();
  await page.getByRole("link", { name: "The run that it undoes" }).click();
  const undoing = page.getByRole("link", { name: "An undo is open: needs approval" });
  await expect(undoing).toBeVisible();
  await expect(button(page, "Undo")).toHaveCount(0);
  await expect(app.api.runs.undo.mutate({ runId: page.url().slice(-10) })).rejects.toThrow("is undoing this change");
  await undoing.click();
  expect(await push()).toBe("two");

  const waiting = await app.run(writing({ "notes.txt": "four\n" }), { projectId, land: "merge" });
  repository.write({ "notes.txt": "mine\n" });
  await app.show(`/runs/${(await app.answer(waiting, "approve")).id}`);
  await button(page, "Land on a new branch instead").click();
  await expect(standing(page)).toContainText("Delivered on holdpoint/improve-the-calculator");
  expect([git("log", "--format=%s", "main"), repository.read("notes.txt")]).toEqual(["Start", "mine\n"]);

  await page.getByRole("link", { name: "Metrics" }).click();
  await page.getByRole("link", { name: "2 delivered", exact: true }).click();
  await expect(region(page, "Tasks delivered on a branch").getByRole("listitem")).toHaveCount(2);

  await page.goBack();
  await page.getByRole("link", { name: "1 undone", exact: true }).click();
  await expect(region(page, "Tasks that landed and were undone").getByRole("listitem")).toHaveText([
    /^UndoneCount further.*Undone by run/,
  ]);
  const csv = await page.request.get(`${app.server.url}/api/history.csv?status=undone&project=${projectId}`);
  expect(await csv.text()).toMatch(/,outcome,undone_by,.*\n.*,Count further,done,.*,undone,\w{10},/);
  await page.getByRole("link", { name: "Count further" }).click();
  await expect(standing(page)).toContainText("Undone.");
  await expect(button(page, "Undo")).toHaveCount(0);
  await standing(page).getByRole("link").click();
  await expect(page.getByRole("link", { name: "The run that it undoes" })).toBeVisible();
});
