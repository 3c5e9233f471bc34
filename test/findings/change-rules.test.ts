import { describe, expect, test } from "vitest";
import { protectedBy } from "../../server/core/model/protected-paths";
import { findConflictMarkers } from "../../server/findings/conflict-markers";

describe("conflict markers", () => {
  const CONFLICT = "<<<<<<< HEAD\nours\n||||||| base\nold\n=======\ntheirs\n>>>>>>> topic\n";
  const lines = (path, after, before = "") => findConflictMarkers([{ path, before, after }]).map(({ line }) => line);

  test.each([
    ["README.md", CONFLICT, [1, 3, 7]],
    ["Dockerfile", "FROM node\n>>>>>>> topic\n", [2]],
    ["ci.yml", "a: 1\n=======\na: 2\n", [2]],
    ["a.js", "run(1);\n=======\nrun(2);\n", [2]],
    ["a.ts", "const text = `\n<<<<<<<\n`;\n", [2]],
    ["a.css", "<<<<<<<<< inner\na {}\n>>>>>>>>> outer\n", [1, 3]],
  ])("are found in %s", (path, text, found) => expect(lines(path, text)).toEqual(found));

  test.each([
    ["README.md", "A long title\n=======\n"],
    ["guide.md", "    <<<<<<< HEAD\nGit writes `<<<<<<< HEAD`.\n"],
    ["a.ts", "const page = `\nA long title\n=======\ntext\n`;\n/*\nAnother title\n=======\n*/\n"],
    ["banner.sh", "<<<<<<<<<<<<<<<<\n================\n>>>>>>>>>>>>>>>>\n"],
  ])("what only looks like one in %s is none", (path, text) => expect(lines(path, text)).toEqual([]));

  test("those on the base may stay or move, but excuse no more", () => {
    expect(lines("git.md", `Intro\n${CONFLICT}`, CONFLICT)).toEqual([]);
    expect(lines("git.md", `${CONFLICT}<<<<<<< HEAD\nmine\n`, CONFLICT)).toEqual([8]);
    const moved = [
      { path: "a.md", before: CONFLICT, after: "" },
      { path: "b.md", before: "", after: CONFLICT },
    ];
    expect(findConflictMarkers(moved)).toEqual([]);
  });
});

describe("protected paths", () => {
  const PATHS = ["migrations/1.sql", "migrations/README.md", "db/migrations/2.sql", "src/a.ts", "app/[id]/page.tsx"];

  test.each([
    [
      ["migrations", "!migrations/README.md"],
      ["migrations/1.sql", "db/migrations/2.sql"],
    ],
    [
      ["!migrations/README.md", "/migrations/"],
      ["migrations/1.sql", "migrations/README.md"],
    ],
    [["*.sql", "!db"], ["migrations/1.sql"]],
    [["!src"], []],
    [
      ["./src", "app/[id]"],
      ["src/a.ts", "app/[id]/page.tsx"],
    ],
    [["**/*.{ts,md}"], ["migrations/README.md", "src/a.ts"]],
  ])("%j protects %j", (patterns, held) => expect(PATHS.filter(protectedBy(patterns))).toEqual(held));

  test("a task's exception can't lift what the project protects", () => {
    expect(PATHS.filter(protectedBy(["src"], ["!src/a.ts"]))).toEqual(["src/a.ts"]);
  });
});
