import { z } from "zod";

export const PackageManagerName = z.enum(["npm", "pnpm", "yarn", "bun"]);
export type PackageManagerName = z.infer<typeof PackageManagerName>;

export const PackageManager = z.object({
  name: PackageManagerName,
  /** A version or range to fetch. Null means the npm that came with Node, or the newest of the others. */
  version: z.string().nullable(),
  /** Its file name in the profile's root, if one is committed. */
  lockfile: z.string().nullable(),
});
export type PackageManager = z.infer<typeof PackageManager>;

const ShellCommand = z.string().trim().min(1);

/** How to install and check one commit of a project. Its commands are shell text, run in `root`. */
export const Profile = z.object({
  /** The folder of the top package, from the repository's root: "." or, say, "web". */
  root: z.string(),
  packageManager: PackageManager,
  /** Replaces the package manager's usual install. */
  install: ShellCommand.nullable(),
  prepare: z.array(ShellCommand),
  typecheck: ShellCommand.nullable(),
  test: ShellCommand.nullable(),
  /** Further commands that must exit 0, by name. */
  checks: z.record(z.string(), ShellCommand),
  protect: z.array(z.string()),
});
export type Profile = z.infer<typeof Profile>;

/** What a person corrected in Settings. A missing key leaves the detected value. */
export const ProfileOverrides = z
  .strictObject({
    packageManager: PackageManagerName,
    install: ShellCommand,
    prepare: z.array(ShellCommand),
    typecheck: ShellCommand,
    test: ShellCommand,
    checks: z.record(z.string().trim().min(1), ShellCommand),
  })
  .partial();
export type ProfileOverrides = z.infer<typeof ProfileOverrides>;
