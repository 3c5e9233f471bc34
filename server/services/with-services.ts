import { posix } from "node:path";
import type { Profile } from "../core/model/profile";
import type { ExecOptions } from "../workspace/workspace";
import { optionsFor } from "./command-options";
import type { ServiceContext } from "./context";
import { templateOf } from "./templates";
import { withoutWebFonts } from "./web-fonts";

/** `given`, for a command that may use the project's services: it gets a fresh database and a Redis of its own. */
export async function withServices(context: ServiceContext, given: ExecOptions): Promise<ExecOptions> {
  const { database } = context.snapshot.profile;
  return optionsFor(context, withoutWebFonts(context.snapshot.profile, given), {
    from: database ? (await templateOf(context, database)).stored : null,
  });
}

/** The files that a workspace holds only for as long as such a command runs, and after one that was killed. */
export function filesOfServices({ envFile, database }: Profile): string[] {
  const ofDatabase = database?.file ? ["", "-wal", "-shm", "-journal"].map((suffix) => database.file + suffix) : [];
  return [...(envFile ? [envFile] : []), ...ofDatabase].map((path) => posix.normalize(path));
}

/** `given`, for a generator, a compiler or a linter. Their configs may demand variables, though they connect to nothing. */
export function withVariables(context: ServiceContext, given: ExecOptions): Promise<ExecOptions> {
  return optionsFor(context, withoutWebFonts(context.snapshot.profile, given), null);
}
