import { z } from "zod";
import { BlobId } from "../model/change";
import { Profile } from "../model/profile";
import { Candidate, Diagnostic, GateFailure, Sha, Verdict } from "../model/verdict";
import { event } from "./define-event";

/** What is installed and checked. Like all events, these may gain optional fields and never change otherwise. */
export const WORKSPACE_EVENTS = [
  event("workspace.prepared", {
    base: Sha,
    profile: Profile,
    /** A digest of each MCP check, by name. */
    mcpChecks: z.record(z.string(), z.string()).optional(),
    baseline: z.string(),
    /** The repository's AGENTS.md. */
    instructions: z.string().nullable(),
    outline: z.string(),
  }),

  event("install.started", {}),
  event("install.finished", { outcome: z.enum(["installed", "failed", "declined"]), output: z.string() }),

  /** The formatter changed files, which the next event holds, or it failed. */
  event("files.formatted", { paths: z.array(z.string()), problem: z.string().nullable() }),

  event("gate.started", Candidate.shape),
  event("gate.finished", {
    verdict: Verdict,
    failure: GateFailure.nullable(),
    feedback: z.string(),
    fixedErrors: z.array(Diagnostic),
    preexistingErrors: z.array(Diagnostic),
    outputs: z.array(z.object({ name: z.string(), blob: BlobId })),
  }),
] as const;
