import { afterAll, beforeAll, expect, test } from "vitest";
import { BROKEN, HARMLESS, nodeTests, openProject, PLAIN } from "../support/gate";

let project;
beforeAll(async () => {
  project = await openProject({ ...PLAIN, ".gitignore": ".env.local\n" });
});
afterAll(() => project.close());

const usingAdd = (body) => nodeTests(`import { add } from "../src/math.js";\n${body}`);
const messagesOf = ({ verdict }) => verdict.findings.map(({ kind, message }) => `${kind}: ${message}`);
const ON_ANOTHER_NODE = expect.stringMatching(/^unchecked: `\.nvmrc` asks for Node 99, .* could not be had/);
const OTHER_FILE = { "src/text.js": "export const shout = (text) => `${text}`.toUpperCase();\n" };

test("tests that never get to their assertions leave the code that they reach unchecked, once for each cause", async () => {
  const readsSettings = usingAdd('test("reads", () => assert.equal(add(fs.readFileSync(".env.local").length, 0), 1));');
  const base = await project.base({
    ".nvmrc": "99\n",
    "test/a.test.js": readsSettings,
    "test/b.test.js": readsSettings,
    "test/newer.test.js": usingAdd('test("groups", () => assert.equal(Object.notYet(add(1, 1)), 2));'),
    "test/skips.test.js": usingAdd('test("saves", { skip: !process.env.SHOP_DB }, () => assert(add(1, 1)));'),
    "test/within.test.js": usingAdd('if (!process.env.SHOP_MAIL) test.skip("mails", () => {});'),
    "test/red.test.js": usingAdd('test("wrong", () => assert.equal(add(1, 1), 3));\ntest.skip("later", () => {});'),
  });

  const reached = await base.gate(HARMLESS);

  expect(reached.verdict.passed).toBe(true);
  expect(reached.feedback).toBe("");
  expect(messagesOf(reached)).toEqual([
    "unchecked: test/a.test.js, test/b.test.js stopped before an assertion here, and so said nothing about src/math.js. It reads `.env.local`: add that under Ignored files, in the project's Settings.",
    expect.stringMatching(/^unchecked: test\/newer\.test\.js .* `\.nvmrc` asks for Node 99, and this ran on \d+:/),
    expect.stringMatching(/^unchecked: test\/skips\.test\.js skipped tests here.*SHOP_DB/),
    expect.stringMatching(/^unchecked: test\/within\.test\.js skipped tests here.*SHOP_MAIL/),
    ON_ANOTHER_NODE,
  ]);
  expect(messagesOf(await base.gate({ ...OTHER_FILE, "README.md": "Read me.\n", "a/b.json": "{}" }))).toEqual([
    ON_ANOTHER_NODE,
  ]);
});

test("a test that is red only because it reads a filtered file leaves its code unchecked", async () => {
  const base = await project.base({
    ".gitattributes": "secrets/** filter=crypt\n",
    "secrets/old": "frperg",
    "test/secret.test.js": usingAdd(
      'test("knows", () => assert.equal(add(fs.readFileSync("secrets/old"), "!"), "secret!"));',
    ),
  });

  const result = await base.gate({ "src/math.js": "export const add = (a, b) => (a + b);\n" });

  expect(messagesOf(result)).toEqual([expect.stringMatching(/^unchecked: .*It reads `secrets\/old`/)]);
});

test("a red test that now fails in another way is unchecked", async () => {
  const base = await project.base({ "test/red.test.js": usingAdd('test("wrong", () => assert.equal(add(1, 1), 3));') });

  const altered = await base.gate({ "src/math.js": "export const add = (a, b) => (a === 1 ? 0 : a + b);\n" });

  expect(messagesOf(altered)).toEqual([expect.stringMatching(/^unchecked: test\/red.* but in another way/)]);
});

test("a runner that can't start is not excused by another that can", async () => {
  const base = await project.base(
    {},
    { test: "node --test test/text.test.js && node --newer-flag --test test/math.test.js" },
  );

  expect(messagesOf(await base.gate(HARMLESS))).toEqual([
    expect.stringMatching(/^unchecked: `node --newer-flag.*bad option/),
  ]);
});

test("browser tests and the shell scripts that start them are one finding", async () => {
  const scripts = { ...PLAIN["package.json"].scripts, e2e: "sh run.sh", "e2e:test": "sh run.sh test" };
  const base = await project.base({
    "package.json": { ...PLAIN["package.json"], scripts },
    "e2e/home.spec.js": 'import { test } from "@playwright/test";\ntest("opens", ({ page }) => page.goto("/"));\n',
  });

  expect(messagesOf(await base.gate(HARMLESS))).toEqual([
    expect.stringMatching(/^unchecked: e2e\/home\.spec\.js did not run.* leaves out `e2e`/),
  ]);
});

test("a suite that the test command leaves out is unchecked, until the project says that it runs elsewhere", async () => {
  const scripts = {
    ...PLAIN["package.json"].scripts,
    "test:e2e": "playwright test",
    "test:smoke": "sh smoke.sh",
    "test:db": "node --test test/int/*.test.js",
  };
  const files = {
    "package.json": { ...PLAIN["package.json"], scripts },
    "playwright.config.js": 'export default { use: { baseURL: "http://localhost:3000" } };\n',
    "test/int/store.test.js": PLAIN["test/math.test.js"].replace("../src", "../../src"),
    "e2e/home.spec.js": 'import { test } from "@playwright/test";\ntest("opens", ({ page }) => page.goto("/"));\n',
  };
  const declaring = await project.base({
    ...files,
    "holdpoint.json": { elsewhere: ["test:smoke", "test:db", "e2e/"] },
  });

  const open = await (await project.base(files)).gate(HARMLESS);
  const { verdict } = await declaring.gate(HARMLESS);

  expect(messagesOf(open)).toEqual([
    expect.stringMatching(/^unchecked: e2e\/home\.spec\.js did not run.* leaves out `test:e2e`/),
    expect.stringMatching(/^unchecked: test\/int\/store\.test\.js did not run.* leaves out `test:db`/),
    expect.stringMatching(/^unchecked: `test:smoke` did not run/),
  ]);
  expect(verdict.findings).toEqual([]);
  expect(verdict.checks.at(-1)).toEqual({
    name: "elsewhere",
    outcome: "not_run",
    message: "Not checked here, as the project has declared: e2e/home.spec.js, test/int/store.test.js, `test:smoke`.",
  });
});

test("a suite that is named as end-to-end runs after the others, and can fail a change", async () => {
  const base = await project.base({
    "package.json": {
      ...PLAIN["package.json"],
      scripts: { test: "node --test test/text.test.js", "test:e2e": "node --test test/math.test.js" },
    },
  });

  expect((await base.gate(HARMLESS)).verdict).toMatchObject({ passed: true, findings: [], tests: { ran: 3 } });
  expect((await base.gate(BROKEN)).outcomes.tests).toBe("failed");
});

test("a project whose tests all fail is unchecked, even where they reach their assertions", async () => {
  const base = await project.base({
    test: null,
    "test/red.test.js": usingAdd('test("wrong", () => assert.equal(add(1, 1), 3));'),
  });

  expect(messagesOf(await base.gate(HARMLESS))).toEqual([expect.stringContaining("ran, but none passed")]);
});
