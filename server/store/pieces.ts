import { createHash } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { inBatches, type Transaction } from "./database";
import { hexOf } from "./dialect";
import { Prisma } from "./generated/client";

// A large blob is cut where its content says so, and not at fixed places. An edit then changes the piece that it falls
// in, and the pieces after it stay the same however far they have moved.

const ID_BYTES = 16;
const PIECE_BYTES = { least: 4096, most: 65_536 };
/** A cut comes once in 4,096 bytes, on average. The top bits of the rolling hash depend on the last 32 bytes. */
const CUT_BITS = 12;
/** A fixed, random number for each value of a byte. */
const GEAR = Int32Array.from({ length: 256 }, (_, byte) => sha256(Uint8Array.of(byte)).readInt32BE());

function sha256(bytes: Uint8Array): Buffer {
  return createHash("sha256").update(bytes).digest();
}

const pieceId = (bytes: Uint8Array): string => sha256(bytes).toString("hex", 0, ID_BYTES);

function endOfPiece(bytes: Uint8Array, start: number): number {
  const limit = Math.min(bytes.length, start + PIECE_BYTES.most);
  let hash = 0;
  for (let at = start + PIECE_BYTES.least - 32; at < limit; at++) {
    hash = ((hash << 1) + (GEAR[bytes[at] ?? 0] ?? 0)) | 0;
    if (hash >>> (32 - CUT_BITS) === 0 && at >= start + PIECE_BYTES.least) return at + 1;
  }
  return limit;
}

/** `list` is in hex. */
export function idsIn(list: string): string[] {
  return list.match(new RegExp(`.{${ID_BYTES * 2}}`, "g")) ?? [];
}

/** Stores the pieces that are missing or damaged, and gives the list of all. */
export async function addPieces(transaction: Transaction, bytes: Uint8Array): Promise<Uint8Array> {
  const ids: string[] = [];
  const pieces = new Map<string, Uint8Array>();
  for (let start = 0; start < bytes.length;) {
    const piece = bytes.subarray(start, endOfPiece(bytes, start));
    const id = pieceId(piece);
    ids.push(id);
    pieces.set(id, piece);
    start += piece.length;
  }
  const stored = await readPieces(transaction, ids);
  for (const batch of inBatches([...pieces].filter(([id]) => !stored.has(id)))) {
    const rows = batch.map(([id, piece]) => Prisma.sql`(${id}, ${deflateRawSync(piece)})`);
    await transaction.$executeRaw`
      INSERT INTO "Piece" ("id", "bytes") VALUES ${Prisma.join(rows)}
      ON CONFLICT ("id") DO UPDATE SET "bytes" = excluded."bytes"`;
  }
  return Buffer.from(ids.join(""), "hex");
}

/** What a list stands for, less any piece that is missing or damaged. */
export async function joinPieces(database: Transaction, list: string): Promise<Uint8Array> {
  const ids = idsIn(list);
  const pieces = await readPieces(database, ids);
  return Buffer.concat(ids.flatMap((id) => pieces.get(id) ?? []));
}

async function readPieces(database: Transaction, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const pieces = new Map<string, Buffer>();
  for (const batch of inBatches([...new Set(ids)])) {
    const rows = await database.$queryRaw<{ id: string; hex: string }[]>`
      SELECT "id", ${hexOf(database, "bytes")} AS "hex" FROM "Piece" WHERE "id" IN (${Prisma.join(batch)})`;
    for (const { id, hex } of rows) {
      const piece = inflated(Buffer.from(hex, "hex"));
      if (piece && pieceId(piece) === id) pieces.set(id, piece);
    }
  }
  return pieces;
}

function inflated(bytes: Uint8Array): Buffer | null {
  try {
    return inflateRawSync(bytes, { maxOutputLength: PIECE_BYTES.most });
  } catch {
    return null;
  }
}
