import { z } from "zod";

/** The Node that a project asks for. */
export const NodeWish = z.object({
  /** A version, a range, "lts/NAME", "lts/*" or "latest". */
  wanted: z.string(),
  /** Where it says so, as it would stand in a sentence. */
  source: z.string(),
});
export type NodeWish = z.infer<typeof NodeWish>;

const HOST = /^([a-z\d_-]+(\.[a-z\d_-]+)*|\[[\da-f:]+\])(:[1-9]\d{0,4})?$/;

export const DownloadHost = z
  .string()
  .trim()
  .toLowerCase()
  .regex(HOST, {
    // A pasted address may hold a password.
    error: ({ input }) =>
      `"${String(input).replace(/[^/]*@/, "…@")}" is not a host: give a name alone, such as downloads.example.com, or with a port, such as mirror:8080.`,
  });

const PackageName = z
  .string()
  .trim()
  .regex(/^(@[\w.~-]+\/)?[\w.~-]+$/, {
    error: ({ input }) => `"${String(input)}" is not a package's name: give one with no version, such as sqlite3.`,
  });

/** What a commit asks of the machine's tools. A stored profile may lack any of it. */
export const ToolchainNeeds = z.object({ node: NodeWish.optional() });

/** What only the person at this machine can say about them. */
export const ToolchainSettings = z.object({
  /** The hosts that packages' install scripts may download from, beside the machine's list. */
  downloadHosts: z.array(DownloadHost),
  /** The base's packages whose install scripts run, though the repository doesn't allow them. */
  allowScripts: z.array(PackageName),
});

/** What people call each of those fields. */
export const TOOLCHAIN_NAMES: Record<string, string> = {
  node: "the version of Node",
  downloadHosts: "the download hosts",
  allowScripts: "the install scripts that may run",
};
