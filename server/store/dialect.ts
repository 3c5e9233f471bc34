import type { TeamTransaction, Transaction } from "./database";
import { Prisma } from "./generated/client";

export function isPostgres(client: Transaction): client is TeamTransaction {
  return "worker" in client;
}

/** A column of bytes as text. Prisma would refuse a damaged value that SQLite no longer holds as bytes. */
export function hexOf(client: Transaction, column: "bytes" | "pieces"): Prisma.Sql {
  return Prisma.raw(isPostgres(client) ? `encode("${column}", 'hex')` : `lower(hex("${column}"))`);
}
