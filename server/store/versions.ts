import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../system/package-root";

/** Raise this when what projection.ts writes changes. Older rows are rebuilt from the log at the next start. */
export const PROJECTION_VERSION = 8;

export const SQLITE_MIGRATIONS = packagePath("prisma", "migrations");
export const POSTGRES_MIGRATIONS = packagePath("prisma", "postgres-migrations");

export interface Migration {
  name: string;
  sql: string;
  /** As Prisma's own tools record it. */
  checksum: string;
}

/** Oldest first. */
export function readMigrations(folder: string): Migration[] {
  return readdirSync(folder)
    .sort()
    .map((name) => {
      const sql = readFileSync(join(folder, name, "migration.sql"), "utf8");
      return { name, sql, checksum: createHash("sha256").update(sql).digest("hex") };
    });
}
