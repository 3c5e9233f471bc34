import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@libsql/client";
import { expect, test } from "vitest";
import { pendingSql } from "../../prisma/schema-engine";
import { migrate } from "../../server/store/migrate";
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

  expect(await pendingSql(file)).toBeNull();
  expect(await pendingSql(file, drifted)).toContain('ADD COLUMN "size"');
});

test("a database from a newer version is refused", async () => {
  const file = await migrated();
  const client = createClient({ url: `file:${file}` });
  await client.execute("INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('x', 'x', '9999_later')");
  client.close();

  await expect(migrate(file)).rejects.toThrow("written by a newer Holdpoint");
});
