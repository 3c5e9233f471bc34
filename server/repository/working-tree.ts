import { existsSync, lstatSync, realpathSync } from "node:fs";
import { copyFile, utimes } from "node:fs/promises";
import { join } from "node:path";
import which from "which";
import { refuse, UserFacingError } from "../core/base/errors";
import { listSome } from "../core/base/text";
import type { Clone } from "./clone";
import { namesIn, whyNotNamable } from "./file-names";
import { attributesIn, attributesInCheckout, borrowing, attributeValue } from "./forms/attributes";
import { filterNamed, filtersOff, readGitSettings, type GitSettings } from "./forms/git-settings";
import { ownLfsStorage } from "./forms/lfs";
import { configVariables, git, gitBytes, splitNul } from "./git";
import type { TreeEntry } from "./known-objects";

/** The commands that git-crypt and Git LFS install. Neither takes code from a repository's files. */
const KNOWN_FILTER =
  /^"?((?:\/[\w./+-]*\/)?git-(?:crypt|lfs))"? (?:filter-process|clean|smudge)(?: --skip| --key-name=[\w-]+)?(?: -- %f)?$/;

/**
 * The tree that `git add --all` would stage on top of `head`, which the clone must hold. Git runs in the user's
 * repository, so that their ignore rules and line-ending settings apply, but its index and objects go to the clone.
 * With `only`, all other paths stay as `head` has them.
 */
export async function recordWorkingTree(clone: Clone, head: string, only?: ReadonlySet<string>): Promise<string> {
  const { repository } = clone;
  const isWanted = (name: Buffer): boolean => only?.has(name.toString()) ?? true;
  const isData = (name: Buffer): boolean => join(repository, name.toString()).startsWith(`${clone.home}/`);
  const settings = await readGitSettings(clone);
  const reading = { env: configVariables(filtersOff(settings.filters.keys())) };
  // Judged by size and time, so this lists some files that prove equal once their line endings are converted.
  const diff = ["diff-index", "-z", "--name-status", "--no-renames", "--ignore-submodules=dirty", head, "--"];
  const fields = namesIn(await gitBytes(repository, diff, reading));
  const deleted = fields.filter((_, index) => index % 2 === 1 && String(fields[index - 1]) === "D").filter(isWanted);
  const touched = fields.filter((_, index) => index % 2 === 1 && String(fields[index - 1]) !== "D").filter(isWanted);
  const others = ["ls-files", "-z", "--others", "--exclude-standard", "--exclude=node_modules/"];
  // A nested repository is listed as a folder. CI often keeps the data folder in the checkout, to cache it.
  const untracked = namesIn(await gitBytes(repository, others, reading)).filter(
    (name) => !/(^|\/)$/.test(name.toString()) && isWanted(name) && !isData(name),
  );
  const unnamable = whyNotNamable(untracked);
  if (unnamable) throw new UserFacingError("environment", `${unnamable} Rename the file, or have git ignore it.`);

  // Names stay bytes, since a file whose name is not UTF-8 may prove to be unchanged.
  const paths = [...touched, ...untracked];
  const runnable = await knownFilters(settings, repository);
  const withheld = await withheldFiles(clone, head, paths.map(String), settings, runnable);
  return clone.inTemporaryFolder(async (folder) => {
    const staged = await stagedEntries(clone, folder, withheld, reading.env);
    const env = borrowing(clone, join(folder, "index"), {
      ...filtersOff([...settings.filters.keys()].filter((name) => !runnable.includes(name))),
      // Git stores a file in plain when a filter that is not required fails.
      ...Object.fromEntries(runnable.map((name) => [`filter.${name}.required`, "true"])),
      "lfs.storage": ownLfsStorage(clone),
    });
    const update = (options: string[], rows: Buffer[]): Promise<string> =>
      git(repository, ["update-index", "-z", ...options], {
        env,
        input: Buffer.concat(rows.flatMap((row) => [row, Buffer.of(0)])),
      });
    await git(repository, ["read-tree", "--no-recurse-submodules", head], { env });
    if (deleted.length > 0) await update(["--force-remove", "--stdin"], deleted);
    if (staged.length > 0)
      await update(
        ["--index-info"],
        staged.map((row) => Buffer.from(row)),
      );
    await update(
      ["--add", "--remove", "--replace", "--stdin"],
      paths.filter((path) => !withheld.has(String(path))),
    );
    return git(repository, ["write-tree"], { env });
  });
}

/** The filters that are sure to run no code of the change. Any other may be, or may call, a script in it. */
async function knownFilters({ filters, extendsLfs }: GitSettings, repository: string): Promise<string[]> {
  const isKnown = async (command: string): Promise<boolean> => {
    const program = KNOWN_FILTER.exec(command)?.[1];
    if (!program || (extendsLfs && program.endsWith("lfs"))) return false;
    // Git looks for it from the repository's root, where a relative folder of the PATH would lead.
    if (!(process.env.PATH ?? "").split(":").every((folder) => folder.startsWith("/"))) return false;
    const found = await which(program, { nothrow: true });
    return found !== null && ![found, realpathSync(found)].some((path) => path.startsWith(`${repository}/`));
  };
  const known: string[] = [];
  for (const [name, commands] of filters) {
    const cleans = commands.some((command) => !command.includes(" smudge"));
    if (cleans && (await Promise.all(commands.map(isKnown))).every(Boolean)) known.push(name);
  }
  return known;
}

/** The files among `paths` whose filter can't be run, or that the working tree has taken from under one, with its name. */
async function withheldFiles(
  clone: Clone,
  head: string,
  paths: readonly string[],
  settings: GitSettings,
  runnable: readonly string[],
): Promise<Map<string, string>> {
  const [now, before] = await Promise.all([attributesInCheckout(clone, paths), attributesIn(clone, head, paths)]);
  return new Map(
    paths.flatMap((path): [string, string][] => {
      const [filter, was] = [now, before].map((all) => filterNamed(attributeValue(all.get(path)?.filter), settings));
      const name = filter ?? was;
      if (!name || (filter && runnable.includes(filter))) return [];
      return lstatSync(join(clone.repository, path), { throwIfNoEntry: false })?.isFile() ? [[path, name]] : [];
    }),
  );
}

/** The user's own `git add` has run the filter on what is staged, so those entries serve, and are copied to the clone. */
async function stagedEntries(
  clone: Clone,
  folder: string,
  withheld: ReadonlyMap<string, string>,
  noFilters: Record<string, string>,
): Promise<string[]> {
  if (withheld.size === 0) return [];
  const { repository } = clone;
  // Git reads a file that is as new as the index, and without the filter would find it changed. A later copy spares that.
  const index = await git(repository, ["rev-parse", "--path-format=absolute", "--git-path", "index"]);
  const env = { ...noFilters, GIT_INDEX_FILE: join(folder, "staged") };
  if (existsSync(index)) {
    await copyFile(index, env.GIT_INDEX_FILE);
    const later = new Date(Date.now() + 60_000);
    await utimes(env.GIT_INDEX_FILE, later, later);
  }
  const edited = new Set(splitNul(await git(repository, ["ls-files", "-z", "--modified"], { env })));
  const rows = splitNul(await git(repository, ["ls-files", "-z", "--stage"], { env }));
  const staged = new Map(rows.map((row) => [row.slice(row.indexOf("\t") + 1), row]));
  const unstaged = [...withheld].filter(
    ([path]) =>
      !/^\d+ \w+ 0\t/.test(staged.get(path) ?? "") ||
      edited.has(path) ||
      // Git may compare whole seconds, and so miss an edit that came just after the file was staged.
      writtenAt(join(repository, path)) > writtenAt(index),
  );
  if (unstaged[0]) {
    const names = listSome(unstaged.map(([path]) => path));
    throw new UserFacingError(
      "environment",
      `Git's "${unstaged[0][1]}" filter applies to ${names}, and Holdpoint can't be sure that it runs none of the change's code: stage that with "git add", then try again.`,
    );
  }
  const entries = [...withheld.keys()].map((path) => staged.get(path) ?? "");
  const input = entries.map((row) => `${row.split(" ")[1]}\n`).join("");
  const pack = await gitBytes(repository, ["pack-objects", "--quiet", "--stdout"], { input });
  await git(clone.gitDir, ["unpack-objects", "-q"], { input: pack });
  return entries;
}

/** Where the user's index differs from `head`. Null is a deletion. */
export async function stagedChanges(repository: string, head: string): Promise<Map<string, TreeEntry | null>> {
  const raw = await git(repository, ["diff-index", "--cached", "-z", "--no-renames", "--no-abbrev", head, "--"]);
  const changes = new Map<string, TreeEntry | null>();
  for (const [, mode = "", oid = "", status, path = ""] of raw.matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]*)\0/g)) {
    if (status === "U")
      refuse(`${path} has a conflict that git has not been told is settled: settle it, and try again.`);
    changes.set(path, status === "D" ? null : { mode, oid });
  }
  return changes;
}

function writtenAt(path: string): bigint {
  return lstatSync(path, { bigint: true }).mtimeNs;
}
