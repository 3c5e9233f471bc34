import { available } from "../support/available";
import { PASSWORD } from "../support/accounts";
import { serve } from "../support/cli";
import { sandboxWorks, testEnvironment } from "../support/machine";
import { finish, held, plan, startModelServer, write } from "../support/model-server";
import { createDatabase, POSTGRES_PROGRAMS } from "../support/postgres";
import { NOTES } from "../support/scripts";
import { createRemote, startWorkerProcess } from "../support/team";
import { button, chooseAction, expect, inspect, merge, mergeButton, region, standing, test } from "./fixtures";

const REMEDY = 'The tests of teams need PostgreSQL\'s server: "sudo apt install postgresql".';

async function join(page, link, name, email) {
  await page.goto(link);
  await page.getByLabel("Name").fill(name);
  if (email) await page.getByLabel("E-mail address").fill(email);
  await page.getByLabel("Password").fill(PASSWORD);
  await button(page, "Create the account").click();
  await expect(page.getByRole("heading", { name: "Home" })).toBeVisible();
}

test("a team: the first admin invites a member, whose task a worker does and the admin approves", async ({
  page,
  browser,
}) => {
  test.skip(!available(POSTGRES_PROGRAMS, REMEDY) || !sandboxWorks(), REMEDY);
  const model = await startModelServer();
  const shared = { ...model.env, HOLDPOINT_DATABASE_URL: await createDatabase() };
  const [server, remote] = [await serve(testEnvironment(shared)), createRemote(NOTES)];
  const theirs = await (await browser.newContext()).newPage();
  let worker;
  try {
    await page.goto(server.signInLink);
    await expect(page.getByText("Yours is the first account")).toBeVisible();
    await button(page, "Create the account").click();
    await expect(page.getByLabel("Name")).toHaveAccessibleDescription(/^Give your name/);
    await page.getByLabel("Name").fill("Test Admin");
    await page.reload();
    await expect(page.getByLabel("Name")).toHaveValue("Test Admin");
    await page.getByLabel("E-mail address").fill("admin@example");
    await page.keyboard.press("Enter");
    await expect(page.getByLabel("E-mail address")).toHaveAccessibleDescription("That is not an e-mail address.");
    await inspect(page, "join");
    await join(page, server.signInLink, "Test Admin", "admin@example.com");
    await expect(page.getByText("No worker is running")).toBeVisible();
    await inspect(page, "team-home");

    await page.getByRole("link", { name: "Invite people" }).click();
    await page.getByLabel("Invite by e-mail address").fill("member@example.com");
    await page.getByLabel("Role", { exact: true }).selectOption("viewer");
    await page.reload();
    await expect(page.getByLabel("Role", { exact: true })).toHaveValue("viewer");
    await page.getByLabel("Role", { exact: true }).selectOption("member");
    await button(page, "Make a link").press("Enter");
    await expect(page.getByLabel("The invitation’s link")).toBeVisible();
    await expect(button(page, "Make a link")).toBeFocused();
    const link = await page.getByLabel("The invitation’s link").inputValue();
    await inspect(page, "people");
    await join(theirs, link, "Test Member");

    // A project with a cap takes no model without a price.
    await page.getByLabel("Model to price").fill("compatible:scripted");
    for (const rate of ["Input", "Cached", "Output"]) await page.getByLabel(rate, { exact: true }).fill("10");
    await button(page, "Set price").click();
    await page.getByLabel(/folder or URL/i).fill(remote.url);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("list", { name: "Stages" })).toHaveText("WaitingWaiting for a worker…");
    worker = await startWorkerProcess(testEnvironment(shared));
    const rules = region(page, "Approvers and spending");
    await rules.getByLabel("Nobody approves their own work").check();
    await rules.getByLabel("Dollars a month").fill("50");
    await button(rules, "Save").click();
    await expect(rules.getByText("Saved", { exact: true })).toBeVisible();
    await expect(button(page, "Check again")).toBeVisible();
    await inspect(page, "team-project");

    const editing = held(write("notes.txt", "two\n"));
    model.play(plan("notes.txt"), editing.reply, finish());
    await theirs.goto(`${server.url}/new`);
    await theirs.getByLabel("Goal").fill("Count to two");
    await theirs.getByRole("radio", { name: /refactor/ }).click();
    await button(theirs, /^Start the task/).click();
    await page.getByRole("link", { name: "Workers" }).click();
    await expect(page.getByText("1 of 2 in use")).toBeVisible();
    await inspect(page, "workers");
    await page.getByRole("link", { name: "Count to two" }).click();
    editing.release();

    await expect(theirs.getByText("Approving this takes the role approver, and yours is member.")).toBeVisible();
    await expect(mergeButton(theirs)).toBeDisabled();
    await inspect(theirs, "member-at-merge");
    await merge(page);
    await expect(standing(theirs)).toContainText("Merged into");
    await expect(theirs.getByText("Approved by Test Admin")).toHaveCount(2);
    expect(remote.git("log", "-1", "--format=%an %b")).toMatch(
      /^Test Member .*Approved-by: Test Admin <admin@example.com>/s,
    );

    // A new role shows in an open page.
    await page.goto(`${server.url}/settings`);
    await page.getByLabel("Role of member@example.com").selectOption("viewer");
    await expect(button(theirs, "Undo")).toHaveCount(0);
    await expect(theirs.getByRole("link", { name: "New task" })).toHaveCount(0);
    await theirs.getByRole("link", { name: /^remote-/ }).click();
    await expect(theirs.getByText("Only an admin can change what follows.")).toBeVisible();
    await expect(theirs.getByLabel("Install", { exact: true })).toBeVisible();
    await inspect(theirs, "viewer-project");
    await theirs.goto(`${server.url}/new`);
    await expect(theirs.getByText("Starting a run takes the role member")).toBeVisible();

    // A run that meets the cap points to it, and offers none of its own limits, which wouldn't help.
    const planning = held(plan("notes.txt"));
    model.play(planning.reply);
    await page.goto(`${server.url}/new`);
    await page.getByLabel("Goal").fill("Count to three");
    await page.getByRole("radio", { name: /refactor/ }).click();
    await button(page, /^Start the task/).click();
    await page.waitForURL(/\/runs\//);
    await planning.reached;
    const capped = page.url();
    await page.getByRole("link", { name: /^remote-/ }).click();
    await rules.getByLabel("Dollars a month").fill("0.01");
    await button(rules, "Save").click();
    await expect(rules.getByText("Saved", { exact: true })).toBeVisible();
    planning.release();
    await Promise.all([page.goto(capped), theirs.goto(capped)]);
    await expect(page.getByRole("link", { name: "See the project’s cap" })).toBeVisible();
    await expect(page.getByLabel(/Advice for the agent/)).toHaveCount(0);
    await inspect(page, "capped");
    await expect(theirs.getByText("Resuming it takes the role member.")).toBeVisible();
    await expect(standing(theirs)).toContainText("when someone resumes it");
    await expect(button(theirs, "Resume")).toBeDisabled();
    await inspect(theirs, "viewer-capped");

    await theirs.getByRole("link", { name: "Account of Test Member" }).click();
    await theirs.getByLabel("Name of a new key").fill("Laptop");
    await button(theirs, "Create the key").click();
    await expect(theirs.getByLabel("The new key")).toHaveValue(/^hp_/);
    await inspect(theirs, "account");
    await theirs.getByLabel("Name of a new key").fill("Half a thought");
    await button(theirs, "Sign out").click();
    // The next person at this browser finds none of that.
    await theirs.getByLabel("E-mail address").fill("admin@example.com");
    await theirs.getByLabel("Password").fill(PASSWORD);
    await button(theirs, "Sign in").click();
    await theirs.getByRole("link", { name: "Account of Test Admin" }).click();
    await expect(theirs.getByLabel("Name of a new key")).toBeEmpty();
    await button(theirs, "Sign out").click();
    await expect(button(theirs, "Sign in")).toBeVisible();
    await theirs.goto(`${server.url}/history`);
    await theirs.getByLabel("E-mail address").fill("member@example.com");
    await theirs.getByLabel("Password").fill("not the password");
    await button(theirs, "Sign in").click();
    await expect(theirs.getByText("The address or the password is wrong.")).toBeVisible();
    await inspect(theirs, "sign-in");
    await theirs.getByLabel("Password").fill(PASSWORD);
    await button(theirs, "Sign in").click();
    await expect(theirs.getByRole("heading", { name: "History" })).toBeVisible();

    // Their open page goes back to the door by itself.
    await page.goto(`${server.url}/settings`);
    await page.getByLabel("Role of admin@example.com").selectOption("member");
    await button(page.getByRole("dialog", { name: "Stop being an admin?" }), "Back").click();
    await expect(page.getByLabel("Role of admin@example.com")).toHaveValue("admin");
    await button(page, "Remove member@example.com").click();
    await button(page, "Remove the account").click();
    await expect(button(theirs, "Sign in")).toBeVisible();

    await page.goto(capped);
    await chooseAction(page, "Delete the run");
    await button(page.getByRole("dialog"), "Delete the run").click();
    await expect(page.getByText("was deleted by Test Admin")).toBeVisible();
    await page.goto(`${server.url}/settings`);
    await expect(region(page, "Deletions")).toContainText(
      `(admin@example.com) deleted run ${capped.slice(-10)} of remote-`,
    );
    if (process.env.SCREENSHOTS) await inspect(page, "deletions");
  } finally {
    await Promise.all([theirs.context().close(), worker?.close(), server.close(), model.close()]);
  }
});
