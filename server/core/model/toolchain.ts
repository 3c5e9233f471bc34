import { z } from "zod";

/** The Node that a project asks for. */
export const NodeWish = z.object({
  /** A version, a range, "lts/NAME", "lts/*" or "latest". */
  wanted: z.string(),
  /** Where it says so, as it would stand in a sentence. */
  source: z.string(),
});
export type NodeWish = z.infer<typeof NodeWish>;

/** What a commit asks of the machine's tools. A stored profile may lack any of it. */
export const ToolchainNeeds = z.object({ node: NodeWish.optional() });

/** What only the person at this machine can say about them. */
export const ToolchainSettings = z.object({});

/** What people call each of those fields. */
export const TOOLCHAIN_NAMES: Record<string, string> = { node: "the version of Node" };
