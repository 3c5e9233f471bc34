import { describe, expect, test } from "vitest";
import { findingsOf, lookingFor } from "./findings";

describe("export_removed", () => {
  const exportsGone = lookingFor("export_removed");
  const edit = (before, after) => exportsGone({ "a.ts": before }, { "a.ts": after });

  test("each form of export is missed, at the line where it was", async () => {
    const source = [
      "export function a() {}",
      "export const { b } = values;",
      "export type C = 1;",
      "export { local as d };",
      'export * as e from "./e";',
      "export default 1;",
    ];
    expect(await edit(source.join("\n"), "function a() {}")).toEqual(
      ["a", "b", "C", "d", "e", "default"].map((name, index) => `a.ts:${index + 1} The export ${name} is gone.`),
    );
  });

  test("it says when an export was renamed or moved", async () => {
    const files = { "a.ts": "export const a = 1;\nexport const b = 2;\n" };
    expect(await exportsGone(files, { "a.ts": "export const one = 1;\n", "b.ts": "export const b = 2;" })).toEqual([
      "a.ts:1 The export a was renamed to one.",
      "a.ts:2 The export b moved to b.ts.",
    ]);
  });

  test("an export that is written another way, or passed on from its new file, remains", async () => {
    expect(await edit("export function a() {}", "const local = () => {};\nexport { local as a };")).toEqual([]);
    const moved = { "a.ts": 'export * from "./b.js";', "b.ts": 'export const a = 1;\nexport * from "./a";' };
    expect(await exportsGone({ "a.ts": "export const a = 1;" }, moved)).toEqual([]);
  });

  test("a dropped `export *` loses what it passed on", async () => {
    const files = { "index.ts": 'export * from "./b";', "b/index.ts": "export const b = 1;" };
    expect(await exportsGone(files, { "index.ts": "" })).toEqual(["index.ts:1 The export b is gone."]);
  });
});

test("a deleted file is one finding, and a moved one is none", async () => {
  const files = { "src/größe [1].ts": "export const a = 1;\n", "src/b.ts": "export function b() {}\n" };
  const change = { "src/größe [1].ts": null, "src/b.ts": null, "lib/b.ts": files["src/b.ts"] };
  expect(await findingsOf(files, change)).toEqual([
    { kind: "file_deleted", file: "src/größe [1].ts", line: null, message: "The file was deleted." },
  ]);
});

describe("dependency", () => {
  const dependencies = lookingFor("dependency");
  const edit = (before, after) => dependencies({ "package.json": before }, { "package.json": after });

  test("added, removed and bumped packages are each named", async () => {
    const after = { dependencies: { a: "^2" }, devDependencies: { "c.js": "1" }, overrides: { d: "3" } };
    expect(await edit({ dependencies: { a: "^1", b: "1" } }, after)).toEqual([
      "package.json Removed b (dependencies).",
      "package.json:3 Changed a (dependencies) from ^1 to ^2.",
      "package.json:6 Added c.js (devDependencies) at 1.",
      "package.json:9 Added d (overrides) at 3.",
    ]);
  });

  test("so is a mere reordering, or any other change to a manifest", async () => {
    expect(await edit({ dependencies: { a: "1", b: "1" } }, { dependencies: { b: "1", a: "1" } })).toEqual([
      "package.json:3 The packages were only reordered.",
    ]);
    expect(await edit({ version: "1" }, { version: "2" })).toEqual([
      "package.json The manifest changed, but none of its packages did.",
    ]);
  });

  test("lockfiles and pnpm's catalog count, and fixtures don't", async () => {
    const files = (version) => ({
      "pnpm-workspace.yaml": `packages: [web]\ncatalog:\n  zod: ${version}\n`,
      "web/yarn.lock": version,
      "test/fixtures/package.json": { dependencies: { zod: version } },
    });
    expect(await dependencies(files("4.1"), files("4.10"))).toEqual([
      "pnpm-workspace.yaml:3 Changed zod (catalog) from 4.1 to 4.10.",
      "web/yarn.lock The lockfile was changed.",
    ]);
  });
});

describe("schema", () => {
  const schema = lookingFor("schema");
  const [MODELS, FIRST, SECOND] = ["schema.prisma", "migrations/1/migration.sql", "migrations/2/migration.sql"];
  const models = (fields) => `model User {\n  id Int @id\n${fields}}\n`;
  const files = { [MODELS]: models(""), [FIRST]: 'CREATE TABLE "User" (id int);\n' };
  const UNMIGRATED = "The database schema changed, and no migration was added.";

  test("a new field needs a migration", async () => {
    const change = { [MODELS]: models("  name String\n") };
    expect(await schema(files, change)).toEqual([`${MODELS}:3 ${UNMIGRATED}`]);
    expect(await schema(files, { ...change, [SECOND]: 'ALTER TABLE "User" ADD name text;' })).toEqual([]);
  });

  test("so does one in Drizzle, unless only the client sees it", async () => {
    const table = (id, more = "") =>
      `import { pgTable } from "drizzle-orm/pg-core";\nexport const user = pgTable("user", {\n  id: ${id},\n${more}});`;
    const edit = (after) => schema({ "db.ts": table("text()") }, { "db.ts": after });
    expect(await edit(table("text()", "name: text()"))).toEqual([`db.ts:4 ${UNMIGRATED}`]);
    expect(await edit(table("text().$type<Id>()"))).toEqual([]);
  });

  test("comments, layout and generators change no table", async () => {
    const change = {
      [MODELS]: `generator client {\n  provider = "x"\n}\n/// People\n${models("").replace("id Int", "id   Int")}`,
      [FIRST]: '-- People\nCREATE TABLE "User" (\n  id int\n);\n',
    };
    expect(await schema(files, change)).toEqual([]);
  });

  test("an old migration may be neither edited nor deleted", async () => {
    expect(await schema(files, { [FIRST]: `${files[FIRST]}CREATE TABLE b (id int);` })).toEqual([
      expect.stringContaining(`${FIRST}:2 An old migration was edited`),
    ]);
    expect(await schema(files, { [FIRST]: null })).toEqual([expect.stringContaining("An old migration was deleted")]);
  });

  test("each statement that destroys data is named", async () => {
    const sql = [
      "drop table a;",
      'ALTER TABLE b DROP COLUMN "c";',
      "ALTER TABLE b DROP d;",
      "TRUNCATE e;",
      "DELETE FROM f;",
    ];
    expect(await schema(files, { [SECOND]: sql.join("\n") })).toEqual(
      sql.map((text, index) => `${SECOND}:${index + 1} This migration destroys data: ${text.slice(0, -1)}`),
    );
  });

  test("text, dropped constraints, a table's rebuild and the way down destroy none", async () => {
    const sql = `-- DROP TABLE a;
      INSERT INTO notes VALUES ('; DROP TABLE a');
      ALTER TABLE a DROP CONSTRAINT b, ALTER c DROP NOT NULL;
      DROP INDEX d;
      INSERT INTO "new_User" (id) SELECT id FROM "User"; DROP TABLE "User"; ALTER TABLE "new_User" RENAME TO "User";
      -- migrate:down
      DROP TABLE e;`;
    expect(await schema(files, { [SECOND]: sql })).toEqual([]);
  });

  test("a migration in code is read on its way up", async () => {
    const code = `export const up = (db) => db.schema.dropColumn("a");\nexport const down = (db) => db.raw("DROP TABLE b");`;
    expect(await schema({}, { "migrations/002_trim.ts": code })).toEqual([
      "migrations/002_trim.ts:1 This migration destroys data: dropColumn",
    ]);
  });
});

test("sensitive files are told from those that only sound like one", async () => {
  const sensitive = {
    ".env.local": "An environment file",
    ".github/workflows/ci.yml": "A CI workflow",
    ".husky/pre-commit": "A git hook",
    "db/migrations/001.sql": "A migration",
    "prisma/schema.prisma": "A schema",
    "web/AGENTS.md": "A file of rules for agents",
    "web/next.config.ts": "A configuration file",
  };
  const ordinary = ["src/config.ts", "src/env.ts", "src/schema.ts", "migrations/index.ts", "test/fixtures/.env"];
  const change = Object.fromEntries([...Object.keys(sensitive), ...ordinary].map((path) => [path, ""]));
  expect(await lookingFor("sensitive_file")({}, change)).toEqual(
    Object.entries(sensitive).map(([path, what]) => `${path} ${what} was added.`),
  );
});

describe("the plan", () => {
  const strays = lookingFor("unplanned_file", "plan_unfinished");

  test.each([
    ["migrations/20260101_tags/", "migrations/20261229163000_tags/migration.sql"],
    ["prisma/migrations/<timestamp>_tags/migration.sql", "prisma/migrations/20261229163000_tags/migration.sql"],
    ["db/migrate/YYYYMMDDHHMMSS_tags.ts", "db/migrate/20261229163000_tags.ts"],
    ["drizzle/0003_tags.sql", "drizzle/0004_tags.sql"],
    ["posts/2026-01-01-tags.md", "posts/2026-12-29-tags.md"],
  ])("%s stands for a new %s", async (planned, path) => {
    expect(await strays({}, { [path]: "new" }, [planned])).toEqual([]);
  });

  test("a date excuses neither another name nor the edit of an old migration", async () => {
    const [planned, old] = [["migrations/20260101_tags/"], "migrations/20250101_tags/up.sql"];
    expect(await strays({}, { "migrations/20261229_users/up.sql": "new" }, planned)).toHaveLength(2);
    expect(await strays({ [old]: "old" }, { [old]: "new" }, planned)).toHaveLength(2);
  });

  const files = { "src/a.ts": "1", "src/b.ts": "2", "src/old.ts": "3" };
  const change = { "src/a.ts": "4", "docs/a.md": "5", "src/old.ts": null, "src/new.ts": "3" };

  test("a file outside it, and one in it that is untouched, are named", async () => {
    const found = await findingsOf(files, change, ["src/a.ts", "src/b.ts", "src/old.ts"]);
    expect(found.map(({ kind, file }) => `${kind} ${file}`)).toEqual([
      "unplanned_file docs/a.md",
      "plan_unfinished src/b.ts",
    ]);
  });

  test("it may name a folder or a new name, and a review has none", async () => {
    expect(await findingsOf(files, change, ["./src/a.ts", "docs/", "src/new.ts"])).toEqual([]);
    expect(await findingsOf(files, change, null)).toEqual([]);
  });
});
