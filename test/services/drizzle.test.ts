import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openProject } from "../support/gate";
import { canTestContainment } from "../support/machine";
import { asAgent, checkOf } from "./projects";

const JOURNAL = "db/out/meta/_journal.json";
const SECOND = "db/out/0001_second.sql";

const schema = (columns = "") => ({
  "db/schema.js": `import { integer, pgTable, text } from "drizzle-orm/pg-core";
export const notes = pgTable("notes", { id: integer().primaryKey(), ${columns} });`,
});

describe.runIf(canTestContainment())("Drizzle", () => {
  let project, base, change;

  /** The change, with the migration that the agent's command makes for it. */
  async function generated(from, files, name) {
    await asAgent(from, `drizzle-kit generate --name ${name}`, files);
    const { checkout, files: inWorkspace } = project.workspace;
    return Object.fromEntries((await checkout.changedPaths()).map((path) => [path, inWorkspace.readText(path)]));
  }

  beforeAll(async () => {
    project = await openProject({
      ".gitignore": "node_modules\n",
      "package.json": { dependencies: { "drizzle-kit": "*", "drizzle-orm": "*" } },
      "holdpoint.json": { checks: { other: "exit 0" } },
      "drizzle.config.ts": `export default { dialect: "postgresql", casing: "snake_case", schema: "./db/schema.js", out: "./db/out" };`,
      ...schema(),
    });
    base = await project.base(await generated(await project.base(), {}, "first"));
    change = await generated(base, schema("pageTitle: text()"), "second");
  });
  afterAll(() => project.close());

  test("the migration that its tool has made passes", async () => {
    expect(change[SECOND]).toContain("page_title");
    expect(checkOf(await base.gate(change)).outcome).toBe("passed");
  });

  test.each([
    ["is missing", () => schema("pageTitle: text()"), /migrations don't make it[^]*ADD COLUMN "page_title" text/],
    [
      "gives another type",
      () => ({ ...change, [SECOND]: "ALTER TABLE notes ADD page_title integer;" }),
      /notes.page_title is integer after the migrations, and text in the schema/,
    ],
    [
      "is dated too early",
      () => ({ ...change, [JOURNAL]: change[JOURNAL].replace(/\d+(?=,\s+"tag": "0001)/, "5") }),
      /Drizzle would skip 0001_second/,
    ],
    ["is not in the journal", () => ({ [SECOND]: "SELECT 1;" }), /second.sql would never be run/],
  ])("one that %s fails", async (_, files, cause) => {
    expect((await base.gate(files())).feedback).toMatch(cause);
  });
});
