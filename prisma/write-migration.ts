// `npm run migration NAME` writes the migration from the existing ones to prisma/schema.prisma.
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { migrate, MIGRATIONS_FOLDER } from "../server/store/migrate";
import { pendingSql } from "./schema-engine";

const name = process.argv[2];
if (!name || !/^\w+$/.test(name)) {
  console.error("Name the migration with letters, digits and underscores: npm run migration add_workers");
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), "holdpoint-migration-"));
const database = join(scratch, "shadow.db");
await migrate(database);
const sql = await pendingSql(database);
rmSync(scratch, { recursive: true });

if (sql === null) {
  console.log("The migrations already match the schema.");
} else {
  const folder = join(
    MIGRATIONS_FOLDER,
    `${String(readdirSync(MIGRATIONS_FOLDER).length + 1).padStart(4, "0")}_${name}`,
  );
  mkdirSync(folder);
  writeFileSync(join(folder, "migration.sql"), sql);
  console.log(`Wrote ${folder}`);
}
