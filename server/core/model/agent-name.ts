import { z } from "zod";

export const BUILTIN_AGENT = "builtin";

export const AgentName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(
    /^[a-z][a-z0-9-]{0,39}$/,
    "An agent's name is up to 40 letters, digits and hyphens, and begins with a letter.",
  );
