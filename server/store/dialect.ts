import type { TeamTransaction, Transaction } from "./database";

export function isPostgres(client: Transaction): client is TeamTransaction {
  return "worker" in client;
}
