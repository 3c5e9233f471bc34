import { sandboxWorks } from "../support/machine";
import { call, held, plan } from "../support/model-server";
import { createRepository } from "../support/repository";
import { NOTES, STOP } from "../support/scripts";
import { button, chooseAction, expect, inspect, region, standing, test } from "./fixtures";

test("the filter and the totals cover a whole long run, and say what a cancel cut off", async ({ app, page }) => {
  const model = "compatible:counted";
  await app.api.settings.save.mutate({ prices: { [model]: { input: 100, cachedInput: 10, output: 500 } } });
  const reads = { calls: Array(260).fill({ name: "list_directory", input: { path: "src" } }) };
  const unanswered = held();
  app.model.play(call("read_file", { path: "missing.ts" }), reads, unanswered.reply);
  const run = await app.create({ model });
  await unanswered.reached;

  await app.show(run);
  await expect(button(page, "Show earlier steps")).toBeAttached();
  await page.keyboard.press("e");
  await page.reload();
  await expect(region(page, "Timeline").getByRole("button").first()).toHaveText(/^Read missing\.ts/);
  await page.keyboard.press("j");
  await expect(page).toHaveURL(/errors=1&step=\d+/);
  await expect(page.getByLabel("Note for the agent")).toBeVisible();
  await page.keyboard.press("w");

  await page.keyboard.insertText("Then tidy up.");
  await chooseAction(page, "Cancel the run");
  await button(page, "Back").press("Enter");
  await expect(button(page, "More actions")).toBeFocused();
  await chooseAction(page, "Cancel the run");
  await button(page.getByRole("dialog"), "Cancel the run").click();
  await expect(page.getByRole("list", { name: "Figures" })).toContainText(/≥ 2\.2K tokens\s*≥ \$0\.30/);
  await expect(region(page, "Timeline")).toContainText("This note was not sent. The run has ended.");
  await inspect(page, "unsent-note");
  await button(page, "Follow up with it").click();
  await expect(page.getByLabel("Goal")).toHaveValue("Then tidy up.");

  await app.show(`/metrics?model=${model}`);
  await expect(page.getByRole("group", { name: "Tokens" })).toContainText(/≥ 2\.2K.*1 known in part/);
  await expect(page.getByRole("group", { name: "Cost per merged change" })).toContainText("≥ $0.30 in all");
  const csv = await page.request.get(`${app.server.url}/api/history.csv?model=${model}`);
  expect(await csv.text()).toMatch(/,tokens_are,cost_is,known_cost_usd.*\n.*,at_least,at_least,0\.300000/);
});

test("a run says whom it waits behind, and goes on when the limit is raised", async ({ app, page }) => {
  const { parallelChecks, parallelRuns } = (await app.api.settings.get.query()).saved;
  await app.api.settings.save.mutate({ parallelChecks: 1, parallelRuns: 1 });
  const slow = { ...NOTES, "package.json": { name: "slow", scripts: { test: "test -s notes.txt || sleep 600" } } };
  const { id: projectId } = await app.api.projects.add.mutate({ path: createRepository(slow).path });
  await app.api.projects.update.mutate({ projectId, settings: { sandboxWaived: !sandboxWorks() } });
  const [first, second] = [held(call("run_tests")), held(call("run_tests"))];
  app.model.play(plan("notes.txt"), call("write_file", { path: "notes.txt", content: "" }), first.reply);
  const holder = await app.create({ projectId, goal: "Empty the notes" });
  await first.reached;

  app.model.play(second.reply, STOP);
  const waiter = await app.create({ projectId, goal: "Look at the tests" });
  await app.show(waiter);
  await expect(standing(page)).toContainText("Waiting for a free worker, behind “Empty the notes” in");
  await app.api.settings.save.mutate({ parallelRuns: 2 });
  await second.reached;

  const other = await page.context().newPage();
  await other.goto(`${app.server.url}/runs/${holder.id}`);
  await expect(standing(other)).toContainText("Waiting for the model");
  first.release();
  await expect(region(other, "Timeline")).toContainText("Running the tests");
  second.release();
  await expect(standing(page)).toContainText("Waiting for a turn to run checks, behind “Empty the notes” in");
  await inspect(page, "waiting");
  await app.api.settings.save.mutate({ parallelChecks: 2 });
  await expect(region(page, "The agent has a question")).toBeVisible();
  await expect(region(page, "Timeline")).toContainText("Waited for a turn to run checks");

  await app.api.runs.cancel.mutate({ runId: holder.id });
  await expect(button(other, /^Run tests.*Stopped before it finished/)).toBeVisible();
  await app.api.settings.save.mutate({ parallelChecks, parallelRuns });
});
