import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@libsql/client";
import { expect, test } from "vitest";
import { pendingPostgres, pendingSqlite } from "../../prisma/schema-engine";
import { postgresSchema } from "../../scripts/postgres-schema.js";
import { openDatabase } from "../../server/store/database";
import { searchHistory } from "../../server/store/history";
import { RunLog } from "../../server/store/log";
import { databaseFile, migrate, readListing } from "../../server/store/sqlite-file";
import { readMetrics } from "../../server/store/rollups";
import { getView } from "../../server/store/run-queries";
import { temporaryFolder } from "../support/machine";

async function migrated() {
  const file = join(temporaryFolder(), "test.db");
  await migrate(file);
  return file;
}

test("the migrations give exactly the schema, and a schema that has drifted is noticed", async () => {
  const file = await migrated();
  await migrate(file);
  const drifted = readFileSync("prisma/schema.prisma", "utf8").replace("model Blob {", "model Blob {\n  size Int?");

  expect(await pendingSqlite(file)).toBeNull();
  expect(await pendingSqlite(file, drifted)).toContain('ADD COLUMN "size"');
});

test("so do PostgreSQL's, for the models that it shares with SQLite and for its own", async () => {
  const drifted = postgresSchema().replace(/model (Blob|Worker) \{/g, "$&\n  size Int?");

  // Starting PGlite takes seconds, so one comparison shows both: this drift is noticed, and nothing else differs.
  const statements = (await pendingPostgres(drifted)).split("\n").filter((line) => /^[^-]/.test(line));

  expect(statements).toEqual([
    expect.stringMatching(/^ALTER TABLE \S*"Blob" ADD COLUMN +"size" INTEGER;$/),
    expect.stringMatching(/^ALTER TABLE \S*"Worker" ADD COLUMN +"size" INTEGER;$/),
  ]);
});

test("a database of the first version opens whole, and its runs are found as before", async () => {
  const home = temporaryFolder();
  const client = createClient({ url: `file:${join(home, "holdpoint.db")}` });
  await client.executeMultiple(readFileSync("prisma/migrations/0001_init/migration.sql", "utf8"));
  await client.executeMultiple(readFileSync("test/store/first-version.sql", "utf8"));
  const events = (await client.execute("SELECT * FROM Event")).rows;
  const runs = (await client.execute("SELECT id, row, view FROM Run ORDER BY number DESC")).rows;

  // `holdpoint list` reads the file by itself only once both the tables and the views are up to date.
  expect(await readListing(databaseFile(home))).toBeNull();
  const database = await openDatabase(home);
  expect(await readListing(databaseFile(home))).toBeNull();
  await new RunLog(database).refreshProjections();
  // What each person has not seen is no longer part of a view. None of these runs had been reviewed.
  const views = runs.map(({ view }) => JSON.parse(view.replace('"leftSinceReview":null,', "")));
  expect((await readListing(databaseFile(home))).views).toMatchObject(views);

  expect((await client.execute("SELECT * FROM Event")).rows).toEqual(events);
  const copy = createClient({ url: `file:${join(home, "holdpoint.db.before-0002_search_terms")}` });
  expect((await copy.execute("SELECT id, row, view FROM Run ORDER BY number DESC")).rows).toEqual(runs);
  copy.close();
  const search = async (filter) => (await searchHistory(database, filter, { limit: 9 })).rows;
  expect(await search({})).toMatchObject(runs.map(({ row }) => JSON.parse(row)));
  for (const view of views) expect(await getView(database, view.id)).toMatchObject(view);
  expect((await readMetrics(database, {})).total).toMatchObject({ runs: 2, success: { part: 1, whole: 2 } });
  for (const [filter, titles] of [
    [{ q: "ÜBERSICHT" }, ["Größe der Übersicht"]],
    [{ q: "登录" }, ["修复登录页面"]],
    [{ status: "queued" }, ["Still queued"]],
    [{ fact: "merged", project: "web", from: "2026-03-01" }, ["Größe der Übersicht"]],
    [{ reason: "cancelled", q: "页" }, ["修复登录页面"]],
  ]) {
    expect((await search(filter)).map(({ title }) => title)).toEqual(titles);
  }
  client.close();
  await database.$disconnect();
});
