import { call, edit, finish, plan } from "./model-server";

// What the scripted model does to the calculator in most tests.

export const MATH = "src/math.ts";

/** With "string", it has a type error. */
export const addDouble = (type = "number") =>
  edit(MATH, "export function add", `export const double = (n: number): ${type} => n * 2;\n\nexport function add`);

export const GOOD = [plan(MATH), addDouble(), finish("Added double.")];

/** The script that writes these files, and says so in its plan. */
export const writing = (files, summary) => [
  plan(...Object.keys(files)),
  { calls: Object.entries(files).map(([path, content]) => ({ name: "write_file", input: { path, content } })) },
  finish(summary),
];

/** A project with nothing to install or compile, for tests that are not about the gate. */
export const QUICK = {
  ".gitignore": "*.log\n.env\n",
  "package.json": { name: "quick", private: true, type: "module", scripts: { test: "node --test test/*.test.js" } },
  "src/math.js": "export const add = (a, b) => a + b;\n",
  "notes.txt": "one\n",
  "test/math.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { add } from "../src/math.js";

test("adds", () => assert.equal(add(2, 3), 5));
`,
};

/** What the scripted model does to QUICK in most tests. */
export const TWO = writing({ "notes.txt": "two\n" });

/** Ends a run's work without a gate or a merge, which cost more than all its other steps. */
export const STOP = call("ask_human", { question: "Stop." });

/** For the built command, which can't be given a cheap gate: its real one has no more than a shell command to run. */
export const NOTES = {
  "package.json": { name: "notes", private: true, scripts: { test: "test -s notes.txt" } },
  "notes.txt": "one\n",
};

/** A change to NOTHING_TO_INSTALL whose tests never run line 3, and don't notice a slip at the boundary on line 5. */
export const LOOSELY_TESTED = {
  "src/fee.mjs": `export function fee(total) {
  if (total === null) {
    throw new Error("no total");
  }
  return total > 100 ? 0 : 5;
}
`,
  "test/fee.test.mjs": `import assert from "node:assert/strict";
import { test } from "node:test";
import { fee } from "../src/fee.mjs";

test("a small order pays", () => assert.equal(fee(1), 5));
test("a large order goes free", () => assert.equal(fee(500), 0));
`,
};
