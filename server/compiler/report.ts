import { z } from "zod";
import { Diagnostic } from "../core/model/verdict";

export const TypeReport = z.object({
  /** Paths are from the repository's root. */
  diagnostics: z.array(Diagnostic),
  /** The repository's own files that were checked, or null if the checker doesn't say. */
  checkedFiles: z.array(z.string()).nullable(),
  /** Why the diagnostics are not the whole story, as a sentence. Such a report is never a pass. */
  broken: z.string().nullable(),
  output: z.string(),
  durationMs: z.number(),
});
export type TypeReport = z.infer<typeof TypeReport>;

/** An error as a checker gives it. Its path is absolute. */
export const CheckerError = Diagnostic.omit({ context: true });
export type CheckerError = z.infer<typeof CheckerError>;

/** What one step of the type check came to. Its paths are absolute. */
export interface StepResult {
  errors: CheckerError[];
  files: string[] | null;
  broken: string | null;
  output: string;
}
