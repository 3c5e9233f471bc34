import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

const READ_BY_COMPILER = /\.([cm]?[jt]s|[jt]sx|json)$/;
/** A tsconfig may extend a file of any name, but hardly one larger than this. */
const LARGEST_CONFIG_BYTES = 100_000;
/** File systems keep time coarsely, so a file this new could change again and keep its times. */
const SETTLED_AFTER_MS = 2000;

export function hash(content: string | Uint8Array): string {
  return createHash("sha1").update(content).digest("base64");
}

export interface Scan {
  /** A hash of each file's content. */
  versions: ReadonlyMap<string, string>;
  /** Changes with anything that could make a config list other files, or an import lead elsewhere. */
  layout: string;
  /** Changes with any package.json. */
  manifests: string;
  /** Changes with any other file that could be a config. */
  otherFiles: string;
}

/** Looks at the files themselves before each check, so that nothing depends on being told what changed. */
export class Disk {
  private known = new Map<string, { stamp: string | null; version: string }>();

  constructor(
    private readonly root: string,
    /** Folders that don't change while this process lives. */
    private readonly fixed: ReadonlySet<string>,
    /** Folders inside those that do. */
    private readonly generated: readonly string[],
  ) {}

  scan(): Scan {
    const settled = Date.now() - SETTLED_AFTER_MS;
    const known: Disk["known"] = new Map();
    const versions = new Map<string, string>();
    const layout: string[] = [];
    const manifests: string[] = [];
    const otherFiles: string[] = [];
    const visit = (folder: string): void => {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const path = `${folder}/${entry.name}`;
        if (entry.name === ".git" || this.fixed.has(path)) continue;
        if (entry.isSymbolicLink()) layout.push(path, readlinkSync(path));
        else if (entry.isDirectory()) {
          layout.push(`${path}/`);
          visit(path);
        } else if (entry.isFile()) {
          const { ino, size, mtimeMs, ctimeMs } = lstatSync(path);
          const isInput = READ_BY_COMPILER.test(path);
          if (!isInput && size > LARGEST_CONFIG_BYTES) continue;
          const stamp = `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
          const last = this.known.get(path);
          const version = last?.stamp === stamp ? last.version : hash(readFileSync(path));
          known.set(path, { stamp: ctimeMs < settled ? stamp : null, version });
          versions.set(path, version);
          if (isInput) layout.push(path.endsWith(".json") ? path + version : path);
          else otherFiles.push(path + version);
          if (entry.name === "package.json") manifests.push(path + version);
        }
      }
    };
    for (const folder of [this.root, ...this.generated]) visit(folder);
    this.known = known;
    const digest = (parts: string[]): string => hash(parts.join("\0"));
    return { versions, layout: digest(layout), manifests: digest(manifests), otherFiles: digest(otherFiles) };
  }
}
