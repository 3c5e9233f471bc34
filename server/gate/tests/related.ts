import { posix } from "node:path";
import ts from "typescript";
import { readPackages } from "../../project/profile/packages";
import type { Trial } from "../trial";

const SCRIPT = /\.([cm]?[jt]sx?|vue|svelte)$/;
const MAX_REMEMBERED_FILES = 50_000;

/** What each blob imports, by object id. */
const importsByBlob = new Map<string, string[]>();

/**
 * The changed files and all that import them, however indirectly. It is a guess, which only decides what runs first
 * and what `run_tests` runs: aliases are matched by their endings, and a package's name stands for all its files.
 */
export async function affectedFiles(
  trial: Trial,
  changed: readonly string[] = trial.touchedPaths,
): Promise<Set<string>> {
  const [importers, { top, members }] = await Promise.all([
    importersByTarget(trial),
    readPackages(trial.workspace.clone, trial.snapshot.base),
  ]);
  const affected = new Set(changed.map((path) => path.replace(/__snapshots__\/(.*)\.snap$/, "$1")));
  // A set's iterator also visits what is added on the way.
  for (const path of affected) {
    const segments = moduleName(path).split("/");
    const owner = members.find(({ folder }) => path.startsWith(`${folder}/`)) ?? top;
    const targets = [
      `path ${moduleName(path)}`,
      `package ${owner.name}`,
      ...segments.map((_, index) => `ending ${segments.slice(index).join("/")}`),
    ];
    for (const target of targets) for (const importer of importers.get(target) ?? []) affected.add(importer);
  }
  return affected;
}

async function importersByTarget({ files, workspace, snapshot }: Trial): Promise<Map<string, string[]>> {
  const scripts = [...files].filter(([path]) => SCRIPT.test(path));
  if (importsByBlob.size > MAX_REMEMBERED_FILES) importsByBlob.clear();
  const unread = scripts.filter(([, { oid }]) => !importsByBlob.has(oid)).map(([path]) => path);
  const sources = await workspace.clone.readFiles(snapshot.tree, unread);

  const importers = new Map<string, string[]>();
  for (const [path, { oid }] of scripts) {
    const source = sources.get(path)?.toString();
    if (source !== undefined) {
      const specifiers = ts.preProcessFile(source, true, true).importedFiles.map(({ fileName }) => fileName);
      importsByBlob.set(oid, specifiers);
    }
    for (const target of (importsByBlob.get(oid) ?? []).flatMap((specifier) => targetsOf(specifier, path))) {
      if (!importers.get(target)?.push(path)) importers.set(target, [path]);
    }
  }
  return importers;
}

function targetsOf(specifier: string, importer: string): string[] {
  if (specifier.startsWith(".")) return [`path ${moduleName(posix.join(posix.dirname(importer), specifier, "."))}`];
  const segments = moduleName(specifier).split("/");
  return [
    `package ${segments.slice(0, specifier.startsWith("@") ? 2 : 1).join("/")}`,
    `ending ${segments.join("/").replace(/^[#@~$]/, "")}`,
    ...(/^[#@~$]/.test(specifier) ? [`ending ${segments.slice(1).join("/")}`] : []),
  ];
}

/** Imports leave out the extension, or name the compiled one, and may stop at a folder. */
function moduleName(path: string): string {
  return path
    .replace(/(\.d)?\.[cm]?[jt]sx?$/, "")
    .replace(/\/index$/, "")
    .replace(/^index$/, ".");
}
