import { createHash } from "node:crypto";
import QuickLRU from "quick-lru";

const LARGEST_BLOB = 32 * 1024;

export interface TreeEntry {
  /** 100644, 100755, 120000 (a link) or 160000 (a submodule). */
  mode: string;
  oid: string;
}

/** What git has said of objects, which never change. Starting git costs far more than anything that it is asked here. */
export class KnownObjects {
  /** By commit or tree. */
  readonly listings = new QuickLRU<string, ReadonlyMap<string, TreeEntry>>({ maxSize: 4 });
  /** By commit. */
  readonly trees = new QuickLRU<string, string>({ maxSize: 100 });
  readonly blobs = new QuickLRU<string, Buffer>({ maxSize: 100 });

  keepBlob(oid: string, bytes: Buffer): void {
    // A copy, because a slice would keep everything that was read with it in memory.
    if (bytes.length <= LARGEST_BLOB) this.blobs.set(oid, Buffer.from(bytes));
  }
}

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
