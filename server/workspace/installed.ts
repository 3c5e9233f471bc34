import { lstatSync, mkdirSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Mount } from "../sandbox/command";
import { readJsonFile, writeJsonFile } from "../system/json-file";
import { prismaClientFolders } from "./prisma";
import { ScriptResults } from "./scripts/results";

/** Tools write here as they run, and neither vitest nor Astro can start otherwise. Each command finds them empty. */
const TOOL_CACHES = [".astro", ".cache", ".tmp", ".vite", ".vite-temp", ".vitest"];

const Stamp = z.object({
  key: z.string(),
  folders: z.array(z.string()),
  generated: z.array(z.string()),
  /** A cache needs a folder to be mounted on, so packages that were sealed with other caches are installed again. */
  caches: z.literal(TOOL_CACHES.join()),
  /** What became of the base's install scripts, and when. */
  scripts: ScriptResults,
  scriptsAt: z.number(),
  /** What the package manager said of a lockfile that it would not install as it is. */
  lockfileRefusal: z.string().nullable(),
});
type Stamp = z.infer<typeof Stamp>;

/** The packages that one workspace holds, and how commands get to see them: read-only. */
export class InstalledPackages {
  /** A file in which the warm compiler keeps the installed compiler's bytecode. It goes when the packages change. */
  readonly compilerCache: string;
  private readonly stampFile: string;
  protected stamp: Stamp | null;
  /** Goes up with every install, even one that ends with the same key: a running process still sees the old folders. */
  generation = 0;

  constructor(
    folder: string,
    private readonly root: string,
  ) {
    this.compilerCache = join(folder, "compiler.cache");
    this.stampFile = join(folder, "installed.json");
    // A stamp of another shape only means that the packages have to be installed again.
    this.stamp = readJsonFile(this.stampFile, Stamp.nullable().catch(null));
  }

  /** Changes whenever the installed packages may have. */
  get key(): string | null {
    return this.stamp?.key ?? null;
  }

  get lockfileRefusal(): string | null {
    return this.stamp?.lockfileRefusal ?? null;
  }

  /** The `node_modules` folders, from the workspace's root. */
  get folders(): string[] {
    return this.stamp?.folders ?? [];
  }

  /** The folders inside those that a generator fills. Commands can write there, and loading a tree empties them. */
  get generated(): string[] {
    return (this.stamp?.generated ?? []).filter((folder) => this.isRealFolder(folder));
  }

  get mounts(): Mount[] {
    // A change may have put a link in a package's place, and a mount would follow it out of the workspace.
    const packages = this.folders
      .filter((folder) => this.isRealFolder(folder))
      .map((folder) => join(this.root, folder));
    return [
      ...packages.flatMap((path): Mount[] => [
        { kind: "read", path },
        ...TOOL_CACHES.map((name): Mount => ({ kind: "temporary", path: join(path, name) })),
      ]),
      ...this.generated.map((folder): Mount => ({ kind: "write", path: join(this.root, folder) })),
    ];
  }

  /** What the `generated` folders hold, from the workspace's root. */
  generatedPaths(): string[] {
    return this.generated.flatMap((folder) => readdirSync(join(this.root, folder)).map((name) => join(folder, name)));
  }

  /** The folders themselves stay, since a warm compiler has them mounted. */
  clearGenerated(): void {
    for (const path of this.generatedPaths()) rmSync(join(this.root, path), { recursive: true, force: true });
  }

  forget(): void {
    this.stamp = null;
    this.generation++;
    for (const file of [this.stampFile, this.compilerCache]) rmSync(file, { force: true });
  }

  protected has(key: string): boolean {
    return this.key === key && this.folders.every((folder) => this.isRealFolder(folder));
  }

  /** Notes what is installed now, and makes the folders that `mounts` needs. */
  protected seal(stamp: Omit<Stamp, "generated" | "caches">): void {
    const folders = stamp.folders.filter((folder) => this.isRealFolder(folder));
    const generated = prismaClientFolders(this.root, folders);
    for (const path of [...folders.flatMap((folder) => TOOL_CACHES.map((name) => join(folder, name))), ...generated]) {
      rmSync(join(this.root, path), { recursive: true, force: true });
      mkdirSync(join(this.root, path));
    }
    this.stamp = { ...stamp, folders, generated, caches: TOOL_CACHES.join() };
    writeJsonFile(this.stampFile, this.stamp);
  }

  private isRealFolder(folder: string): boolean {
    return isReal(join(this.root, folder), "folder");
  }
}

/** Whether this is there, with no link on the way to it. */
export function isReal(path: string, kind: "file" | "folder"): boolean {
  try {
    const stats = lstatSync(path);
    return (kind === "file" ? stats.isFile() : stats.isDirectory()) && realpathSync(path) === path;
  } catch {
    return false;
  }
}
