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
  return client;
}

// No 0, 1, l or o, which people mistake for each other when they type an id.
const ID_ALPHABET = "23456789abcdefghijkmnpqrstuvwxyz";

export function newId(): string {
  return Array.from({ length: 10 }, () => ID_ALPHABET[randomInt(ID_ALPHABET.length)]).join("");
}
