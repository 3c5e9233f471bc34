import { posix } from "node:path";
import { diffLines } from "diff";
import QuickLRU from "quick-lru";
import type { FileChange, FilesDelta } from "../core/model/change";
import type { Clone, FileContent } from "../repository/clone";
import { Conversion } from "../repository/forms/conversion";
import { whyNotStorable } from "../repository/forms/filters";
import { blobOid, type TreeEntry } from "../repository/known-objects";
import { blobId } from "../store/blobs";

/** Lines added and removed. Counting takes time by their square, so git is quicker at a larger difference. */
const MOST_COUNTED = 400;

/** What a worker knows of its base, so that reading, searching and editing start git only once for a file. */
export class BaseFiles {
  private readonly contents = new QuickLRU<string, Buffer>({ maxSize: 200 });
  private readonly conversions = new QuickLRU<string, Promise<Conversion>>({ maxSize: 200 });
  private ownConversion: Promise<Conversion> | undefined;
  private readonly unfiltered = new Set<string>();

  private constructor(
    readonly base: string,
    private readonly clone: Clone,
    private readonly entries: ReadonlyMap<string, TreeEntry>,
  ) {}

  static async of(clone: Clone, base: string): Promise<BaseFiles> {
    return new BaseFiles(base, clone, await clone.listFiles(base));
  }

  /** The plain files that there are with this change. */
  pathsWith(change: readonly FileChange[]): string[] {
    const modes = new Map<string, string | undefined>([...this.entries].map(([path, { mode }]) => [path, mode]));
    for (const { path, content } of change) modes.set(path, content?.mode);
    return [...modes].flatMap(([path, mode]) => (mode?.startsWith("100") ? [path] : [])).sort();
  }

  /** By the base's attributes. Git is asked once for all of the base's files, and once for each new one. */
  conversionFor(path: string): Promise<Conversion> {
    if (this.entries.has(path))
      return (this.ownConversion ??= Conversion.of(this.clone, this.base, [...this.entries.keys()]));
    const conversion = this.conversions.get(path) ?? Conversion.of(this.clone, this.base, [path]);
    this.conversions.set(path, conversion);
    return conversion;
  }

  /** Whether these very bytes are what git would store, and what it would check out again. */
  async storesAsWritten(path: string, content: FileContent): Promise<boolean> {
    const { clone, base } = this;
    const conversion = await this.conversionFor(path);
    if (conversion.filterOf(path) || conversion.altersCheckout(path) || conversion.altersStored(path, content))
      return false;
    if (this.unfiltered.has(path)) return true;
    const written = new Map([[path, { mode: content.mode, oid: blobOid(content.bytes, base) }]]);
    if (await whyNotStorable(clone, { base, tree: base, written, trusted: () => Promise.resolve([]) })) return false;
    this.unfiltered.add(path);
    return true;
  }

  /** How one written file differs from the base, or null if git must say. `replaced` is what it held just before. */
  async compare(path: string, { mode, bytes }: FileContent, replaced: Buffer | undefined): Promise<FilesDelta | null> {
    const entry = this.entries.get(path);
    if (entry ? entry.mode !== mode : this.isInSubmodule(path)) return null;
    if (entry && replaced && blobOid(replaced, entry.oid) === entry.oid) this.contents.set(path, replaced);
    const original = entry
      ? (this.contents.get(path) ?? (await this.clone.readFile(this.base, path)))
      : Buffer.alloc(0);
    if (!original || original.includes(0) || bytes.includes(0)) return null;
    this.contents.set(path, original);
    if (entry && original.equals(bytes)) return { changed: [], restored: [path] };

    const parts = diffLines(original.toString("latin1"), Buffer.from(bytes).toString("latin1"), {
      maxEditLength: MOST_COUNTED,
    });
    if (!parts) return null;
    const lines = (side: "added" | "removed"): number =>
      parts.reduce((sum, part) => sum + (part[side] ? part.count : 0), 0);
    const content = { mode, blob: blobId(bytes) };
    return { changed: [{ path, added: lines("added"), removed: lines("removed"), content }], restored: [] };
  }

  private isInSubmodule(path: string): boolean {
    const folder = posix.dirname(path);
    return folder !== "." && (this.entries.has(folder) || this.isInSubmodule(folder));
  }
}
