import { describe, expect, test } from "vitest";
import { findingsOf, lookingFor } from "./findings";

const escapes = lookingFor("suppression", "any");
const edit = (before, after, path = "src/a.ts") => escapes({ [path]: before }, { [path]: after });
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
