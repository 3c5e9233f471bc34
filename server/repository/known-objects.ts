import { createHash } from "node:crypto";
import QuickLRU from "quick-lru";
import type { TreeEntry } from "./clone";

// What git has said of objects, which never change. Starting git costs far more than anything that it is asked here.

const LARGEST_BLOB = 32 * 1024;

/** By commit or tree. */
export const listings = new QuickLRU<string, ReadonlyMap<string, TreeEntry>>({ maxSize: 4 });
/** By commit. */
export const trees = new QuickLRU<string, string>({ maxSize: 100 });
export const blobs = new QuickLRU<string, Buffer>({ maxSize: 100 });

export function isObjectId(name: string): boolean {
  return /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(name);
}

/** The id that git would give these bytes, in the repository that the id `like` is from. */
export function blobOid(bytes: Uint8Array, like: string): string {
  return createHash(like.length === 40 ? "sha1" : "sha256")
    .update(`blob ${bytes.length}\0`)
    .update(bytes)
    .digest("hex");
}

export function keepBlob(oid: string, bytes: Buffer): void {
  // A copy, or it would hold on to all that was read with it.
  if (bytes.length <= LARGEST_BLOB) blobs.set(oid, Buffer.from(bytes));
}
