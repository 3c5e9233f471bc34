import { expect, test } from "vitest";
import { parserWithLinks } from "../../components/questions/linking-parser";
import { pathsIn } from "../../server/core/views/citations";
import { searchPaths } from "../../server/core/views/path-search";
import { describeEvent } from "../../server/core/views/timeline";

const FILES = [
  "a.ts",
  "src/a.ts",
  "src/a.tsx",
  "src/__tests__/a.ts",
  "app/(shop)/[id]/page.tsx",
  "my notes.md",
  "test",
];

function linksIn(markdown) {
  const html = parserWithLinks("run", pathsIn(markdown, FILES)).render(markdown);
  return [...html.matchAll(/href="(.*?)"/g)].map(([, href]) => {
    const params = new URL(href.replaceAll("&amp;", "&"), "http://holdpoint").searchParams;
    return [...params.values()].join(" ");
  });
}

test.each([
  ["See src/a.ts.", ["src/a.ts"]],
  ["(./src/a.ts:12), src/a.tsx:3-9 and a.ts:4:7", ["src/a.ts 12", "src/a.tsx 3-9", "a.ts 4"]],
  ["`src/a.ts:3–9` and **a.ts#L1-L2**", ["src/a.ts 3-9", "a.ts 1-2"]],
  ["[here](src/a.ts#L5), [a.ts:6](./a.ts) and [notes](my%20notes.md:2)", ["src/a.ts 5", "a.ts 6", "my notes.md 2"]],
  ["src/__tests__/a.ts:1 and app/(shop)/[id]/page.tsx:2", ["src/__tests__/a.ts 1", "app/(shop)/[id]/page.tsx 2"]],
  ["A test runs `npm test`, which is `test`.", ["test"]],
  ["lib/a.ts, data.ts, src/a.ts.bak, ../a.ts and https://example.test/a.ts", []],
  ["[a](https://example.test/a.ts) [b](javascript:alert(1)) [c](b.ts) [d]() <a href='//example.test'>", []],
])("the links in %s", (markdown, links) => {
  expect(linksIn(markdown)).toEqual(links);
});

test("a file's name can't become markup", () => {
  const path = '"><img src=x>.ts';

  expect(parserWithLinks("run", [path]).render(`See ${path} and \`${path}\``)).not.toContain("<img");
});

test.each([
  ["", ["app/", "src/", "a.ts"]],
  ["A.T", ["a.ts", "src/a.ts", "src/a.tsx"]],
  ["src/", ["src/a.ts", "src/a.tsx", "src/__tests__/"]],
  ["shoppage", ["app/(shop)/[id]/page.tsx"]],
  ["zz", []],
])("@%s completes to the nearest paths", (typed, paths) => {
  expect(searchPaths(FILES.slice(0, -1), typed, 3).toSorted()).toEqual(paths.toSorted());
});

test("a reply with only reasoning beside its call still has words to show", () => {
  const parts = [
    { type: "reasoning", text: "The test comes first." },
    { type: "tool-call", callId: "1", name: "read_file", input: "{}" },
  ];

  expect(describeEvent({ type: "model.replied", parts })).toEqual({ title: "Model", thought: "The test comes first." });
});
