import { createHash } from "node:crypto";
import type { Database, Statement } from "./database";

export function blobId(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}

export function blobStatement(bytes: Uint8Array): Statement {
  return {
    sql: `INSERT INTO "Blob" ("id", "bytes") VALUES (?, ?) ON CONFLICT DO NOTHING`,
    args: [blobId(bytes), bytes],
  };
}

export async function readBlobs(database: Database, ids: readonly string[]): Promise<Map<string, Uint8Array>> {
  const rows = await database.blob.findMany({ where: { id: { in: [...new Set(ids)] } } });
  return new Map(rows.map(({ id, bytes }) => [id, bytes]));
}
