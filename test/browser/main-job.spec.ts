import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { startHoldpoint } from "../support/holdpoint";
import { sandboxWorks } from "../support/machine";
import { call, command, edit, finish, held, MODEL_KEY, plan } from "../support/model-server";
import { addDouble, GOOD, MATH } from "../support/scripts";
import {
  button,
  chooseAction,
  expect,
  fileCard,
  inspect,
  merge,
  mergeButton,
  region,
  standing,
  test,
} from "./fixtures";

const TEST = "test/math.test.ts";

let app;
test.beforeEach(async () => (app = await startHoldpoint({ dashboard: true, bare: true })));
test.afterEach(() => app.close());

async function startTask(page, goal) {
  await page.getByRole("link", { name: "New task" }).click();
  await page.getByLabel("Goal").fill(goal);
  await page.getByRole("radio", { name: "It is a refactor" }).click();
  await button(page, "Start the task").click();
}

async function consentWithoutSandbox(page) {
  if (!sandboxWorks()) await button(page, "Run without a sandbox").click();
}

/** On a laptop nothing has to be scrolled to, and the timeline has what the header leaves of the window. */
async function expectAllInView(page) {
  const usual = page.viewportSize();
  for (const size of [
    { width: 1280, height: 720 },
    { width: 1366, height: 768 },
  ]) {
    await page.setViewportSize(size);
    await page.evaluate(() => window.scrollTo(0, 0));
    const lists = ["Phases", "Figures"].map((name) => page.getByRole("list", { name }));
    for (const part of [...lists, ...["Type errors", "Files", "Timeline"].map((name) => region(page, name))])
      await expect(part).toBeInViewport({ ratio: 1 });
    expect(await page.evaluate(() => document.documentElement.scrollHeight)).toBe(size.height);
    expect((await region(page, "Timeline").boundingBox()).height).toBeGreaterThan(0.6 * size.height);
  }
  await page.setViewportSize(usual);
}

test("from an empty dashboard to a merge, and back to it after a restart", async ({ page }) => {
  const { repository, model } = app;
  const base = repository.head();
  const answers = [];
  page.on(
    "response",
    (response) => response.url().includes("/settings.") && answers.push(response.text().catch(() => "")),
  );

  await test.step("sign in", async () => {
    await page.goto(app.server.url);
    await expect(page.getByText("You are not signed in")).toBeVisible();
    await page.goto(app.server.signInLink);
    await expect(page.getByRole("link", { name: "Add a repository" })).toBeVisible();
    await inspect(page, "first-steps");
  });

  await test.step("add a repository, and correct its test command", async () => {
    await page.getByRole("link", { name: "Add a repository" }).click();
    await page.getByLabel("Repository folder").fill(app.home);
    await button(page, "Add").click();
    await expect(page.getByText("is not a git repository")).toBeVisible();
    await page.getByLabel("Repository folder").fill(repository.path);
    await button(page, "Add").click();

    await expect(page.getByLabel("Package manager")).toHaveValue("npm");
    await expect(page.getByLabel("Type check")).toHaveValue("tsc --noEmit");
    await expect(page.getByLabel("Tests", { exact: true })).toHaveValue("node --import tsx --test test/*.test.ts");
    await page.getByLabel("Tests", { exact: true }).fill(`node --import tsx --test ${TEST}`);
    await button(region(page, "How it is checked"), "Save").click();
    await expect(page.getByText("Corrected by you")).toBeVisible();
    await inspect(page, "project");
  });

  await test.step("choose a model, and test the connection", async () => {
    await page.getByRole("link", { name: "Settings" }).click();
    await page.getByLabel("Provider").selectOption("compatible");
    await page.getByLabel("Model id").fill("scripted");
    await page.getByLabel("Server address").fill(`${model.url}/v1`);
    await page.getByLabel("API key").fill("a-wrong-key");
    await button(page, "Test connection").click();
    await expect(region(page, "Model").getByRole("alert")).toContainText("key");

    model.play({ text: "OK" });
    await page.getByLabel("API key").fill(MODEL_KEY);
    await button(page, "Test connection").click();
    await expect(page.getByText("Connected: compatible:scripted answered.")).toBeVisible();
    await button(region(page, "Model"), "Save").click();
    await expect(region(page, "Model").getByText("Saved", { exact: true })).toBeVisible();

    await page.getByLabel("Model to price").fill("compatible:scripted");
    await page.getByLabel("Input", { exact: true }).fill("100");
    await page.getByLabel("Output", { exact: true }).fill("500");
    await button(page, "Set price").click();
    await expect(page.getByRole("cell", { name: "$500" })).toBeVisible();
    await inspect(page, "settings");

    expect(readFileSync(join(app.home, "keys.json"), "utf8")).toContain(MODEL_KEY);
    expect(statSync(join(app.home, "keys.json")).mode & 0o777).toBe(0o600);
    expect((await Promise.all(answers)).join()).toContain("compatible:scripted");
    expect((await Promise.all(answers)).join() + (await page.content())).not.toContain(MODEL_KEY);
  });

  const streaming = held();
  const afterTests = held(edit(MATH, "n * 3", "n * 2"));
  await test.step("create a task", async () => {
    model.play(
      call("read_file", { path: MATH }),
      call("read_file", { path: TEST }),
      plan(MATH, TEST, "package.json"),
      command("npm install pretty-ms@9"),
      addDouble("string"),
      edit(
        TEST,
        'import { add } from "../src/math.js";',
        'import { add, double } from "../src/math.js";\n\ntest("doubles", () => {\n  assert.equal(double(4), 8);\n});',
      ),
      { text: "All checks pass." },
      {
        ...edit(MATH, "string => n * 2", "number => n * 3"),
        text: "I see the return type. It should be a number.",
        pause: { atFrame: 2, until: streaming.reply() },
      },
      finish(),
      afterTests.reply,
      finish("Added double, with a test."),
      edit(MATH, "export const double", "/** Twice as much. */\nexport const double"),
      finish("Added double, with a test and a comment."),
    );
    repository.write({ "scratch.txt": "not committed" });
    await page.getByRole("link", { name: "New task" }).click();
    await expect(page.getByText(`at ${base.slice(0, 7)}: Start`)).toBeVisible();
    await expect(page.getByText("won’t see 1 uncommitted file: scratch.txt")).toBeVisible();
    await button(page, "Start the task").click();
    await expect(page.getByText("The goal is empty")).toBeVisible();
    await page.getByLabel("Goal").fill("Add a function that doubles a number");

    await page.getByRole("radio", { name: "A command passes" }).click();
    await button(page, "Start the task").click();
    await expect(page.getByText("Give the command that must exit 0.")).toBeVisible();
    await button(page, "tsc --noEmit").click();
    await expect(page.getByLabel("Command", { exact: true })).toHaveValue("tsc --noEmit");
    await page.getByRole("radio", { name: "A new test proves it" }).click();
    await page.getByLabel("Behaviour to prove").fill("double(4) is 8");
    await button(page, "More options").click();
    await page.getByLabel("Dollars").fill("5");
    await inspect(page, "new-task");
    await button(page, "Start the task").click();
    await consentWithoutSandbox(page);
  });

  await test.step("approve a package", async () => {
    await expect(region(page, "Change the dependencies?")).toContainText(/Add\s*pretty-ms.*No install scripts/);
    await expect(page).toHaveTitle("(1) Add a function that doubles a number · Holdpoint");
    await inspect(page, "dependency");
    await button(page, "Approve and install").click();
  });

  await test.step("watch it err and mend", async () => {
    const timeline = region(page, "Timeline");
    await expect(timeline).toContainText("I see the return type.");
    await expect(timeline).not.toContainText("It should be a number.");
    await expect(page.getByRole("listitem").and(page.locator("[aria-current=step]"))).toHaveText("Edit");
    await expect(standing(page)).toContainText("Waiting for the model… The gate failed");
    await expect(region(page, "Type errors")).toContainText(
      `${MATH}:1 TS2322 Type 'number' is not assignable to type 'string'.export const double = (n: number): string => n * 2;`,
    );
    await expect(region(page, "Files")).toContainText(`${MATH}+2 −0`);
    await expect(page.getByRole("list", { name: "Figures" })).toContainText(/Attempt 2 of 5\s*7\.7K tokens\s*\$1\.05/);
    await expect(region(page, "Cost and budget")).toContainText("$1.05 of $5.00");
    await inspect(page, "run-working");
    await expectAllInView(page);
    streaming.release();

    await expect(region(page, "Latest verdict")).toContainText(/1 failing test.*doubles.*12/s);
    await expect(region(page, "Errors by attempt")).toContainText(
      /Attempt 1\s*1 type error.*Attempt 2\s*1 failing test/,
    );
    afterTests.release();
  });

  await test.step("request changes, then merge", async () => {
    await expect(region(page, "Verdict")).toContainText(/1 test proven.*doubles/);
    await expect(fileCard(page, MATH)).toContainText("export const double = (n: number): number => n * 2;");
    await inspect(page, "merge");
    await button(page, "Request changes").click();
    await page.getByLabel("What should change").fill("Say what it does in a comment.");
    await button(page, "Send to the agent").click();
    await expect(fileCard(page, MATH)).toContainText("Twice as much.");
    expect(model.prompt()).toContain("Say what it does in a comment.");
    expect(repository.head()).toBe(base);

    await mergeButton(page).click();
    await page.getByLabel("Commit message").fill("Add double");
    await inspect(page, "merge-dialog");
    await button(page, "Approve and merge").click();
    await expect(standing(page)).toContainText("Merged into main");
    expect(repository.git("log", "--format=%s")).toBe("Add double\nStart");
    expect(repository.read(MATH)).toContain("Twice as much.");
    expect(repository.read("package.json")).toContain("pretty-ms");
    expect(repository.git("status", "--porcelain")).toBe("?? scratch.txt");
    await inspect(page, "run-merged");
  });

  await test.step("cancel one run, and reject another that a crash interrupted", async () => {
    const merged = repository.head();
    const [unanswered, interrupted] = [held(), held()];
    model.play(unanswered.reply);
    await startTask(page, "A task to cancel");
    await unanswered.reached;
    await chooseAction(page, "Cancel the run");
    await button(page.getByRole("dialog"), "Cancel the run").click();
    await expect(standing(page)).toContainText("Cancelled.");

    model.play(plan(MATH), edit(MATH, "Twice as much.", "Two times."), interrupted.reply, GOOD.at(-1));
    await startTask(page, "A task to reject");
    await interrupted.reached;
    await app.server.close("SIGKILL");
    await expect(page.getByText("The connection to Holdpoint is lost")).toBeVisible();
    await app.open();
    await expect(fileCard(page, MATH)).toContainText("Two times.");
    await expect(page.getByText("The connection to Holdpoint is lost")).toBeHidden();
    await button(page, "Reject").click();
    await button(page, "Reject the change").click();
    await expect(standing(page)).toContainText("A reviewer rejected the change.");
    await expect(region(page, "Timeline")).toContainText("The gate passed");
    expect([repository.head(), repository.git("status", "--porcelain")]).toEqual([merged, "?? scratch.txt"]);
  });

  await page.getByRole("link", { name: "History" }).click();
  await expect(region(page, "All runs").getByRole("listitem")).toHaveText([
    /Failed.*A task to reject/,
    /Cancelled.*A task to cancel/,
    /Merged.*Add a function that doubles a number/,
  ]);
});

test("the example needs no model, is labelled as scripted, and counts in no metric", async ({ page }) => {
  await page.goto(app.server.signInLink);
  await button(page, "Try the example").click();
  await consentWithoutSandbox(page);
  await expect(page.getByText("Scripted example")).toBeVisible();
  await button(page, "Approve and install").click();
  await expect(mergeButton(page)).toBeVisible();

  await button(page, "Ask about this change").click();
  await expect(page.getByRole("dialog")).toContainText("To ask about it, choose a real one.");
  await page.keyboard.press("Escape");
  await page.getByRole("tab", { name: "Activity" }).click();
  await expect(region(page, "Errors by attempt")).toContainText(/1 type error.*Passed/);
  await button(page, "Review the change").click();
  await merge(page);

  await page.getByRole("link", { name: "Home" }).click();
  await expect(region(page, "Recent")).toContainText(/Merged.*Scripted/);
  await page.getByRole("link", { name: "Metrics" }).click();
  await expect(page.getByRole("group", { name: "Success rate" })).toContainText("no data");
  await inspect(page, "metrics-empty");
});
