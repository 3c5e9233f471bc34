import { createHash } from "node:crypto";
import type { Database, Transaction } from "./database";

export function blobId(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}

export async function writeBlobs(transaction: Transaction, contents: readonly Uint8Array[]): Promise<void> {
  const fresh = new Map(contents.map((bytes) => [blobId(bytes), bytes]));
  if (fresh.size === 0) return;
  const known = await transaction.blob.findMany({ where: { id: { in: [...fresh.keys()] } }, select: { id: true } });
  for (const { id } of known) fresh.delete(id);
  await transaction.blob.createMany({ data: [...fresh].map(([id, bytes]) => ({ id, bytes: new Uint8Array(bytes) })) });
}

export async function readBlobs(database: Database, ids: readonly string[]): Promise<Map<string, Uint8Array>> {
  const rows = await database.blob.findMany({ where: { id: { in: [...new Set(ids)] } } });
  return new Map(rows.map(({ id, bytes }) => [id, bytes]));
}
