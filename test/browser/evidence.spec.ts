import { holdpoint } from "../support/cli";
import { NOTHING_TO_INSTALL } from "../support/gate";
import { startHoldpoint } from "../support/holdpoint";
import { finish, held, write } from "../support/model-server";
import { LOOSELY_TESTED, writing } from "../support/scripts";
import { button, expect, fileCard, inspect, merge, region, test } from "./fixtures";

const FEE = "src/fee.mjs";
const TESTS = "test/fee.test.mjs";
const SURVIVOR = "With >= in place of >, every test still passes.";
const MORE_TESTS = `test("an order at the limit pays", () => assert.equal(fee(100), 5));
test("an order needs a total", () => assert.throws(() => fee(null), /no total/));
`;

let app;
test.afterEach(() => app?.close());

test("a reviewer sees the gaps in the tests, asks for more, sees the marks clear, and merges", async ({ page }) => {
  app = await startHoldpoint({ files: NOTHING_TO_INSTALL, dashboard: true, env: () => ({ HOLDPOINT_EVIDENCE: "on" }) });
  const handOver = held(finish("Added a fee, with tests of its limits."));
  app.model.play(
    ...writing(LOOSELY_TESTED, "Added a fee."),
    write(TESTS, LOOSELY_TESTED[TESTS] + MORE_TESTS),
    handOver.reply,
  );
  const diffs = [];
  page.on("request", (request) => diffs.push(...(request.url().match(/changes\.diff/g) ?? [])));
  await page.request.get(app.server.signInLink);
  const run = await app.create();
  await page.goto(`${app.server.url}/runs/${run.id}`);

  const evidence = region(page, "Evidence");
  const fee = fileCard(page, FEE);
  const notRun = fee.getByRole("row").filter({ hasText: "Not run" });
  await button(fee, "Comment on line 1").click();
  await page.getByLabel("Comment", { exact: true }).fill("Name it shippingFee.");
  await expect(evidence).toContainText("The tests have gaps");
  await expect(evidence).toContainText("The tests run 2 of 3 changed lines of code. They noticed 3 of 4 small faults");
  await expect(notRun).toContainText(['throw new Error("no total");']);
  await expect(fee).toContainText(SURVIVOR);
  await expect(fee).toContainText("1 line not run1 fault not noticed");
  // What came in meanwhile has disturbed neither the typing nor the diffs.
  await expect(page.getByLabel("Comment", { exact: true })).toBeFocused();
  expect(diffs).toHaveLength(2);
  await button(page, "Add the comment").click();
  expect((await holdpoint(["show", run.id], app.env)).stdout).toContain(`! ${FEE}:3  Not run by any test.`);

  await button(fee, /what runs line 2$/).focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(fee.getByRole("list", { name: "Tests that run line 5" }).getByRole("listitem")).toContainText([
    "a small order pays",
    "a large order goes free",
  ]);
  await button(evidence, `${FEE}:3`).click();
  await expect(fee.locator(".diff-code-selected")).toContainText("no total");
  await inspect(page, "evidence");

  await button(evidence, "Ask for tests").dblclick();
  await handOver.reached;
  expect(app.model.prompt()).toContain(`No passing test runs these changed lines:\n- ${FEE}: 3`);
  expect(app.model.prompt()).toContain(`- ${FEE}:5 With \`>=\` in place of \`>\`, every test still passes.`);
  expect(app.model.prompt()).not.toContain("shippingFee");
  // The files have changed, and nothing is known of them yet.
  await page.getByRole("tab", { name: /^Changes/ }).click();
  await expect(fileCard(page, TESTS)).toContainText("an order needs a total");
  await expect(fee).toContainText("no total");
  await expect(fee).not.toContainText(/not run|still passes/i);
  handOver.release();

  await expect(evidence).toContainText("No gaps found");
  await expect(button(fee, /what runs line 3$/)).toBeVisible();
  await expect(fee).not.toContainText(/not run|still passes/i);
  await expect(fee).toContainText("Name it shippingFee.");
  await expect(button(evidence, "Ask for tests")).toBeHidden();
  await page.getByRole("radio", { name: "Since the last review" }).click();
  await expect(region(page, "1 file changed since your review")).toContainText("The tests run 3 of 3 changed lines");
  await merge(page);

  expect(await app.events(run, "checkpoint.answered")).toMatchObject([{ decision: "revise" }, { decision: "approve" }]);
  expect(app.repository.read(FEE)).toBe(LOOSELY_TESTED[FEE]);
  await page.getByRole("tab", { name: /^Changes/ }).click();
  await expect(evidence).toContainText("No gaps found");
});
