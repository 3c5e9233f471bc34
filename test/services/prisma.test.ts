import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { reportOn } from "../../server/gate/base-report";
import { knowBase } from "../../server/gate/baseline";
import { coverageOf } from "../../server/gate/coverage";
import { StageLog } from "../../server/system/stage-log";
import { openProject } from "../support/gate";
import { canTestContainment } from "../support/machine";
import { asAgent, checkOf, FIRST, migration, prismaProject, prismaSchema, QUERY } from "./projects";

const withTitle = prismaSchema("postgresql", "title String");
const ADD_TITLE = 'ALTER TABLE "Note" ADD COLUMN "title" TEXT NOT NULL;';

describe.runIf(canTestContainment())("Prisma on PostgreSQL", () => {
  let project, base;
  beforeAll(async () => {
    project = await openProject({ ...prismaProject("postgresql"), ...QUERY });
    base = await project.base();
  });
  afterAll(() => project.close());

  test("making the database is a stage of the base, and part of what is covered", async () => {
    const begun = [];
    const context = { ...(await base.contextOf()), stages: new StageLog(({ running }) => begun.push(running?.name)) };

    const { baseline } = await knowBase(context);

    expect(begun).toContain("database");
    expect(reportOn(baseline).rows[0]).toMatchObject({
      name: "database",
      passed: true,
      found: "PostgreSQL with 1 migration",
    });
    expect((await coverageOf(context, baseline)).covered.join()).toMatch(/fresh database, at NOTES_URL.*must apply/);
  });

  test("each check gets a copy of its own, with the change's migrations", async () => {
    const insert = `node query.js "INSERT INTO \\"Note\\" VALUES (1, 'a')"`;
    const checking = await project.base({}, { checks: { first: insert, second: insert } });

    const result = await checking.gate({
      ...withTitle,
      ...migration("2_title", `\uFEFF${ADD_TITLE}\r\nREINDEX TABLE CONCURRENTLY "Note";`),
    });

    expect(result.outcomes).toMatchObject({ migrations: "passed", first: "passed", second: "passed" });
    expect(result.verdict.findings).toContainEqual({
      kind: "schema",
      file: "prisma/migrations/2_title/migration.sql",
      line: 1,
      message: expect.stringContaining("fails if Note has rows"),
    });
  });

  test.each([
    [
      "is missing",
      withTitle,
      /Added column `title`[^]*This SQL is missing:\nALTER TABLE "Note" ADD COLUMN +"title" TEXT NOT NULL;/,
    ],
    [
      "doesn't apply",
      migration("2_bad", 'ALTER TABLE "Notes" ADD x TEXT'),
      /2_bad fails on the base's database.*\n.*"Notes" does not exist/,
    ],
    [
      "was put into an old one",
      { ...withTitle, ...migration("1_first", FIRST + ADD_TITLE) },
      /have run 1_first already/,
    ],
    [
      "sorts before the one that it needs",
      { ...withTitle, ...migration("0_early", ADD_TITLE) },
      /0_early fails on an empty database/,
    ],
    [
      "lies where Prisma doesn't look",
      { ...withTitle, "prisma/migrations/title.sql": ADD_TITLE },
      /title.sql would never be run/,
    ],
    ["has a schema that isn't valid", prismaSchema("postgresql", "title Strnig"), /can't be read[^]*Strnig/],
  ])("a migration that %s is sent back with the cause", async (_, change, cause) => {
    const { outcomes, feedback } = await base.gate(change);

    expect(outcomes).toMatchObject({ migrations: "failed", other: "not_run" });
    expect(feedback).toMatch(cause);
  });

  test("a schema that a change hides is unchecked", async () => {
    const { verdict } = await base.gate({
      "prisma/schema.prisma": null,
      "prisma/schema.txt": withTitle["prisma/schema.prisma"],
    });

    expect(verdict.findings).toContainEqual(
      expect.objectContaining({ kind: "unchecked", message: expect.stringContaining("is no longer found") }),
    );
  });

  test("a schema that moves to another package is held to the base's database", async () => {
    const { "package.json": manifest } = prismaProject("postgresql");
    const members = { "package.json": { ...manifest, workspaces: ["db"] }, "db/package.json": { name: "db" } };
    const moved = Object.entries({ ...withTitle, ...migration("1_first", FIRST + ADD_TITLE) }).flatMap(
      ([path, text]) => [
        [path, null],
        [`db/${path}`, text],
      ],
    );

    const { feedback } = await base.gate({ ...members, ...Object.fromEntries(moved), "prisma.config.js": null });

    expect(feedback).toMatch(/have run 1_first already/);
  });

  test("the check runs only for a change to the schema, and yields to the project's own", async () => {
    const off = await project.base({
      "holdpoint.json": { prepare: [], checks: { other: "exit 0", migrations: "true" } },
    });
    const own = await project.base({}, { checks: { migrations: "exit 0" } });

    expect(checkOf(await base.gate({ "a.js": "" }))).toBeUndefined();
    expect(checkOf(await off.gate(withTitle)).outcome).toBe("not_run");
    expect(checkOf(await own.gate(withTitle))).toMatchObject({ outcome: "passed", message: "Exited with code 0." });
  });

  test("a difference that the base has is excused, and no other", async () => {
    const drifted = await project.base(withTitle);
    const withBody = prismaSchema("postgresql", "title String\n  body String?");

    const right = await drifted.gate({ ...withBody, ...migration("2_body", 'ALTER TABLE "Note" ADD body TEXT') });
    const wrong = await drifted.gate(withBody);

    expect(checkOf(right).outcome).toBe("preexisting");
    expect(wrong.feedback).toContain("Added column `body`");
    expect(wrong.feedback).not.toContain("Added column `title`");
  });

  test("a base that can't be migrated here leaves a change to its schema unchecked", async () => {
    const stuck = await project.base(migration("2_extension", "CREATE EXTENSION nowhere"));

    const { verdict } = await stuck.gate(withTitle);

    expect(verdict.findings).toContainEqual(
      expect.objectContaining({ kind: "unchecked", message: expect.stringContaining("Install that extension") }),
    );
  });

  test("Prisma's own command line sees a difference, and writes the migration that ends it", async () => {
    const diff = "prisma migrate diff --from-config-datasource --to-schema prisma/schema.prisma --exit-code";
    const script = `${diff}; echo "exit $?"; prisma migrate dev --name title && cat prisma/migrations/*_title/*`;

    const { output } = await asAgent(base, script, withTitle);

    expect(output).toMatch(/Added column `title`\s+exit 2[^]*in sync[^]*ADD COLUMN +"title" TEXT NOT NULL;$/);
  });

  test("a client that would load the native query engine can query", async () => {
    // This is how the clients of Prisma 4 to 6 call it.
    const client = `const library = { exports: {} };
      process.dlopen(library, process.env.PRISMA_QUERY_ENGINE_LIBRARY);
      const datamodel = 'datasource db {\\nprovider = "postgres"\\nurl = env("NOTES_URL")\\n}\\nmodel Note {\\nid Int @id\\n}';
      const engine = new library.exports.QueryEngine({ datamodel, configDir: process.cwd(), logLevel: "error", engineProtocol: "json" }, () => {});
      const query = { arguments: { data: { id: 7 } }, selection: { $scalars: true } };
      const create = () => engine.query(JSON.stringify({ modelName: "Note", action: "createOne", query }), "{}");
      await engine.connect("{}");
      console.log(await create(), await create());`;

    const { output } = await asAgent(base, "NODE_OPTIONS=--no-warnings node client.js", { "client.js": client });

    expect(output).toMatch(/"createOneNote":\{"id":7\}.*P2002/s);
  });

  test("with the network on, the server is still one of its own, and wants its password", async () => {
    const guess = "NOTES_URL=$(echo $NOTES_URL | sed 's/:[0-9a-f]*@/:postgres@/') node query.js 'SELECT 1'";

    const { output } = await asAgent(
      base,
      `node query.js 'SELECT count(*) FROM "Note"'; ${guess}`,
      {},
      { network: true },
    );

    expect(output).toMatch(/^0\n[^]*password authentication failed/);
  });

  test("an address that a person passes on in Settings is left alone", async () => {
    expect((await asAgent(base, "echo $NOTES_URL", {}, { env: { NOTES_URL: "theirs" } })).output).toBe("theirs");
  });
});
