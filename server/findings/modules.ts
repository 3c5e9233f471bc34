import { isBuiltin } from "node:module";
import { posix } from "node:path";
import ts from "typescript";
import { isScript } from "../compiler/syntax/nodes";
import { isManifest } from "../core/model/dependency-files";
import type { ChangeSide } from "./change";
import { settingsIn } from "./config/settings";
import { isFixture } from "./test-files";

const EXTENSIONS = ["ts", "tsx", "mts", "cts", "d.ts", "js", "jsx", "mjs", "cjs"];

/** Imports leave out the extension, or name the compiled one, and may stop at a folder. */
export function fileAt(side: ChangeSide, location: string): string | undefined {
  const stem = location.replace(/\.[cm]?[jt]sx?$/, "");
  const scripts = [stem, posix.join(stem, "index")].flatMap((name) => EXTENSIONS.map((ending) => `${name}.${ending}`));
  return [...scripts, location].find((path) => side.files.has(path));
}

/** Which of the project's files an import names. Aliases are guessed by convention, since no configuration is run. */
export class Modules {
  private readonly reached = new Map<string, Promise<Set<string>>>();

  private constructor(
    private readonly side: ChangeSide,
    /** The folder of each of the repository's own packages, by name. */
    private readonly folders: ReadonlyMap<string, string>,
    private readonly installed: ReadonlySet<string>,
  ) {}

  static async open(side: ChangeSide): Promise<Modules> {
    const manifests = [...side.files.keys()].filter((path) => isManifest(path) && !isFixture(path));
    await side.load(manifests);
    const folders = new Map<string, string>();
    const installed = new Set<string>();
    for (const path of manifests)
      for (const { name, keys, value } of settingsIn(side, path)) {
        if (name === "name") folders.set(value, posix.dirname(path));
        else if (/dependencies$/i.test(keys[0] ?? "")) installed.add(keys[1] ?? "");
      }
    return new Modules(side, folders, installed);
  }

  resolve(importer: string, specifier: string): string | undefined {
    if (specifier.startsWith(".")) return fileAt(this.side, posix.join(posix.dirname(importer), specifier));
    const [, name = "", rest = ""] = /^((?:@[^/]+\/)?[^/]*)\/?(.*)/.exec(specifier) ?? [];
    const folder = this.folders.get(name);
    if (folder !== undefined) return this.firstOf([folder], [rest]);
    if (isBuiltin(specifier) || this.installed.has(name)) return undefined;
    const above = importer.split("/").map((_, depth, parts) => parts.slice(0, depth).join("/"));
    const isMarked = /^[#@~$<]/.test(specifier);
    const tails = isMarked ? [specifier.slice(1), specifier.replace(/^[^/]*\//, "")] : [specifier];
    return this.firstOf(above.reverse(), tails);
  }

  /** The files that one imports, however indirectly. */
  reachedFrom(path: string): Promise<Set<string>> {
    const files = this.reached.get(path) ?? this.walk(path);
    this.reached.set(path, files);
    return files;
  }

  private async walk(start: string): Promise<Set<string>> {
    const files = new Set<string>();
    for (let level = [start]; level.length > 0;) {
      const readable = level.filter((path) => isScript(path) || /\.(vue|svelte)$/.test(path));
      await this.side.load(readable);
      const imported = readable.flatMap((path) =>
        ts
          .preProcessFile(this.side.text(path), true, true)
          .importedFiles.flatMap(({ fileName }) => this.resolve(path, fileName) ?? []),
      );
      level = [...new Set(imported)].filter((path) => !files.has(path));
      for (const path of level) files.add(path);
    }
    return files;
  }

  private firstOf(folders: readonly string[], tails: readonly string[]): string | undefined {
    return folders
      .flatMap((folder) => tails.flatMap((tail) => ["src", "."].map((root) => posix.join(folder, root, tail))))
      .map((location) => fileAt(this.side, location))
      .find((path) => path !== undefined);
  }
}
