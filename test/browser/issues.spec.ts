import { canTestGitea, startGitea } from "../support/gitea";
import { sandboxWorks } from "../support/machine";
import { createRepository } from "../support/repository";
import { NOTES, STOP } from "../support/scripts";
import { button, expect, inspect, region, standing, test } from "./fixtures";

test("a project is connected to its forge, and a labelled issue goes from Home through the form to a run", async ({
  app,
  page,
}) => {
  test.skip(!canTestGitea());
  const gitea = await startGitea();
  const repository = createRepository(NOTES);
  const project = await gitea.createRepository(repository.path);
  const { id: projectId } = await app.api.projects.add.mutate({ path: repository.path });
  try {
    await app.api.projects.update.mutate({ projectId, settings: { sandboxWaived: !sandboxWorks(), land: "pr" } });
    const post = (account, path, body) => gitea.api(account, "POST", `repos/${project.path}/${path}`, body);
    const label = await post(gitea.owner, "labels", { name: "agent", color: "#000000" });
    const title = "Notes <b>stop</b> at one";
    const issue = await post(gitea.owner, "issues", { title, body: "They should count on.", labels: [label.id] });
    await post(gitea.reviewer, "issues/1/comments", { body: "Two is enough." });
    for (const body of ["I need three.", "Me too."]) await post(gitea.stranger, "issues/1/comments", { body });

    await app.show(`/projects/${projectId}`);
    const card = region(page, "Forge");
    await expect(card).toContainText("can't tell which forge");
    await card.getByLabel("Kind of forge").selectOption("gitea");
    await card.getByLabel("Its address").fill(gitea.url);
    await card.getByLabel("Access token").fill(gitea.owner.token);
    await card.getByLabel("Label of the issues").fill("agent");
    await button(card, "Test").click();
    // git has no credentials here.
    await expect(card).toContainText(/takes the token of owner\.\s+A git push to owner\/project-1 would fail/);
    await button(card, "Save").click();
    await expect(card).toContainText("Saved in Settings");
    await expect(card.getByLabel("Access token")).toHaveValue("");
    await inspect(page, "forge");

    await page.getByRole("link", { name: "Home" }).first().click();
    const waiting = region(page, "Issues to start").getByRole("link", { name: title });
    await expect(waiting).toBeVisible();
    await inspect(page, "issues-on-home");
    await waiting.click();
    const strangers = page.getByRole("checkbox", { name: "the comment by stranger" }).first();
    await strangers.check();
    await page.getByText("More options").click();
    await page.getByLabel("Open it as a draft").check();
    await page.reload();
    await expect(strangers).toBeChecked();
    await inspect(page, "task-from-issue");
    app.model.play(STOP);
    await button(page, /^Start the task/).click();
    await expect(standing(page)).toContainText("Waiting for your answer");
    await expect(page.getByText("1 comment by someone without write access was left out.")).toBeVisible();
    const runId = page.url().slice(-10);
    expect(await app.api.runs.get.query({ runId })).toMatchObject({ delivery: { pull: { isDraft: true } } });
    expect(app.model.prompt()).toContain("| I need three.");

    await app.show(`/new?again=${runId}`);
    await expect(strangers).toBeChecked();
    await expect(page.getByLabel("Goal")).toHaveValue("");
    await expect(page.getByRole("list", { name: "Attached files" })).toHaveCount(0);
    await button(page, "Clear").click();
    await button(page, "Pick one").click();
    await page.getByRole("list", { name: "Open issues" }).getByRole("button").click();
    await expect(region(page, "Issue #1")).toContainText("It has a run already.");
    await button(page, "Clear").click();
    await page.getByLabel("Goal").fill(issue.html_url);
    await expect(page.getByLabel("Issue", { exact: true })).toHaveValue(issue.html_url);

    await app.show(`/review?project=${projectId}`);
    await page.getByRole("radio", { name: "A pull request" }).click();
    await page.getByLabel("Address of the pull request").fill(issue.html_url);
    await button(page, "Start the review").click();
    await expect(page.getByText("That is no pull request of")).toBeVisible();

    await app.show("/settings");
    await button(region(page, "Forge tokens"), /^Remove/).click();
    await expect(region(page, "Forge tokens")).toHaveCount(0);
    await app.show("/");
    await expect(page.getByText("are not listed. Holdpoint has no token")).toBeVisible();
  } finally {
    // Later tests share this server, and its Home.
    await app.api.projects.update.mutate({ projectId, settings: { pullRequests: {} } });
    gitea.close();
  }
});
