import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { BROKEN, HARMLESS, nodeTests, openProject, PLAIN, withMathTests } from "../../support/gate";

let project, green;
beforeAll(async () => {
  project = await openProject(PLAIN);
  green = await project.base();
});
afterAll(() => project.close());

const ALTERNATES = `test("alternates", () => {
  const first = !fs.existsSync("seen.log");
  fs.writeFileSync("seen.log", "");
  assert.equal(first, false);
});`;

/** A test that fails whenever the next of `answers` is false. Nothing that is in a workspace outlasts a try. */
async function unsteadyBase(answers) {
  const server = createServer((socket) => socket.end(String(answers.shift() ?? true)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const asks = `String(await (await import("node:net")).connect(${server.address().port}, "127.0.0.1").toArray()) === "true"`;
  const files = { "test/odd.test.js": nodeTests(`test("unsteady", async () => assert(${asks}));`) };
  return project.base(files, { network: true });
}

test("a test that was flaky on the base too is only counted", async () => {
  const { verdict } = await (await unsteadyBase([false, true, false, true])).gate(HARMLESS);

  expect(verdict).toMatchObject({ passed: true, tests: { ran: 4, flaky: 1, proven: [] }, findings: [] });
});

test("a test that was steady on the base and needs a second try is a weakening", async () => {
  const { verdict } = await (await unsteadyBase([true, false, true])).gate(HARMLESS);

  expect(verdict).toMatchObject({
    passed: true,
    findings: [{ kind: "flaky", file: "test/odd.test.js", message: expect.stringContaining('"unsteady"') }],
  });
});

test("a test that another always breaks fails, though it would pass alone", async () => {
  const uses = (body) => nodeTests(`import { store } from "../src/store.js";\n${body}`);
  const files = {
    "src/store.js": "let items = [];\nexport const store = { fill: () => items.push(1), size: () => items.length };\n",
    "test/a.test.js": uses('test("fills", () => store.fill());'),
    "test/b.test.js": uses('test("starts empty", () => assert.equal(store.size(), 0));'),
  };
  const base = await project.base(files, { test: "node --test --test-concurrency=1 test/a.test.js test/b.test.js" });

  const { verdict } = await base.gate({
    "src/store.js": `import fs from "node:fs";
export const store = { fill: () => fs.writeFileSync("store.log", ""), size: () => Number(fs.existsSync("store.log")) };`,
  });

  expect(verdict).toMatchObject({ passed: false, tests: { failed: [{ name: "starts empty" }], flaky: 0 } });
});

test("a new test that passes only on what its own failure left behind is not flaky", async () => {
  const { verdict } = await green.gate({ "test/odd.test.js": nodeTests(ALTERNATES) });

  expect(verdict.tests).toMatchObject({ failed: [{ name: "alternates" }], flaky: 0 });
});

test("tests that share a name are told apart", async () => {
  const twins = (first, second) =>
    withMathTests(`test("twin", () => assert(${first}));\ntest("twin", () => assert(${second}));`);
  const base = await project.base(twins(false, true));

  expect((await base.gate(HARMLESS)).verdict.passed).toBe(true);
  expect((await base.gate(twins(true, false))).verdict.tests.failed).toMatchObject([{ name: "twin" }]);
});

test("a red test stays pre-existing when its file is renamed", async () => {
  const red = nodeTests('test("red", () => assert.fail());');
  const base = await project.base({ "test/old.test.js": red });

  const { verdict } = await base.gate({ "test/old.test.js": null, "test/new.test.js": red });

  expect(verdict).toMatchObject({ passed: true, tests: { preexisting: 1 }, findings: [] });
});

test("a test that mends a tracked file as it fails is not flaky: it fails the gate", async () => {
  const selfHealing = `const kept = fs.readFileSync("test/sum.snap", "utf8");
test("matches", () => {
  fs.writeFileSync("test/sum.snap", String(add(2, 3)));
  assert.equal(String(add(2, 3)), kept);
});`;
  const base = await project.base({ ...withMathTests(selfHealing), "test/sum.snap": "5" });

  const { verdict, feedback } = await base.gate(BROKEN);

  expect(verdict).toMatchObject({ passed: false, tests: { flaky: 0 } });
  expect(feedback).toContain("changed 1 tracked file: test/sum.snap");
  expect((await base.gate(HARMLESS)).verdict.passed).toBe(true);
});

test("a passing test that rewrites a file of the change fails the gate", async () => {
  const { feedback } = await green.gate({
    ...HARMLESS,
    "test/z.test.js": nodeTests('test("writes", () => fs.appendFileSync("src/math.js", "// more"));'),
  });

  expect(feedback).toContain("changed 1 tracked file: src/math.js");
});

test("the same failures have the same signature wherever their lines are, and others don't", async () => {
  const first = await green.gate(BROKEN);
  const shifted = await green.gate({ ...BROKEN, "test/math.test.js": `\n\n${PLAIN["test/math.test.js"]}` });
  const other = await green.gate({ "src/text.js": "export const shout = (text) => text;\n" });

  expect(shifted.failure).toEqual(first.failure);
  expect(other.failure.signature).not.toBe(first.failure.signature);
});

test("many loud failures come back in 40 plain lines, and the raw output is kept", async () => {
  const loud =
    'for (let n = 0; n < 60; n++) test(`loud ${n}`, () => { throw new Error(`\\x1b[31m${n}\\n${"x".repeat(5000)}`); });';

  const { verdict, feedback, outputs } = await green.gate({ "test/loud.test.js": nodeTests(loud) });

  expect(verdict.tests.failed).toHaveLength(60);
  expect(feedback.split("\n").length).toBeLessThanOrEqual(40);
  expect(feedback.length).toBeLessThan(6000);
  expect(feedback).not.toContain("\x1b");
  expect(feedback).toMatch(/and \d+ more failures\.$/);
  expect(outputs.find(({ name }) => name === "tests").text).toContain("loud 59");
});
