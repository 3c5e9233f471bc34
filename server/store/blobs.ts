import { createHash } from "node:crypto";
import type { Database, Transaction } from "./database";

export function blobId(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}

/** The same bytes may be added any number of times, even by two processes at once. */
export async function addBlob(transaction: Transaction, bytes: Uint8Array): Promise<void> {
  await transaction.$executeRaw`INSERT INTO "Blob" ("id", "bytes") VALUES (${blobId(bytes)}, ${bytes}) ON CONFLICT DO NOTHING`;
}

export async function readBlobs(database: Database, ids: readonly string[]): Promise<Map<string, Uint8Array>> {
  const rows = await database.blob.findMany({ where: { id: { in: [...new Set(ids)] } } });
  return new Map(rows.map(({ id, bytes }) => [id, bytes]));
}
