import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

const READ_BY_COMPILER = /\.([cm]?[jt]s|[jt]sx|json)$/;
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
}

/** Looks at the files themselves before each check, so that nothing depends on being told what changed. */
export class Disk {
  private known = new Map<string, { stamp: string | null; version: string }>();

  constructor(
    private readonly root: string,
    /** Folders that don't change while this process lives. */
    private readonly fixed: ReadonlySet<string>,
  ) {}

  scan(): Scan {
    const settled = Date.now() - SETTLED_AFTER_MS;
    const known: Disk["known"] = new Map();
    const versions = new Map<string, string>();
    const layout: string[] = [];
    const manifests: string[] = [];
    const visit = (folder: string): void => {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const path = `${folder}/${entry.name}`;
        if (entry.name === ".git" || this.fixed.has(path)) continue;
        if (entry.isSymbolicLink()) layout.push(path, readlinkSync(path));
        else if (entry.isDirectory()) {
          layout.push(`${path}/`);
          visit(path);
        } else if (entry.isFile() && READ_BY_COMPILER.test(path)) {
          const { ino, size, mtimeMs, ctimeMs } = lstatSync(path);
          const stamp = `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
          const last = this.known.get(path);
          const version = last?.stamp === stamp ? last.version : hash(readFileSync(path));
          known.set(path, { stamp: ctimeMs < settled ? stamp : null, version });
          versions.set(path, version);
          layout.push(path.endsWith(".json") ? path + version : path);
          if (entry.name === "package.json") manifests.push(path + version);
        }
      }
    };
    visit(this.root);
    this.known = known;
    return { versions, layout: hash(layout.join("\0")), manifests: hash(manifests.join("\0")) };
  }
}
