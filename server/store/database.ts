import { randomInt } from "node:crypto";
import { pathToFileURL } from "node:url";
import { createClient } from "@libsql/client/sqlite3";
import { PrismaLibSql } from "@prisma/adapter-libsql";
import { PrismaClient, type Prisma } from "./generated/client";
import type { Prisma as TeamPrisma } from "./generated/postgres/client";
import { databaseFile, migrate } from "./sqlite-file";

export type Database = PrismaClient;
export type Transaction = Prisma.TransactionClient;

/** PostgreSQL's client has the same models, and those of a team besides. */
export type TeamTransaction = Transaction & Omit<TeamPrisma.TransactionClient, keyof Transaction>;

/** The adapter's own libsql client opens a connection for every transaction and never closes it. Ours keeps a pool. */
class PooledLibSql extends PrismaLibSql {
  override createClient({ url }: { url: string }): ReturnType<PrismaLibSql["createClient"]> {
    return createClient({ url });
  }
}

/** Only the process that holds the data folder's lock may call this. */
export async function openDatabase(home: string): Promise<Database> {
  const file = databaseFile(home);
  await migrate(file);
  const adapter = new PooledLibSql({ url: pathToFileURL(file).href });
  const client = new PrismaClient({
    adapter,
    // The defaults would fail a write that waits a few seconds behind a large one on a busy machine.
    transactionOptions: { maxWait: 120_000, timeout: 120_000 },
  });
  await client.$connect();
  // Otherwise the write-ahead log grows to 4 MB, or to the size of the largest write, and stays so.
  await client.$queryRaw`PRAGMA wal_autocheckpoint = 250`;
  await client.$queryRaw`PRAGMA journal_size_limit = 1048576`;
  return client;
}

const BATCH = 400;

/** A statement takes only so many values. */
export function inBatches<T>(items: readonly T[]): T[][] {
  return Array.from({ length: Math.ceil(items.length / BATCH) }, (_, n) => items.slice(n * BATCH, (n + 1) * BATCH));
}

// No 0, 1, l or o, which people mistake for each other when they type an id.
const ID_ALPHABET = "23456789abcdefghijkmnpqrstuvwxyz";

export function newId(): string {
  return Array.from({ length: 10 }, () => ID_ALPHABET[randomInt(ID_ALPHABET.length)]).join("");
}
