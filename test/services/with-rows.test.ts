import { expect, test } from "vitest";
import { findRisksWithRows } from "../../server/gate/migrations/with-rows";

const risksOf = (...scripts) =>
  findRisksWithRows(scripts.map((sql, index) => ({ path: `${index}.sql`, sql }))).map(({ message }) => message);

const REBUILD = (column) => `CREATE TABLE "new_a" ("id" INTEGER NOT NULL PRIMARY KEY, ${column});
INSERT INTO "new_a" ("id") SELECT "id" FROM "a"; DROP TABLE "a"; ALTER TABLE "new_a" RENAME TO "a";
CREATE UNIQUE INDEX "a_id" ON "a"("id");`;

test.each([
  ['ALTER TABLE "public"."a" ADD COLUMN "n" DECIMAL(6, 2),\r\nADD COLUMN "b" TEXT NOT NULL;', "a has rows, since b is"],
  ["alter table `a` add `b` text not null;--> statement-breakpoint", "a has rows, since b is"],
  ['ALTER TABLE a ALTER COLUMN "b" SET NOT NULL', "a row of a has no b"],
  ['CREATE UNIQUE INDEX "k" ON "a" USING btree ("b","c")', "two rows of a have the same b and c"],
  ['ALTER TABLE a ADD CONSTRAINT k UNIQUE ("b")', "the same b"],
  [REBUILD('"b" TEXT NOT NULL'), "a has rows, since b is"],
])("%j would fail on a table with rows", (sql, risk) => {
  expect(risksOf(sql)).toEqual([expect.stringContaining(risk)]);
});

test.each([
  [["ALTER TABLE a ADD COLUMN b TEXT NOT NULL DEFAULT 'x, y', ADD c SERIAL NOT NULL"]],
  [["-- ALTER TABLE a ADD b TEXT NOT NULL"]],
  [["CREATE TABLE a (id int)", "ALTER TABLE a ADD b TEXT NOT NULL; CREATE UNIQUE INDEX k ON a (b)"]],
  [["ALTER TABLE a ADD b TEXT; CREATE UNIQUE INDEX k ON a (b)"]],
  [["ALTER TABLE a ADD b TEXT; UPDATE a SET b = id; ALTER TABLE a ALTER b SET NOT NULL"]],
  [["DELETE FROM a; ALTER TABLE a ADD b TEXT NOT NULL"]],
  [[REBUILD("\"b\" TEXT NOT NULL DEFAULT ''")]],
])("%j would not", (scripts) => {
  expect(risksOf(...scripts)).toEqual([]);
});
