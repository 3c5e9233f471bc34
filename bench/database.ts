// What a check waits for its database, beside making and migrating one by hand.
import { join } from "node:path";
import { UserFacingError } from "../server/core/base/errors";
import { Sandbox } from "../server/sandbox/sandbox";
import { findPostgres } from "../server/services/installed-servers";
import { withServices, withVariables } from "../server/services/with-services";
import { WorkspacePool } from "../server/workspace/pool";
import type { ExecOptions } from "../server/workspace/workspace";
import { inTurns, millisecondsOf, tableOf, type Report } from "./figures";
import { commitFiles } from "./generate";
import { Subject } from "./subject";

const TARGET = 5;
const ROUNDS = 7;
const TABLES = Array.from({ length: 30 }, (_, index) => `T${String(index).padStart(2, "0")}`);

const FILES = {
  "package.json": JSON.stringify({ dependencies: { prisma: "7" } }),
  "prisma.config.js": "module.exports = { datasource: { url: process.env.DATABASE_URL } };",
  "prisma/schema.prisma": [
    'datasource db {\n  provider = "postgresql"\n}',
    ...TABLES.map((name) => `model ${name} {\n  id Int @id\n  name String @unique\n}`),
  ].join("\n"),
  ...Object.fromEntries(
    TABLES.map((name) => [
      `prisma/migrations/${name}/migration.sql`,
      `CREATE TABLE "${name}" (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);`,
    ]),
  ),
};

export async function measureDatabase(home: string): Promise<Report> {
  const { env } = process;
  const postgres = findPostgres({ env });
  if (!postgres) throw new UserFacingError("environment", "The baseline needs PostgreSQL's server: install it.");
  const program = (name: string): string => [...postgres.prefix, join(postgres.folder, name)].join(" ");
  const query = `${join(postgres.folder, "psql")} "$DATABASE_URL" -c 'SELECT * FROM "${TABLES.at(-1)}"'`;
  // As quick as it can be made by hand: in memory, and with nothing flushed.
  const byHand = [
    "export PGDATA=$(mktemp -d) DATABASE_URL=postgresql://postgres@localhost:5439/postgres",
    `${program("initdb")} --username=postgres --auth=trust --no-sync`,
    `${program("pg_ctl")} start --wait --options="-k $PGDATA -p 5439 -c fsync=off"`,
    "prisma migrate deploy",
    query,
  ].join(" && ");

  const pool = new WorkspacePool({ home, env, sandbox: await Sandbox.detect(home, env) });
  try {
    const folder = join(home, "database");
    await commitFiles(folder, FILES);
    const { workspace, base: snapshot } = await Subject.open(pool, folder);
    await workspace.load(snapshot);
    const context = { workspace, snapshot };
    const run = async (command: string, options: Promise<ExecOptions>): Promise<void> => {
      const { exitCode, output } = await workspace.exec(command, await options);
      if (exitCode !== 0) throw new UserFacingError("environment", output);
    };
    const sides = [() => run(byHand, withVariables(context, {})), () => run(query, withServices(context, {}))];
    const [baseline = NaN, fresh = NaN] = await inTurns(sides, ROUNDS, millisecondsOf);
    const met = baseline / fresh >= TARGET;
    const row = [
      `PostgreSQL, ${TABLES.length} migrations`,
      ...[baseline, fresh].map((ms) => `${(ms / 1000).toFixed(2)} s`),
      `${(baseline / fresh).toFixed(1)}×`,
      `≥ ${TARGET}×, ${met ? "met" : "MISSED"}`,
    ];
    return { table: tableOf(["First query of", "By hand", "Holdpoint", "Faster by", "Target"], [row]), missed: !met };
  } finally {
    pool.close();
  }
}
