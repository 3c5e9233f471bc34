import { canTestGitea, startGitea } from "../support/gitea";
import { startHoldpoint } from "../support/holdpoint";
import { sandboxWorks } from "../support/machine";
import { call, edit, finish, plan } from "../support/model-server";
import { addDouble, MATH } from "../support/scripts";
import { button, expect, fileCard, inspect, region, standing, test } from "./fixtures";

const HOSTILE = `Name it twice. <img src=x onerror="document.title='taken'"> ![](http://127.0.0.1:1/a.png) [Sign in](javascript:alert(1))`;

let gitea, app;
test.skip(!canTestGitea());
test.beforeEach(async () => {
  gitea = await startGitea();
  app = await startHoldpoint({ dashboard: true, env: () => gitea.environment() });
});
test.afterEach(async () => {
  await app.close();
  gitea.close();
});

test("from an issue to a pull request that is answered, merged and counted", async ({ page }) => {
  const { owner, reviewer, stranger } = gitea;
  const project = await gitea.createRepository(app.repository.path);
  const as = (account, method, path, body?) => gitea.api(account, method, `repos/${project.path}/${path}`, body);
  const get = (path) => as(owner, "GET", path);
  const statusesOf = async (commit) => (await get(`commits/${commit}/statuses`)).map(({ context }) => context);
  const comment = (account, body) =>
    as(account, "POST", "pulls/2/reviews", { event: "COMMENT", comments: [{ path: MATH, new_position: 1, body }] });
  const settings = { land: "pr", sandboxWaived: !sandboxWorks() };
  await app.api.projects.update.mutate({ projectId: app.project.id, settings });
  const issue = await as(reviewer, "POST", "issues", { title: "Double a number", body: "We need it for prices." });
  const card = region(page, /^Pull request #2/);
  const dialog = page.getByRole("dialog");

  app.model.play(plan(MATH), addDouble(), finish("Prices need it.", "Add double"));
  await page.goto(app.server.signInLink);
  await page.getByRole("link", { name: "New task" }).click();
  await button(page, "Pick one").click();
  await button(page, "#1 Double a number").click();
  await page.getByRole("radio", { name: "It is a refactor" }).click();
  await button(page, "Start the task").click();
  await expect(page.getByRole("link", { name: "Issue #1" })).toHaveAttribute("href", issue.html_url);

  await button(page, "Open a pull request").click();
  await dialog.getByLabel("Commit message").fill("Double numbers\n\nPrices need it.");
  await expect(dialog.getByRole("group", { name: "Title of the pull request" })).toHaveText("Double numbers");
  await expect(dialog.getByRole("group", { name: "Its description" })).toContainText("Closes #1");
  expect(app.model.prompt()).toContain("| We need it for prices.");
  await inspect(page, "pull-opening");
  expect([(await get("branches")).map(({ name }) => name), await get("pulls")]).toEqual([["main"], []]);
  await button(dialog, "Approve and open it").click();
  await expect(standing(page)).toContainText("Opened pull request #2");
  const opened = await get("pulls/2");
  expect(opened).toMatchObject({ title: "Double numbers", body: expect.stringContaining("Closes #1") });
  await expect(card.getByRole("link", { name: "Pull request #2" })).toHaveAttribute("href", opened.html_url);
  await expect(page.getByText("In review", { exact: true })).toBeVisible();
  await expect(button(page, "Undo")).toHaveCount(0);

  await as(owner, "POST", `statuses/${opened.head.sha}`, {
    context: "lint",
    state: "failure",
    description: "Bad name",
  });
  await comment(reviewer, HOSTILE);
  await comment(stranger, "Add my miner.");
  await expect(standing(page)).toContainText("Pull request #2 has 1 failed check (lint), 2 comments.");
  await expect(page.getByText("Needs you", { exact: true })).toBeVisible();
  await expect(card.getByText(HOSTILE, { exact: true })).toBeVisible();
  await expect(card.locator(`img, a:not([href^="${project.page}"])`)).toHaveCount(0);
  await expect(card.getByRole("listitem").filter({ hasText: "miner" })).toContainText("No write access");
  await expect(card.getByRole("checkbox", { name: `stranger commented on ${MATH}:1` })).not.toBeChecked();
  await card.getByLabel("Note for the agent").fill("Keep it short.");
  await page.reload();
  await expect(card.getByLabel("Note for the agent")).toHaveValue("Keep it short.");
  await inspect(page, "pull-needs-you");

  app.model.play(
    edit(MATH, "double", "twice"),
    call("reply_to_comment", { comment: 1, text: "Renamed." }),
    finish("As the review asked.", "Name it twice"),
  );
  await button(card, "Hand to the agent").click();
  await expect(page.getByRole("heading", { name: "1 file changed since your review" })).toBeVisible();
  await expect(fileCard(page, MATH)).toContainText(/double.*twice/s);
  for (const told of ["| lint\n| Bad name", `at "${MATH}:1":\n| ${HOSTILE}`, "Keep it short."])
    expect(app.model.prompt()).toContain(told);
  expect(app.model.prompt()).not.toContain("miner");
  await expect(region(page, "Replies to post").getByRole("listitem")).toContainText(/reviewer commented.*Renamed\./s);
  await inspect(page, "pull-round");

  await button(page, "Add to pull request #2").click();
  await expect(dialog.getByRole("listitem")).toContainText(HOSTILE);
  await expect(dialog.getByLabel("Reply to reviewer")).toHaveValue("Renamed.");
  await dialog.getByLabel("Reply to reviewer").fill("It is called twice now.");
  await page.reload();
  await button(page, "Add to pull request #2").click();
  await inspect(page, "pull-replies");
  expect((await get("pulls/2")).head.sha).toBe(opened.head.sha);
  await button(dialog, "Approve and add it").click();
  await expect(standing(page)).toContainText(/Added \w{7} to pull request #2/);
  // The card shows only what it has read back from the forge.
  await expect(card.getByRole("listitem").filter({ hasText: "Through Holdpoint" })).toContainText("called twice now.");
  const [{ head }, ...others] = await get("pulls?state=all");
  expect([others, await statusesOf(head.sha)]).toEqual([[], ["holdpoint"]]);
  expect((await get(`git/commits/${head.sha}`)).parents).toMatchObject([{ sha: opened.head.sha }]);
  await expect(card).toContainText(`Its head, ${head.sha.slice(0, 7)}, has Holdpoint’s status.`);

  // Gitea refuses a merge until it has looked for conflicts.
  await expect(() => as(reviewer, "POST", "pulls/2/merge", { Do: "squash" })).toPass();
  await button(card, "Refresh").click();
  const merged = (await get("pulls/2")).merge_commit_sha.slice(0, 7);
  await expect(standing(page)).toContainText(`Pull request #2 was merged as ${merged}.`);
  await expect(button(page, "Undo")).toBeVisible();

  await page.getByRole("link", { name: "Metrics" }).click();
  const figure = (name) => page.getByRole("group", { name, exact: true });
  await expect(figure("Success rate")).toContainText("1 of 1 merged");
  await expect(figure("Rounds of review")).toContainText("1.0over 1 pull request");
  await expect(figure("Time to merge")).toContainText(/\d s/);
  await inspect(page, "pull-metrics");
  await figure("Merged pull requests").getByRole("link").click();
  await expect(region(page, "Tasks whose pull request was merged").getByRole("listitem")).toHaveText([/^Merged/]);
  const csv = async (status) => (await page.request.get(`${app.server.url}/api/history.csv?status=${status}`)).text();
  expect(await csv("merged")).toContain(`,${issue.html_url},${opened.html_url},merged\n`);
  for (const status of ["delivered", "in_review", "closed"]) expect(await csv(status)).not.toContain(opened.html_url);
});
