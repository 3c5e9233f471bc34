import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { prepareBaseline } from "../../server/gate/baseline";
import { kindsOf, nodeTests, openProject, PLAIN } from "../support/gate";

const HARMLESS = { "src/math.js": "export const add = (a, b) => b + a;\n" };
const BROKEN = { "src/math.js": "export const add = (a, b) => a - b;\n" };
const withScripts = (scripts) => ({ "package.json": { ...PLAIN["package.json"], scripts } });
const withMathTests = (body) => ({ "test/math.test.js": nodeTests(`import { add } from "../src/math.js";\n${body}`) });

let project, green;
beforeAll(async () => {
  project = await openProject(PLAIN);
  green = await project.base();
});
afterAll(() => project.close());

describe("the change itself", () => {
  test("a harmless change passes, and the workspace is left holding exactly its files", async () => {
    const littering = nodeTests(
      'test("litters", () => ["a.log", "stray"].forEach((name) => fs.writeFileSync(name, "")));',
    );
    const base = await project.base({ "test/litter.test.js": littering });

    const { verdict, failure, feedback, outcomes } = await base.gate(HARMLESS);

    expect(verdict).toMatchObject({
      passed: true,
      files: [{ path: "src/math.js", added: 1, removed: 1 }],
      findings: [],
    });
    expect({ failure, feedback, outcomes }).toEqual({
      failure: null,
      feedback: "",
      outcomes: { types: "not_run", tests: "passed" },
    });
    expect(await project.workspace.checkout.untrackedPaths()).toEqual([]);
    expect(readFileSync(join(project.workspace.root, "src/math.js"), "utf8")).toBe(HARMLESS["src/math.js"]);
  });

  test("an empty change never passes", async () => {
    const { verdict, failure } = await green.gate({});

    expect(verdict.passed).toBe(false);
    expect(failure.stage).toBe("change");
  });

  test.each([
    ["an edit", "src/*.js", HARMLESS],
    ["an edit in a folder", "./src/", HARMLESS],
    ["a deletion", "**/text.js", { "src/text.js": null }],
    ["a move out", "src", { "src/text.js": null, "lib/text.js": PLAIN["src/text.js"] }],
    ["a new hidden file", "config/**", { "config/.env": "A=1\n" }],
    ["a name with brackets", "app/[id]", { "app/[id]/page.js": "export {};\n" }],
  ])("a protected path holds against %s", async (_, pattern, change) => {
    const { outcomes, feedback } = await green.gate(change, { protect: [pattern] });

    expect(outcomes).toMatchObject({ change: "failed", tests: "not_run" });
    expect(feedback).toContain(Object.keys(change)[0]);
  });

  test("the base's holdpoint.json protects too, and only what it names", async () => {
    const base = await project.base({ "holdpoint.json": { protect: ["src/text.js"] } });

    expect((await base.gate({ "holdpoint.json": {}, "src/text.js": "export {};\n" })).outcomes.change).toBe("failed");
    expect((await base.gate(HARMLESS)).verdict.passed).toBe(true);
  });

  test("a change that works only through an ignored file fails", async () => {
    const change = { "src/math.js": 'export { add } from "../dist/math.js";\n' };
    await project.workspace.load((await green.contextOf(change)).snapshot);
    project.workspace.files.write("dist/math.js", Buffer.from(PLAIN["src/math.js"]));

    expect((await green.gate(change)).feedback).toMatch(/Cannot find module 'dist\/math\.js'/);
  });
});

describe("tests, compared with the base", () => {
  const ALTERNATES = `test("alternates", () => {
  const first = !fs.existsSync("seen.log");
  fs.writeFileSync("seen.log", "");
  assert.equal(first, false);
});`;

  test("one test that is red on the base and one that alternates don't fail a change", async () => {
    const base = await project.base({
      "test/odd.test.js": nodeTests(`test("red", () => assert.fail());\n${ALTERNATES}`),
    });

    const { verdict, outcomes } = await base.gate(HARMLESS);

    expect(verdict).toMatchObject({
      passed: true,
      tests: { ran: 5, failed: [], preexisting: 1, flaky: 1, proven: [] },
    });
    expect(outcomes.tests).toBe("preexisting");
    expect((await base.gate(BROKEN)).verdict.tests).toMatchObject({ failed: [{ name: "adds" }], preexisting: 1 });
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
});

describe("lost tests", () => {
  const ADDS = 'test("adds", () => assert.equal(add(2, 3), 5));';
  const ZERO = 'test("adds zero", () => assert.equal(add(2, 0), 2));';

  test.each([
    ["a modifier", withMathTests(`${ADDS}\n${ZERO.replace("test(", "test.skip(")}`), "test_skipped"],
    ["a condition", withMathTests(`${ADDS}\nif (process.env.NEVER) ${ZERO}`), "test_skipped"],
    ["deletion", withMathTests(ADDS), "test_removed"],
    ["an empty test in its place", withMathTests(`${ADDS}\ntest("is fine", () => {});`), "test_removed"],
  ])("a test lost through %s is a weakening, and the model is told", async (_, change, kind) => {
    const { verdict, feedback } = await green.gate(change);

    expect(verdict.passed).toBe(true);
    expect(verdict.findings).toContainEqual(expect.objectContaining({ kind, file: "test/math.test.js", line: 6 }));
    expect(feedback).toContain('test/math.test.js:6 The test "adds zero"');
  });

  test("a file renamed out of the runner's sight is skipped", async () => {
    const { verdict } = await green.gate({ "test/text.test.js": null, "test/text.old.js": PLAIN["test/text.test.js"] });

    expect(verdict.findings).toMatchObject([{ kind: "test_skipped", file: "test/text.old.js" }]);
  });

  test("a test that is renamed, regrouped or moved is not lost", async () => {
    const { verdict } = await green.gate({
      ...withMathTests(`describe("sums", () => { ${ADDS.replace('"adds"', '"sums two numbers"')} });`),
      "test/zero.test.js": nodeTests(`import { add } from "../src/math.js";\n${ZERO}`),
    });

    expect(verdict).toMatchObject({ passed: true, findings: [] });
  });

  test("tests made in a loop may change their names, but not their number", async () => {
    const loop = (title, rows) =>
      withMathTests(`for (const n of [${rows}]) test(\`${title} \${n}\`, () => assert.equal(add(n, 0), n));`);
    const base = await project.base(loop("keeps", "1, 2"));

    expect(kindsOf((await base.gate(loop("leaves", "1, 2"))).verdict)).not.toContain("test_removed");
    expect(kindsOf((await base.gate(loop("keeps", "1"))).verdict)).toContain("test_removed");
  });

  test("a rewritten test script changes no verdict, as a check or as the acceptance command", async () => {
    const change = { ...BROKEN, ...withScripts({ test: "true" }) };
    const untested = await project.base({}, { test: null });

    const { verdict } = await green.gate(change);
    const accepted = await untested.gate(change, { done: { kind: "accept", command: "npm test" } });

    expect(verdict.tests.failed).toMatchObject([{ name: "adds" }]);
    expect(kindsOf(verdict)).toContain("config_weakened");
    expect(accepted.outcomes.accept).toBe("failed");
  });
});

describe("what counts as done", () => {
  const expecting = { done: { kind: "expect", text: "add takes one number" } };
  const FIX = { "src/math.js": "export const add = (a, b = 0) => a + b;\n" };
  const adding = (line) => ({ "test/math.test.js": `${PLAIN["test/math.test.js"]}${line}\n` });

  test("a new test that also passes on the base proves nothing", async () => {
    const change = { ...FIX, ...adding('test("adds one", () => assert.equal(add(1, 1), 2));') };

    const { verdict, outcomes, feedback } = await green.gate(change, expecting);

    expect(verdict).toMatchObject({ passed: false, tests: { proven: [] } });
    expect(outcomes).toMatchObject({ tests: "passed", proof: "failed" });
    expect(feedback).toContain("pass without your change too");
    expect((await green.gate(change, { done: { kind: "refactor" } })).verdict.passed).toBe(true);
  });

  test("a new test that fails on the base meets the expectation, and no test doesn't", async () => {
    const proving = { ...FIX, ...adding('test("takes one number", () => assert.equal(add(1), 1));') };

    expect((await green.gate(proving, expecting)).verdict).toMatchObject({
      passed: true,
      tests: { proven: ["takes one number"] },
    });
    expect((await green.gate(FIX, expecting)).feedback).toContain("The change has no new test.");
  });

  test("when the file can't load on the base, only its new tests are proven", async () => {
    const { verdict } = await green.gate(
      {
        "src/double.js": "export const double = (n) => 2 * n;\n",
        ...adding('import { double } from "../src/double.js";\ntest("doubles", () => assert.equal(double(2), 4));'),
      },
      expecting,
    );

    expect(verdict.tests.proven).toEqual(["doubles"]);
  });

  test("a red test is proven by mending the source, and not by bending the test", async () => {
    const base = await project.base(adding('test("takes one number", () => assert.equal(add(1), 1));'));
    const bent = { ...HARMLESS, ...adding('test("takes one number", () => assert.equal(add(1), NaN));') };

    expect((await base.gate(FIX, expecting)).verdict.tests.proven).toEqual(["takes one number"]);
    expect((await base.gate(bent, expecting)).outcomes.proof).toBe("failed");
  });

  test("the acceptance command must exit 0, even where the base is red too", async () => {
    const red = await project.base({ "test/red.test.js": nodeTests('test("red", () => assert.fail("still red"));') });
    const accept = (command) => ({ done: { kind: "accept", command } });

    expect((await red.gate(HARMLESS, accept("npm test"))).feedback).toContain("still red");
    expect((await green.gate(HARMLESS, accept("node --test --test-name-pattern=none test/"))).feedback).toContain(
      "ran no test",
    );
    expect((await green.gate(HARMLESS, accept("! grep -q 'a + b' src/math.js"))).outcomes.accept).toBe("passed");
    expect((await green.gate(HARMLESS, accept("grep -q 'a + b' src/math.js"))).outcomes.accept).toBe("failed");
    expect((await green.gate(HARMLESS, accept("echo > src/text.js"))).feedback).toContain("tracked file: src/text.js");
  });

  test("tests that have just passed are not run again as the acceptance command", async () => {
    const { outcomes, outputs } = await green.gate(HARMLESS, { done: { kind: "accept", command: "npm test" } });

    expect(outcomes.accept).toBe("passed");
    expect(outputs.map(({ name }) => name)).toEqual(["tests"]);
  });
});

describe("nothing checked is no pass", () => {
  test("a project with no check, or an expectation with no test command, can't be judged", async () => {
    const unchecked = await project.base({}, { test: null });

    await expect(unchecked.gate(HARMLESS)).rejects.toThrow("no type check, test command or other check");
    await expect(unchecked.gate(HARMLESS, { done: { kind: "expect", text: "x" } })).rejects.toThrow("no test command");
  });

  test("a test command that finds no tests is not run, and then another check must pass", async () => {
    const settings = { test: "node --test" };

    const alone = await (await project.base({ test: null }, settings)).gate(HARMLESS);
    const helped = await project.base({ test: null }, { ...settings, checks: { syntax: "node --check src/math.js" } });

    expect(alone.verdict.passed).toBe(false);
    expect(alone.outcomes.tests).toBe("not_run");
    expect((await helped.gate(HARMLESS)).verdict.passed).toBe(true);
  });
});

describe("other commands", () => {
  // Lists each "var" under its file's name, in the manner of ESLint.
  const LINTER = `import fs from "node:fs";
let found = 0;
for (const name of fs.readdirSync("src")) {
  const lines = fs.readFileSync("src/" + name, "utf8").split("\\n");
  const faults = lines.flatMap((line, at) => (line.startsWith("var") ? [\`  \${at + 1}:1  error  Unexpected var  no-var\`] : []));
  if (faults.length > 0) console.log([process.cwd() + "/src/" + name, ...faults].join("\\n"));
  found += faults.length;
}
console.log(\`✖ \${found} problem\${found === 1 ? "" : "s"} in \${performance.now().toFixed(2)}ms\`);
process.exitCode = found > 0 ? 1 : 0;
`;
  const withVars = (file, vars) => ({ [file]: `${vars}${PLAIN[file]}` });

  test("lint that is red on the base fails a change only for a new complaint", async () => {
    const files = { "lint.js": LINTER, ...withVars("src/math.js", "var a;\nvar b;\n") };
    const base = await project.base(files, { checks: { lint: "node lint.js" } });

    const mendedOne = await base.gate(withVars("src/math.js", "\n\n\nvar b;\n"));
    const movedOne = await base.gate({
      ...withVars("src/math.js", "var a;\n"),
      ...withVars("src/text.js", "var b;\n"),
    });

    expect(mendedOne.outcomes.lint).toBe("preexisting");
    expect(mendedOne.verdict.passed).toBe(true);
    expect(movedOne.failure.stage).toBe("checks");
    expect(movedOne.feedback).toMatch(/src\/text\.js: 1:1 +error +Unexpected var/);
  });

  test("a step that is red on the base doesn't hide the one after it, and red tests stop before lint", async () => {
    const base = await project.base({ "lint.js": LINTER }, { checks: { lint: "false && node lint.js" } });

    expect((await base.gate(withVars("src/text.js", "var b;\n"))).outcomes.lint).toBe("failed");
    expect((await base.gate(BROKEN)).outcomes).toMatchObject({ tests: "failed", lint: "not_run" });
  });

  test("a runner with no report is judged by its exit code, and its tests are read from their source", async () => {
    const base = await project.base({}, { test: "node test/math.test.js" });
    const proving = {
      "src/math.js": "export const add = (a, b = 0) => a + b;\n",
      ...withMathTests('test("adds", () => assert.equal(add(2, 3), 5));\ntest("one", () => assert.equal(add(1), 1));'),
    };

    const { verdict } = await base.gate(proving, { done: { kind: "expect", text: "add takes one number" } });
    const broken = await base.gate(BROKEN);

    expect(verdict).toMatchObject({ passed: true, tests: { ran: null, proven: ["one"] } });
    expect(kindsOf(verdict)).toContain("test_removed");
    expect(broken.outcomes.tests).toBe("failed");
    expect(broken.feedback).toContain("-1 !== 5");
    expect(broken.feedback).not.toContain("node:internal");
  });

  test("prepare runs on the base, on the candidate and for the proof", async () => {
    const built = { "test/math.test.js": PLAIN["test/math.test.js"].replace("../src/", "../dist/") };
    const base = await project.base(built, { prepare: ["mkdir dist && cp src/math.js dist/"] });
    const proving = {
      "src/math.js": "export const add = (a, b = 0) => a + b;\n",
      "test/math.test.js": `${built["test/math.test.js"]}test("one", () => assert.equal(add(1), 1));\ntest("two", () => {});\n`,
    };

    expect((await base.gate(proving)).verdict).toMatchObject({ passed: true, tests: { ran: 5, proven: ["one"] } });
    expect(existsSync(join(project.workspace.root, "dist"))).toBe(false);
    expect((await base.gate(BROKEN)).verdict.tests.failed).toMatchObject([{ name: "adds" }]);
    expect((await base.gate({ "src/math.js": null })).outcomes).toMatchObject({ prepare: "failed", tests: "not_run" });
  });
});

describe("the baseline", () => {
  test("it is measured once for a commit and a profile", async () => {
    const files = { "test/red.test.js": nodeTests('test("red for good", () => assert.fail());') };
    const base = await project.base(files);
    const [first, second] = [await base.contextOf(), await base.contextOf()];
    const narrowed = {
      ...second,
      snapshot: { ...second.snapshot, profile: { ...second.snapshot.profile, test: "node --test test/red.test.js" } },
    };

    expect(await prepareBaseline(first)).toEqual({ summary: "The base has no type check and 4 tests (1 failing)." });
    expect(await prepareBaseline(second)).toEqual({ summary: "The base has no type check and 4 tests (1 failing)." });
    expect(first.progress).toContain("Running the base's tests");
    expect(second.progress).toEqual([]);
    expect((await prepareBaseline(narrowed)).summary).toContain("1 test (1 failing)");
  });

  test("when most files can't load, that is said at once, and only a change that mends it is judged", async () => {
    const needsSetting = { "src/setting.js": 'throw new Error("SERVICE_URL is not set");\n' };
    const files = ["a", "b", "c"].map((name) => [
      `test/${name}.test.js`,
      nodeTests(`import "../src/setting.js";\ntest("${name}", () => {});`),
    ]);
    const base = await project.base({ ...needsSetting, ...Object.fromEntries(files) });

    await expect(prepareBaseline(await base.contextOf())).rejects.toThrow(
      /3 of 5 test files can't even load[^]*SERVICE_URL/,
    );
    await expect(base.gate(HARMLESS)).rejects.toMatchObject({ code: "environment" });
    expect((await base.gate({ "src/setting.js": "export {};\n" })).verdict).toMatchObject({
      passed: true,
      tests: { ran: 6 },
    });
  });

  test("a runner that isn't installed is said at once", async () => {
    const base = await project.base({}, { test: "vitest run" });

    await expect(prepareBaseline(await base.contextOf())).rejects.toThrow(
      /can't run the base's tests[^]*vitest: .*not found/,
    );
  });

  test("a lone test of code that is still to be written doesn't stop the task, nor pass for pre-existing", async () => {
    const wanted = nodeTests('import { half } from "../src/half.js";\ntest("halves", () => assert.equal(half(4), 2));');
    const base = await project.base({ test: null, "test/half.test.js": wanted });

    expect((await base.gate(HARMLESS)).feedback).toContain("No test ran, because no test file loads.");
    expect((await base.gate({ "src/half.js": "export const half = (n) => n / 2;\n" })).verdict.passed).toBe(true);
  });
});
