import { answer, call, finish, held, plan } from "../support/model-server";
import { addDouble, GOOD, MATH, STOP } from "../support/scripts";
import { button, chooseAction, expect, inspect, mergeButton, region, standing, test } from "./fixtures";

const file = (name, bytes) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(bytes) });
const runOf = (page) => ({ id: new URL(page.url()).pathname.split("/").at(-1) });

/** Live text is not stored, so a reply must wait until the page's stream is about this many runs. */
const watching = (page, runs) =>
  page.waitForResponse((response) => {
    const input = response.url().includes("runs.watch") && new URL(response.url()).searchParams.get("input");
    return input && JSON.parse(input).cursors.match(/:/g)?.length === runs;
  });

/** Pastes a picture of noise, which no format can pack. */
function pastePicture(box, width, height) {
  return box.evaluate(
    async (element, size) => {
      const canvas = new OffscreenCanvas(...size);
      const pixels = new ImageData(...size);
      for (let at = 0; at < pixels.data.length; at++) pixels.data[at] = at % 4 === 3 ? 255 : Math.random() * 256;
      canvas.getContext("2d").putImageData(pixels, 0, 0);
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([await canvas.convertToBlob()], "image.png", { type: "image/png" }));
      element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    },
    [width, height],
  );
}

test("a goal alone, with a path and files, is run, run again and followed up", async ({ app, page }) => {
  const proposal = call(
    "submit_plan",
    { summary: "Add it.", files: [MATH], expect: "double(4) is 8" },
    "I will **add** it.",
  );
  const planning = held(proposal);
  app.model.play(planning.reply, STOP);
  await app.show(`/new?project=${app.project.id}`);
  const goal = page.getByLabel("Goal");

  await goal.pressSequentially("Ask me@math, then mend @mat");
  await expect(page.getByRole("listbox").getByRole("option")).toHaveText([MATH, "test/math.test.ts"]);
  await pastePicture(goal, 1400, 1000);
  await page.locator("[type=file]").setInputFiles([file("crash.log", "It broke."), file("a.zip", [80, 75, 3, 4, 0])]);
  await expect(page.getByRole("list", { name: "Attached files" }).getByRole("listitem")).toHaveCount(3);
  await inspect(page, "goal");
  await goal.press("Enter");
  await button(page, "More options").click();
  await expect(page.getByLabel("a small green change by itself")).toBeDisabled();
  await page.getByLabel("Effort").selectOption("high");
  await button(page, "Start the task").click();
  await expect(page.getByText("a.zip is neither text nor")).toBeVisible();
  await expect(goal).toHaveValue(`Ask me@math, then mend ${MATH} `);
  await button(page, "Remove a.zip").click();
  await button(page, "Start the task").click();

  await expect(page.getByText("The agent will propose what counts as done.")).toBeVisible();
  await expect(region(page, "Timeline").getByRole("img", { name: "image.jpg" })).toHaveJSProperty("naturalWidth", 1400);
  planning.release();
  await expect(region(page, "Timeline").locator("strong")).toHaveText("add");
  await expect(page.getByText("Proposed by the agent: done when a new test proves: double(4) is 8")).toBeVisible();
  expect(JSON.stringify(app.model.requests[0].messages)).toMatch(/It broke\..*data:image\/jpeg/s);

  await button(page, "Change what counts as done").click();
  app.model.play(STOP);
  await page.getByRole("radio", { name: "It is a refactor" }).click();
  await inspect(page, "change-done");
  await button(page, "Answer and resume").click();
  await expect(page.getByText("Done when the checks stay as green as they were")).toBeVisible();
  const first = await app.settle(runOf(page));
  await app.api.runs.cancel.mutate({ runId: first.id });

  const started = async () => {
    app.model.play(STOP);
    await button(page, "Start the task").click();
    await expect(region(page, "The agent has a question")).toBeVisible();
    return (await app.events(runOf(page), "run.created"))[0];
  };
  await page.getByRole("link", { name: "Run again" }).click();
  const [created] = await app.events(first, "run.created");
  expect(await started()).toMatchObject({ attachments: created.attachments, task: { effort: "high" } });

  await app.show(first);
  await page.getByRole("link", { name: "Follow up" }).click();
  await goal.fill("Try harder");
  const followUp = await started();
  expect(followUp).toMatchObject({ follows: first.id, task: { doneBy: "agent" } });
  await expect(page.getByRole("link", { name: "The run that it follows up" })).toBeVisible();
  await chooseAction(page, "Run again");
  expect(await started()).toEqual(followUp);
});

test("an answer links to the files that exist, and becomes a task", async ({ app, page }) => {
  const text = `It is in \`${MATH}:1-2\`, with [a test](test/math.test.ts#L5). There is no src/sum.ts:3, and no <b>HTML</b>.`;
  const answering = held();
  const watched = watching(page, 1);
  app.model.play(() => watched.then(() => ({ text, pause: { atFrame: 2, until: answering.reply() } })));
  await app.show(`/new?project=${app.project.id}`);
  await page.getByRole("radio", { name: "Ask a question" }).click();
  await page.getByLabel("Question", { exact: true }).fill("Where are numbers added?");
  await button(page, "Ask").click();
  await expect(region(page, "Timeline")).toContainText("It is in");
  answering.release();

  await expect(region(page, "Answer").getByRole("link")).toHaveText([`${MATH}:1-2`, "a test"]);
  await expect(region(page, "Answer")).toContainText("no src/sum.ts:3, and no <b>HTML</b>.");
  await expect(page.getByRole("main")).not.toContainText(/Merged|Undo|Attempt|Verify/);
  await page.getByRole("link", { name: `${MATH}:1-2` }).click();
  await expect(page.getByRole("dialog").locator("[aria-current]")).toHaveText([/^1export function add/, /^2 +return/]);
  await inspect(page, "cited-file");
  await page.keyboard.press("Escape");

  app.model.play(answer("No, nothing **doubles** yet."));
  await page.getByLabel("A further question").fill("Does anything double?");
  await page.keyboard.press("Enter");
  await expect(region(page, "Answer")).toContainText(/Does anything double\?.*nothing doubles yet/s);
  await inspect(page, "answered");

  app.model.play(...GOOD);
  await button(page, "Turn it into a task").click();
  await expect(mergeButton(page)).toBeVisible();
  expect(app.model.prompt(0)).toMatch(/It is in.*Act on your answer to “Where are numbers added\?”/s);
  await app.show("/history?q=where+numbers+added&status=done");
  await expect(region(page, "Matching runs").getByRole("listitem")).toHaveText([/^AnsweredWhere are numbers/]);
});

test("a question at the merge checkpoint leaves the review as it was", async ({ app, page }) => {
  await app.show(await app.run([plan(MATH), addDouble(), finish("Added double.")]));
  await page.getByRole("checkbox", { name: "Viewed" }).click();
  await mergeButton(page).click();
  await page.getByLabel("Commit message").fill("My own words");
  await button(page, "Back").click();

  const answering = held();
  const text = `By reading ${MATH}:1 closely, and by nothing else at all.`;
  const watched = watching(page, 2);
  app.model.play(() => watched.then(() => ({ text, pause: { atFrame: 2, until: answering.reply() } })));
  await button(page, "Ask about this change").click();
  const dialog = page.getByRole("dialog");
  await page.getByLabel("Your question").pressSequentially("How did you test @");
  await expect(dialog.getByRole("option").first()).toBeVisible();
  await page.keyboard.press("Escape");
  await page.keyboard.press("Enter");
  await expect(dialog).toContainText(/How did you test @.*By reading/s);
  answering.release();
  await expect(dialog.getByRole("link", { name: `${MATH}:1` })).toBeVisible();
  await inspect(page, "ask");
  await button(dialog, "Close").click();
  await region(page, "Questions")
    .getByRole("link", { name: `${MATH}:1` })
    .click();
  await expect(dialog.locator("[aria-current]")).toContainText("export const double");
  await page.keyboard.press("Escape");

  await expect(page.getByRole("checkbox", { name: "Viewed" })).toBeChecked();
  await mergeButton(page).click();
  await expect(page.getByLabel("Commit message")).toHaveValue("My own words");
  await button(page, "Back").click();

  app.model.play(answer("It is shorter as a constant."));
  await button(page, "Request changes").click();
  await page.getByLabel("What should change").fill("Why no function?");
  await page.locator("[role=dialog] [type=file]").setInputFiles(file("style.md", "Use functions."));
  await button(page, "Send to the agent").click();
  await expect(region(page, "The agent replied, and changed nothing")).toContainText("It is shorter as a constant.");
  await expect(standing(page)).toContainText("Ready for your review");
  await page.getByRole("tab", { name: "Activity" }).click();
  await expect(region(page, "Timeline")).toContainText(/Changes requestedWhy no function\?style\.md.*shorter/s);
  await inspect(page, "conversation");

  await button(page, "Review the change").click();
  await button(page, "Request changes").click();
  await button(page, "Change what counts as done").click();
  await page.getByRole("radio", { name: "A command passes" }).click();
  await page.getByLabel("Command", { exact: true }).fill("true");
  await button(page, "Send to the agent").click();
  await expect(region(page, "Verdict")).toContainText("accept");
});
