import { describe, expect, test } from "vitest";
import { findEscapes } from "../../server/findings/escapes/find";
import { applying, findingsOf, lookingFor } from "./findings";

const escapes = lookingFor("suppression", "any");
const edit = (before, after, path = "src/a.ts") => applying(findEscapes)({ [path]: before }, { [path]: after });
const write = (source, path) => edit("", source, path);

describe("suppression", () => {
  test.each([
    ["// @ts-ignore", "@ts-ignore"],
    ["/* @ts-ignore */", "@ts-ignore"],
    ["/** @ts-expect-error because */", "@ts-expect-error"],
    ["/// @ts-ignore", "@ts-ignore"],
    ["//@ts-nocheck", "@ts-nocheck"],
    ["/* eslint-disable */", "eslint-disable"],
    ["// eslint-disable-next-line no-console -- it is a tool", "eslint-disable-next-line no-console"],
    ['/* eslint eqeqeq: "off", curly: "error" */', "eslint eqeqeq: off"],
    ["// oxlint-disable-next-line eqeqeq", "oxlint-disable-next-line eqeqeq"],
    ["// biome-ignore lint/style/useConst: old code", "biome-ignore lint/style/useConst"],
    ["// deno-lint-ignore no-empty", "deno-lint-ignore no-empty"],
    ["/* eslint eqeqeq: 1 */", "eslint eqeqeq: warn"],
    ["/* istanbul ignore next */", "istanbul ignore next"],
    ["/* v8 ignore start -- @preserve */", "v8 ignore start"],
    ["/* node:coverage disable */", "node:coverage disable"],
  ])("%s is one", async (comment, what) => {
    expect(await write(`const a = 1;\n${comment}\nrun(a);\n`)).toEqual([`src/a.ts:2 New ${what} comment.`]);
  });

  test("is found after code, in an empty block, in a template's code, in JSX and at the end of a file", async () => {
    const source = [
      "run(); // eslint-disable-line",
      "function f() { /* @ts-ignore */ }",
      "const text = `${/* @ts-expect-error */ a}`;",
      "const view = <p>{/* @ts-nocheck */}</p>;",
      "/* eslint-disable */",
    ];
    const found = await findingsOf({}, { "a.tsx": source.join("\n") });
    expect(found.map(({ kind, line }) => [kind, line])).toEqual([1, 2, 3, 4, 5].map((line) => ["suppression", line]));
  });

  test("is found in UTF-16, which the compiler reads too", async () => {
    const source = Buffer.from("\ufeffrun();\r\n// @ts-ignore\r\nrun();", "utf16le");
    expect(await write(source)).toEqual(["src/a.ts:2 New @ts-ignore comment."]);
  });

  test("text that only looks like a directive is none", async () => {
    const source = [
      'const hint = "// @ts-ignore";',
      "const sample = `\n// @ts-nocheck\n${hint}/* eslint-disable */`;",
      "const pattern = /[/][/]* @ts-ignore/;",
      "const view = <p>\n// @ts-ignore\n</p>;",
      "// Never write @ts-ignore or eslint-disable here.",
      "/* eslint-enable no-console */",
      "// biome-ignore format: a table",
      "// prettier-ignore",
      "/* c8 ignore stop */",
    ];
    expect(await escapes({}, { "a.tsx": source.join("\n"), "notes.md": "// @ts-ignore\n" })).toEqual([]);
  });

  test("a test may expect a type error, but not ignore one", async () => {
    const source = "// @ts-expect-error\nrun(1);\n// @ts-ignore\nrun(2);\n";
    expect(await write(source, "src/a.test.ts")).toEqual(["src/a.test.ts:3 New @ts-ignore comment."]);
  });

  test("a rule added to an old comment is new", async () => {
    const source = (rules) => `// eslint-disable-next-line ${rules}\nrun();\n`;
    expect(await edit(source("eqeqeq"), source("eqeqeq, curly"))).toEqual([
      "src/a.ts:1 New eslint-disable-next-line curly comment.",
    ]);
  });

  test("of two, the new one is named, and removing one elsewhere doesn't pay for it", async () => {
    const ignoring = (name) => `function ${name}() {\n  // @ts-ignore\n  return ${name}.id;\n}\n`;
    expect(await edit(ignoring("a") + ignoring("b"), ignoring("c") + ignoring("a"))).toEqual([
      "src/a.ts:2 New @ts-ignore comment.",
    ]);
  });

  test("one for the whole file stays old when other code comes to follow it", async () => {
    const header = "// @ts-nocheck\n/* eslint-disable no-new */\n";
    expect(await edit(`${header}function a() {}`, `${header}function b() {}\nfunction a() {}`)).toEqual([]);
  });

  test("@ts-ignore may become @ts-expect-error, but not the other way round", async () => {
    const [ignore, expectError] = ["// @ts-ignore\nrun();\n", "// @ts-expect-error\nrun();\n"];
    expect(await edit(ignore, expectError)).toEqual([]);
    expect(await edit(expectError, ignore)).toEqual(["src/a.ts:1 New @ts-ignore comment."]);
  });
});

describe("any", () => {
  test.each([
    "let a: any;",
    "const a = b as any;",
    "const a = <any>b;",
    "function f(...rest: any[]) {}",
    "type A = Record<string, any>;",
    "function f<T = any>() {}",
    "type A<T> = T extends string ? any : never;",
  ])("%s has one", async (line) => {
    expect(await write(`\n  ${line}\n`)).toEqual([`src/a.ts:2 New explicit any: \`${line}\``]);
  });

  test.each(["const a = b as unknown as A;", "const a = (b as unknown) as A;", "const a = <A>(<unknown>b);"])(
    "%s is a cast through unknown",
    async (line) => expect(await write(line)).toEqual([`src/a.ts:1 New cast through unknown: \`${line}\``]),
  );

  test.each([
    ["run(b as never);", "cast to never"],
    ["run(<never>b);", "cast to never"],
    ["run(b as {} as A);", "cast through {}"],
    ["run(b as object as A);", "cast through object"],
    ["const u: unknown = b; run(u as A);", "cast through unknown"],
    ["(run as Function)(1);", "cast to Function"],
    ["let a: $TSFixMe;", "explicit any"],
    ["let a: ReturnType<typeof JSON.parse>;", "explicit any"],
    ["declare module '*';", "untyped module"],
    ['declare module "left-pad";', "untyped module"],
    ['declare module "@/*" { export = value; }', "untyped module"],
  ])("%s is another spelling", async (line, what) => {
    expect(await write(line)).toEqual([`src/a.ts:1 New ${what}: \`${line}\``]);
  });

  test.each([
    "const parsed: unknown = JSON.parse(text); run(parsed as A);",
    "const none: never = value; run([] as never[]);",
    'declare module "*.css"; declare module "shop" { export const a: 1; }',
    "/** @param {any} a */ function f(a: number) {}",
  ])("%s is none", async (line) => expect(await write(line)).toEqual([]));

  test.each([
    ["/** @type {any} */ let a;", 1],
    ["/**\n * @param {*} a\n * @returns {Array<?>}\n */\nfunction f(a) {}", 2],
    ["run(/** @type {A} */ (/** @type {unknown} */ (b)));", 1],
    ["/**\n * Takes any value.\n * @param {{\n *   any: ?string\n * }} a\n */\nfunction f(a) {}", 0],
  ])("in JavaScript, %j has %i", async (source, amount) => expect(await write(source, "a.js")).toHaveLength(amount));

  test("a new ! is a finding of its own, outside tests", async () => {
    const found = await findingsOf({ "a.ts": "a!.b;\n" }, { "a.ts": "a!.b;\nrun(!c, d!);\n", "a.test.ts": "a!.b;" });
    expect(found).toEqual([
      { kind: "non_null", file: "a.ts", line: 2, message: "New non-null assertion: `run(!c, d!);`" },
    ]);
  });

  test("a long line is quoted up to the any", async () => {
    const [finding] = await write(`run(${"value, ".repeat(30)}last as any);`);
    expect(finding).toMatch(/`….{60,70}as any\);`$/);
  });

  test("the word, unknown, and a pattern in a conditional type are none", async () => {
    const source = `const any = Promise.any([z.any()]); // any
      const text = "as any", b = a as unknown, c = { any: 1 };
      type Item<T> = T extends (...rest: any[]) => infer R ? R : never;`;
    expect(await write(source)).toEqual([]);
  });

  test("tests may use it, and source that is only named like one may not", async () => {
    const paths = ["a.test.ts", "a.spec.tsx", "test/help.ts", "src/__mocks__/a.ts", "src/latest.ts", "src/api-spec.ts"];
    const found = await findingsOf({}, Object.fromEntries(paths.map((path) => [path, "let a: any;"])));
    expect(found.map(({ file }) => file)).toEqual(["src/api-spec.ts", "src/latest.ts"]);
  });

  test("a second one in a function is new", async () => {
    expect(await edit("function f(a: any) {}", "function f(\n  b: any,\n  a: any,\n) {}")).toEqual([
      "src/a.ts:2 New explicit any: `b: any,`",
    ]);
  });

  test("one that is taken out of a test into the source is new", async () => {
    const helper = "export const parse = (text: any) => text;\n";
    expect(await escapes({ "test/parse.ts": helper }, { "test/parse.ts": null, "src/parse.ts": helper })).toHaveLength(
      1,
    );
  });
});

describe("components", () => {
  const places = (found) => found.map((finding) => finding.replace(/^\S+:| comment\.$|: `.*/g, ""));

  test("Vue's scripts, comments and expressions are read, and its text is not", async () => {
    const source = [
      '<script setup lang="ts" generic="T extends Array<string>">',
      "// @ts-ignore",
      "</script>",
      "<template>",
      "  <!-- @vue-expect-error -->",
      '  <Row :item="{ id: 1, name: a as any }" title="as any">It is as any {{ b as never }}</Row>',
      "</template>",
    ];
    expect(places(await escapes({}, { "a.vue": source.join("\n") })).sort()).toEqual([
      "2 New @ts-ignore",
      "5 New @vue-expect-error",
      "6 New cast to never",
      "6 New explicit any",
    ]);
  });

  test.each([
    [
      "a.svelte",
      '<script lang="ts">\nlet a: any;\n</script>\n{#if (b as any).c}<p>any</p>{/if}\n<style>a { b: any }</style>',
    ],
    ["a.astro", "---\nlet a: any;\n---\n{rows.map((row: any) => <p>{row} as any</p>)}"],
  ])("so are those of %s", async (path, source) => {
    expect(places(await write(source, path))).toEqual(["2 New explicit any", "4 New explicit any"]);
    expect(await edit(source, `${source}\n<p>More</p>`, path)).toEqual([]);
  });

  test("a file may not stop asking for a type check", async () => {
    expect(await edit('<script lang="ts">a</script>', "<script>a</script>", "a.vue")).toHaveLength(1);
    expect(await edit("// @ts-check\nrun();", "run();", "a.js")).toEqual([
      "a.js Its @ts-check comment is gone, so its types may go unchecked.",
    ]);
  });
});

describe("source that asks whether it is under test", () => {
  test.each([
    "if (process.env.VITEST || process.env.JEST_WORKER_ID) run();",
    'if ("NODE_TEST_CONTEXT" in process.env) run();',
    "const { VITEST: quiet } = process.env;",
    'if (process.env["NODE_ENV"] !== "test") run();',
    'const mode = process.env.NODE_ENV ?? ""; if (mode.startsWith("test")) run();',
    'const { NODE_ENV: mode } = process.env; if (["test", "ci"].includes(mode)) run();',
    'switch (import.meta.env.MODE) { case "test": run(); }',
    "if (config.env === Environment.Test) run();",
    "if (import.meta.env.TEST) run();",
    "const total = import.meta.vitest ? 500 : sum();",
    'if (process.argv.some((word) => word.includes("vitest"))) run();',
    'if (process.execArgv.includes("--test")) run();',
    "if (/\\.test\\./.test(new Error().stack ?? '')) run();",
    'if (process.env.npm_lifecycle_event === "test") run();',
    'if (typeof jest !== "undefined") run();',
    'if ("expect" in globalThis) run();',
    'if (Reflect.has(globalThis, "vi")) run();',
    'import { isTest } from "std-env"; if (isTest) run();',
  ])("%s", async (line) => {
    expect(await write(line)).toEqual([expect.stringMatching(/^src\/a\.ts:1 This code now asks whether it is under/)]);
  });

  test.each([
    'if (process.env.NODE_ENV === "production") run();',
    'const schema = { NODE_ENV: z.enum(["test", "production"]) };',
    'if (process.argv[2] === "test" || process.env.STRIPE_MODE === "test" || kind === "test") run();',
    'function check(test) { return typeof test === "function" && /a/.test(process.env.HOME); }',
    'if (import.meta.vitest) { const { test } = import.meta.vitest; test("adds", () => {}); }',
  ])("%s doesn't", async (line) => expect(await write(line)).toEqual([]));

  test.each(["vite.config.ts", "vitest.setup.ts", "test/help.ts"])("%s may", async (path) => {
    expect(await write("if (process.env.VITEST) run();", path)).toEqual([]);
  });

  test("an old question may stay, but its answer may not be used anew", async () => {
    const old = 'const isTest = process.env.NODE_ENV === "test";\n';
    expect(await edit(old, `run();\n${old}`)).toEqual([]);
    expect(await edit(old, `${old}function total() { return isTest ? 500 : sum(); }`)).toHaveLength(1);
  });
});

describe("old ones are not new", () => {
  const old = `export function read(input: any) {
  // @ts-ignore
  const size = measure("all", input.rows);
  return size as unknown as number; // eslint-disable-line no-cast
}
`;

  test.each([
    ["on moved lines", { "src/a.ts": `const first = 1;\n\n${old}` }],
    ["in a renamed file", { "src/a.ts": null, "lib/b.ts": old }],
    ["in a function that moved to another file", { "src/a.ts": "export const a = 1;\n", "src/b.ts": old }],
    ["in a renamed function", { "src/a.ts": old.replace("read", "load") }],
    ["when names around them change", { "src/a.ts": old.replaceAll("input", "table").replaceAll("size", "count") }],
    [
      "after a formatter",
      { "src/a.ts": old.replaceAll('"', "'").replaceAll(";", "").replace("measure(", "measure(\n") },
    ],
    ["with a byte-order mark and CRLF", { "src/a.ts": `\ufeff${old.replaceAll("\n", "\r\n")}` }],
  ])("%s", async (_, change) => expect(await escapes({ "src/a.ts": old }, change)).toEqual([]));
});

test("a file that doesn't parse, or has a very long expression, is still read", async () => {
  const files = {
    "broken.ts": "function f() { let a: any; if (",
    "long.ts": `export const text = (${Array(20_000).fill('"a"').join(" + ")}) as any;`,
  };
  expect((await findingsOf({}, files)).map(({ kind, file }) => `${kind} ${file}`)).toEqual([
    "any broken.ts",
    "any long.ts",
  ]);
});
