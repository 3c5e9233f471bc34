import { execa } from "execa";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { whyTooLarge } from "../../server/core/base/size-limits";
import { startHoldpoint } from "../support/holdpoint";
import { command, finish, plan, write } from "../support/model-server";
import { rounds } from "../support/sample";
import { QUICK } from "../support/scripts";
import { SEED } from "../support/seed";

const MEGABYTE = 1024 ** 2;

let app;
beforeAll(async () => (app = await startHoldpoint({ files: QUICK })));
beforeEach(() => app.reset());
afterAll(() => app.close());

test("a goal or a request that is too long is refused with its limit", async () => {
  await expect(app.create({ goal: "a".repeat(50_001) })).rejects.toThrow("under 50,000 characters");
  await expect(app.create({ goal: "a".repeat(21 * MEGABYTE) })).rejects.toThrow("The request is over 20 MB");
  await expect(app.create({ protect: ["a".repeat(100_000)] })).rejects.toThrow("longer than any path");
});

test("what is too large goes back to the agent, and its earlier work stays", async () => {
  const sized = (megabytes, ...names) =>
    command(
      `node -e '${JSON.stringify(names)}.map((name) => fs.writeFileSync(name, Buffer.alloc(${megabytes * MEGABYTE})))'`,
    );

  const run = await app.run([
    plan("notes.txt"),
    write("notes.txt", "two\n"),
    sized(51, "dump.bin"),
    sized(45, ..."abcdef"),
    command(`echo ${"a".repeat(41_000)}`),
    write(`${"long".repeat(100)}.txt`, ""),
    { text: "la ".repeat(1_400_000) },
    // The gate must be able to clear away what not even its owner may enter.
    command(
      "mkdir locked && touch locked/a.log && node -e 'fs.chmodSync(`locked`, 0)' && ls && node -e 'fs.chmodSync(`.`, 0)'",
    ),
    finish(),
  ]);

  expect((await app.events(run, "tool.finished")).slice(2, -1).map(({ output }) => output)).toEqual([
    expect.stringMatching(/^too_large: dump.bin has 51 MB, and the limit is 50 MB. This call's changes were undone/),
    expect.stringMatching(/^too_large: The change has 271 MB, and the limit is 250 MB/),
    expect.stringMatching(/^refused: That is over 40,000 characters/),
    expect.stringMatching(/^too_large: That path is longer/),
    "locked\nnotes.txt\npackage.json\nsrc\ntest\nExit code 0.",
  ]);
  expect((await app.events(run, "model.replied"))[6]).toMatchObject({ truncated: true, parts: [] });
  expect(run).toMatchObject({ checkpoint: { kind: "merge" }, files: [{ path: "notes.txt" }] });
});

test("a branch that is too large to review is refused before it is read", async () => {
  app.repository.git("checkout", "--quiet", "-b", "large");
  app.repository.commit({ "dump.bin": Buffer.alloc(51 * MEGABYTE) });

  const run = await app.settle(await app.api.runs.review.mutate({ projectId: app.project.id, branch: "large" }));

  expect(run.stop.message).toBe("dump.bin has 51 MB, and the limit is 50 MB. Merge that part by hand.");
  const files = (length) => Array(length).fill({ path: "a", bytes: 0 });
  expect([whyTooLarge(files(50_000)), whyTooLarge(files(50_001))]).toEqual([
    null,
    expect.stringContaining("50,001 files"),
  ]);
});

test("no parser throws, hangs or runs out of memory on noise", async () => {
  const args = ["--max-old-space-size=384", "--import", "tsx", "test/containment/fuzz.ts", `${rounds(6, 25)}`];

  const { exitCode, stdout, stderr } = await execa(process.execPath, args, { env: { SEED: `${SEED}` }, reject: false });

  expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
  expect(stdout).toMatch(/^shell\n.*\nwords$/s);
});
