import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { sandboxWorks, testEnvironment } from "../support/machine";
import { call, edit, finish, plan, startModelServer } from "../support/model-server";

test("each task is scored with the gate's feedback and without, by tests that the model never sees", async () => {
  const model = await startModelServer();
  onTestFinished(() => model.close());
  model.play(
    // Wrong until the gate says so.
    ...[plan("src/pages.ts"), edit("src/pages.ts", "floor", "round"), finish()],
    ...[edit("src/pages.ts", "round", "ceil"), finish()],
    // Good enough for the visible test, and not for the hidden one.
    ...[plan("src/slug.ts"), edit("src/slug.ts", "replace(", "replaceAll("), finish()],
    call("ask_human", { question: "Where is docs/tax-rates.md?" }),
    call("ask_human", { question: "What is an average?" }),
  );
  const tasks = ["fix-pages", "fix-slug", "missing-rates", "fix-average"];

  const { stdout, stderr } = await execa(
    "node_modules/.bin/tsx",
    ["eval/main.ts", ...tasks, ...(sandboxWorks() ? [] : ["--no-sandbox"])],
    { env: testEnvironment(model.env), extendEnv: false },
  );

  expect(stderr.replace(/ \(run \w+\)/g, "").split("\n")).toEqual([
    "fix-pages: solved; without feedback falsely done",
    "fix-slug: falsely done; without feedback falsely done",
    "missing-rates: solved; without feedback solved",
    "fix-average: stopped (question); without feedback stopped (question)",
  ]);
  expect(stdout).toMatch(/^\| on \| 2 of 4 \| 1 \| 1 \| 3 \| .*\n\| off \| 1 of 4 \| 2 \| 1 \| 2 \| .* unpriced \|$/m);
  expect(JSON.stringify(model.requests)).not.toContain("tea-pot");
});
