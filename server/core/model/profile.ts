import { z } from "zod";
import { ServiceNeeds } from "./services";
import { ToolchainNeeds, ToolchainSettings } from "./toolchain";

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

const CopiedPath = z
  .string()
  .trim()
  .transform((path) => path.replace(/^\.\//, ""))
  .refine((path) => path.split("/").every((part) => !/^(\.{0,2}|~|\.git|node_modules|.*\0.*)$/i.test(part)), {
    error: ({ input }) =>
      `"${String(input)}" can't be copied in: name a file by its path from the repository's root, such as .env.test.`,
  });

const VariableName = z
  .string()
  .trim()
  .regex(/^(?!HOLDPOINT_|(PATH|HOME)$)[A-Za-z_]\w*$/, {
    error: ({ input }) =>
      `"${String(input).replace(/=.*/s, "=…")}" can't be passed on: give a name alone, such as DATABASE_URL, and none that Holdpoint sets.`,
  });

/** What only the person at this machine can say. A committed file could otherwise ask for their secrets. */
const LocalSettings = z
  .object({
    /** Run before and after each command that may need a database, in that command's own sandbox. */
    setUp: z.array(ShellCommand),
    tearDown: z.array(ShellCommand),
    /** Ignored files of the person's checkout, from the repository's root. Their contents are stored nowhere. */
    copy: z.array(CopiedPath),
    /** Whether test commands get the network, and which of Holdpoint's own variables they get. */
    network: z.boolean(),
    variables: z.array(VariableName),
    /** Go on even if the base's modules don't resolve or its tests don't load. */
    acceptBase: z.boolean(),
    ...ToolchainSettings.shape,
  })
  .partial();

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
  /** Suites that the project runs elsewhere: names of package scripts, or paths of tests or packages. */
  elsewhere: z.array(z.string()).optional(),
  /** The changed files are added at its end. */
  format: ShellCommand.optional(),
  /** Starts the web application on the port in `$PORT`. */
  preview: ShellCommand.optional(),
  ...ToolchainNeeds.shape,
  ...ServiceNeeds.shape,
  ...LocalSettings.shape,
});
export type Profile = z.infer<typeof Profile>;

/** What holdpoint.json and Settings can both say. */
export const CommandOverrides = z
  .strictObject({
    install: ShellCommand,
    prepare: z.array(ShellCommand),
    typecheck: ShellCommand,
    test: ShellCommand,
    format: ShellCommand,
    preview: ShellCommand,
    checks: z.record(z.string().trim().min(1), ShellCommand),
    elsewhere: z.array(z.string().trim().min(1)),
  })
  .partial();

/** What a person corrected in Settings. A missing key leaves the detected value. */
export const ProfileOverrides = CommandOverrides.extend({
  packageManager: PackageManagerName.optional(),
  ...LocalSettings.shape,
});
export type ProfileOverrides = z.infer<typeof ProfileOverrides>;

/** Ends the message of a stop that `acceptBase` would lift. */
export const WAY_PAST_BASE =
  'To go on regardless, say so in the dashboard, or pass --accept-base to "resume" or "check".';
