import { createServer } from "node:http";
import { listen } from "../support/listen";
import { held } from "../support/model-server";
import { createRepository } from "../support/repository";
import { NOTES } from "../support/scripts";
import { button, expect, inspect, region, test } from "./fixtures";

const saved = (card) => expect(card.getByText("Saved", { exact: true })).toBeVisible();

test("a new task survives a reload, is refused at its field, and starts once though the reply is lost", async ({
  app,
  page,
}) => {
  const goal = "Count once, however often it is asked";
  const runs = async () => (await app.api.history.search.query({ q: goal })).rows;
  const working = held();
  app.model.play(working.reply);
  await app.show(`/new?project=${app.project.id}`);
  await page.getByLabel("Goal").fill(goal);
  await page
    .locator("[type=file]")
    .setInputFiles({ name: "log.txt", mimeType: "text/plain", buffer: Buffer.from("one") });
  await page.getByRole("radio", { name: /A new test/ }).click();
  await page.getByLabel("Behaviour to prove").fill("It counts to two");
  await button(page, "More options").click();
  await page.getByLabel("Tokens").fill("100,000");
  await page.getByLabel("Minutes").fill("1,5");
  await button(page, "More options").click();
  await button(page, /^Start the task/).click();
  await expect(page.getByLabel("Minutes")).toHaveAccessibleDescription(/"1,5" can be read in two ways/);
  await expect(page.getByLabel("Minutes")).toBeFocused();
  await inspect(page, "refused-field");

  await page.getByLabel("Minutes").fill(" 30 ");
  await page.route("**/runs.create", (route) => route.fetch().then(() => route.abort()));
  await button(page, /^Start the task/).click();
  await expect(page.getByText("Holdpoint can't be reached")).toBeVisible();
  await page.unroute("**/runs.create");
  await page.reload();
  await expect(page.getByLabel("Behaviour to prove")).toHaveValue("It counts to two");
  await expect(page.getByLabel("Tokens")).toBeVisible();
  await expect(button(page, "Remove log.txt")).toBeVisible();
  await button(page, /^Start the task/).dblclick();
  await page.waitForURL(/\/runs\//);

  const [{ id: runId }, ...more] = await runs();
  expect(more).toEqual([]);
  expect(await app.api.runs.get.query({ runId })).toMatchObject({
    limits: { maxTokens: 100_000, maxMinutes: 30 },
    attachments: [{ name: "log.txt" }],
  });

  // The page asks again by itself for a reply that is lost once.
  await page.route("**/runs.note", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.getByLabel("Note for the agent").fill("Count slowly");
  await button(page, "Send").dblclick();
  await expect(page.getByLabel("Note for the agent")).toBeEmpty();
  expect(await app.events({ id: runId }, "note.sent")).toHaveLength(1);

  // A note that the run's end has overtaken goes into a follow-up.
  await page.getByLabel("Note for the agent").fill("And then to three");
  await app.api.runs.cancel.mutate({ runId });
  await button(page, "Follow up with it").click();
  await expect(page.getByLabel("Goal")).toHaveValue("And then to three");

  await app.show("/history?q=nothing-like-this&from=2026-02-30");
  await expect(page.getByText('The filter "from" is left out')).toBeVisible();
  await expect(page.getByText("No run matches")).toBeVisible();
});

test("a form saves only what it changed, and shows a clash before it replaces anything", async ({ app, page }) => {
  const { path } = createRepository({ ...NOTES, "holdpoint.json": { checks: { lint: "test -f notes.txt" } } });
  const { id: projectId } = await app.api.projects.add.mutate({ path });
  const card = region(page, "How it is checked");
  const profile = async () => (await app.api.projects.get.query({ projectId })).settings.profile;
  // What is saved here needs no check of the base.
  await page.route("**/projects.checkBase", (route) => route.fulfill({ json: { result: {} } }));
  await app.show(`/projects/${projectId}`);
  await card.getByLabel("Formatter").fill("echo mine");
  await card.getByLabel("Command of check 1").fill("");
  await button(card, "Add a check").click();
  await card.getByLabel("Command of check 2").fill("echo one");
  await card.getByLabel("Name of check 2").fill("lint");
  await button(card, "Save").click();
  await expect(card.getByLabel("Command of check 1")).toHaveAccessibleDescription(/To turn it off, write "true"/);
  await card.getByLabel("Command of check 1").fill("true");
  await button(card, "Save").click();
  await expect(card.getByLabel("Name of check 2")).toHaveAccessibleDescription(/There is a check called "lint"/);
  await card.getByLabel("Name of check 2").fill("build");

  const theirs = { format: "echo theirs", typecheck: "echo types" };
  await app.api.projects.update.mutate({ projectId, settings: { profile: theirs } });
  await page.reload();
  await expect(card.getByLabel("Type check")).toHaveValue("echo types");
  await button(card, "Save").click();
  await expect(card.getByLabel("Formatter")).toHaveAccessibleDescription(/changed "format" to "echo theirs"/);
  expect(await profile()).toEqual(theirs);
  if (process.env.SCREENSHOTS) await inspect(page, "clash");
  await button(card, "Save").click();
  await saved(card);
  expect(await profile()).toEqual({ ...theirs, format: "echo mine", checks: { lint: "true", build: "echo one" } });
});

test("a test tries what is typed and saves nothing, and no secret reaches the browser's storage", async ({
  app,
  page,
}) => {
  const paths = [];
  const hook = await listen(createServer((request, response) => response.end(String(paths.push(request.url)))));
  await app.api.settings.save.mutate({ model: "compatible:scripted" });
  await app.show("/settings");
  const model = region(page, "Model");
  await page.getByLabel("Webhook address").fill(`${hook.url}/a-secret-path`);
  await button(page, "Send a test").click();
  await expect(page.getByText("The test message was accepted.")).toBeVisible();
  await model.getByLabel("Provider").selectOption("google");
  await model.getByLabel("API key").fill("a-secret-key");
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain("a-secret");
  await button(model, "Save").click();
  await saved(model);

  expect(paths).toEqual(["/a-secret-path"]);
  expect(await app.api.settings.get.query()).toMatchObject({
    saved: { model: "compatible:scripted" },
    stamps: { google: expect.any(String) },
    webhookHost: null,
  });
  await Promise.all([app.api.settings.save.mutate({ model: null, keys: { google: null } }), hook.close()]);
});
