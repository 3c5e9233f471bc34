import { createHash } from "node:crypto";
import { inBatches, type Transaction } from "./database";
import { hexOf, isPostgres } from "./dialect";
import { Prisma } from "./generated/client";
import { addPieces, idsIn, joinPieces } from "./pieces";

const LARGEST_WHOLE = 16 * 1024;
const LISTS_PER_READ = 500;
/** A quote inside a JSON string is escaped, so nobody's text can match. */
const NAMED = /(?<="blob":")[0-9a-f]{64}/g;

export function blobId(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}

/**
 * Stores bytes for a run, and notes that it needs them and any others that its `events` name, as JSON. The same bytes
 * may be added any number of times, even by two processes at once. Adding them again mends a damaged copy.
 */
export async function addBlobs(
  transaction: Transaction,
  runId: string,
  blobs: readonly Uint8Array[],
  events: readonly string[],
): Promise<void> {
  const given = new Map(blobs.map((bytes) => [blobId(bytes), bytes]));
  const needed = new Set([...given.keys(), ...events.flatMap((json) => json.match(NAMED) ?? [])]);
  if (needed.size === 0) return;
  if (isPostgres(transaction)) await transaction.$executeRaw`SELECT pg_advisory_xact_lock_shared(hashtext('blobs'))`;
  for (const batch of inBatches([...needed].sort())) {
    const added = await transaction.$queryRaw<{ blobId: string }[]>`
      INSERT INTO "BlobUse" ("runId", "blobId") VALUES ${Prisma.join(batch.map((id) => Prisma.sql`(${runId}, ${id})`))}
      ON CONFLICT DO NOTHING RETURNING "blobId"`;
    for (const { blobId: id } of added) {
      const bytes = given.get(id);
      if (bytes) await putBlob(transaction, id, bytes);
    }
  }
}

async function putBlob(transaction: Transaction, id: string, content: Uint8Array): Promise<void> {
  const pieces = content.length > LARGEST_WHOLE ? await addPieces(transaction, content) : null;
  const bytes = pieces ? Buffer.alloc(0) : content;
  await transaction.$executeRaw`
    INSERT INTO "Blob" ("id", "bytes", "pieces") VALUES (${id}, ${bytes}, ${pieces})
    ON CONFLICT ("id") DO UPDATE SET "bytes" = excluded."bytes", "pieces" = excluded."pieces"`;
}

/** Those of these blobs that are there and sound. */
export async function readBlobs(database: Transaction, ids: readonly string[]): Promise<Map<string, Uint8Array>> {
  const blobs = new Map<string, Uint8Array>();
  for (const batch of inBatches([...new Set(ids)])) {
    const rows = await database.$queryRaw<{ id: string; hex: string; list: string | null }[]>`
      SELECT "id", ${hexOf(database, "bytes")} AS "hex", ${hexOf(database, "pieces")} AS "list"
      FROM "Blob" WHERE "id" IN (${Prisma.join(batch)})`;
    for (const { id, hex, list } of rows) {
      const content = list ? await joinPieces(database, list) : Buffer.from(hex, "hex");
      if (blobId(content) === id) blobs.set(id, content);
    }
  }
  return blobs;
}

/** Deletes every blob that no run needs, and every piece that no blob has. Nobody adds a blob until the commit. */
export async function removeUnusedBlobs(transaction: Transaction): Promise<void> {
  if (isPostgres(transaction)) await transaction.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('blobs'))`;
  await transaction.$executeRaw`
    DELETE FROM "Blob" WHERE NOT EXISTS (SELECT 1 FROM "BlobUse" WHERE "blobId" = "Blob"."id")`;

  const unused = new Set((await transaction.piece.findMany({ select: { id: true } })).map(({ id }) => id));
  for (let after: string | undefined = ""; after !== undefined && unused.size > 0;) {
    const lists: { id: string; list: string }[] = await transaction.$queryRaw`
      SELECT "id", ${hexOf(transaction, "pieces")} AS "list" FROM "Blob"
      WHERE "id" > ${after} AND "pieces" IS NOT NULL ORDER BY "id" LIMIT ${LISTS_PER_READ}`;
    for (const id of lists.flatMap(({ list }) => idsIn(list))) unused.delete(id);
    after = lists.at(-1)?.id;
  }
  for (const batch of inBatches([...unused])) await transaction.piece.deleteMany({ where: { id: { in: batch } } });
}
