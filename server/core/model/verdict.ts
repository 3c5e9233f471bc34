import { z } from "zod";
import { FINDING_KINDS } from "./finding-kinds";

export const Sha = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/);

/** A whole change, named exactly. Verdicts and approvals are about this pair. */
export const Candidate = z.object({ base: Sha, tree: Sha });
export type Candidate = z.infer<typeof Candidate>;

export const Diagnostic = z.object({
  file: z.string().nullable(),
  line: z.number().nullable(),
  column: z.number().nullable(),
  code: z.string(),
  message: z.string(),
  /** The source line, trimmed. */
  context: z.string(),
  /** How many characters were trimmed from its start, which `column` counts. */
  indent: z.number().optional(),
});
export type Diagnostic = z.infer<typeof Diagnostic>;

export const TestFailure = z.object({ name: z.string(), file: z.string().nullable(), message: z.string() });
export type TestFailure = z.infer<typeof TestFailure>;

export const FileStat = z.object({ path: z.string(), added: z.number(), removed: z.number() });
export type FileStat = z.infer<typeof FileStat>;

export type FindingKind = keyof typeof FINDING_KINDS;
export const FindingKind = z.enum(Object.keys(FINDING_KINDS) as FindingKind[]);

export const Finding = z.object({
  kind: FindingKind,
  file: z.string(),
  line: z.number().nullable(),
  message: z.string(),
});
export type Finding = z.infer<typeof Finding>;

export const Check = z.object({
  name: z.string(),
  outcome: z.enum(["passed", "failed", "preexisting", "not_run"]),
  message: z.string(),
});
export type Check = z.infer<typeof Check>;

export const Verdict = z.object({
  passed: z.boolean(),
  base: Sha,
  tree: Sha,
  checks: z.array(Check),
  files: z.array(FileStat),
  typeErrors: z.object({ introduced: z.array(Diagnostic), fixed: z.number(), preexisting: z.number() }),
  tests: z.object({
    ran: z.number().nullable(),
    failed: z.array(TestFailure),
    preexisting: z.number(),
    flaky: z.number(),
    /** Tests that fail on the base's source and pass on the candidate's. */
    proven: z.array(z.string()),
  }),
  findings: z.array(Finding),
  /** The version of Node that ran the checks, such as "24.1.0". Older verdicts lack it. */
  node: z.string().optional(),
});
export type Verdict = z.infer<typeof Verdict>;

/** In the order in which a failure hides those after it: a syntax error hides type errors, and so on. */
export const FailureStage = z.enum(["change", "syntax", "types", "tests", "checks"]);

/** How far a red candidate got, so that two attempts can be compared. */
export const GateFailure = z.object({
  stage: FailureStage,
  count: z.number(),
  /** Equal for the same set of faults, wherever their lines have moved. */
  signature: z.string(),
});
export type GateFailure = z.infer<typeof GateFailure>;
