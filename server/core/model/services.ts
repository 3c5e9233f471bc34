import { z } from "zod";

/** The services that a commit's checks need. A stored profile may lack any of it. */
export const ServiceNeeds = z.object({});

/** What a person can say about them. */
export const ServiceSettings = z.object({});

/** What people call each of those fields. */
export const SERVICE_NAMES: Record<string, string> = {};
