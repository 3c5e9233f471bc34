import { readFileSync } from "node:fs";
import { call, finish, held, plan } from "../support/model-server";
import { rounds } from "../support/sample";
import { addDouble, GOOD, MATH } from "../support/scripts";
import { button, expect, inspect, region, standing, test } from "./fixtures";

const QUESTION = call("ask_human", { question: "Which one?" });

test("home puts what needs a person first, follows live, and notifies once however many tabs are open", async ({
  app,
  page,
  context,
}) => {
  const told = [];
  await context.exposeFunction("tell", (title) => told.push(title));
  // A headless browser has no desktop to show notifications on.
  await context.addInitScript(() => {
    window.Notification = class {
      static requestPermission = async () => "granted";
      constructor(title) {
        window.tell(title);
      }
    };
  });
  await app.api.settings.save.mutate({ parallelRuns: 1 });
  const working = held(QUESTION);
  const [blocked] = [await app.run([QUESTION, working.reply, held().reply], { goal: "Rename the invoice module" })];
  await app.create({ goal: "Validate postcodes" });
  await working.reached;
  await app.create({ goal: "Remove the legacy importer" });

  await app.show("/settings");
  await page.getByLabel("Notify me in this browser").click();
  await page.getByRole("link", { name: "Home" }).click();
  await expect(region(page, "Needs you").getByRole("listitem")).toHaveText([
    /Blocked.*Rename the invoice module.*Which one\?/,
  ]);
  await expect(region(page, "Working and queued").getByRole("listitem")).toHaveText([
    /Working.*Validate postcodes/,
    /Queued.*Remove the legacy/,
  ]);
  await expect(page).toHaveTitle("(1) Home · Holdpoint");
  await inspect(page, "home");

  // With the first page, these are more than the six connections that a browser allows.
  const tabs = [];
  for (let index = 0; index < rounds(6, 10); index++) {
    tabs.push(await context.newPage());
    await tabs[index].goto(`${app.server.url}/runs/${blocked.id}`);
    await expect(region(tabs[index], "Timeline")).toContainText("Which one?");
  }
  working.release();
  await expect(page).toHaveTitle("(2) Home · Holdpoint");
  await expect(region(page, "Working and queued").getByRole("listitem")).toHaveText([/Working.*Remove the legacy/]);
  await expect.poll(() => told).toEqual(["Blocked: Validate postcodes"]);

  // The last one holds the stream, and the others must take it over.
  await tabs.pop().close({ runBeforeUnload: true });
  await app.api.runs.cancel.mutate({ runId: blocked.id });
  for (const tab of tabs) {
    await expect(standing(tab)).toContainText("Cancelled.");
    await expect(button(region(tab, "Timeline"), "Cancelled")).toHaveCount(1);
  }
  await app.api.settings.save.mutate({ parallelRuns: 2 });
});

test("history keeps its filters in the address, and metrics link to the runs behind them", async ({ app, page }) => {
  const model = "compatible:measured";
  await app.api.settings.save.mutate({ prices: { [model]: { input: 100, cachedInput: 10, output: 500 } } });
  const mended = [
    plan(MATH),
    addDouble("string"),
    finish(),
    call("edit_file", { path: MATH, old_content: "): string", new_content: "): number" }),
    finish(),
  ];
  await app.answer(await app.run(mended, { model, goal: "Doubling, the hard way" }), "reject");
  await app.answer(await app.run(GOOD, { model, goal: "Doubling, at once" }), "approve");
  await app.api.settings.save.mutate({ parallelRuns: 1 });
  const blocking = held();
  app.model.play(blocking.reply);
  await app.create();
  await blocking.reached;
  for (let number = 1; number <= 26; number++)
    await app.api.runs.cancel.mutate({ runId: (await app.create({ goal: `Chore ${number}` })).id });
  await app.api.settings.save.mutate({ parallelRuns: 2 });
  const listed = page.getByRole("main").getByRole("listitem").getByRole("link");

  await app.show("/history");
  await page.getByRole("searchbox").pressSequentially("chore");
  await expect(listed).toHaveCount(25);
  await button(page, "Older").click();
  await expect(listed).toHaveText(["Chore 1"]);
  await page.getByRole("searchbox").fill("doubling");
  await expect(listed).toHaveText(["Doubling, at once", "Doubling, the hard way"]);
  await inspect(page, "history");
  await page.getByLabel("Reason for stopping").selectOption("Rejected");
  await expect(page).toHaveURL(/q=doubling&reason=rejected$/);
  await page.reload();
  await expect(listed).toHaveText(["Doubling, the hard way"]);
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export CSV" }).click();
  expect(
    readFileSync(await (await download).path(), "utf8")
      .trim()
      .split("\n"),
  ).toEqual([
    expect.stringMatching(/^id,created,/),
    expect.stringContaining(`"Doubling, the hard way",failed,rejected,${model},2,5,5000,0,500,0.750000,1,2,0,`),
  ]);
  await page.getByLabel("To", { exact: true }).fill("2001-01-01");
  await expect(page.getByText("No run matches")).toBeVisible();

  await page.getByRole("link", { name: "Metrics" }).click();
  await expect(page.getByRole("heading", { name: "Metrics" })).toBeVisible();
  await page.getByLabel("Model", { exact: true }).selectOption(model);
  const figure = (name) => page.getByRole("group", { name, exact: true });
  await expect(figure("Success rate")).toContainText("50%1 of 2 merged");
  await expect(figure("Attempts to green")).toContainText("1.5");
  await expect(figure("Cost per merged change")).toContainText("$1.20");
  await page.getByRole("radio", { name: "Attempts" }).click();
  await expect(region(page, "Over time").getByRole("link").last()).toHaveAccessibleName(/: 1\.5 over 2 tasks$/);
  await inspect(page, "metrics");
  await button(page, "About “Success rate”").hover();
  await expect(page.getByRole("tooltip")).toContainText("out of those that have ended");
  await region(page, "Commonest type errors").getByRole("link", { name: "TS2322" }).click();
  await expect(region(page, "Tasks that introduced TS2322").getByRole("link")).toHaveText(["Doubling, the hard way"]);
});

test("a page that can't load says why, and mends itself", async ({ app, page }) => {
  await app.show("/runs/nosuchrun");
  await expect(page.getByRole("main").getByRole("alert")).toContainText("There is no run nosuchrun");
  await app.show("/no/such/page");
  await expect(page.getByRole("heading", { name: "There is no such page" })).toBeVisible();

  await button(page, /^Theme: system/).click();
  await button(page, /^Theme: light/).click();
  await page.route("**/history.search*", (route) => route.abort());
  await app.show("/history");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await expect(page.getByRole("main").getByRole("alert")).toContainText("Holdpoint can't be reached");
  await page.unrouteAll();
  await button(page, "Try again").click();
  await expect(page.getByRole("main").getByRole("alert")).toBeHidden();
});
