import { z } from "zod";

/** What a commit asks of the machine's tools. A stored profile may lack any of it. */
export const ToolchainNeeds = z.object({});

/** What only the person at this machine can say about them. */
export const ToolchainSettings = z.object({});

/** What people call each of those fields. */
export const TOOLCHAIN_NAMES: Record<string, string> = {};
