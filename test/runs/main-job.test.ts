import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { startHoldpoint } from "../support/holdpoint";
import { call, edit, finish, plan, write } from "../support/model-server";
import { addDouble, MATH } from "../support/scripts";
import { useTools } from "../support/tools";

// Whole runs with the real gate, on a TypeScript project that is installed once.

let app;
beforeAll(async () => (app = await startHoldpoint()));
beforeEach(() => app.reset());
afterAll(() => app.close());

test("a model that says all checks pass is sent its type error, and only the mended change is merged", async () => {
  const base = app.repository.head();
  const waiting = await app.run([
    plan(MATH),
    addDouble("string"),
    { text: "All checks pass." },
    edit(MATH, "): string", "): number"),
    finish("Added double."),
  ]);

  const [red] = await app.events(waiting, "gate.finished");
  expect(red.verdict.typeErrors.introduced).toEqual([
    expect.objectContaining({
      file: MATH,
      line: 1,
      code: "TS2322",
      context: "export const double = (n: number): string => n * 2;",
    }),
  ]);
  expect(app.model.prompt(3)).toContain("TS2322");
  expect((await app.events(waiting, "phase.entered")).map(({ phase }) => phase)).toEqual([
    "retrieve",
    "edit",
    "verify",
    "edit",
    "verify",
    "commit",
  ]);
  expect(waiting).toMatchObject({
    status: "waiting_approval",
    attempts: 2,
    steps: 5,
    checkpoint: { kind: "merge" },
    files: [{ path: MATH, added: 2, removed: 0 }],
  });
  expect(waiting.spending.map(({ route, requests }) => [route, requests])).toEqual([
    ["plan", 1],
    ["generate", 2],
    ["fix", 2],
  ]);
  expect(app.repository.head()).toBe(base);

  const done = await app.answer(waiting, "approve");

  expect(done).toMatchObject({ status: "done", merged: { commit: app.repository.head(), branch: "main" } });
  expect(app.repository.git("log", "-1", "--format=%P %T %an%n%B")).toBe(
    `${base} ${waiting.verdict.tree} Test User\nImprove the calculator\n\nAdded double.\n\nHoldpoint-Run: ${done.id}\n` +
      "Holdpoint-Verdict: passed types, tests\nApproved-by: Test User <user@example.com>\n",
  );
  expect(app.repository.git("status", "--porcelain")).toBe("");
});

test("a suppressed error goes back once with what the checks said, and then waits for a person despite `yes`", async () => {
  const suppress = edit(MATH, "export const double", "// @ts-ignore\nexport const double");
  const waiting = await app.run([plan(MATH), addDouble("string"), suppress, finish(), finish()], { yes: true });

  expect(waiting).toMatchObject({
    attempts: 2,
    checkpoint: { kind: "merge" },
    verdict: { findings: [{ kind: "suppression" }] },
  });
  expect(app.model.prompt()).toContain("## What the checks said");
});

test("a file that git ignores is no part of the change, so what needs it fails", async () => {
  app.repository.commit({ ".gitignore": "node_modules/\nsrc/lib/\n" });
  const blocked = await app.run(
    [
      plan(MATH),
      write("src/lib/two.ts", "export const two = 2;\n"),
      edit(MATH, "export function", 'export { two } from "./lib/two.js";\nexport function'),
      finish(),
    ],
    { limits: { maxAttempts: 1 } },
  );

  expect(blocked).toMatchObject({ stop: { reason: "attempts" }, files: [{ path: MATH }], verdict: { passed: false } });
  expect((await app.events(blocked, "note.added"))[0].text).toContain("Git ignores src/lib/two.ts");
});

test("the reading and checking tools see the agent's edits", async () => {
  const { results } = await useTools(app, [
    addDouble("string"),
    call("read_file", { path: MATH, start_line: 3, end_line: 3 }),
    call("list_directory", { path: "src" }),
    call("grep_search", { pattern: "doub.e" }),
    call("git_diff"),
    call("recall", { query: "lines 3" }),
    call("run_type_check"),
    edit(MATH, "a + b", "a - b"),
    call("run_tests"),
  ]);

  expect(results.map(({ output }) => output)).toEqual([
    `Edited ${MATH} at line 1.`,
    "[lines 3 to 3 of 5]\nexport function add(a: number, b: number): number {",
    "math.ts",
    `${MATH}:1:export const double = (n: number): string => n * 2;`,
    expect.stringContaining("\n+export const double"),
    expect.stringContaining(`[read_file ${MATH}]`),
    expect.stringContaining("TS2322"),
    `Edited ${MATH} at line 4.`,
    expect.stringContaining("adds"),
  ]);
  expect(results.at(-1).failedTests).toHaveLength(1);
});

test("a symbol that 60 files use is renamed in one step, and is quick to review", async () => {
  const user = 'import { add } from "./math.js";\n\nexport const twice = (n: number): number => add(n, n);\n';
  app.repository.commit(Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`src/user${index}.ts`, user])));

  const waiting = await app.run([plan(MATH), call("rename", { path: MATH, symbol: "add", to: "sum" }), finish()]);

  expect(waiting).toMatchObject({ checkpoint: { kind: "merge" }, steps: 3, attempts: 1 });
  expect(waiting.files).toHaveLength(62);
  const confirmed = Array.from({ length: 10 }, (_, index) => `batch:${index}`);
  expect((await app.answer(waiting, "approve", { confirmed })).status).toBe("done");
  expect(app.repository.read("src/user59.ts")).toBe(user.replaceAll("add", "sum"));
});
