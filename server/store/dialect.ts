import type { Statement, TeamTransaction, Transaction } from "./database";

export function isPostgres(client: Transaction): client is TeamTransaction {
  return "worker" in client;
}

export function withNumberedParameters(sql: string): string {
  let number = 0;
  return sql.replaceAll("?", () => `$${++number}`);
}

export async function execute(transaction: Transaction, { sql, args }: Statement): Promise<void> {
  await transaction.$executeRawUnsafe(isPostgres(transaction) ? withNumberedParameters(sql) : sql, ...args);
}
