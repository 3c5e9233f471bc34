import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { TreeUnderTest } from "../../server/gate/tree-under-test";
import { BROKEN, HARMLESS, kindsOf, openProject, PLAIN, withMathTests } from "../support/gate";

let project;
beforeAll(async () => {
  project = await openProject(PLAIN);
});
afterAll(() => project.close());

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

test("a red linter that prints only its first problems is compared by its total", async () => {
  const linter = `import fs from "node:fs";
const found = fs.readFileSync("src/math.js", "utf8").match(/^var/gm).length;
console.log("Unexpected var\\n".repeat(Math.min(found, 2)) + \`Found \${found} errors.\`);
process.exitCode = 1;`;
  const files = { "lint.js": linter, ...withVars("src/math.js", "var a;\n".repeat(3)) };
  const base = await project.base(files, { checks: { lint: "node lint.js" } });

  const { feedback } = await base.gate(withVars("src/math.js", "var a;\n".repeat(6)));

  expect(feedback).toContain("a count that was 3 there is 6 now");
});

test("a red ESLint is compared by its own list of errors, whatever it prints", async () => {
  const eslint = `#!/bin/sh
[ "$2" = --format=json ] || { echo "There are problems."; exit 1; }
rule=$(head -c 3 src/math.js)
warning='{"ruleId":"hint-'$rule'","message":"Hint","severity":1}'
echo "[{\\"filePath\\":\\"$PWD/src/math.js\\",\\"messages\\":[$warning,{\\"ruleId\\":\\"no-$rule\\",\\"line\\":1,\\"message\\":\\"Unexpected\\"}]}]"
exit 1`;
  const settings = { prepare: ["mkdir dist && install eslint.sh dist/eslint"], checks: { lint: "dist/eslint ." } };
  const base = await project.base({ "eslint.sh": eslint, ...withVars("src/math.js", "var a;\n") }, settings);

  const { feedback } = await base.gate(withVars("src/math.js", "let a;\n"));

  expect(feedback).toContain("src/math.js:1 Unexpected (no-let)");
  expect(feedback).not.toContain("hint-let");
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

test("a runner that exits 0 before it has reported has not passed", async () => {
  const jest =
    'grep -q \'b + a\' src/math.js || echo \'{"type":"end","coverage":false}\' >> $HOLDPOINT_TEST_CHANNEL/events';
  const settings = { prepare: ["mkdir -p node_modules/.bin && install jest.sh node_modules/.bin/jest"], test: "jest" };
  const base = await project.base({ "jest.sh": `#!/bin/sh\n${jest}\n` }, settings);

  expect((await base.gate(HARMLESS)).feedback).toContain("exited with code 0 before it had reported on its tests");
});

test("prepare runs on the base, on the candidate and for the proof", async () => {
  const built = { "test/math.test.js": PLAIN["test/math.test.js"].replace("../src/", "../dist/") };
  const base = await project.base(built, { prepare: ["mkdir dist && cp src/math.js dist/"] });
  const proving = {
    "src/math.js": "export const add = (a, b = 0) => a + b;\n",
    "test/math.test.js": `${built["test/math.test.js"]}test("one", () => assert.equal(add(1), 1));\ntest("two", () => {});\n`,
  };

  expect((await base.gateAndRestore(proving)).verdict).toMatchObject({
    passed: true,
    tests: { ran: 5, proven: ["one"] },
  });
  expect(existsSync(join(project.workspace.root, "dist"))).toBe(false);
  expect((await base.gate(BROKEN)).verdict.tests.failed).toMatchObject([{ name: "adds" }]);
  expect((await base.gate({ "src/math.js": null })).outcomes).toMatchObject({ prepare: "failed", tests: "not_run" });
});

test("a check that changes a protected path as it runs fails the gate, and the file is put back", async () => {
  const base = await project.base({}, { checks: { build: "grep -q 'a + b' src/math.js || echo >> src/text.js" } });

  const { outcomes, feedback } = await base.gateAndRestore(HARMLESS, { protect: ["src/text.js"] });

  expect(outcomes).toMatchObject({ tests: "passed", build: "failed" });
  expect(feedback).toContain("changed 1 tracked file: src/text.js");
  expect(project.workspace.files.readText("src/text.js")).toBe(PLAIN["src/text.js"]);
});

test("a check may write a declaration file anew, unless the change has written that file", async () => {
  const base = await project.base(
    { "next-env.d.ts": "// For build\n", "components.d.ts": "// Stale\n" },
    { checks: { e2e: "echo '// For dev' | tee next-env.d.ts > components.d.ts" } },
  );

  expect((await base.gate(HARMLESS)).outcomes).toMatchObject({ e2e: "passed" });
  expect((await base.gate({ "next-env.d.ts": "// Mine\n", "components.d.ts": "// Mine\n" })).feedback).toContain(
    "changed 2 tracked files: components.d.ts, next-env.d.ts",
  );
});

test("a server that a script starts with pm2 is there for the command after it", async () => {
  const underTest = await TreeUnderTest.open(await (await project.base()).holding());
  const bin = join(project.workspace.root, "dist");
  mkdirSync(bin);
  // Like a server, a file in the home folder ends with its sandbox.
  writeFileSync(join(bin, "pm2"), '#!/bin/sh\necho "$2 is up" > "$HOME/server"\n', { mode: 0o755 });
  const [step, ...others] = await underTest.steps(`PATH=${bin} pm2 start api && cat "$HOME/server"`);

  expect([(await underTest.run(step, {})).output, others]).toEqual(["api is up\n", []]);
});

test("a runner that exits with its number of failures may lower it, but not fail another test", async () => {
  const runner = `import { add } from "./src/math.js";
const failures = Object.entries({ one: add(1) === 1, none: add() === 0, two: add(2, 3) === 5 }).filter(([, ok]) => !ok);
failures.forEach(([name], index) => console.log(\`  \${index + 1}) \${name}\`));
process.exitCode = failures.length;
`;
  const base = await project.base({ "run.js": runner }, { test: "node run.js" });

  const mendedOne = await base.gate({ "src/math.js": "export const add = (a, b = 0) => a + b;\n" });
  const traded = await base.gate({ "src/math.js": "export const add = (a = 0) => a;\n" });

  expect(mendedOne.outcomes.tests).toBe("preexisting");
  expect(traded.outcomes.tests).toBe("failed");
  expect(traded.feedback).toContain("1) two");
});
