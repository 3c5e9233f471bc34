import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { inflateRawSync } from "node:zlib";
import { createClient } from "@libsql/client/sqlite3";
import { ON_POSTGRES } from "../support/machine";
import { query } from "../support/postgres";

/** Runs SQL on an app's database, of either kind. */
export async function sqlIn({ env }, sql) {
  if (env.HOLDPOINT_DATABASE_URL) return query(env.HOLDPOINT_DATABASE_URL, sql);
  const client = createClient({ url: `file:${join(env.HOLDPOINT_HOME, "holdpoint.db")}` });
  return client
    .execute(sql)
    .then(({ rows }) => rows)
    .finally(() => client.close());
}

/** Where a folder holds these bytes: in a file's name or contents, or in any git object, reachable or not. */
export function tracesIn(folder, marker) {
  return readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) => {
    const path = join(entry.parentPath, entry.name);
    const isGit = entry.name === "HEAD" && readdirSync(entry.parentPath).includes("objects");
    const found = [
      entry.name.includes(marker) && "name",
      // Another process reads them, since closing a file in this one would drop SQLite's locks on it.
      entry.isFile() &&
        (/\.(db|lock)/.test(entry.name) ? run("cat", path) : readFileSync(path)).includes(marker) &&
        "file",
      isGit &&
        run("git", "--git-dir", entry.parentPath, "cat-file", "--batch-all-objects", "--batch").includes(marker) &&
        "git",
    ];
    return found.filter(Boolean).map((how) => `${how} ${relative(folder, path)}`);
  });
}

const run = (program, ...args) => execFileSync(program, args, { maxBuffer: Infinity });

/** Also in every row of the database, and in the pieces that it stores deflated. */
export async function tracesOf(app, marker) {
  const found = [app.home, app.server.services.config.home]
    .filter((home, index) => index === 0 || home !== app.home)
    .flatMap((home) => tracesIn(home, marker));
  const pieces = await sqlIn(app, `SELECT bytes FROM "Piece"`);
  if (pieces.some(({ bytes }) => inflateRawSync(Buffer.from(bytes)).includes(marker))) found.push("table Piece");
  if (!app.env.HOLDPOINT_DATABASE_URL) return found;
  for (const { tablename } of await sqlIn(app, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")) {
    const rows = await sqlIn(app, `SELECT * FROM "${tablename}"`);
    if (rows.flatMap(Object.values).some((value) => String(value).includes(marker))) found.push(`table ${tablename}`);
  }
  return found;
}

/** Lines that don't repeat and hardly compress, the same each time. */
export function linesOf(bytes) {
  let state = 1;
  const word = () => (state = (state * 48_271) % 2_147_483_647).toString(36).padStart(6, "0");
  return Array.from({ length: Math.ceil(bytes / 61) }, () => `${Array.from({ length: 10 }, word).join("")}\n`);
}

/** For a test that has little to find on PostgreSQL. `npm run test:all` runs it there too. */
export const SPARED = ON_POSTGRES && !process.env.TEST_ALL;
