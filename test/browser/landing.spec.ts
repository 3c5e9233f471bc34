import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startHoldpoint } from "../support/holdpoint";
import { sandboxWorks, temporaryFolder } from "../support/machine";
import { QUICK, writing } from "../support/scripts";
import { button, expect, inspect, region, standing, test } from "./fixtures";

const PULL_REQUEST = "https://git.example/quick/pulls/new";

let app;
test.beforeEach(async () => (app = await startHoldpoint({ dashboard: true, files: QUICK })));
test.afterEach(() => app.close());

test("a change is pushed, followed up and undone, and a blocked merge lands on a branch", async ({ page }) => {
  const { git } = app.repository;
  const remote = temporaryFolder("remote");
  git("clone", "--quiet", "--bare", ".", remote);
  git("remote", "add", "--fetch", "origin", remote);
  writeFileSync(join(remote, "hooks/post-receive"), `#!/bin/sh\necho ${PULL_REQUEST}\n`, { mode: 0o755 });
  await app.api.projects.update.mutate({ projectId: app.project.id, settings: { sandboxWaived: !sandboxWorks() } });
  await page.request.get(app.server.signInLink);
  const show = (path) => page.goto(`${app.server.url}${path}`);
  const push = async () => {
    await button(page, "Push 1 file to origin").click();
    await button(page, "Approve and push").click();
    await expect(standing(page)).toContainText(`Pushed ${branch} to origin`);
    return git("-C", remote, "show", `${branch}:notes.txt`);
  };

  await show(`/projects/${app.project.id}`);
  await page.getByLabel("An approved change").selectOption("push");
  await expect(region(page, "Landing")).toContainText("pushed with your git credentials");
  const first = await app.run(writing({ "notes.txt": "two\n" }), { goal: "Count on" });
  const branch = `holdpoint/count-on-${first.id}`;
  await show(`/runs/${first.id}`);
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
  expect(await push()).toBe("two");

  const waiting = await app.run(writing({ "notes.txt": "four\n" }), { land: "merge" });
  app.repository.write({ "notes.txt": "mine\n" });
  await show(`/runs/${(await app.answer(waiting, "approve")).id}`);
  await button(page, "Land on a new branch instead").click();
  await expect(standing(page)).toContainText("Delivered on holdpoint/improve-the-calculator");
  expect([git("log", "--format=%s", "main"), app.repository.read("notes.txt")]).toEqual(["Start", "mine\n"]);

  await page.getByRole("link", { name: "Metrics" }).click();
  await page.getByRole("link", { name: "3 delivered", exact: true }).click();
  await expect(region(page, "Tasks delivered on a branch").getByRole("listitem")).toHaveCount(3);
});
