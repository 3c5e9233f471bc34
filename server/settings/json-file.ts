import { existsSync, readFileSync } from "node:fs";
import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";
import writeFileAtomic from "write-file-atomic";
import type { z } from "zod";
import { UserFacingError } from "../run/errors";

/** Reads JSON as people save it: with a byte-order mark, comments or trailing commas. `name` is for the error. */
export function parseJson<T>(bytes: Uint8Array, schema: z.ZodType<T>, name: string): T {
  const text = new TextDecoder().decode(bytes);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split("\n").length;
    const cause = printParseErrorCode(errors[0].error);
    throw new UserFacingError("environment", `${name} is not valid JSON: mend line ${line} (${cause}).`);
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) =>
    (path.length ? `${path.join(".")}: ${message}` : message).replace(/\.$/, ""),
  );
  throw new UserFacingError("environment", `${name} needs mending: ${faults.join("; ")}.`);
}

export function readJsonFile<T>(path: string, schema: z.ZodType<T>): T | null {
  return existsSync(path) ? parseJson(readFileSync(path), schema, path) : null;
}

/** Readable by its owner alone, and never seen half written. */
export function writeJsonFile(path: string, value: unknown): void {
  writeFileAtomic.sync(path, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600 });
}
