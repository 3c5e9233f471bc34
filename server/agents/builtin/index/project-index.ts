import { posix } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import QuickLRU from "quick-lru";
import { isScript } from "../../../compiler/syntax/nodes";
import type { Clone } from "../../../repository/clone";
import { indexFile, type Declaration, type FileIndex, type Import } from "./file-index";
import { rank } from "./rank";
import { termsOf } from "./terms";

/** Anything larger was generated. */
const LARGEST_SOURCE = 500_000;
const FILES_PER_READ = 500;
const NOT_SOURCE = /(^|\/)(node_modules|\.yarn)\/|\.min\.js$/;
const NOTHING: FileIndex = { declarations: [], imports: [] };

/** By blob and extension, so that only the files that differ from any tree seen before are parsed. */
const parsed = new QuickLRU<string, FileIndex>({ maxSize: 30_000 });

/** A tree is asked for again at each compaction, and often has not changed. */
const latest = new QuickLRU<string, ProjectIndex>({ maxSize: 2 });

export interface Located extends Declaration {
  path: string;
}

/** What the files of one tree declare and import, from their syntax alone. */
export class ProjectIndex {
  private readonly byModule = new Map<string, string>();
  private readonly byExport = new Map<string, string[]>();

  private constructor(private readonly files: ReadonlyMap<string, FileIndex>) {
    for (const [path, { declarations }] of files) {
      if (declarations.length > 0) this.byModule.set(moduleName(path), path);
      for (const name of new Set(declarations.filter(({ exported }) => exported).map(({ name }) => name))) {
        if (!this.byExport.get(name)?.push(path)) this.byExport.set(name, [path]);
      }
    }
  }

  static async of(clone: Clone, tree: string): Promise<ProjectIndex> {
    const built = latest.get(tree) ?? (await ProjectIndex.build(clone, tree));
    latest.set(tree, built);
    return built;
  }

  private static async build(clone: Clone, tree: string): Promise<ProjectIndex> {
    const files = new Map<string, FileIndex>();
    const unread: [path: string, key: string][] = [];
    for (const [path, { mode, oid }] of await clone.listFiles(tree)) {
      if (!mode.startsWith("100")) continue;
      const key = oid + posix.extname(path);
      const known = isScript(path) && !NOT_SOURCE.test(path) ? parsed.get(key) : NOTHING;
      files.set(path, known ?? NOTHING);
      if (!known) unread.push([path, key]);
    }
    while (unread.length > 0) {
      const batch = new Map(unread.splice(0, FILES_PER_READ));
      for (const [path, bytes] of await clone.readFiles(tree, [...batch.keys()])) {
        const index = bytes.length > LARGEST_SOURCE ? NOTHING : indexFile(path, new TextDecoder().decode(bytes));
        files.set(path, index);
        parsed.set(batch.get(path) ?? "", index);
        // The dashboard is served from this thread too.
        await breathe();
      }
    }
    return new ProjectIndex(files);
  }

  /** Every plain file, source or not. */
  get paths(): string[] {
    return [...this.files.keys()];
  }

  has(path: string): boolean {
    return this.files.has(path);
  }

  declarationsOf(path: string): Located[] {
    return (this.files.get(path)?.declarations ?? []).map((declaration) => ({ ...declaration, path }));
  }

  /** The declarations that match a query well, best first. */
  search(query: string, paths: readonly string[] = this.paths): Located[] {
    const pathTerms = new Map(paths.map((path) => [path, termsOf(moduleName(path)).join(" ")]));
    const declarations = paths.flatMap((path) => this.declarationsOf(path));
    return rank(declarations, ({ path, terms }) => `${pathTerms.get(path)} ${terms}`, query);
  }

  /** What a file imports from the project: all of it, or what these of its declarations mention. */
  definitionsUsedBy(path: string, users?: readonly Declaration[]): Located[] {
    return (this.files.get(path)?.imports ?? [])
      .filter(({ local }) => !users || users.some(({ uses }) => uses.includes(local)))
      .flatMap((imported) => this.resolve(path, imported));
  }

  /** The declarations elsewhere that mention what these files export. */
  callersOf(paths: readonly string[]): Located[] {
    const targets = new Set(paths);
    const names = new Set([
      "default",
      "*",
      ...paths.flatMap((path) => this.declarationsOf(path).map(({ name }) => name)),
    ]);
    return [...this.files].flatMap(([path, { imports }]) => {
      const locals = imports
        .filter((imported) => names.has(imported.name) && targets.has(this.sourceOf(path, imported) ?? ""))
        .map(({ local }) => local);
      if (locals.length === 0 || targets.has(path)) return [];
      return this.declarationsOf(path).filter(({ uses }) => uses.some((name) => locals.includes(name)));
    });
  }

  private resolve(importer: string, imported: Import): Located[] {
    return this.declarationsOf(this.sourceOf(importer, imported) ?? "").filter(({ name, exported, isDefault }) => {
      return imported.name === "default" ? isDefault : exported && [name, "*"].includes(imported.name);
    });
  }

  /**
   * A guess that needs no configuration. A name may come through a barrel file, an alias or a sibling package, so it is
   * looked for among the files that export it, under a folder that the specifier names.
   */
  private sourceOf(importer: string, { specifier, name }: Import): string | undefined {
    const exporters = this.byExport.get(name) ?? [];
    if (specifier.startsWith(".")) {
      const target = moduleName(posix.join(posix.dirname(importer), specifier, "."));
      const direct = this.byModule.get(target);
      if (direct && (exporters.length === 0 || exporters.includes(direct))) return direct;
      return exporters.find((path) => path.startsWith(`${target}/`)) ?? direct ?? exporters[0];
    }
    const ending = moduleName(specifier).replace(/^[@~$][^/]*\/|^#\/?/, "");
    const named = exporters.find((path) => `/${moduleName(path)}/`.includes(`/${ending}/`));
    return named ?? this.byModule.get(ending) ?? this.byModule.get(`src/${ending}`);
  }
}

/** Imports leave out the extension, or name the compiled one, and may stop at a folder. */
function moduleName(path: string): string {
  return path.replace(/(\/index)?(\.d)?\.[cm]?[jt]sx?$|\/index$/, "");
}
