import { join, posix } from "node:path";
import semver from "semver";
import { z } from "zod";
import { UserFacingError } from "../core/base/errors";
import type { ShellStep } from "../repository/profile/scripts";
import { parseJson } from "../system/json-file";
import { FileError } from "../workspace/files";
import type { Workspace } from "../workspace/workspace";
import type { CompilerCommand } from "./protocol";

const CompilerManifest = z.object({ name: z.literal("typescript"), version: z.string() });
/** 7.0 has no settled API. */
const WITH_API = "5 - 6 || >=7.1";

/** A step as the warm compiler can take it. Null unless it is plain `tsc`, of a version that has an API. */
export function asCompilerCommand(workspace: Workspace, step: ShellStep, profileRoot: string): CompilerCommand | null {
  const [program, ...args] = step.words;
  if (program !== "tsc" || args.some((arg) => /[$*?`{]|^@|^--traceResolution$/.test(arg))) return null;
  const { files, root } = workspace;
  try {
    // The command decides, not the name "typescript": a project may keep one version for tools and another for `tsc`.
    const bin = [step.cwd, profileRoot]
      .map((folder) => posix.join(folder, "node_modules/.bin/tsc"))
      .find((path) => files.readText(path) !== null);
    if (!bin) return null;
    // pnpm writes a shell script where the others make a link.
    const shimmed = /"\$basedir\/([^"]*\/bin\/tsc)"/.exec(files.readText(bin) ?? "")?.[1];
    const folder = posix.join(files.resolve(shimmed ? posix.join(bin, "..", shimmed) : bin), "../..");
    const { version } = parseJson(files.read(`${folder}/package.json`), CompilerManifest, "package.json");
    if (!semver.satisfies(version, WITH_API, { includePrerelease: true })) return null;
    return { compiler: join(root, folder), native: semver.major(version) >= 7, cwd: join(root, step.cwd), args };
  } catch (error) {
    if (error instanceof FileError || error instanceof UserFacingError) return null;
    throw error;
  }
}
