import { realpathSync } from "node:fs";
import { basename, dirname } from "node:path";

/** The declarations that `tsc -b` would have written by now. Projects later in the build find them as if on disk. */
export class Outputs {
  readonly files = new Map<string, string>();
  private readonly folders = new Set<string>();
  private readonly realPaths = new Map<string, string>();

  add(path: string, text: string): void {
    this.files.set(path, text);
    for (let folder = dirname(path); !this.folders.has(folder); folder = dirname(folder)) this.folders.add(folder);
  }

  read(path: string): string | undefined {
    return this.files.size === 0 ? undefined : this.files.get(this.realPath(path));
  }

  hasFolder(path: string): boolean {
    return this.files.size > 0 && this.folders.has(this.realPath(path));
  }

  /** Follows links as far as the path exists: a sibling's output is reached through its link in node_modules. */
  realPath(path: string): string {
    let real = this.realPaths.get(path);
    if (real) return real;
    try {
      real = realpathSync.native(path);
    } catch {
      real = `${this.realPath(dirname(path)).replace(/\/$/, "")}/${basename(path)}`;
    }
    this.realPaths.set(path, real);
    return real;
  }
}
