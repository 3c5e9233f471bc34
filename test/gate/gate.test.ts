import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { HARMLESS, nodeTests, openProject, PLAIN } from "../support/gate";
import { canTestContainment } from "../support/machine";

let project, green;
beforeAll(async () => {
  project = await openProject({
    ...PLAIN,
    ".gitignore": "*.log\ndist/\n.next/\n",
    "package.json": { ...PLAIN["package.json"], devDependencies: { picocolors: "^1" } },
  });
  green = await project.base();
});
afterAll(() => project.close());

describe("the change itself", () => {
  test("a harmless change passes, and the workspace is left holding exactly its files", async () => {
    const littering = nodeTests(
      'test("litters", () => ["a.log", "stray"].forEach((name) => fs.writeFileSync(name, "")));',
    );
    const base = await project.base({ "test/litter.test.js": littering });

    const { verdict, failure, feedback, outcomes } = await base.gateAndRestore(HARMLESS);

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
    expect(await project.workspace.checkout.untrackedPaths()).toEqual(["node_modules"]);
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

  test("a conflict marker fails it, though no check reads the file", async () => {
    const { outcomes, feedback } = await green.gate({ "NOTES.md": "Notes\n<<<<<<< HEAD\n" });

    expect(outcomes).toMatchObject({ change: "failed", tests: "not_run" });
    expect(feedback).toContain("NOTES.md:2 <<<<<<< HEAD");
  });

  test("the base's holdpoint.json protects too, and only what it names", async () => {
    const base = await project.base({ "holdpoint.json": { protect: ["src/text.js"] } });

    expect((await base.gate({ "holdpoint.json": {}, "src/text.js": "export {};\n" })).outcomes.change).toBe("failed");
    expect((await base.gate(HARMLESS)).verdict.passed).toBe(true);
  });

  test("a change that works only through ignored files that were left in the workspace fails", async () => {
    const change = {
      "src/math.js": 'export * from "../dist/math.js";\n',
      "src/text.js": 'export * from "../.next/text.js";\n',
    };
    await green.holding(change);
    project.workspace.files.write("dist/math.js", Buffer.from(PLAIN["src/math.js"]));
    const leave = "mkdir .next && git show HEAD:src/text.js > .next/text.js && node src/math.js && node src/text.js";
    expect((await project.workspace.exec(leave)).exitCode).toBe(0);

    const { feedback } = await green.gate(change);

    expect(feedback).toContain("Cannot find module 'dist/math.js'");
    expect(feedback).toContain("Cannot find module '.next/text.js'");
  });

  test.runIf(canTestContainment())("so does one that works only through an edit to node_modules", async () => {
    const change = { "src/math.js": 'export { add } from "../node_modules/math.mjs";\n' };
    await green.holding(change);
    await project.workspace.exec("git show HEAD:src/math.js > node_modules/math.mjs");

    expect((await green.gate(change)).feedback).toContain("Cannot find module 'node_modules/math.mjs'");
  });

  test("files are checked as a checkout holds them", async () => {
    const endsLines =
      'test("ends", () => assert.equal(fs.readFileSync("a.cmd", "utf8") + fs.readFileSync("b.cmd"), "a\\r\\nb\\r\\n"));';
    const base = await project.base({ ".gitattributes": "*.cmd text eol=crlf\n", "a.cmd": "a\n" });

    const { verdict } = await base.gate({ "b.cmd": "b\n", "test/cmd.test.js": nodeTests(endsLines) });

    expect(verdict).toMatchObject({ passed: true, tests: { ran: 4, preexisting: 0 } });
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

    const bare = await project.base({ test: null }, settings);
    const alone = await bare.gate(HARMLESS);
    const helped = await project.base({ test: null }, { ...settings, checks: { syntax: "node --check src/math.js" } });

    expect(alone.verdict.passed).toBe(false);
    expect(alone.outcomes.tests).toBe("not_run");
    expect((await bare.gate({ "README.md": "Prose needs no check.\n" })).verdict.passed).toBe(true);
    expect((await helped.gate(HARMLESS)).verdict.passed).toBe(true);
  });

  test("a runner with no report that exits 0 having passed no test has checked nothing", async () => {
    const printing = (total) =>
      project.base({ "run.js": `console.log("  ${total} passing (1ms)\\n  2 pending");\n` }, { test: "node run.js" });

    const { outcomes, verdict } = await (await printing(0)).gate(HARMLESS);

    expect(outcomes.tests).toBe("not_run");
    expect(verdict.findings).toMatchObject([{ kind: "unchecked", message: expect.stringContaining("none passed") }]);
    expect((await (await printing(10)).gate(HARMLESS)).verdict).toMatchObject({ passed: true, findings: [] });
  });
});
