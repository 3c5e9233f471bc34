import { createHash } from "node:crypto";
import { constants, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { cp, readdir, readFile, utimes } from "node:fs/promises";
import { join } from "node:path";
import { isReal } from "../installed";
import { makeOnce } from "../make-once";
import { removeFolder } from "../remove-folder";
import type { ScriptedPackage } from "./scripted-packages";

const BUILDS_NATIVE = /node-gyp|node-pre-gyp|prebuild|cmake-js/;
const COPY = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE };

class NotBuilt extends Error {}

/** Such a script writes only in its own package. Any other may write anywhere, so a copy of the package wouldn't do. */
export function isNative({ folder, scripts }: ScriptedPackage): boolean {
  return existsSync(join(folder, "binding.gyp")) || BUILDS_NATIVE.test(scripts.install ?? "");
}

export const buildsFolder = (project: string): string => join(project, "builds");

/** The native modules that one project's workspaces have built. No script can reach them, and no other project. */
export class SharedBuilds {
  private readonly folder: string;

  constructor(project: string) {
    this.folder = buildsFolder(project);
  }

  /** When a person last asked for the scripts that failed to be tried again. */
  get retryAskedAt(): number {
    return statSync(join(this.folder, "retry"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  askForRetry(): void {
    mkdirSync(this.folder, { recursive: true });
    writeFileSync(join(this.folder, "retry"), `${Date.now()}`);
  }

  async has(native: ScriptedPackage, setting: unknown): Promise<boolean> {
    return existsSync(join(this.folder, await keyOf(native, setting)));
  }

  /**
   * Gives the package what an earlier build left in the same `setting`, or else calls `build` and
   * keeps its work. Of several workspaces that want it at once, one builds and the others wait.
   */
  async reuseOr(
    native: ScriptedPackage,
    setting: unknown,
    signal: AbortSignal | undefined,
    build: () => Promise<boolean>,
  ): Promise<"reused" | "built" | "failed"> {
    const kept = join(this.folder, await keyOf(native, setting));
    let outcome = "reused" as "reused" | "built";
    try {
      await makeOnce(kept, signal, async (draft) => {
        if (!(await build())) throw new NotBuilt();
        outcome = "built";
        const filter = (path: string): boolean => path !== join(native.folder, "node_modules") && !path.endsWith(".o");
        await cp(native.folder, draft, { ...COPY, filter });
      });
    } catch (error) {
      if (error instanceof NotBuilt) return "failed";
      throw error;
    }
    if (outcome === "built") return outcome;
    await utimes(kept, new Date(), new Date());
    for (const name of await readdir(native.folder))
      if (name !== "node_modules") await removeFolder(join(native.folder, name));
    await cp(kept, native.folder, COPY);
    return outcome;
  }
}

async function keyOf({ folder, needs }: ScriptedPackage, setting: unknown): Promise<string> {
  const gyp = join(folder, "binding.gyp");
  // A module that finds its libraries by their whole path works only where it was built.
  const isFixed = isReal(gyp, "file") && /rpath.*module_root_dir/.test(await readFile(gyp, "utf8"));
  const all = [setting, needs, process.platform, process.arch, isFixed && folder];
  return createHash("sha256").update(JSON.stringify(all)).digest("hex").slice(0, 32);
}
