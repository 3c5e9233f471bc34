// `npm run migration NAME` writes, for each database, the migration from the existing ones to its schema.
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { POSTGRES_MIGRATIONS, SQLITE_MIGRATIONS } from "../server/store/versions";
import { pendingPostgres, pendingSqlite } from "./schema-engine";

const name = process.argv[2];
if (!name || !/^\w+$/.test(name)) {
  console.error("Name the migration with letters, digits and underscores: npm run migration add_labels");
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), "holdpoint-migration-"));
const pending = new Map([
  [SQLITE_MIGRATIONS, await pendingSqlite(join(scratch, "shadow.db"))],
  [POSTGRES_MIGRATIONS, await pendingPostgres()],
]);
rmSync(scratch, { recursive: true });

for (const [migrations, sql] of pending) {
  if (sql === null) {
    console.log(`${migrations} already matches its schema.`);
    continue;
  }
  const folder = join(migrations, `${String(readdirSync(migrations).length + 1).padStart(4, "0")}_${name}`);
  mkdirSync(folder);
  writeFileSync(join(folder, "migration.sql"), sql);
  console.log(`Wrote ${folder}`);
}
