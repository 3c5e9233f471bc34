import { readFileSync } from "node:fs";
import { edit, finish, held, plan, write } from "../support/model-server";
import { addDouble, GOOD, MATH, writing } from "../support/scripts";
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
  testInFullBrowser,
} from "./fixtures";

const TEXT = "src/text.ts";
const SHOUT = "export const shout = (text: string): string => text.toUpperCase();\n";
const viewed = (page, path) => fileCard(page, path).getByRole("checkbox", { name: "Viewed" });

test("revising one of two viewed files clears only its mark, and voids the old approval", async ({ app, page }) => {
  const first = await app.run([
    plan(MATH, TEXT),
    addDouble(),
    write(TEXT, SHOUT),
    finish(),
    edit(TEXT, "toUpperCase()", 'toUpperCase() + "!"'),
    finish(),
  ]);
  await app.show(first);

  await button(fileCard(page, TEXT), "Comment on line 1").click();
  // What is typed outlasts another click, Escape and a reload, though it was never added or sent.
  await page.getByLabel("Comment", { exact: true }).fill("End it");
  await button(page, /^Request changes/).click();
  await expect(page.getByRole("dialog")).toContainText("End it");
  await page.keyboard.press("Escape");
  await mergeButton(page).click();
  await page.getByLabel("Commit message").fill("Shout, and double");
  await page.keyboard.press("Escape");
  await page.getByLabel("Comment", { exact: true }).fill("End it with an exclamation mark.");
  await page.reload();
  await mergeButton(page).click();
  await expect(page.getByLabel("Commit message")).toHaveValue("Shout, and double");
  await page.keyboard.press("Escape");
  await button(fileCard(page, TEXT), "Edit").click();
  await page.getByLabel("Comment", { exact: true }).fill("Never mind.");
  await button(page, "Discard").click();
  await expect(fileCard(page, TEXT)).toContainText("End it with an exclamation mark.");
  await page.getByRole("radio", { name: "Split" }).click();
  await expect(fileCard(page, MATH).locator(".diff-split")).toBeVisible();
  await inspect(page, "comment-split");
  // This server gathers none, so the page must not wait for it.
  await expect(region(page, "Evidence")).toBeHidden();
  await page.getByRole("radio", { name: "Unified" }).click();
  for (const path of [MATH, TEXT]) await viewed(page, path).click();
  await expect.poll(async () => (await app.settle(first)).files.map((file) => file.viewedBy.length)).toEqual([1, 1]);
  await page.reload();
  await expect(page.getByText("2 viewed")).toBeVisible();
  await button(page, "Request changes (1)").click();
  await button(page, "Send to the agent").click();

  await expect(fileCard(page, TEXT)).toContainText("Changed since review");
  expect(app.model.prompt()).toContain(`At ${TEXT}:1\n> ${SHOUT}End it with an exclamation mark.`);
  await expect(viewed(page, MATH)).toBeChecked();
  await expect(viewed(page, TEXT)).not.toBeChecked();
  await expect(button(page, "Request changes")).toBeVisible();
  await expect(app.answer(first, "approve")).rejects.toThrow("is not open");

  await page.getByRole("radio", { name: "Since the last review" }).click();
  await expect(fileCard(page, MATH)).toBeHidden();
  await expect(fileCard(page, TEXT).locator(".diff-code-delete")).toHaveText(SHOUT.trim());
  await expect(fileCard(page, TEXT).locator(".token.keyword").first()).toHaveText("export");

  // Words for the agent are still there when someone else ends the run.
  await button(page, "Request changes").click();
  await page.getByLabel("What should change").fill("Whisper too.");
  await app.answer(await app.settle(first), "reject");
  await expect(page.getByLabel("Note for the agent")).toHaveValue("Whisper too.");
});

test("a task that has lost its `yes` says so, and a second approval shows only what is unseen", async ({
  app,
  page,
}) => {
  const list = (first, last) => `${first}\n${"middle\n".repeat(10)}${last}\n`;
  const setPolicy = (policy) => app.api.projects.update.mutate({ projectId: app.project.id, settings: { policy } });
  app.repository.commit({ "list.txt": list("first", "last") });
  const last = held(finish());
  app.model.play(plan("list.txt"), write("list.txt", list("ours", "last")), last.reply);
  await app.show(await app.create({ yes: true }));
  await last.reached;
  await setPolicy({ allowYes: false });
  last.release();
  await expect(mergeButton(page)).toBeVisible();
  await expect(page.getByRole("status").getByText("no longer lets a change merge by itself")).toBeVisible();
  await setPolicy({ allowYes: true });

  app.repository.commit({ "list.txt": list("first", "theirs") });
  await mergeButton(page).click();
  await button(page, "Approve and merge").click();

  await expect(page.getByText("You approved it before. main has moved since")).toBeVisible();
  await page.getByRole("radio", { name: "Since the last review" }).click();
  await expect(page.getByText("No file has changed since the last review")).toBeVisible();
  await inspect(page, "second-approval");
});

test("dropping a file that another imports fails the gate, and the agent is told", async ({ app, page }) => {
  const mending = held();
  const files = {
    [TEXT]: SHOUT,
    "src/greet.ts": 'import { shout } from "./text.js";\n\nexport const hello = shout("hello");\n',
  };
  await app.show(await app.run([...writing(files), mending.reply]));

  await button(page, `Actions for ${TEXT}`).click();
  await page.getByRole("menuitem", { name: "Drop this file" }).click();
  await button(page, "Drop it").click();

  await expect(region(page, "Type errors")).toContainText(/src\/greet\.ts.*TS2307/);
  await expect(mergeButton(page)).toBeHidden();
  await mending.reached;
  expect(app.model.prompt()).toContain(`A reviewer dropped the change to ${TEXT}.`);
});

test("a comment outlasts the dropping of a hunk in its file, and the patch of the rest applies", async ({
  app,
  page,
}) => {
  const lines = Array.from({ length: 20 }, (_, index) => `export const n${index} = ${index};\r\n`).join("");
  app.repository.commit({ [TEXT]: lines });
  await app.show(
    await app.run([plan(TEXT), edit(TEXT, "n0 = 0", "n0 = 100"), edit(TEXT, "n19 = 19", "n19 = 119"), finish()]),
  );

  await button(page, "Show more context").first().click();
  await button(page, "Comment on line 10").click();
  await page.getByLabel("Comment", { exact: true }).fill("Why nine?");
  await button(page, "Add the comment").click();
  await expect(button(page, "Drop this hunk")).toHaveCount(0);
  await button(page, "Less context").click();
  await button(page, "Comment on line 20").click();
  await page.getByLabel("Comment", { exact: true }).fill("Why 119?");
  await button(page, "Add the comment").click();

  await button(page, "Drop this hunk").first().click();
  await button(page, "Drop it").click();
  await expect(fileCard(page, TEXT)).toContainText("+1 −1");
  await expect(fileCard(page, TEXT).locator(".diff-widget")).toContainText("Why 119?");
  await expect(fileCard(page, TEXT)).toContainText(
    "On line 10, which is not in this diff: export const n9 = 9;Why nine?",
  );
  await button(fileCard(page, TEXT).locator(".diff-widget"), "Delete").click();
  await button(page, "Request changes (1)").click();
  await expect(page.getByRole("dialog")).toContainText(`${TEXT}:10 Outdated Why nine?`);
  await button(page.getByRole("dialog"), "Delete").click();
  await button(page, "Back").click();
  await expect(button(page, "Request changes")).toBeVisible();

  const download = page.waitForEvent("download");
  await chooseAction(page, "Download the patch");
  app.repository.git("apply", "--whitespace=nowarn", await (await download).path());

  expect(app.repository.read(TEXT)).toBe(lines.replace("n19 = 19", "n19 = 119"));
  app.repository.git("checkout", "--", ".");
  await merge(page);
  expect(app.repository.read(TEXT)).toBe(lines.replace("n19 = 19", "n19 = 119"));
});

test("weakenings and batches must be confirmed, all by keyboard", async ({ app, page }) => {
  const files = Object.fromEntries(
    Array.from({ length: 6 }, (_, index) => [`src/part${index}.ts`, `export const part = ${index};\n`]),
  );
  files["src/part0.ts"] = "//\n".repeat(900) + '// @ts-ignore\nexport const part: number = "0";\n';
  await app.show(
    await app.run([...writing(files, "Split the numbers into parts."), finish("The suppression has to stay.")]),
  );
  await expect(page.getByText("Confirm 1 weakening and 2 batches of files first.")).toBeVisible();
  await expect(mergeButton(page)).toBeDisabled();
  await expect(button(page, "Show more (502 lines left, with 1 finding)")).toBeVisible();
  await button(page, "src/part0.ts:901").press("Enter");
  await expect(fileCard(page, "src/part0.ts").getByText("Suppressed error")).toBeInViewport();
  await button(page, "src/part0.ts").press("Enter");
  await inspect(page, "weakenings");

  const acknowledged = page.getByRole("checkbox", { name: "Acknowledge Suppressed error at src/part0.ts:901" });
  await acknowledged.press("Space");
  await page.reload();
  await page.getByRole("tab", { name: "Activity" }).press("Enter");
  await button(region(page, "Files"), /^Show more/).press("Enter");
  await region(page, "Files").getByRole("link", { name: "src/part5.ts" }).press("Enter");
  await expect(fileCard(page, "src/part5.ts")).toBeInViewport();
  await expect(acknowledged).toBeChecked();
  await page.getByLabel("Filter files").clear();
  await acknowledged.focus();
  for (const key of "jvjvjv") await page.keyboard.press(key);
  await expect(page.getByText("Confirm 1 batch of files first.")).toBeVisible();
  await page.getByRole("checkbox", { name: "Confirm batch 2" }).press("Space");
  await expect(mergeButton(page)).toBeEnabled();
  await page.keyboard.press("m");
  await page.getByLabel("Commit message").press("Control+Enter");

  await expect(standing(page)).toContainText("Merged into main");
});

testInFullBrowser(
  "a phone is notified, and there work can be taken over, handed back and approved",
  async ({ app, page, context }) => {
    const { repository } = app;
    await context.grantPermissions(["notifications"]);
    // As on Android, where only a service worker may show one.
    await page.addInitScript(() => {
      window.Notification = new Proxy(Notification, {
        construct() {
          throw new TypeError("Illegal constructor.");
        },
      });
      const { prototype } = ServiceWorkerRegistration;
      const show = prototype.showNotification;
      prototype.showNotification = async function (title, options) {
        await show.call(this, title, options);
        window.shown = [title, options.data];
      };
    });
    await page.setViewportSize({ width: 390, height: 844 });
    await app.show("/settings");
    await page.getByLabel("Notify me in this browser").click();
    const run = await app.run(GOOD);
    await expect
      .poll(() => page.evaluate(() => window.shown))
      .toEqual(["Needs approval: Improve the calculator", `/runs/${run.id}`]);

    await app.show(run);
    await chooseAction(page, "Take over as a branch");
    await button(page, "Create the branch").click();
    await expect(page.getByText(`git switch holdpoint-${run.id}`)).toBeVisible();

    repository.git("switch", "--quiet", `holdpoint-${run.id}`);
    repository.commit({ [TEXT]: SHOUT });
    repository.git("switch", "--quiet", "main");
    await button(page, "Hand it back to the gate").click();
    await expect(button(page, "Merge 2 files into main")).toBeInViewport({ ratio: 1 });
    await merge(page);

    expect(repository.git("diff", "--stat", `holdpoint-${run.id}`, "main")).toBe("");
  },
);

test("someone else's branch goes through the same gate, with its raw output at hand", async ({ app, page }) => {
  const { repository } = app;
  for (const [branch, text] of [
    ["broken", SHOUT.replace("): string", "): number")],
    ["sound", SHOUT],
  ]) {
    repository.git("switch", "--quiet", "--create", branch, "main");
    repository.commit({ [TEXT]: text }, "Add shout");
  }
  repository.git("switch", "--quiet", "main");
  const review = async (branch) => {
    await app.show("/");
    await page.getByRole("link", { name: "Review a branch" }).click();
    // Other tests add projects to this server, and one of theirs may come first.
    await page.getByRole("combobox", { name: "Project" }).selectOption(app.project.id);
    await page.getByLabel("Branch to review").selectOption(branch);
    if (branch === "sound") await inspect(page, "review-branch");
    await button(page, "Start the review").click();
  };

  await review("broken");
  await expect(standing(page)).toContainText("The gate failed");
  await expect(region(page, "Type errors")).toContainText("TS2322");

  await review("sound");
  await button(page, /^Raw output of test/).click();
  await expect(page.getByRole("dialog")).toContainText("adds");
  await page.keyboard.press("Escape");
  await expect(button(page, /^Request changes/)).toBeVisible();
  await merge(page);
  expect(repository.git("log", "-1", "--format=%s")).toBe("Add shout");
});

test("markup, formulas and shell syntax stay text in pages, the export and the commit", async ({ app, page }) => {
  const markup = '<img src="http://127.0.0.1:9/x.png" onerror="document.title=1"><script>document.title=1</script>';
  const goal = `=CMD("calc") $(touch pwned) ${markup}`;
  const path = "src/<b>$(touch pwned) 数 [1].md";
  const said = `![x](http://127.0.0.1:9/y.png) [x](javascript:1) ${markup}`;
  const run = await app.run(
    [{ ...plan(path), text: said }, write(path, `${markup}\n`), finish(`${said}\n\n- Uses \`<b>\``)],
    { goal },
  );
  const injected = page.locator("main").locator("img, script, b");

  await app.show(run);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(goal);
  await expect(fileCard(page, path)).toContainText(markup);
  await expect(region(page, "Summary")).toContainText(said);
  await expect(region(page, "Summary").getByRole("listitem").locator("code")).toHaveText("<b>");
  await expect(injected).toHaveCount(0);
  await merge(page);
  await expect(region(page, "Timeline")).toContainText(said);
  await expect(injected).toHaveCount(0);

  await app.show("/history");
  await page.getByRole("searchbox").fill('CMD("calc") $(touch');
  await expect(region(page, "Matching runs").getByRole("link")).toHaveText([goal]);
  await expect(injected).toHaveCount(0);
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export CSV" }).click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain(`,"'${goal.replaceAll('"', '""')}",done,`);

  expect(app.repository.git("log", "-1", "--format=%b")).toContain(said);
  expect(app.repository.git("-c", "core.quotePath=false", "show", "--format=", "--name-only")).toBe(path);
  expect(app.repository.git("status", "--porcelain", "--ignored")).toBe("");
});
