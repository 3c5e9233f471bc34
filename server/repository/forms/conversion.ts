import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { UserFacingError } from "../../core/base/errors";
import type { Clone, FileContent } from "../clone";
import { git, tryGit } from "../git";
import type { TreeEntry } from "../known-objects";
import {
  attributeFiles,
  attributesIn,
  borrowing,
  configuredIn,
  indexRows,
  isAttributesFile,
  attributeValue,
  type Attributes,
} from "./attributes";
import { filterNamed, filtersOff, readGitSettings, type GitSettings } from "./git-settings";
import { findLfsContents, pointerTo } from "./lfs";

// A file has two forms: the one that git stores, and the one that a checkout holds. They differ by line endings,
// `ident` and `working-tree-encoding`. The user's own git converts between them, in a scratch folder and with no filter.

const CARRIAGE_RETURN = 13;

/** A file's bytes are not in the encoding that its attributes name. */
export class WrongEncoding extends UserFacingError {
  constructor(gitSaid: string) {
    const cause = gitSaid.replace(/^(fatal|error|hint): /gm, "").replace(/\s+/g, " ");
    super("environment", `git can't convert a file (${cause}): write it as its working-tree-encoding attribute says.`);
  }
}

/** Makes conversions by the user's settings as it first finds them, and so asks git each thing only once. */
export class Conversions {
  private settings: Promise<GitSettings> | null = null;
  /** The attributes of each path that has been asked about, by the attribute files that rule. */
  private readonly attributes = new Map<string, Map<string, Attributes | undefined>>();

  constructor(private readonly clone: Clone) {}

  /** For these paths, by the attributes that `tree` and the user's settings give them. */
  async of(tree: string, paths: readonly string[]): Promise<Conversion> {
    const { clone } = this;
    const rules = indexRows(attributeFiles(await clone.listFiles(tree)));
    const known = this.attributes.get(rules) ?? new Map<string, Attributes | undefined>();
    this.attributes.set(rules, known);
    const unknown = paths.filter((path) => !known.has(path));
    this.settings ??= readGitSettings(clone);
    const [settings, found] = await Promise.all([this.settings, attributesIn(clone, tree, unknown)]);
    for (const path of unknown) known.set(path, found.get(path));
    return new Conversion(clone, settings, tree, known);
  }
}

export class Conversion {
  constructor(
    private readonly clone: Clone,
    readonly settings: GitSettings,
    /** The tree whose attribute files rule. */
    private readonly tree: string,
    readonly attributes: ReadonlyMap<string, Attributes | undefined>,
  ) {}

  /** For these paths, by the attributes that `tree` and the user's settings give them now. */
  static of(clone: Clone, tree: string, paths: readonly string[]): Promise<Conversion> {
    return new Conversions(clone).of(tree, paths);
  }

  filterOf(path: string): string | undefined {
    return filterNamed(attributeValue(this.attributes.get(path)?.filter), this.settings);
  }

  encodingOf(path: string): string | undefined {
    return attributeValue(this.attributes.get(path)?.["working-tree-encoding"]);
  }

  isInLfs(path: string): boolean {
    return this.filterOf(path) === "lfs";
  }

  /** Whether a workspace may hold other bytes than are stored. Under a filter other than Git LFS it never does. */
  altersCheckout(path: string): boolean {
    const { ident, eol, text, crlf } = this.attributes.get(path) ?? {};
    if (this.filterOf(path)) return this.isInLfs(path);
    if (ident === "set" || this.encodingOf(path)) return true;
    if (eol === "lf" || (text ?? crlf) === "unset") return false;
    const { autocrlf, eol: usual } = this.settings;
    return eol === "crlf" || usual === "crlf" || !/^(|false|no|off|0|input)$/.test(autocrlf);
  }

  /** Whether `git add` may store other bytes than these. */
  altersStored(path: string, { mode, bytes }: FileContent): boolean {
    if (mode === "120000" || this.filterOf(path)) return false;
    return bytes.includes(CARRIAGE_RETURN) || this.attributes.get(path)?.ident === "set" || !!this.encodingOf(path);
  }

  /** The pointer of a file in Git LFS, and any other file as it is. */
  withPointer(path: string, { mode, bytes }: FileContent): FileContent {
    return { mode, bytes: mode !== "120000" && this.isInLfs(path) ? pointerTo(bytes) : bytes };
  }

  /** Where this machine has the contents of those of a tree's files at `paths` that are in Git LFS. */
  lfsContents(tree: string, paths: readonly string[]): Promise<Map<string, string>> {
    return findLfsContents(
      this.clone,
      tree,
      paths.filter((path) => this.isInLfs(path)),
    );
  }

  /** These files as `git add` would store them over `base`, whose line endings `text=auto` goes by. */
  async stored(base: string, files: ReadonlyMap<string, FileContent>): Promise<Map<string, FileContent>> {
    const altered = [...files].filter(([path, content]) => this.altersStored(path, content));
    if (altered.length === 0) return new Map(files);
    const paths = altered.map(([path]) => path);
    const old = entriesAt(await this.clone.listFiles(base), paths);
    const blobs = await this.inScratch(old, async (folder, run) => {
      for (const [path, { bytes }] of altered) {
        await mkdir(dirname(join(folder, path)), { recursive: true });
        await writeFile(join(folder, path), bytes);
      }
      await run(["update-index", "--add", "--replace", "-z", "--stdin"], paths);
      return this.clone.readFiles(await run(["write-tree"], []), paths);
    });
    return new Map([...files].map(([path, { mode, bytes }]) => [path, { mode, bytes: blobs.get(path) ?? bytes }]));
  }

  /** Those of a tree's files at `paths` that a checkout may hold in another form, in that form. */
  async checkedOut(tree: string, paths: readonly string[]): Promise<Map<string, FileContent>> {
    // A name that is not UTF-8 has lost its bytes on the way here.
    const altered = paths.filter((path) => this.altersCheckout(path) && !path.includes("\uFFFD"));
    if (altered.length === 0) return new Map();
    const entries = entriesAt(await this.clone.listFiles(tree), altered).filter(([, { mode }]) => /^100/.test(mode));
    const files = new Map<string, FileContent>();
    const readEach = async (placeOf: (path: string) => string | undefined): Promise<void> => {
      for (const [path, { mode }] of entries) {
        const place = placeOf(path);
        if (place) files.set(path, { mode: mode === "100755" ? mode : "100644", bytes: await readFile(place) });
      }
    };
    const inLfs = await this.lfsContents(tree, altered);
    await readEach((path) => inLfs.get(path));

    const converted = entries.filter(([path]) => !this.isInLfs(path));
    if (converted.length === 0) return files;
    await this.inScratch(converted, async (folder, run) => {
      await run(
        ["checkout-index", "-z", "--stdin"],
        converted.map(([path]) => path),
      );
      await readEach((path) => (this.isInLfs(path) ? undefined : join(folder, path)));
    });
    return files;
  }

  /** Calls `work` with an empty working folder, and an index of these entries and the attribute files. */
  private async inScratch<T>(
    entries: readonly [string, TreeEntry][],
    work: (folder: string, run: (args: string[], paths: readonly string[]) => Promise<string>) => Promise<T>,
  ): Promise<T> {
    const { clone, settings } = this;
    const rules = attributeFiles(await clone.listFiles(this.tree));
    return clone.inTemporaryFolder(async (scratch) => {
      const folder = join(scratch, "tree");
      await mkdir(folder);
      const index = borrowing(clone, join(scratch, "index"), filtersOff(settings.filters.keys()));
      const env = { ...index, GIT_WORK_TREE: folder };
      const input = indexRows([...entries, ...rules]);
      await git(configuredIn(clone), ["update-index", "-z", "--index-info"], { env, input });
      return work(folder, async (args, paths) => {
        const list = paths.map((path) => `${path}\0`).join("");
        const { exitCode, stdout, stderr } = await tryGit(configuredIn(clone), args, { env, input: list });
        if (exitCode === 0) return stdout.toString().trim();
        if (/BOM|encod/.test(stderr)) throw new WrongEncoding(stderr);
        throw new UserFacingError("environment", `git ${args[0]} failed in ${configuredIn(clone)}: ${stderr}`);
      });
    });
  }
}

/** `tree` with only those of these changes that are to attribute files, so that git can be asked before any is stored. */
export function withAttributesOf(
  clone: Clone,
  tree: string,
  files: ReadonlyMap<string, FileContent | null>,
): Promise<string> {
  const rules = new Map([...files].filter(([path]) => isAttributesFile(path)));
  return rules.size === 0 ? Promise.resolve(tree) : clone.writeTree(tree, rules);
}

function entriesAt(files: ReadonlyMap<string, TreeEntry>, paths: readonly string[]): [string, TreeEntry][] {
  return paths.flatMap((path): [string, TreeEntry][] => {
    const entry = files.get(path);
    return entry ? [[path, entry]] : [];
  });
}
