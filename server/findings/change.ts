import type ts from "typescript";
import { parseScript } from "../compiler/syntax/nodes";
import type { Candidate } from "../core/model/verdict";
import type { ChangedFile, Clone } from "../repository/clone";
import { decode } from "./changed-texts";

/** One side of a change: the base or the candidate. Each file is read and parsed at most once. */
export class ChangeSide {
  private readonly texts = new Map<string, string>();
  private readonly derived = new Map<string, unknown>();

  constructor(
    private readonly read: (paths: string[]) => Promise<ReadonlyMap<string, Uint8Array>>,
    /** The object id of every file, by path. */
    readonly files: ReadonlyMap<string, string>,
  ) {}

  static async open(clone: Clone, treeish: string): Promise<ChangeSide> {
    const entries = [...(await clone.listFiles(treeish))];
    return new ChangeSide(
      (paths) => clone.readFiles(treeish, paths),
      new Map(entries.map(([path, { oid }]) => [path, oid])),
    );
  }

  /** Makes these files available to `text` and `script`. */
  async load(paths: readonly string[]): Promise<void> {
    const wanted = paths.filter((path) => this.files.has(path) && !this.texts.has(path));
    for (const [path, bytes] of await this.read(wanted)) this.texts.set(path, decode(bytes));
  }

  /** Empty for a file that this side lacks. */
  text(path: string): string {
    return this.texts.get(path) ?? "";
  }

  script(path: string): ts.SourceFile {
    return this.derive(`script in ${path}`, path, () => parseScript(path, this.text(path)));
  }

  /** Works something out from a file's text, and keeps it under `key` if the file has been loaded. */
  derive<T>(key: string, path: string, make: () => T): T {
    const value = (this.derived.get(key) as T | undefined) ?? make();
    if (this.texts.has(path)) this.derived.set(key, value);
    return value;
  }
}

export interface Change {
  before: ChangeSide;
  after: ChangeSide;
  files: readonly ChangedFile[];
}

const READ_AS_TEXT =
  /\.([cm]?[jt]sx?|vue|svelte|astro|json[c5]?|ya?ml|sql|prisma|snap|snapshot)$|(^|\/)\.\w+(rc|ignore)$/;

/** Loads the changed code and configuration on both sides. */
export async function readChange(clone: Clone, candidate: Candidate, files: readonly ChangedFile[]): Promise<Change> {
  const open = async (treeish: string, paths: string[]): Promise<ChangeSide> => {
    const side = await ChangeSide.open(clone, treeish);
    await side.load(paths.filter((path) => READ_AS_TEXT.test(path) && !/-lock\.(json|yaml)$/.test(path)));
    return side;
  };
  const [before, after] = await Promise.all([
    open(
      candidate.base,
      files.map(({ oldPath }) => oldPath),
    ),
    open(
      candidate.tree,
      files.map(({ path }) => path),
    ),
  ]);
  return { before, after, files };
}
