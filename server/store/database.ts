import { randomInt } from "node:crypto";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createClient } from "@libsql/client";
import { PrismaLibSql } from "@prisma/adapter-libsql";
import { PrismaClient, type Prisma } from "./generated/client";
import type { Prisma as TeamPrisma } from "./generated/postgres/client";
import { migrate } from "./migrate";

/** Its parameters are written as "?", for either database. */
export interface Statement {
  sql: string;
  args: (string | number | Date | Uint8Array | null)[];
}

export type Database = PrismaClient & {
  /** Runs statements in one transaction, for a fraction of what planning them through Prisma costs. */
  writeDirectly(statements: readonly Statement[]): Promise<void>;
};
export type Transaction = Prisma.TransactionClient;

/** PostgreSQL's client has the same models, and those of a team besides. */
export type TeamTransaction = Transaction & Omit<TeamPrisma.TransactionClient, keyof Transaction>;

/** The adapter's own libsql client opens a connection for every transaction and never closes it. Ours keeps a pool. */
class PooledLibSql extends PrismaLibSql {
  /** Prisma's, which `writeDirectly` shares: its lock makes their transactions take turns. */
  connection: ReturnType<PrismaLibSql["connect"]> | undefined;

  override connect(): ReturnType<PrismaLibSql["connect"]> {
    return (this.connection = super.connect());
  }

  override createClient({ url }: { url: string }): ReturnType<PrismaLibSql["createClient"]> {
    return createClient({ url });
  }
}

/** Only the process that holds the data folder's lock may call this. */
export async function openDatabase(home: string): Promise<Database> {
  const file = join(home, "holdpoint.db");
  await migrate(file);
  const adapter = new PooledLibSql({ url: pathToFileURL(file).href });
  const client = new PrismaClient({
    adapter,
    // The defaults would fail a write that waits a few seconds behind a large one on a busy machine.
    transactionOptions: { maxWait: 120_000, timeout: 120_000 },
  });
  await client.$connect();
  return Object.assign(client, { writeDirectly: (statements: readonly Statement[]) => writeAll(adapter, statements) });
}

async function writeAll(adapter: PooledLibSql, statements: readonly Statement[]): Promise<void> {
  const transaction = await (await (adapter.connection ?? adapter.connect())).startTransaction();
  try {
    for (const { sql, args } of statements) {
      await transaction.executeRaw({
        sql,
        args,
        argTypes: args.map(() => ({ scalarType: "unknown", arity: "scalar" })),
      });
    }
  } catch (error) {
    await transaction.rollback();
    throw error;
  }
  await transaction.commit();
}

// No 0, 1, l or o, which people mistake for each other when they type an id.
const ID_ALPHABET = "23456789abcdefghijkmnpqrstuvwxyz";

export function newId(): string {
  return Array.from({ length: 10 }, () => ID_ALPHABET[randomInt(ID_ALPHABET.length)]).join("");
}
