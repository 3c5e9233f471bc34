import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { COMMON_FILES, HIDDEN_TEST_PATH } from "../../eval/task";
import { TASKS } from "../../eval/tasks/all";
import { createRepository } from "../support/repository";
import { sample } from "../support/sample";

const PACKAGES = join(import.meta.dirname, "../registry/node_modules");

test.each(
  sample(
    TASKS.filter(({ answer }) => answer),
    2,
  ),
)("the hidden test of $name fails as the task is given, and passes on its solution", async ({ files, answer }) => {
  const { path, write } = createRepository();
  symlinkSync(PACKAGES, join(path, "node_modules"));
  const judge = () => execa("node", ["--import", "tsx", HIDDEN_TEST_PATH], { cwd: path, reject: false });

  write({ ...COMMON_FILES, ...files, [HIDDEN_TEST_PATH]: answer.hiddenTest });
  expect((await judge()).exitCode).toBe(1);

  write(answer.solution);
  expect(await judge()).toMatchObject({ stderr: "", exitCode: 0 });
  await execa(join(PACKAGES, "typescript-7/bin/tsc"), ["--noEmit"], { cwd: path });
});
