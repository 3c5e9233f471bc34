import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { call, command, edit, finish, held, plan } from "../support/model-server";
import { addDouble, GOOD, MATH, NOTES } from "../support/scripts";
import { button, expect, fileCard, inspect, mergeButton, region, standing, test } from "./fixtures";

const REVIEW_COMMANDS = { "holdpoint.json": { policy: { reviewCommands: true } } };

test("a plan, a command, a question and a limit each wait for a person", async ({ app, page }) => {
  app.repository.commit(REVIEW_COMMANDS);
  const script = [
    plan(MATH),
    plan(MATH),
    command("uname -s"),
    command("uname -s"),
    call("ask_human", { question: "Should it round?" }),
    addDouble(),
    finish(),
  ];
  await app.show(await app.run(script, { reviewPlan: true, limits: { maxSteps: 6 } }));

  await expect(region(page, "Go ahead with this plan?")).toContainText("Make the change.");
  await inspect(page, "plan");
  await page.keyboard.press("r");
  await page.getByLabel("What should change").fill("Keep it small.");
  await page.reload();
  await button(page, "Request changes").click();
  await expect(page.getByLabel("What should change")).toHaveValue("Keep it small.");
  await button(page, "Send to the agent").click();
  await expect(region(page, "Timeline").getByText("Asked: Go ahead with this plan?")).toHaveCount(2);
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(page.getByLabel("Note for the agent")).toHaveCount(0);
  await button(page, "Approve the plan").click();

  await expect(region(page, "Run this command?")).toContainText("uname -s");
  await page.getByLabel("Always allow").click();
  await inspect(page, "command");
  await button(page, "Run it").click();

  await expect(region(page, "The agent has a question")).toContainText("Should it round?");
  await button(page, "Answer and resume").click();
  await expect(page.getByText("the answer is empty")).toBeVisible();
  await page.getByLabel("Your answer").fill("Never.");
  await page.reload();
  await expect(page.getByLabel("Your answer")).toHaveValue("Never.");
  // A second tab is offered the same draft, and must not take it for unsent once the first has sent it.
  const other = await page.context().newPage();
  await other.goto(page.url());
  await expect(other.getByLabel("Your answer")).toHaveValue("Never.");
  await button(page, "Answer and resume").click();
  await expect(other.getByLabel("Advice for the agent")).toBeVisible();
  await expect(other.getByText("This note was not sent.")).toHaveCount(0);
  await other.close();

  await expect(region(page, "Over budget")).toContainText("has used its 6 steps");
  await expect(page.getByLabel("Advice for the agent")).toBeEmpty();
  await button(page, "Changes requested").click();
  await expect(region(page, "Changes requested").getByRole("definition")).toContainText(["Keep it small."]);
  await inspect(page, "blocked");
  await page.getByLabel("Steps").fill("ten");
  await button(page, "Resume").click();
  await expect(page.getByText("The limit on steps must be a whole number.")).toBeVisible();
  await page.getByLabel("Steps").fill("10");
  await button(page, "Resume").click();
  await button(page, "Review the change").click();
  await expect(mergeButton(page)).toBeVisible();
  expect(app.model.prompt()).toMatch(/Keep it small\..*Never\./s);

  // A request for changes is being typed as someone else ends the run.
  await button(page, /^Comment on line/)
    .first()
    .click();
  await page.getByLabel("Comment", { exact: true }).fill("Why?");
  await button(page, /^Request changes/).click();
  await page.getByLabel("Anything else").pressSequentially("Please");
  await app.api.runs.cancel.mutate({ runId: new URL(page.url()).pathname.slice(-10) });
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await page.keyboard.type(" cover three");
  await expect(page.getByLabel("Note for the agent")).toHaveValue(/^\S+:\d+: Why\?\n\nPlease cover three$/);

  await app.show(`/projects/${app.project.id}`);
  await button(page, "Revoke uname -s").click();
  await expect(page.getByText("None. You can allow one")).toBeVisible();
});

test("a machine with no sandbox asks first, and a run whose model fails resumes with another", async ({ page }) => {
  const bin = temporaryFolder("bin");
  writeFileSync(join(bin, "bwrap"), "#!/bin/sh\necho No user namespaces; exit 1\n", { mode: 0o755 });
  const env = () => ({ PATH: `${bin}${delimiter}${process.env.PATH}` });
  const app = await startHoldpoint({ dashboard: true, files: NOTES, env });
  try {
    const limited = { status: 429, message: "Slow down", headers: { "retry-after": "0" } };
    const failures = [limited, limited, { text: "" }, { status: 404, message: "No such model" }];
    const script = [...failures, call("ask_human", { question: "Which one?" })];
    const run = await app.run(script, { noSandbox: false });
    await page.request.get(app.server.signInLink);
    await page.goto(`${app.server.url}/runs/${run.id}`);
    await expect(region(page, "Run this project’s code without a sandbox?")).toContainText("run as you");
    await inspect(page, "sandbox");
    await button(page, "Decline").click();
    await button(page.getByRole("dialog"), "Decline").click();
    await button(region(page, "Could not be set up"), "Resume").click();
    await expect(button(page, "Run without a sandbox")).toBeVisible();
    expect(await app.events(run, "workspace.prepared")).toEqual([]);
    await button(page, "Run without a sandbox").click();

    await region(page, "The provider failed").getByLabel("Another model").fill("compatible:other");
    await page.getByLabel("Errors only").click();
    await expect(region(page, "Timeline").getByRole("button")).toHaveText([
      /^Blocked \(environment\)/,
      /Slow down.*\(2 times\)/,
      /^The reply was empty/,
      /^Blocked \(provider\).*No such model/,
    ]);
    await button(page, "Resume").click();
    await expect(region(page, "The agent has a question")).toBeVisible();
    await expect(page.getByText("No sandbox", { exact: true })).toBeVisible();
    expect(app.model.requests.map(({ model }) => model)).toEqual([...failures.map(() => "scripted"), "other"]);

    // Someone else ends the run in the middle of an answer.
    await page.getByLabel("Your answer").pressSequentially("The first");
    await app.api.runs.cancel.mutate({ runId: run.id });
    await expect(page.getByLabel("Note for the agent")).toHaveValue("The first");
    // As shortcuts, these keys would show the changes, and more. Outside the box they are shortcuts again.
    await page.keyboard.type(" can fail");
    await expect(page.getByLabel("Note for the agent")).toHaveValue("The first can fail");
    await page.keyboard.press("Tab");
    await page.keyboard.press("a");
    await expect(page.getByRole("dialog", { name: "Ask about this run" })).toBeVisible();
    expect(page.url()).not.toContain("tab=changes");
  } finally {
    await app.close();
  }
});

test("a note reaches an agent that was about to finish, and each step shows its prompt and output", async ({
  app,
  page,
}) => {
  const finishing = held(finish());
  app.model.play(plan(MATH), addDouble(), finishing.reply, edit(MATH, "double", "twice"), finish());
  await app.show(await app.create());
  await finishing.reached;

  await page.getByLabel("Note for the agent").fill("Call it twice.");
  await page.reload();
  await button(page, "Send").click();
  await expect(region(page, "Timeline")).toContainText("NoteCall it twice.");
  await expect(page.getByLabel("Note for the agent")).toBeEmpty();
  await page.getByLabel("Note for the agent").fill("And also");
  finishing.release();
  await expect(standing(page)).toContainText("Ready for your review");
  await expect(page.getByLabel("Note for the agent")).toHaveValue("And also");
  await page.getByLabel("Note for the agent").clear();
  await page.keyboard.type("more");
  await expect(page.getByLabel("Note for the agent")).toHaveValue("more");
  await button(page, "Review the change").click();
  await expect(fileCard(page, MATH)).toContainText("export const twice");

  await page.getByRole("tab", { name: "Activity" }).click();
  await button(page, /^Edit src\/math\.ts/)
    .last()
    .click();
  await expect(page).toHaveURL(/step=\d+/);
  await page.reload();
  await expect(page.getByRole("group", { name: "new_content" })).toHaveText("twice");
  await expect(page.getByRole("group", { name: "What the model was told" })).toHaveText(`Edited ${MATH} at line 1.`);
  await inspect(page, "step");
  await button(page, "Show the prompt").click();
  const sent = app.model.requests[3].messages;
  await expect(page.getByRole("group", { name: "System" })).toHaveText(sent[0].content);
  await expect(page.getByRole("group", { name: "User" })).toHaveText(
    sent.filter(({ role }) => role === "user").map(({ content }) => content),
  );
  await inspect(page, "prompt");
});

test("a run can go back to an earlier attempt, and be run again", async ({ app, page }) => {
  const first = await app.run([...GOOD, edit(MATH, "return a + b", "return a + unknownName"), finish()], {
    goal: "Add double",
    limits: { maxAttempts: 2 },
  });
  await app.show(await app.answer(first, "revise", { note: "Return text." }));
  await expect(region(page, "Out of attempts").getByLabel("Attempts")).toHaveValue("4");
  await page.getByLabel("Errors only").click();
  await expect(region(page, "Timeline").getByRole("button")).toHaveText([/The gate failed.*TS2304/, /Blocked/]);
  await expect(region(page, "Type errors").locator("mark")).toHaveText("unknownName");

  await button(page, "Rewind to attempt 1").click();
  await button(page.getByRole("dialog"), "Rewind").click();
  await expect(mergeButton(page)).toBeVisible();
  expect((await app.settle(first)).verdict.tree).toBe(first.verdict.tree);

  await button(page, "Reject").click();
  await button(page, "Reject the change").click();
  await page.getByRole("link", { name: "Run again" }).click();
  await expect(page.getByLabel("Goal")).toHaveValue("Add double");
  await expect(page.getByLabel("Attempts", { exact: true })).toHaveValue("2");
  app.model.play(...GOOD);
  await page.getByLabel("Goal").press("Control+Enter");
  await expect(standing(page)).toContainText("Ready for your review");
  const [created, createdAgain] = await Promise.all(
    [first, { id: page.url().split("/").at(-1) }].map((run) => app.events(run, "run.created")),
  );
  expect(createdAgain).toEqual(created);
});

test("nothing is installed before approval, whether by an edited manifest or a hidden command", async ({
  app,
  page,
}) => {
  const isInstalled = () =>
    readdirSync(join(app.home, "projects"), { recursive: true }).some((path) =>
      path.endsWith("node_modules/pretty-ms"),
    );
  app.repository.commit(REVIEW_COMMANDS);
  const run = await app.run([
    plan(MATH),
    command("echo start && npm install pretty-ms"),
    command("sh -c 'npm install pretty-ms'"),
    command("npx pretty-ms"),
    edit(
      "package.json",
      '"devDependencies": {',
      '"dependencies": { "pretty-ms": "^9.0.0", "mine": "github:example/mine" },\n  "devDependencies": {',
    ),
    addDouble(),
    call("run_type_check"),
    finish(),
  ]);
  await app.show(run);
  const decline = async (note = "") => {
    expect(isInstalled()).toBe(false);
    await button(page, "Decline").click();
    await page.getByLabel("Why").fill(note);
    await button(page.getByRole("dialog"), "Decline").click();
  };

  await expect(region(page, "Change the dependencies?")).toContainText("pretty-ms");
  expect(app.model.prompt()).toContain("refused");
  await decline("We have our own.");
  await expect(region(page, "Run this command?")).toContainText("npx pretty-ms");
  await decline();
  await expect(region(page, "Change the dependencies?")).toContainText(/pretty-ms.*mine.*Not from the registry: git/);
  await inspect(page, "dependency-edited");
  await decline();

  await expect(button(page, "Merge 1 file into main")).toBeVisible();
  expect(app.model.prompt()).toMatch(/We have our own\..*Your edits to the dependencies were undone\./s);
  expect(isInstalled() || existsSync(join(app.repository.path, "node_modules"))).toBe(false);
});
