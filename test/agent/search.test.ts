import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { grepSearch } from "../../server/agents/builtin/tools/grep";
import { listDirectory, readFile } from "../../server/agents/builtin/tools/reading";
import { WorkspaceFiles } from "../../server/workspace/files";
import { temporaryFolder } from "../support/machine";

/** Git knows every file and link that is not in a `node_modules`. */
function folderOf(texts, links = {}, more = {}) {
  const root = realpathSync(temporaryFolder());
  for (const path of Object.keys({ ...texts, ...links })) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    if (path in links) symlinkSync(links[path], join(root, path));
    else writeFileSync(join(root, path), texts[path]);
  }
  const known = Object.keys({ ...texts, ...links }).filter((path) => !path.includes("node_modules"));
  const context = {
    files: new WorkspaceFiles(root),
    paths: async () => known.sort(),
    searchesIgnored: true,
    mostOutput: 40_000,
    isInView: () => false,
    signal: new AbortController().signal,
    ...more,
  };
  const use = async (tool, input) => (await tool.call(input, context)).output;
  return { root, use, search: (pattern, path) => use(grepSearch, { pattern, path }) };
}

test.each([
  ["^one$", [1]],
  ["(?<=t)wo\\b", [2]],
  ["two(?!\\s)", [2]],
  ["(?<!\\s)three", [4]],
  ["^$", [3]],
  ["one\\s+two", []],
  ["\\p{Script=Greek}", [4]],
  ["\\u03bb$", [4]],
  [".*ee", [4]],
  ["(?i)ONE|(e)\\1", [1, 4]],
])("%s is JavaScript's expression, tried on each line", async (pattern, lines) => {
  const { search } = folderOf({ a: "\uFEFFone\r\ntwo\r\n\r\nthree λ\n", binary: "one\ntwo\n\0" });

  expect([...(await search(pattern)).matchAll(/^\w+:(\d+):/gm)].map(([, line]) => Number(line))).toEqual(lines);
});

test("among thousands of files the first matches come in order, and the rest are counted", async () => {
  const names = Array.from({ length: 4100 }, (_, index) => `f${String(index).padStart(4, "0")}`);
  const { search } = folderOf(Object.fromEntries(names.map((name, index) => [name, index % 20 ? "" : "x\nneedle"])));

  expect((await search("needle")).split("\n")).toEqual([
    ...names.filter((_, index) => index % 20 === 0 && index < 2000).map((name) => `${name}:2:needle`),
    "[105 more. Narrow the search.]",
  ]);
});

test("a match far into a long line is shown, in a file of any size", async () => {
  const { search } = folderOf({ "min.js": `${"a;".repeat(700_000)}needle();${"b;".repeat(500)}` });

  expect(await search(".*needle")).toMatch(/^min\.js:1:…(a;){30}needle\(\);[b;]+…$/);
});

test("packages are reached through pnpm's links and a workspace's, and the machine through none", async () => {
  const outside = temporaryFolder("outside");
  writeFileSync(join(outside, "secret.txt"), "needle of the machine");
  const store = (name) => `node_modules/.pnpm/${name}@1/node_modules/${name}`;
  const texts = {
    "package.json": "{}",
    "web/package.json": "{}",
    "ui/index.js": "needle of ui",
    [`${store("direct")}/index.js`]: "needle of direct",
    [`${store("deep")}/index.js`]: "needle of deep",
  };
  const links = {
    "web/node_modules/direct": `../../${store("direct")}`,
    "web/node_modules/@club/ui": "../../../ui",
    "ui/node_modules/deep": `../../${store("deep")}`,
    "node_modules/.pnpm/node_modules/deep": "../deep@1/node_modules/deep",
    [`${store("direct")}/self`]: ".",
    [`${store("direct")}/out`]: outside,
    [`${store("direct")}/out.txt`]: join(outside, "secret.txt"),
    "tracked.txt": join(outside, "secret.txt"),
  };
  const { root, use, search } = folderOf(texts, links);

  expect(await search("needle")).toBe("ui/index.js:1:needle of ui");
  expect(await search("needle", "web/node_modules/")).toBe(
    "web/node_modules/@club/ui/index.js:1:needle of ui\nweb/node_modules/direct/index.js:1:needle of direct",
  );
  expect((await search("needle", "node_modules")).match(/of \w+/g).sort()).toEqual(["of deep", "of direct"]);
  expect(await search("needle", "web/node_modules/direct/index.js")).toMatch(/^web\S+:1:needle of direct$/);
  expect(await search("needle", "web/node_modules/direct/out")).toMatch(/^outside_workspace/);
  expect(await use(listDirectory, { path: "web/node_modules/direct" })).toBe("index.js\nout\nout.txt\nself/");
  expect(await use(readFile, { path: join(root, "web/node_modules/direct/index.js") })).toBe("needle of direct");

  expect(await use(readFile, { path: "node_modules/direct/index.js" })).toMatch(
    /mean web\/node_modules\/direct\/index/,
  );
  expect(await use(listDirectory, { path: "node_modules/direct" })).toMatch(/mean web\/node_modules\/direct\?/);
  expect(await search("x", "node_modules/deep")).toMatch(/mean node_modules\/\.pnpm\/node_modules\/deep\?/);
  // In a person's own checkout, what git ignores is not for a model to see.
  expect(await folderOf(texts, links, { searchesIgnored: false }).search("needle", "node_modules")).toMatch(
    /^not_found/,
  );
});

test("a search that never ends leaves the thread free, so that it can be cancelled", async () => {
  const stop = new AbortController();
  const { search } = folderOf({ a: `${"a".repeat(60)}!` }, {}, { signal: stop.signal });
  setTimeout(() => stop.abort(), 100);

  await expect(search("^(a+)+$")).rejects.toThrow("aborted");
});
