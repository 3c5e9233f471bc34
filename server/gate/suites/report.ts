import { z } from "zod";
import { CommandRecord } from "../checks/command";

const ReportedError = z.object({
  /** Its class, such as AssertionError. */
  name: z.string().optional(),
  message: z.string(),
  stack: z.string().nullish(),
  expected: z.string().optional(),
  actual: z.string().optional(),
});
export type ReportedError = z.infer<typeof ReportedError>;

const Status = z.enum(["passed", "failed", "skipped"]);

const Reported = z.object({ file: z.string().nullish(), project: z.string().optional(), name: z.string() });

/** One line of what the scripts in reporters/ write. Its paths are absolute. */
export const ReporterEvent = z.discriminatedUnion("type", [
  Reported.extend({
    type: z.literal("test"),
    status: Status,
    error: ReportedError.optional(),
    retried: z.boolean().optional(),
  }),
  Reported.extend({ type: z.literal("fault"), error: ReportedError }),
  z.object({ type: z.literal("file"), file: z.string() }),
  z.object({ type: z.literal("end"), coverage: z.boolean() }),
]);
export type ReporterEvent = z.infer<typeof ReporterEvent>;

export const TestResult = z.object({
  /** A fault is a failure outside any test: a file that doesn't load, a hook, an unhandled error. */
  kind: z.enum(["test", "fault"]),
  file: z.string().nullable(),
  /** The vitest or jest project, since one file may run under several. */
  project: z.string().optional(),
  /** "suite > test". Empty for a fault of a whole file. */
  name: z.string(),
  status: Status,
  /** A failure's place and cause, with the expected and actual values. */
  message: z.string().optional(),
  /** A digest that is equal for two failures that went the same way. Absent if the failure reads differently each time. */
  how: z.string().optional(),
  /** Whether a failure came from an assertion about the code, and not from an error on the way there. */
  asserted: z.boolean().optional(),
  /** Whether the test passed only when the runner itself retried it. */
  retried: z.boolean().optional(),
});
export type TestResult = z.infer<typeof TestResult>;

/** What one run of a test runner reported. */
export const SuiteReport = z.object({
  results: z.array(TestResult),
  /** The test files that ran to their end. */
  files: z.array(z.string()),
  /** False if the runner died or was killed before its last word. */
  complete: z.boolean(),
  /** Coverage thresholds judge a whole run, so such a suite is never run in parts. */
  coverage: z.boolean(),
});
export type SuiteReport = z.infer<typeof SuiteReport>;

export const isFailure = (result: TestResult): boolean => result.status === "failed";

export const hasRun = (result: TestResult): boolean => result.kind === "test" && result.status !== "skipped";

/** Shared by tests that repeat a name within a file. A fault is named by its message, which may hold a port or a time. */
export const testKey = ({ kind, file, project, name }: TestResult): string =>
  JSON.stringify([kind, file, project, kind === "fault" ? name.replace(/\d+/g, "#") : name]);

/** The files that failed before any of their tests ran. */
export function unloadedFiles(results: readonly TestResult[]): TestResult[] {
  const loaded = new Set(results.filter(({ kind }) => kind === "test").map(({ file }) => file));
  return results.filter(({ kind, name, file }) => kind === "fault" && name === "" && !loaded.has(file));
}

/** What is wrong with a run, beyond the failures that it lists. */
const Problem = z.enum(["no_report", "unexplained_exit"]);

/** How one step of the test command went on the base. */
export const TestStepRecord = CommandRecord.extend({
  /** Null for a step that is no runner known to Holdpoint. */
  report: SuiteReport.nullable(),
  problem: Problem.nullable(),
  flaky: z.array(z.string()),
});
export type TestStepRecord = z.infer<typeof TestStepRecord>;

/** The fault with which Playwright's reporter stands in for all the tests of one browser. No second try can mend it. */
export function lackingBrowser({ kind, name }: TestResult): string | undefined {
  return kind === "fault" ? /^There is no (\w+) here$/.exec(name)?.[1] : undefined;
}
