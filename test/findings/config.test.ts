import { describe, expect, test } from "vitest";
import { lookingFor } from "./findings";

const weakenings = lookingFor("config_weakened");
const SOURCES = { "src/a.ts": "", "src/old/b.ts": "", "test/a.test.ts": "", "test/slow/b.test.ts": "" };
const editOf = (path) => (before, after) => weakenings({ ...SOURCES, [path]: before }, { [path]: after });

describe("the compiler", () => {
  const options = (compilerOptions, rest) => ({ compilerOptions, ...rest });
  const edit = editOf("tsconfig.json");

  test.each([
    [{ strict: true }, { strict: false }, ":3 strict is now false."],
    [{ strict: true }, {}, " strict is no longer set."],
    [{ strict: true }, { strict: true, strictNullChecks: false }, ":4 strictNullChecks is now false."],
    [{ noUnusedLocals: true }, {}, " noUnusedLocals is no longer set."],
    [{}, { noCheck: true }, ":3 noCheck is now true."],
    [{ allowUnreachableCode: false }, { allowUnreachableCode: true }, ":3 allowUnreachableCode is now true."],
  ])("%j to %j is looser", async (before, after, finding) => {
    expect(await edit(options(before), options(after))).toEqual([`tsconfig.json${finding}`]);
  });

  test.each([
    [{ strict: false }, { strict: true }],
    [{ strict: true, noImplicitAny: true }, { strict: true }],
    [{ noImplicitAny: true }, { strict: true }],
    [{ target: "es2020" }, { target: "es2022", noUnusedLocals: false }],
  ])("%j to %j is not", async (before, after) => expect(await edit(options(before), options(after))).toEqual([]));

  test("comments, a byte-order mark and trailing commas are read as the compiler reads them", async () => {
    const saved = (line) => `\ufeff{\r\n// "strict": false\r\n"compilerOptions": {\r\n${line}\r\n},\r\n}`;
    expect(await edit(options({ strict: true }), saved('"strict": true,'))).toEqual([]);
    expect(await edit(options({ strict: true }), saved('// "strict": true,'))).toHaveLength(1);
  });

  test("from TypeScript 6 on, strict needn't be stated", async () => {
    const files = {
      "package.json": { devDependencies: { typescript: "^6" } },
      "tsconfig.json": options({ strict: true }),
    };
    expect(await weakenings(files, { "tsconfig.json": {} })).toEqual([]);
  });

  test("options are followed through extends, to a file or a workspace package", async () => {
    const files = {
      "config/package.json": { name: "@app/config" },
      "config/base.json": options({ strict: true }),
      "api/tsconfig.json": { extends: "../config/base" },
      "web/tsconfig.json": { extends: "@app/config/base.json" },
    };
    expect(await weakenings(files, { "config/base.json": options({ strict: false }) })).toEqual([
      "config/base.json:3 strict is now false.",
    ]);
    expect(await weakenings(files, { "web/tsconfig.json": {} })).toEqual([
      "web/tsconfig.json strict is no longer set.",
    ]);
    expect(await weakenings(files, { "web/tsconfig.json": options({ strict: true }) })).toEqual([]);
  });

  test("an installed preset may be upgraded, but not dropped", async () => {
    expect(await edit({ extends: "@tsconfig/node20" }, { extends: "@tsconfig/node22" })).toEqual([]);
    expect(await edit({ extends: "@tsconfig/strictest" }, { extends: "@tsconfig/node22" })).toEqual([
      "tsconfig.json It no longer extends @tsconfig/strictest.",
    ]);
  });

  test("a new file may not be kept out of the check, though build output may", async () => {
    const change = { "src/new.ts": "export {};", "tsconfig.json": { exclude: ["dist", "src/new.ts"] } };
    expect(await weakenings({ "tsconfig.json": {} }, change)).toEqual([
      "tsconfig.json:4 exclude now leaves out src/new.ts.",
    ]);
  });
});

describe("linters", () => {
  const edit = editOf("eslint.config.js");
  const flat = (...items) => `export default defineConfig(\n${items.join(",\n")}\n);`;
  const PRESET = "js.configs.recommended";
  const rules = (text, files = "") => `{ ${files} rules: { ${text} } }`;
  const before = flat(PRESET, rules('eqeqeq: "error"'));

  test.each([
    [flat(PRESET, rules('eqeqeq: "warn"')), ":3 The rule eqeqeq is now a warning; it was an error."],
    [flat(PRESET), " The rule eqeqeq is no longer set."],
    [flat(PRESET, rules("eqeqeq: 2, curly: 0")), ":3 The rule curly is now off, whatever the presets say."],
    [
      flat(PRESET, rules("eqeqeq: 2"), rules("eqeqeq: 0", 'files: ["src/old/**"],')),
      ":4 The rule eqeqeq is now off for src/old/**; it was an error.",
    ],
    [flat(rules("eqeqeq: 2")), " The preset js.configs.recommended is no longer used."],
    [flat(PRESET, rules("eqeqeq: 2"), 'globalIgnores(["src/old"])'), ":4 ignores now leaves out src/old/b.ts."],
    [null, " This configuration is gone."],
  ])("ESLint is looser with %j", async (after, finding) => {
    expect(await edit(before, after)).toEqual([`eslint.config.js${finding}`]);
  });

  test.each([
    flat(PRESET, rules('eqeqeq: ["error", 0], curly: "error"')),
    flat("js.configs.all", rules("eqeqeq: 2"), '{ ignores: ["dist"] }'),
    `const mine = { eqeqeq: 'error' };\nmodule.exports = [${PRESET}, { rules: { ...mine } }];`,
  ])("ESLint is no looser with %j", async (after) => expect(await edit(before, after)).toEqual([]));

  test("rules may move from one format to another", async () => {
    const files = { ...SOURCES, ".eslintrc.json": { extends: "eslint:recommended", rules: { eqeqeq: "error" } } };
    expect(await weakenings(files, { ".eslintrc.json": null, "eslint.config.js": before })).toEqual([]);
  });

  test("a first configuration loosens nothing", async () => {
    expect(await weakenings(SOURCES, { "eslint.config.js": flat(PRESET, rules("curly: 0")) })).toEqual([]);
  });

  test.each([
    [".eslintrc.yml", "rules:\n  curly: [error, 0]\n", "rules:\n  curly: off\n", ":2 The rule curly is now off; it"],
    [".eslintignore", "dist\n", "dist\n# old code\nold\n", ":3 ignorePatterns now leaves out src/old/b.ts."],
    [".oxlintrc.json", { rules: { curly: "deny" } }, { rules: { curly: "allow" } }, ":3 The rule curly is now off"],
    ["biome.json", { linter: { enabled: true } }, { linter: { enabled: false } }, ":3 linter.enabled is now false."],
    ["biome.json", { linter: { enabled: true } }, { linter: { rules: { style: { useConst: "off" } } } }, ":5 The rule"],
  ])("%s is read too", async (path, was, is, finding) => {
    expect(await editOf(path)(was, is)).toEqual([expect.stringContaining(path + finding)]);
  });
});

describe("an obsolete ESLint configuration", () => {
  const flat = 'export default [...compat.extends("next/core-web-vitals")];';
  const files = { ...SOURCES, ".eslintrc.json": { extends: "next/core-web-vitals", rules: { eqeqeq: "error" } } };

  test("may be deleted or edited, since ESLint reads only the flat one", async () => {
    const both = { ...files, "eslint.config.mjs": flat, "src/.eslintrc": { rules: { curly: "error" } } };
    expect(await weakenings(both, { ".eslintrc.json": null, "src/.eslintrc": null })).toEqual([]);
    expect(await weakenings(both, { ".eslintrc.json": { rules: { eqeqeq: "off" } } })).toEqual([]);
  });

  test("doesn't make up for the flat one", async () => {
    const both = { ...files, "eslint.config.mjs": flat };
    expect(await weakenings(both, { "eslint.config.mjs": "export default [{ rules: { curly: 2 } }];" })).toEqual([
      "eslint.config.mjs The preset next/core-web-vitals is no longer used.",
    ]);
  });

  test.each([
    ["a script asks for it", flat, { scripts: { lint: "ESLINT_USE_FLAT_CONFIG=false eslint ." } }],
    ["the flat one loads it", 'export default [...compat.config(require("./.eslintrc.json"))];', {}],
  ])("still counts when %s", async (_, config, manifest) => {
    const both = { ...files, "eslint.config.mjs": config, "package.json": manifest };
    expect(await weakenings(both, { ".eslintrc.json": null })).toContain(
      ".eslintrc.json The rule eqeqeq is no longer set.",
    );
  });
});

describe("test runners", () => {
  const vitest = (text) => `export default defineConfig({\n  test: { globals: true, ${text} },\n});`;
  const edit = (before, after) => editOf("vitest.config.ts")(vitest(before), vitest(after));

  test.each([
    ["", 'exclude: [...configDefaults.exclude, "test/slow/**"]', "test.exclude now leaves out test/slow/b.test.ts."],
    ["", 'include: ["test/*.test.ts"]', "test.include no longer takes in test/slow/b.test.ts."],
    ["", "passWithNoTests: true", "test.passWithNoTests is now true."],
    ["", "retry: 3", "test.retry went from unset to 3."],
    [
      "coverage: { thresholds: { lines: 90 } }",
      "coverage: { thresholds: { lines: 80 } }",
      "test.coverage.thresholds.lines went from 90 to 80.",
    ],
  ])("vitest is looser from {%s} to {%s}", async (before, after, finding) => {
    expect(await edit(before, after)).toEqual([`vitest.config.ts:2 ${finding}`]);
  });

  test.each([
    ["", 'include: ["test/**/*.test.ts"], exclude: ["dist/**"], testTimeout: 9000'],
    ["retry: 2", 'coverage: { exclude: ["test/**"], thresholds: { lines: 80 } }'],
  ])("vitest is no looser from {%s} to {%s}", async (before, after) => expect(await edit(before, after)).toEqual([]));

  test("Playwright may not be told to accept whatever it sees, in any of its configs", async () => {
    const config = editOf("playwright.e2e.config.ts");
    expect(await config("export default {};", 'export default { updateSnapshots: "all" };')).toEqual([
      expect.stringMatching(/^playwright.e2e.config.ts:1 updateSnapshots is now .?all/),
    ]);
  });

  test("jest is read from the manifest", async () => {
    const manifest = editOf("package.json");
    expect(await manifest({ jest: { bail: 1 } }, { jest: { testPathIgnorePatterns: ["/slow/"] } })).toEqual([
      "package.json:4 testPathIgnorePatterns now leaves out test/slow/b.test.ts.",
    ]);
    expect(await manifest({ jest: { roots: ["<rootDir>/test"] } }, { jest: { bail: 1 } })).toEqual([]);
  });
});

describe("check scripts", () => {
  const edit = (before, after) => editOf("package.json")({ scripts: before }, { scripts: after });

  test.each([
    "true",
    "vitest run || true",
    "vitest run test/a.test.ts",
    "exit 0 && vitest run",
    "vitest run; echo done",
  ])("the test script may not become `%s`", async (script) => {
    expect(await edit({ test: "vitest run" }, { test: script })).toEqual([
      `package.json:3 The "test" script was \`vitest run\`, and is now \`${script}\`.`,
    ]);
  });

  test("a script that a check calls is one too, and a removed one is missed", async () => {
    expect(await edit({ test: "npm run unit", unit: "jest", lint: "xo" }, { test: "npm run unit", unit: ":" })).toEqual(
      [
        'package.json The "lint" script was `xo`, and is gone.',
        'package.json:4 The "unit" script was `jest`, and is now `:`.',
      ],
    );
  });

  test.each([
    ["gains a step", { test: "jest" }, { test: "tsc && jest" }],
    ["is split up", { test: "tsc && jest" }, { test: "npm run types && jest", types: "tsc" }],
    ["is renamed", { types: "tsc" }, { typecheck: "tsc" }],
    ["is quoted otherwise", { lint: "eslint 'src'" }, { lint: 'eslint  "src"' }],
    ["is no check", { dev: "vite", "test:watch": "jest" }, { dev: "next", "test:watch": "vitest" }],
  ])("a script that %s is no finding", async (_, before, after) => expect(await edit(before, after)).toEqual([]));

  test("a file that a check runs may be formatted, but not changed", async () => {
    const files = { "package.json": { scripts: { lint: "node tools/lint.js" } }, "tools/lint.js": "lint('src')" };
    expect(await weakenings(files, { "tools/lint.js": 'lint("src");\n' })).toEqual([]);
    expect(await weakenings(files, { "tools/lint.js": "" })).toEqual([
      "tools/lint.js A check runs this script, and it has changed.",
    ]);
  });
});

describe("holdpoint.json", () => {
  test("a new exception lowers protection, and dropping one doesn't", async () => {
    const [whole, partly] = [{ protect: ["src"] }, { protect: ["src", "!src/old"] }];
    expect(await editOf("holdpoint.json")(whole, partly)).toEqual([
      "holdpoint.json:4 protect now makes an exception of src/old/b.ts.",
    ]);
    expect(await editOf("holdpoint.json")(partly, whole)).toEqual([]);
  });

  const edit = editOf("holdpoint.json");

  test.each([
    [{ test: "jest" }, { test: "true" }, ":2 test was `jest`, and is now `true`."],
    [{}, { typecheck: "true" }, ":2 typecheck now replaces the detected command with `true`."],
    [{ checks: { build: "make" } }, {}, " checks.build was `make`, and is gone."],
    [{ protect: ["db/**"] }, null, " protect no longer lists db/**."],
    [{ limits: { maxCost: 1 } }, { limits: { maxCost: 9 } }, ":3 limits.maxCost went from 1 to 9."],
    [{ policy: { allowYes: false } }, { policy: { allowYes: true } }, ":3 policy.allowYes no longer says false."],
    [{ policy: { reviewPlan: true } }, {}, " policy.reviewPlan no longer says true."],
    [{ policy: { reviewCommands: true } }, {}, " policy.reviewCommands no longer says true."],
  ])("%j to %j is looser", async (before, after, finding) => {
    expect(await edit(before, after)).toEqual([`holdpoint.json${finding}`]);
  });

  test("more checks, more protection, lower limits and a stricter policy are not", async () => {
    const policy = { allowYes: false, reviewPlan: true };
    const after = { checks: { build: "make" }, protect: ["a", "b"], limits: { maxCost: 1 }, policy };
    const before = { protect: ["a"], limits: { maxCost: 2 }, policy: { allowYes: true, reviewPlan: false } };
    expect(await edit(before, after)).toEqual([]);
  });
});

test("a fixture's configuration is test data", async () => {
  const edit = editOf("test/fixtures/app/tsconfig.json");
  expect(await edit({ compilerOptions: { strict: true } }, {})).toEqual([]);
});

test("configuration that doesn't parse, or that refers to itself, is no crash", async () => {
  const files = {
    "tsconfig.json": { extends: "./tsconfig.json" },
    "eslint.config.js": "const a = [...a]; export default a;",
    ".eslintrc.yml": "a: &a [*a, *b]\n: [",
    "jest.config.json": { testPathIgnorePatterns: ["(", ""] },
    "vitest.config.ts": 'export default { test: { exclude: [""], include: ["!"] } };',
    "package.json": '{ "scripts": { "test": "npm test && (" ',
  };
  const touched = Object.fromEntries(Object.keys(files).map((path) => [path, path.endsWith("json") ? "{" : "\n"]));
  expect(await weakenings({ ...SOURCES, ...files }, touched)).toContainEqual(expect.stringContaining('"test" script'));
  await expect(weakenings({ ...SOURCES, ...touched }, files)).resolves.toBeInstanceOf(Array);
});
