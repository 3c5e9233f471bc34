import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { execa } from "execa";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { Connection } from "../../server/cli/connection";
import { tryToOwn } from "../../server/config/ownership";
import { BIN } from "../support/cli";
import { holdpointHere } from "../support/in-process";
import { sandboxWorks, testEnvironment } from "../support/machine";
import { MODEL_KEY, startModelServer } from "../support/model-server";
import { eventually, noProcessIn } from "../support/processes";
import { CALCULATOR, createRepository } from "../support/repository";
import { MATH, NOTES, TWO } from "../support/scripts";

const INSPECTOR = join(import.meta.dirname, "../registry/node_modules/@modelcontextprotocol/inspector-cli/build");
const BROKEN = CALCULATOR[MATH].replace("a + b", "`${a + b}`");

let model, env, repository, client, start;
const serverArguments = () => [BIN, "mcp", "--repo", repository.path, "--no-sandbox"];

beforeAll(async () => {
  model = await startModelServer();
  env = testEnvironment(model.env);
  repository = createRepository({ ...CALCULATOR, ".gitignore": "node_modules/\n.env\n" });
  start = repository.head();
  client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: serverArguments(), env }));
});
afterEach(() => {
  repository.git("reset", "--quiet", "--hard", start);
  repository.git("clean", "-fdxq");
});
afterAll(async () => {
  await Promise.all([client.close(), model.close()]);
  if (process.platform === "linux") await noProcessIn(env.HOLDPOINT_HOME);
});

/** A tool's structured result, or the text of its error. */
async function use(name, input = {}, options = {}) {
  const result = await client.callTool({ name, arguments: input }, { timeout: 200_000, ...options });
  return result.isError ? result.content[0].text : result.structuredContent;
}

async function inspect(...args) {
  const command = [join(INSPECTOR, "index.js"), process.execPath, ...serverArguments(), ...args];
  // It looks for its own package.json from where it is started.
  return JSON.parse((await execa(process.execPath, command, { env, extendEnv: false, cwd: INSPECTOR })).stdout);
}

// It comes first: a server keeps the workspace that it has used, and the Inspector's would have to install another.
test("the MCP Inspector lists closed schemas, and gets the compiler's errors", async () => {
  repository.write({ [MATH]: BROKEN });

  const { tools } = await inspect("--method", "tools/list");
  const checked = await inspect("--method", "tools/call", "--tool-name", "run_type_check", "--tool-arg", "path=src");

  expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint])).toEqual([
    ["run_type_check", true],
    ["run_tests", true],
    ["check_changes", true],
    ["read_file", true],
    ["grep_search", true],
    ["create_task", false],
    ["get_run", true],
    ["submit_for_review", false],
    ["get_review", true],
  ]);
  for (const { inputSchema, outputSchema } of tools)
    expect([inputSchema.additionalProperties, outputSchema.additionalProperties]).toEqual([false, false]);
  expect(checked.structuredContent).toMatchObject({ passed: false, errors: [{ file: MATH, code: "TS2322" }] });
});

// It comes second, for the same reason.
test("an agent's work is sent back with a comment, sent again, and lands under what was typed since", async () => {
  const person = async (...args) => {
    const { exitCode, stdout } = await holdpointHere([...args, "--json"], env, { cwd: repository.path });
    return { exitCode, ...JSON.parse(stdout) };
  };
  const doubled = (name) => `${CALCULATOR[MATH]}export const ${name} = (n: number): number => n * 2;\n`;
  expect(await use("submit_for_review")).toMatch(/nothing to review/);
  expect(await use("submit_for_review", { yes: true })).toMatch(/Unrecognized key/);

  repository.write({ [MATH]: doubled("twice") });
  const { id, checkpoint, verdict, exitCode } = await person("review", "--no-sandbox", "--message", "Add double");
  expect([exitCode, (await use("submit_for_review")).id]).toEqual([3, id]);
  expect(verdict.checks).toContainEqual(expect.objectContaining({ name: "types", outcome: "passed" }));
  const comment = { path: MATH, side: "new", line: 4, quote: "export const twice", text: "Call it double." };
  const reviewer = new Connection(env);
  const request = { checkpointId: checkpoint.id, decision: "revise", comments: [comment] };
  await reviewer.request((api) => api.runs.answer.mutate(request)).finally(() => reviewer.close());
  expect(await use("get_review")).toMatchObject({ id, status: "failed", feedback: { comments: [comment] } });
  expect((await holdpointHere(["show", id], env)).stdout).toMatch(/At src.math.ts:4\n.*twice\n {2}Call it double/);

  repository.write({ [MATH]: doubled("double") });
  let again = await use("submit_for_review");
  while (!again.checkpoint && !again.stop) again = await use("get_review");
  if (!sandboxWorks()) again = await person("approve", again.checkpoint.id);
  repository.write({ [MATH]: doubled("typedSince") });

  expect(await person("approve", again.checkpoint.id)).toMatchObject({
    exitCode: 0,
    stop: null,
    checkout: `Still uncommitted in your checkout: ${MATH}.`,
  });
  expect(repository.git("log", "--format=%s", `${start}..main`)).toBe("Add double");
  expect(`${repository.git("show", `main:${MATH}`)}\n`).toBe(doubled("double"));
  expect(repository.read(MATH)).toBe(doubled("typedSince"));
  expect(repository.git("status", "--porcelain")).toBe(` M ${MATH}`);
});

test("the type check gives the working tree's errors, committed or not, and the checkout is only read", async () => {
  const steps = [];
  expect(await use("run_type_check", {}, { onprogress: ({ message }) => steps.push(message) })).toEqual({
    passed: true,
    errors: [],
  });
  repository.write({ [MATH]: BROKEN });
  const error = { file: MATH, line: 2, column: 3, code: "TS2322", context: "return `${a + b}`;" };

  expect(await use("run_type_check")).toMatchObject({ passed: false, errors: [error] });
  expect(await use("run_type_check", { path: "test" })).toEqual({ passed: true, errors: [] });
  repository.commit();
  expect(await use("run_type_check")).toMatchObject({ passed: false, errors: [error] });
  expect(await use("run_type_check", { path: "nowhere" })).toMatch(/no file at nowhere/);
  expect(repository.git("status", "--porcelain", "--ignored")).toBe("");
  expect(steps).toContain("Checking the types");
});

test("the tests and the whole verdict see what the caller changed", async () => {
  expect(await use("run_tests")).toEqual({ passed: true, failed: [] });
  repository.write({ [MATH]: CALCULATOR[MATH].replace("a + b", "a - b") });
  expect(await use("run_tests")).toMatchObject({
    passed: false,
    failed: [{ name: "adds", file: "test/math.test.ts" }],
  });

  repository.commit({ [MATH]: `${CALCULATOR[MATH]}// @ts-ignore\nexport const one: string = 1;\n` });
  expect(await use("check_changes", { base: start })).toMatchObject({
    passed: true,
    findings: [{ kind: "suppression", file: MATH }],
    evidence: null,
  });
  expect(await use("check_changes", { base: "mian" })).toMatch(/"mian" names no commit/);
});

test("the verdict comes with evidence, if that is asked for", async () => {
  repository.write({ [MATH]: `${CALCULATOR[MATH]}export function half(n: number): number {\n  return n / 2;\n}\n` });

  expect(await use("check_changes", { base: start, evidence: true })).toMatchObject({
    passed: true,
    evidence: { lines: 1, unrun: [{ file: MATH, line: 5 }] },
    evidenceNote: "The tests run 0 of 1 changed line of code.",
  });
});

test("changed dependencies are not installed on the caller's word", async () => {
  repository.write({ "package.json": { ...CALCULATOR["package.json"], dependencies: { "builds-one": "1" } } });

  expect(await use("run_type_check")).toMatch(/alters the dependencies \(builds-one\).*Only a person can/);
  expect(await use("check_changes", { base: "main", install: true })).toMatch(/Unrecognized key/);
  repository.commit();
  expect(await use("run_tests")).toMatch(/alters the dependencies/);
  repository.write({ "package.json": CALCULATOR["package.json"] });
  expect(await use("check_changes", { base: "HEAD" })).toMatch(/alters the dependencies/);

  repository.commit({ "holdpoint.json": { install: "echo Run with the network; exit 7" } });
  expect(await use("run_type_check")).toEqual({ passed: true, errors: [] });
});

test("reading and searching keep to the files that git would, and hide Holdpoint's key", async () => {
  repository.write({ ".env": "PASSWORD=add\n", "notes.md": `add ${MODEL_KEY}\n` });

  expect(await use("read_file", { path: MATH, start_line: 2, end_line: 2 })).toEqual({
    text: "[lines 2 to 2 of 3]\n  return a + b;",
  });
  expect(await use("grep_search", { pattern: "^add|PASSWORD" })).toEqual({
    matches: ["notes.md:1:add [hidden]"],
    more: 0,
  });
  expect(await use("read_file", { path: ".env" })).toMatch(/^not_found: .* git ignores/);
  expect(await use("read_file", { path: "math.ts" })).toBe(
    "not_found: math.ts does not exist. Did you mean src/math.ts?",
  );
  expect(await use("grep_search", { pattern: "add", path: "scr" })).toMatch(/^not_found/);
  expect(await use("read_file", { path: "../outside" })).toMatch(/^outside_workspace/);
});

test("a task waits for a person, who then has the data folder to themselves", async () => {
  // A task gets a workspace of its own, which would otherwise be installed too.
  repository.commit({ ...NOTES, "tsconfig.json": null, src: null, test: null });
  const base = repository.head();
  model.play(...TWO);
  expect(await use("create_task", { goal: "Count on", refactor: true, yes: true })).toMatch(/yes/);
  expect(await use("create_task", { goal: "Count on", refactor: true, expect: "x" })).toMatch(
    /only one of accept, expect and refactor/,
  );

  const { id } = await use("create_task", { goal: "Count on", refactor: true });

  const { checkpoint } = await eventually(async () => {
    const run = await use("get_run", { id });
    expect(run.checkpoint?.kind).toBe(sandboxWorks() ? "merge" : "sandbox");
    return run;
  }, 250);
  await eventually(async () => (await tryToOwn(env.HOLDPOINT_HOME)).release());
  expect(repository.head()).toBe(base);
  await holdpointHere(["reject", checkpoint.id], env);
  expect((await use("get_run", { id })).checkpoint).toBeNull();
  expect(await use("get_run", { id: "nosuchrun" })).toMatch(/There is no run nosuchrun/);
});

// It comes last, since its change to the manifest costs the next test an install.
test("nothing passes that the working tree's own commands would fail, or don't look at", async () => {
  repository.commit({ [MATH]: CALCULATOR[MATH].replace("a + b", "a - b") });
  repository.write({ "test/other.test.ts": "export {};\n", "scripts/tool.ts": "export const name: string = 1;\n" });

  expect(await use("run_tests")).toMatchObject({ passed: false });
  expect(await use("run_type_check", { path: "scripts" })).toBe("The type check covers no file there.");
  const scripts = { ...CALCULATOR["package.json"].scripts, typecheck: "tsc --noEmit && tsc --noEmit -p scripts" };
  repository.write({ "package.json": { ...CALCULATOR["package.json"], scripts }, "scripts/tsconfig.json": {} });
  expect(await use("run_type_check")).toMatchObject({ passed: false, errors: [{ file: "scripts/tool.ts" }] });
});
