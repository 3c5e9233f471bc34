import { isBuiltin } from "node:module";
import { posix } from "node:path";
import ts from "typescript";
import type { Candidate } from "../core/model/verdict";
import { isFixture, isTestFile } from "../findings/test-files";
import type { Clone } from "../repository/clone";
import { dependenciesOf, readPackages, type Package } from "../repository/profile/packages";
import { innermost, isCode, isWithin } from "./paths";

const ALIAS = /^([#~$]|@\/)/;

/**
 * Which of a tree's files import which, with no compiler. It errs towards too many links: an alias stands for every file
 * whose path ends like it, and the name of one of the repository's own packages for all of that package's files.
 */
export class ImportGraph {
  /** Files by the name that an import would give them, and by each ending of that name. */
  private readonly byName = new Map<string, string[]>();
  private readonly byEnding = new Map<string, string[]>();
  private readonly links = new Map<string, string[]>();
  private readonly filesOfPackage = new Map<string, string[]>();
  private readonly installed: Set<string>;
  private readonly folders: string[];

  private constructor(
    paths: readonly string[],
    private readonly specifiers: ReadonlyMap<string, readonly string[]>,
    packages: readonly Package[],
  ) {
    this.installed = new Set(packages.flatMap((owner) => Object.keys(dependenciesOf(owner))));
    this.folders = packages.map(({ folder }) => folder);
    const names = new Map(packages.map(({ folder, name }) => [folder, name]));
    for (const path of paths) {
      const name = moduleName(path);
      add(this.byName, name, path);
      name.split("/").forEach((_, index, segments) => add(this.byEnding, segments.slice(index).join("/"), path));
      const owner = names.get(innermost(this.folders, path) ?? "");
      if (owner && isCode(path) && !isTestFile(path)) add(this.filesOfPackage, owner, path);
    }
  }

  /** The graph of a candidate's tree. `touchedPaths` are all that its change adds, edits or removes. */
  static async read(clone: Clone, candidate: Candidate, touchedPaths: readonly string[]): Promise<ImportGraph> {
    const files = await clone.listFiles(candidate.tree);
    const specifiersByBlob = clone.known.imports;
    const scripts = [...files].filter(([path]) => isCode(path));
    const specifiers = new Map(scripts.map(([path, { oid }]) => [path, specifiersByBlob.get(oid) ?? []]));
    const unread = scripts.filter(([, { oid }]) => !specifiersByBlob.has(oid)).map(([path]) => path);
    for (const [path, source] of await clone.readFiles(candidate.tree, unread)) {
      const found = ts.preProcessFile(source.toString(), true, true).importedFiles.map(({ fileName }) => fileName);
      specifiers.set(path, found);
      specifiersByBlob.set(files.get(path)?.oid ?? "", found);
    }
    const { byFolder } = await readPackages(clone, candidate.base);
    const packages = [...byFolder.values()].filter(({ folder }) => !isFixture(`${folder}/`));
    // A deleted file is still what its importers meant.
    return new ImportGraph([...new Set([...files.keys(), ...touchedPaths])], specifiers, packages);
  }

  specifiersOf(file: string): readonly string[] {
    return this.specifiers.get(file) ?? [];
  }

  /** The repository's files that an import may mean. */
  resolve(specifier: string, importer: string): string[] {
    const name = moduleName(specifier.replace(/\?.*/, ""));
    if (specifier.startsWith(".")) return this.byName.get(relativeName(specifier, importer)) ?? [];
    const own = this.filesOfPackage.get(packageOf(specifier));
    if (own || this.isInstalled(specifier)) return own ?? [];
    const endings = [name.replace(/^[#@~$]/, ""), ...(/^[#@~$]/.test(name) ? [name.replace(/^[^/]*\/?/, "")] : [])];
    const matches = endings.flatMap((ending) => this.byEnding.get(ending) ?? []);
    const near = matches.filter((path) => isWithin(innermost(this.folders, importer) ?? ".", path));
    return near.length > 0 ? near : matches;
  }

  importsOf(file: string): string[] {
    const found = this.links.get(file) ?? this.specifiersOf(file).flatMap((each) => this.resolve(each, file));
    this.links.set(file, found);
    return found;
  }

  /** What a file imports from the repository, and the tree lacks: a build's output, say. */
  missingImportsOf(file: string): string[] {
    return this.specifiersOf(file)
      .filter((specifier) => specifier.startsWith(".") || ALIAS.test(specifier))
      .filter((specifier) => this.resolve(specifier, file).length === 0)
      .map((specifier) => (specifier.startsWith(".") ? posix.join(posix.dirname(file), specifier) : specifier));
  }

  /** Whether a file imports a name that is no package and ends like no file: an alias that could stand for any. */
  hasUnknownImport(file: string): boolean {
    return this.specifiersOf(file).some(
      (specifier) =>
        !/^\.|:/.test(specifier) && !this.isInstalled(specifier) && this.resolve(specifier, file).length === 0,
    );
  }

  /** These files and all that they import, however indirectly. */
  below(files: Iterable<string>): Set<string> {
    return closure(files, (file) => this.importsOf(file));
  }

  /** These files and all that import them, however indirectly. A snapshot counts as its test file. */
  above(files: readonly string[]): Set<string> {
    const importers = new Map<string, string[]>();
    for (const file of this.specifiers.keys()) for (const target of this.importsOf(file)) add(importers, target, file);
    const start = files.map((path) => path.replace(/__snapshots__\/(.*)\.snap$/, "$1"));
    return closure(start, (file) => importers.get(file) ?? []);
  }

  importersOf(file: string): string[] {
    return [...this.specifiers.keys()].filter((importer) => this.importsOf(importer).includes(file));
  }

  private isInstalled(specifier: string): boolean {
    return isBuiltin(specifier) || this.installed.has(packageOf(specifier));
  }
}

function closure(start: Iterable<string>, next: (file: string) => readonly string[]): Set<string> {
  const found = new Set(start);
  // A set's iterator also visits what is added on the way.
  for (const file of found) for (const other of next(file)) found.add(other);
  return found;
}

function add(lists: Map<string, string[]>, key: string, path: string): void {
  const list = lists.get(key);
  if (list) list.push(path);
  else lists.set(key, [path]);
}

function packageOf(specifier: string): string {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}

function relativeName(specifier: string, importer: string): string {
  return moduleName(posix.join(posix.dirname(importer), specifier.replace(/\?.*/, ""), "."));
}

/** Imports leave out the extension, or name the compiled one, and may stop at a folder. */
function moduleName(path: string): string {
  return path
    .replace(/(\.d)?\.[cm]?[jt]sx?$|\.(json|vue)$/, "")
    .replace(/\/index$/, "")
    .replace(/^index$/, ".");
}
