import { command, finish, plan, write } from "../support/model-server";
import { rounds } from "../support/sample";
import { button, expect, fileCard, mergeButton, region, test } from "./fixtures";

/** Even the smaller number of files is too many to draw within the page's limit on elements. */
const FILES = rounds(2000, 10_000);
const written = (number) => number.toLocaleString("en");

const GENERATE = `import fs from "node:fs";
fs.mkdirSync("data");
for (let n = 0; n < ${FILES - 2}; n++) fs.writeFileSync(\`data/\${String(n).padStart(4, "0")}.txt\`, \`\${n}\\n\`);
fs.writeFileSync("data/long.txt", "a line\\n".repeat(50_000));
process.stdout.write("the start\\n" + "x".repeat(50 * 1024 ** 2) + "\\nthe end\\n");
`;

test(`50 MB of output and a change of ${written(FILES)} files leave the page small and the counts exact`, async ({
  app,
  page,
}) => {
  const run = await app.run([
    plan("generate.mjs"),
    write("generate.mjs", GENERATE),
    command("node generate.mjs"),
    finish(),
  ]);
  const { output } = (await app.events(run, "tool.finished")).find(({ name }) => name === "run_command");
  expect(output).toMatch(/^\[This changed .* and 1989 more\.\]\nthe start\n.*\nthe end\nExit code 0\.$/s);
  expect(output.length).toBeLessThan(20_000);

  await app.show(run);
  await expect(region(page, `${written(FILES)} files changed`)).toContainText(`+${written(FILES + 50_003)} −0`);
  await expect(page.getByText("Confirm 10 batches of files first.")).toBeVisible();
  await expect(fileCard(page, "data/0000.txt")).toContainText("@@");
  expect(await page.locator("*").count()).toBeLessThan(5000);

  // A batch begins with six files drawn, and the keys go on through the others.
  for (const key of "jjjjjjjv") await page.keyboard.press(key);
  await expect(fileCard(page, "data/0006.txt").getByRole("checkbox")).toBeChecked();

  for (let batch = 1; batch <= 10; batch++)
    await page.getByRole("checkbox", { name: `Confirm batch ${batch}`, exact: true }).click();
  await expect(mergeButton(page)).toBeEnabled();
  await page.getByLabel("Filter files").fill("long");
  await button(page, "data/long.txt").click();
  await expect(button(page, "Show more (49,600 lines left)")).toBeVisible();
});

test("a lockfile of 50,000 lines is summed up", async ({ app, page }) => {
  const { repository } = app;
  const entry = (n) => [`node_modules/p${n}`, { version: "1.0.0", license: "MIT", dev: true }];
  const packages = {
    "": { name: "fixture" },
    ...Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => entry(n))),
  };
  repository.git("switch", "--quiet", "--create", "locked");
  repository.commit({ "fixture/package-lock.json": { lockfileVersion: 3, packages } });
  repository.git("switch", "--quiet", "main");
  await app.show(await app.api.runs.review.mutate({ projectId: app.project.id, branch: "locked" }));

  const card = fileCard(region(page, "Change the dependencies?"), "fixture/package-lock.json");
  await expect(card).toContainText("+50,008 −0");
  await expect(card).toContainText("10,000 packages added");
  expect(await page.locator("*").count()).toBeLessThan(1000);
  await button(card, "Show its lines").click();
  await expect(card).toContainText('"lockfileVersion": 3');
});
