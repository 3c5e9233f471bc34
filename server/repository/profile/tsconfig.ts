import { posix } from "node:path";
import { z } from "zod";
import { UserFacingError } from "../../core/base/errors";
import { parseJson } from "../../system/json-file";
import type { Clone } from "../clone";

const Tsconfig = z.object({
  extends: z.union([z.string().transform((path) => [path]), z.array(z.string())]).catch([]),
  compilerOptions: z.object({ noEmit: z.boolean().optional(), emitDeclarationOnly: z.boolean().optional() }).catch({}),
  files: z.array(z.string()).optional().catch(undefined),
  include: z.array(z.string()).optional().catch(undefined),
  references: z.array(z.object({ path: z.string() })).catch([]),
});
type Tsconfig = z.infer<typeof Tsconfig>;

/** The config file that `tsc -p` or a reference means by `path`. */
export function configFile(folder: string, path = "."): string {
  return posix.join(folder, path, path.endsWith(".json") ? "" : "tsconfig.json");
}

/** The little that detection needs to know of a commit's compiler settings. The compiler reports their faults. */
export class Tsconfigs {
  constructor(
    private readonly clone: Clone,
    private readonly commit: string,
  ) {}

  /** Every config file that `path` refers to, directly or not. */
  async referencedBy(path: string): Promise<string[]> {
    const found = new Set([path]);
    for (const each of found) {
      for (const reference of (await this.read(each)).references)
        found.add(configFile(posix.dirname(each), reference.path));
    }
    return [...found].slice(1);
  }

  /** Whether it has no files of its own, as in Vite's template. */
  async onlyRefers(path: string): Promise<boolean> {
    const { files, include } = await this.read(path);
    return (files ?? include) !== undefined && [...(files ?? []), ...(include ?? [])].length === 0;
  }

  async emitsJavaScript(path: string): Promise<boolean> {
    const chain = new Set([path]);
    let options: Tsconfig["compilerOptions"] = {};
    for (const each of chain) {
      const config = await this.read(each);
      options = { ...config.compilerOptions, ...options };
      for (const parent of config.extends.toReversed())
        chain.add(posix.join(posix.dirname(each), parent.replace(/(\.json)?$/, ".json")));
    }
    return !options.noEmit && !options.emitDeclarationOnly;
  }

  private async read(path: string): Promise<Tsconfig> {
    const bytes = path.startsWith("../") ? null : await this.clone.readFile(this.commit, path);
    try {
      return bytes ? parseJson(bytes, Tsconfig, path) : Tsconfig.parse({});
    } catch (error) {
      if (error instanceof UserFacingError) return Tsconfig.parse({});
      throw error;
    }
  }
}
