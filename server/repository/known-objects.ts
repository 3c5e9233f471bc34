import { createHash } from "node:crypto";
import QuickLRU from "quick-lru";

const LARGEST_BLOB = 32 * 1024;

export interface TreeEntry {
  /** 100644, 100755, 120000 (a link) or 160000 (a submodule). */
  mode: string;
  oid: string;
}

/** What is known of git objects. They never change, and starting git costs far more than answering from here. */
export class KnownObjects {
  /** The files of each commit or tree. */
  readonly listings = new QuickLRU<string, ReadonlyMap<string, TreeEntry>>({ maxSize: 4 });
  /** The tree of each commit. */
  readonly trees = new QuickLRU<string, string>({ maxSize: 100 });
  readonly blobs = new QuickLRU<string, Buffer>({ maxSize: 100 });
  /** The modules that a script imports, by blob. */
  readonly imports = new QuickLRU<string, string[]>({ maxSize: 50_000 });
  /** What has been worked out from commits, such as their packages. */
  readonly answers = new QuickLRU<string, Promise<unknown>>({ maxSize: 100 });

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
