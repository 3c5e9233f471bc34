import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Environment } from "../config/environment";
import { isRemoteUrl } from "../core/base/location";
import type { FileStat } from "../core/model/verdict";
import { copyHistory } from "./copy-objects";
import { namesIn, whyNotNamable, withEscapes } from "./file-names";
import { FolderOrigin } from "./folder-origin";
import { askGit, git, gitBytes, splitNul, tryGit } from "./git";
import { isObjectId, KnownObjects, type TreeEntry } from "./known-objects";
import type { Origin } from "./origin";
import { packLooseObjects } from "./packing";
import { RemoteOrigin } from "./remote-origin";
import { SharedWork } from "./shared-work";

export interface FileContent {
  mode: "100644" | "100755" | "120000";
  bytes: Uint8Array;
}

export interface ChangedFile extends FileStat {
  status: "added" | "deleted" | "modified" | "renamed";
  /** The path on the old side, which differs only for a rename. */
  oldPath: string;
}

// A `-diff` attribute or an external driver could otherwise hide a change from its reviewer.
const PLAIN_DIFF = ["diff-tree", "-r", "--no-ext-diff", "--no-textconv"];
const MOST_BY_PATH = 200;
const WORTH_PACKING_BYTES = 100_000;

/** A line that is not UTF-8 would otherwise look the same whichever bytes it has. */
function asText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const lines = bytes
    .toString("latin1")
    .split("\n")
    .map((line) => Buffer.from(line, "latin1"));
  return lines.map((line) => (isUtf8(line) ? line.toString() : withEscapes(line))).join("\n");
}

/** The paths at which two listings differ. */
export function differingPaths(from: ReadonlyMap<string, TreeEntry>, to: ReadonlyMap<string, TreeEntry>): string[] {
  if (from === to) return [];
  return [...new Set([...from.keys(), ...to.keys()])].filter(
    (path) => from.get(path)?.oid !== to.get(path)?.oid || from.get(path)?.mode !== to.get(path)?.mode,
  );
}

/** Where everything that Holdpoint keeps about one repository lives. All of it can be made again. */
export function projectFolder(home: string, repository: string): string {
  const hash = createHash("sha256").update(repository).digest("hex").slice(0, 10);
  return join(home, "projects", `${basename(repository).replace(/[^\w.-]/g, "_")}-${hash}`);
}

/** Holdpoint's own bare copy of a repository. No repository code runs in it or can write to it. */
export class Clone {
  readonly gitDir: string;
  readonly origin: Origin;

  private constructor(
    /** The data folder that it is in. */
    readonly home: string,
    readonly folder: string,
    /** The project's location: a folder or a URL. */
    readonly repository: string,
    /** Where ssh and credential helpers find their agents. */
    readonly env: Environment,
    readonly known: KnownObjects,
    private readonly fetches: SharedWork,
  ) {
    this.gitDir = join(folder, "clone.git");
    this.origin = isRemoteUrl(repository)
      ? new RemoteOrigin(repository, this.gitDir, env)
      : new FolderOrigin(repository, this.gitDir, env);
  }

  /** Makes the clone if there is none yet. `Clones` passes `shared`, so that all its clones have one cache. */
  static async open(
    home: string,
    repository: string,
    env: Environment = {},
    shared = { known: new KnownObjects(), fetches: new SharedWork() },
  ): Promise<Clone> {
    const clone = new Clone(home, projectFolder(home, repository), repository, env, shared.known, shared.fetches);
    if (!existsSync(clone.gitDir)) await clone.create();
    return clone;
  }

  private async create(): Promise<void> {
    const format = await this.origin.objectFormat();
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await this.inTemporaryFolder(async (folder) => {
      await git(folder, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`, "clone.git"]);
      // Another process may have got there first, which is as good.
      await rename(join(folder, "clone.git"), this.gitDir).catch((error: unknown) => {
        if (!existsSync(this.gitDir)) throw error;
      });
    });
  }

  /** Copies a commit and its history from the origin, unless that has been done. */
  fetch(commit: string, signal?: AbortSignal, origin = this.origin): Promise<void> {
    const ref = `refs/fetched/${commit}`;
    // Nothing packs the clone's refs, so this spares nearly every call a process.
    if (existsSync(join(this.gitDir, ref))) return Promise.resolve();
    const isFetched = (): Promise<string | null> => askGit(this.gitDir, ["rev-parse", "--quiet", "--verify", ref]);
    const fetchOnce = async (stop: AbortSignal): Promise<void> => {
      if (await isFetched()) return;
      await origin.download(commit, ref, stop).catch(async (error: unknown) => {
        // Another process with the same data folder may have got there first.
        if (!(await isFetched())) throw error;
      });
    };
    return this.fetches.join(join(this.gitDir, ref), fetchOnce, signal);
  }

  /** Has a commit that was made here count as fetched, so that back-ups and clearing out keep it. */
  async keep(commit: string): Promise<void> {
    await git(this.gitDir, ["update-ref", `refs/fetched/${commit}`, commit]);
  }

  /** Fetches the commit at the tip of one of the origin's branches, and returns it. */
  async fetchTip(branch: string, signal?: AbortSignal): Promise<string> {
    const tip = await this.origin.branchTip(branch, signal);
    await this.fetch(tip, signal);
    return tip;
  }

  /** Takes over the commits of the clone that the repository had in its earlier place. */
  async inherit(earlier: string): Promise<void> {
    const listed = await git(earlier, ["for-each-ref", "--format=%(objectname)", "refs/fetched"]);
    const commits = listed.split("\n").filter(Boolean);
    await copyHistory(earlier, this.gitDir, commits);
    const input = commits.map((commit) => `update refs/fetched/${commit} ${commit}\n`).join("");
    await git(this.gitDir, ["update-ref", "--stdin"], { input });
  }

  /** Works out an answer about commits once. `question` must name them by hash. A failure is not remembered. */
  remember<T>(question: unknown[], find: () => Promise<T>): Promise<T> {
    const { answers } = this.known;
    // An answer may name a tree that was written for it, which a clone that has been cleared out no longer has.
    const made = statSync(this.gitDir, { throwIfNoEntry: false });
    const key = JSON.stringify([this.folder, made?.ino, made?.birthtimeMs, ...question]);
    if (!answers.has(key)) {
      const answer = find();
      answer.catch(() => answers.delete(key));
      answers.set(key, answer);
    }
    return answers.get(key) as Promise<T>;
  }

  async treeOf(commit: string): Promise<string> {
    const tree = this.known.trees.get(commit) ?? (await git(this.gitDir, ["rev-parse", `${commit}^{tree}`]));
    if (isObjectId(commit)) this.known.trees.set(commit, tree);
    return tree;
  }

  /** Every file of a commit or tree, by path. */
  async listFiles(treeish: string): Promise<ReadonlyMap<string, TreeEntry>> {
    const known = this.known.listings.get(this.known.trees.get(treeish) ?? treeish);
    if (known) return known;
    const rows = splitNul(await git(this.gitDir, ["ls-tree", "-r", "-z", treeish]));
    const listing = new Map(
      rows.map((row) => {
        const tab = row.indexOf("\t");
        const [mode = "", , oid = ""] = row.slice(0, tab).split(" ");
        return [row.slice(tab + 1), { mode, oid }];
      }),
    );
    if (isObjectId(treeish)) this.known.listings.set(this.known.trees.get(treeish) ?? treeish, listing);
    return listing;
  }

  /** Those of `paths` that are files in a commit or tree, read with one process at most. */
  async readFiles(treeish: string, paths: readonly string[]): Promise<Map<string, Buffer>> {
    // git reads a folder's whole listing again for each path in it, so many are asked for by their ids.
    const entries =
      paths.length > MOST_BY_PATH
        ? await this.listFiles(treeish)
        : this.known.listings.get(this.known.trees.get(treeish) ?? treeish);
    const names = new Map(paths.map((path) => [path, entries ? entries.get(path)?.oid : `${treeish}:${path}`]));
    const blobs = await this.readBlobs([...names.values()].filter((name) => name !== undefined));
    const files = new Map<string, Buffer>();
    for (const [path, name = ""] of names) {
      const bytes = blobs.get(name);
      if (bytes) files.set(path, bytes);
    }
    return files;
  }

  /** Those of these objects that are blobs, read with one process at most. Each is named by id or as `tree:path`. */
  async readBlobs(wanted: readonly string[]): Promise<Map<string, Buffer>> {
    const found = new Map<string, Buffer>();
    for (const name of wanted) {
      const bytes = this.known.blobs.get(name);
      if (bytes) found.set(name, bytes);
    }
    const names = [...new Set(wanted)].filter((name) => !found.has(name));
    if (names.length === 0) return found;
    const input = names.map((name) => `${name}\0`).join("");
    const output = await gitBytes(
      this.gitDir,
      ["cat-file", "-z", "--batch=%(objecttype) %(objectsize) %(objectname)"],
      { input },
    );
    let at = 0;
    for (const name of names) {
      const missing = Buffer.from(`${name} missing\n`);
      if (output.subarray(at, at + missing.length).equals(missing)) {
        at += missing.length;
        continue;
      }
      const start = output.indexOf("\n", at) + 1;
      const [type, size = "0", oid = ""] = output.toString("utf8", at, start - 1).split(" ");
      // Newer versions of git answer "<oid> submodule" for a submodule, with no content.
      if (size === "submodule") at = start;
      else at = start + Number(size) + 1;
      if (type !== "blob") continue;
      found.set(name, output.subarray(start, at - 1));
      if (names.length <= MOST_BY_PATH) this.known.keepBlob(oid, output.subarray(start, at - 1));
    }
    return found;
  }

  async readFile(treeish: string, path: string): Promise<Buffer | null> {
    return (await this.readFiles(treeish, [path])).get(path) ?? null;
  }

  /** The sizes of these objects in bytes, in order. One that is missing, as a submodule's commit is, has none. */
  async sizes(oids: readonly string[]): Promise<number[]> {
    const known = oids.flatMap((oid) => this.known.blobs.get(oid)?.length ?? []);
    if (known.length === oids.length) return known;
    const input = oids.map((oid) => `${oid}\n`).join("");
    const rows = await git(this.gitDir, ["cat-file", "--batch-check=%(objectsize)"], { input });
    return rows.split("\n").map((row) => Number(row) || 0);
  }

  /** Whether one file of a commit holds all these lines. They go through standard input, which no other user can read. */
  async holdsLines(commit: string, lines: string): Promise<boolean> {
    const search = ["grep", "--quiet", "--fixed-strings", "--all-match", "-f", "-", commit];
    return (await tryGit(this.gitDir, search, { input: lines })).exitCode === 0;
  }

  /** The tree of `treeish` with these files replaced or, for null, removed. Bytes are stored exactly as given. */
  async writeTree(treeish: string, files: ReadonlyMap<string, FileContent | null>): Promise<string> {
    if (files.size === 0) return this.treeOf(treeish);
    const written = [...files].flatMap(([path, content]) => (content ? [{ path, ...content }] : []));
    const oids = await this.writeBlobs(written.map(({ bytes }) => bytes));
    const entries = new Map(written.map(({ path, mode }, index) => [path, { mode, oid: oids[index] ?? "" }]));
    return this.writeEntries(treeish, [...files.keys()], entries);
  }

  /** The tree of `treeish` with these paths as they are in `source`. */
  async takeFiles(treeish: string, source: string, paths: readonly string[]): Promise<string> {
    return paths.length === 0 ? this.treeOf(treeish) : this.writeEntries(treeish, paths, await this.listFiles(source));
  }

  /** The paths at which two commits or trees differ. */
  async differing(from: string, to: string): Promise<string[]> {
    return differingPaths(await this.listFiles(from), await this.listFiles(to));
  }

  /** Why the files that differ between two commits or trees can't be named, or null. */
  async whyNotNamable(from: string, to: string): Promise<string | null> {
    const listings = await Promise.all([this.listFiles(from), this.listFiles(to)]);
    // A name that is not UTF-8 has this character in place of its bad bytes.
    if (!listings.some((files) => [...files.keys()].some((path) => path.includes("\uFFFD")))) return null;
    const args = [...PLAIN_DIFF, "-z", "--no-renames", "--name-only", from, to];
    return whyNotNamable(namesIn(await gitBytes(this.gitDir, args)));
  }

  /** What differs between two commits or trees. Without `renames`, a moved file is one deleted and one added. */
  async changedFiles(from: string, to: string, { renames = false } = {}): Promise<ChangedFile[]> {
    const args = [...PLAIN_DIFF, "-z", renames ? "--find-renames" : "--no-renames", "--raw", "--numstat", from, to];
    const fields = (await git(this.gitDir, args)).split("\0");
    let at = 0;
    const next = (): string => fields[at++] ?? "";
    const files: ChangedFile[] = [];
    while (fields[at]?.startsWith(":")) {
      const letter = next().split(" ")[4]?.[0];
      const oldPath = next();
      const status = letter === "A" ? "added" : letter === "D" ? "deleted" : letter === "R" ? "renamed" : "modified";
      files.push({ status, oldPath, path: status === "renamed" ? next() : oldPath, added: 0, removed: 0 });
    }
    for (const file of files) {
      // A binary file has "-" for both counts, and a rename's two paths follow as fields of their own.
      const [added, removed] = next().split("\t");
      if (file.status === "renamed") at += 2;
      Object.assign(file, { added: Number(added) || 0, removed: Number(removed) || 0 });
    }
    return files;
  }

  /** A unified diff, of everything or of some paths. */
  async patch(from: string, to: string, paths: readonly string[] = [], context = 3): Promise<string> {
    const bytes = await gitBytes(this.gitDir, [
      "-c",
      "core.quotePath=false",
      ...PLAIN_DIFF,
      `--unified=${context}`,
      "--text",
      from,
      to,
      "--",
      ...paths,
    ]);
    return asText(bytes).replace(/\n$/, "");
  }

  /** A patch that `git apply` takes, binary files included. It is bytes, since files need not be UTF-8. */
  applicablePatch(from: string, to: string): Promise<Buffer> {
    return gitBytes(this.gitDir, ["-c", "core.quotePath=false", ...PLAIN_DIFF, "--patch", "--binary", from, to]);
  }

  /** Stores blobs, and returns their ids in order. Many go into one pack, where each would otherwise be a file of its own. */
  private async writeBlobs(contents: readonly Uint8Array[]): Promise<string[]> {
    const stream = contents.flatMap((bytes) => [
      Buffer.from(`blob\nmark :1\ndata ${bytes.length}\n`),
      bytes,
      Buffer.from("\nget-mark :1\n"),
    ]);
    const input = Buffer.concat(stream);
    const ids = (await git(this.gitDir, ["fast-import", "--quiet"], { input })).split("\n");
    if (input.length > WORTH_PACKING_BYTES) {
      // Another process may be packing too. If this fails, the objects stay as they are.
      await this.fetches.join(this.gitDir, () => packLooseObjects(this.gitDir)).catch(() => undefined);
    }
    return ids;
  }

  /** The tree of `treeish` with these paths replaced. A path that has no entry is removed. */
  writeEntries(treeish: string, paths: readonly string[], entries: ReadonlyMap<string, TreeEntry>): Promise<string> {
    const removals = paths
      .filter((path) => !entries.has(path))
      .map((path) => `0 ${"0".repeat(treeish.length)}\t${path}\0`);
    const additions = paths.flatMap((path) => {
      const entry = entries.get(path);
      return entry ? [`${entry.mode} ${entry.oid}\t${path}\0`] : [];
    });
    return this.inTemporaryFolder(async (folder) => {
      const env = { GIT_INDEX_FILE: join(folder, "index") };
      await git(this.gitDir, ["read-tree", treeish], { env });
      await git(this.gitDir, ["update-index", "-z", "--index-info"], {
        env,
        input: [...removals, ...additions].join(""),
      });
      return git(this.gitDir, ["write-tree"], { env });
    });
  }

  async inTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
    const folder = await mkdtemp(join(this.folder, "tmp-"));
    try {
      return await work(folder);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
}
