import type { z } from "zod";
import { UserFacingError, type ErrorCode } from "./errors";
import { whyAmbiguous } from "./typed-number";

/** What is wrong with one part of a request, so that a form can say it at that field. */
export interface Fault {
  path: string[];
  message: string;
  /** Set if someone else has changed this part. It holds what they made of it. */
  clash?: { theirs?: unknown };
}

export class InputError extends UserFacingError {
  constructor(
    readonly faults: readonly Fault[],
    code: ErrorCode = "usage",
  ) {
    super(code, faults[0]?.message ?? "");
  }
}

export function refuseField(path: string[], message: string): never {
  throw new InputError([{ path, message }]);
}

/** Does `work`, and lays any refusal at the door of one field. */
export async function forField<T>(path: string[], work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UserFacingError) || error instanceof InputError) throw error;
    throw new InputError([{ path, message: error.message }], error.code);
  }
}

/** "parallelRuns" becomes "parallel runs". Other names, such as a model's, stay as they are. */
export function inWords(name: string): string {
  return /^[A-Za-z]+$/.test(name) ? name.replace(/\B[A-Z]/g, (letter) => ` ${letter}`).toLowerCase() : name;
}

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
};

function bound(side: "at least" | "at most", origin: string, limit: number | bigint, isInclusive = true): string {
  const size = limit.toLocaleString("en-US");
  if (origin !== "string" && origin !== "array")
    return `must be ${isInclusive ? side : side === "at least" ? "above" : "below"} ${size}`;
  if (side === "at least" && size === "1") return "can't be empty";
  return `must have ${side} ${size} ${origin === "string" ? "characters" : "entries"}`;
}

function requirement(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case "invalid_type":
      return `must be ${KINDS[issue.expected] ?? "given in another form"}`;
    case "too_small":
      return bound("at least", issue.origin, issue.minimum, issue.inclusive);
    case "too_big":
      return bound("at most", issue.origin, issue.maximum, issue.inclusive);
    case "invalid_value":
      return `must be one of ${issue.values.map(String).join(", ")}`;
    case "unrecognized_keys":
      return `has no part called ${issue.keys.join(" or ")}`;
    default:
      return "is not in a form that Holdpoint knows";
  }
}

/** The schema's own sentence or, in place of zod's words, one of ours about `subject`. */
export function sentenceFor(issue: z.core.$ZodIssue, subject: string): string {
  const cause = (issue.code === "invalid_key" && issue.issues[0]) || issue;
  // Ours are whole sentences, and zod's never end with a full stop.
  return cause.message.endsWith(".") ? cause.message : `${subject} ${requirement(cause)}.`;
}

export function valueAt(whole: unknown, path: readonly string[]): unknown {
  return path.reduce(
    (part, key) => (typeof part === "object" && part && Object.hasOwn(part, key) ? Reflect.get(part, key) : undefined),
    whole,
  );
}

/** Every fault that a schema found in `input`. */
export function faultsOfIssues(issues: readonly z.core.$ZodIssue[], input: unknown): Fault[] {
  return issues.map((issue) => {
    const path = issue.path.map(String);
    const name = issue.path.findLast((part) => typeof part === "string");
    const given = valueAt(input, path);
    const wantsNumber = issue.code === "invalid_type" && ["number", "int"].includes(issue.expected);
    const ambiguity = wantsNumber && typeof given === "string" && whyAmbiguous(given);
    return { path, message: ambiguity || sentenceFor(issue, name ? `The value of "${inWords(name)}"` : "The request") };
  });
}
