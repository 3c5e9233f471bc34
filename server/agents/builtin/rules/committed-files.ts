import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { Clone } from "../../../repository/clone";
import type { TreeEntry } from "../../../repository/known-objects";

/** As many as Linux follows in one path. */
const MOST_LINKS = 40;

export function isInDependency(path: string): boolean {
  return path.split("/").includes("node_modules");
}

/** A commit's files as a checkout would show them, except that no link leads out of the repository. */
export class CommittedFiles {
  readonly paths: readonly string[];

  private constructor(
    private readonly clone: Clone,
    private readonly commit: string,
    private readonly entries: ReadonlyMap<string, TreeEntry>,
  ) {
    this.paths = [...entries.keys()];
  }

  static async of(clone: Clone, commit: string): Promise<CommittedFiles> {
    return new CommittedFiles(clone, commit, await clone.listFiles(commit));
  }

  isLink(path: string): boolean {
    return this.entries.get(path)?.mode === "120000";
  }

  /** Where a path leads, whether or not anything is there. Null if that is outside, or the links go round. */
  async follow(path: string): Promise<string | null> {
    const reached: string[] = [];
    const ahead = path.split("/");
    let links = 0;
    for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
      if (name === "" || name === ".") continue;
      if (name === "..") {
        if (reached.pop() === undefined) return null;
        continue;
      }
      const here = [...reached, name].join("/");
      if (!this.isLink(here)) {
        reached.push(name);
        continue;
      }
      const target = String(await this.clone.readFile(this.commit, here));
      if (target.startsWith("/") || ++links > MOST_LINKS) return null;
      ahead.unshift(...target.split("/"));
    }
    return reached.join("/");
  }

  /** The plain file that a path leads to, or null. */
  async find(path: string): Promise<string | null> {
    const real = await this.follow(path);
    return real !== null && this.entries.get(real)?.mode.startsWith("100") ? real : null;
  }

  /** The texts of plain files, in order and with "\n" for every line end. A binary file has null. */
  async texts(paths: readonly string[]): Promise<(string | null)[]> {
    const files = await this.clone.readFiles(this.commit, paths);
    return paths.map((path) => {
      const text = legacyHookDecode(files.get(path) ?? new Uint8Array());
      return text.includes("\0") ? null : text.replace(/\r\n?/g, "\n").trimEnd();
    });
  }
}
