import { posix } from "node:path";
import { z } from "zod";
import { quoteWord } from "../../core/base/shell";
import { parseJson } from "../../system/json-file";
import type { Clone } from "../clone";

/** A target that does nothing but start jest. Any other is left to Nx. */
const JestTarget = z.object({
  executor: z.enum(["@nx/jest:jest", "@nrwl/jest:jest"]),
  dependsOn: z.undefined().optional(),
  options: z.strictObject({ jestConfig: z.string().regex(/^[^{}]+$/), passWithNoTests: z.boolean().optional() }),
});
const Project = z.object({ name: z.string().optional(), targets: z.record(z.string(), z.unknown()).catch({}) });

export interface NxProject {
  name: string | undefined;
  folder: string;
  /** The command that each target comes down to, from the workspace's root. */
  commands: Record<string, string>;
}

/** The projects of an Nx workspace at `root`. Run by itself, jest reports each test, where Nx only prints. */
export async function readNxProjects(
  clone: Clone,
  commit: string,
  root: string,
  paths: ReadonlySet<string>,
): Promise<NxProject[]> {
  if (!paths.has(posix.join(root, "nx.json"))) return [];
  const files = await clone.readFiles(
    commit,
    [...paths].filter((path) => posix.basename(path) === "project.json"),
  );
  return [...files].flatMap(([path, bytes]) => {
    try {
      const { name, targets } = parseJson(bytes, Project, path);
      const commands = Object.entries(targets).flatMap(([target, settings]): [string, string][] => {
        const config = JestTarget.safeParse(settings).data?.options.jestConfig;
        return config ? [[target, `jest --config ${quoteWord(config)}`]] : [];
      });
      return [{ name, folder: posix.dirname(path), commands: Object.fromEntries(commands) }];
    } catch {
      // It may be a fixture that is broken on purpose. If not, Nx will say so.
      return [];
    }
  });
}

/** For `nx TARGET`, `nx TARGET PROJECT` and `nx run PROJECT:TARGET`, the project and its target. */
export function nxCall(
  args: readonly string[],
  cwd: string,
  projects: readonly NxProject[],
): { project: NxProject; target: string } | null {
  const [target = "", name, ...rest] =
    args[0] === "run" && args.length === 2 ? (args[1] ?? "").split(":").reverse() : args;
  const project = projects.find((each) => (name === undefined ? each.folder === cwd : each.name === name));
  return project && rest.length === 0 && Object.hasOwn(project.commands, target) ? { project, target } : null;
}
