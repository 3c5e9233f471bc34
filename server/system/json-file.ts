import { existsSync, readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { distance } from "fastest-levenshtein";
import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { UserFacingError } from "../core/base/errors";
import { inWords, sentenceFor } from "../core/base/faults";

/** Reads JSON as people save it: with a byte-order mark, comments or trailing commas. `name` is for the error. */
export function parseJson<T>(bytes: Uint8Array, schema: z.ZodType<T>, name: string): T {
  const text = legacyHookDecode(bytes, "utf-8");
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split("\n").length;
    const cause = inWords(printParseErrorCode(errors[0].error));
    throw new UserFacingError("environment", `${name} is not valid JSON: mend line ${line} (${cause}).`);
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map((issue) => {
    const path = issue.path.map(String);
    const message =
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => describeUnknown(key, keysAt(schema, path))).join("; ")
        : sentenceFor(issue, "it");
    return (path.length ? `${path.join(".")}: ${message}` : message).replace(/\.$/, "");
  });
  throw new UserFacingError("environment", `${name} needs mending: ${faults.join("; ")}.`);
}

function keysAt(schema: z.ZodType, path: readonly string[]): string[] {
  type Part = z.core.JSONSchema._JSONSchema | undefined;
  const within = (part: Part, key: string): Part =>
    typeof part === "object" ? (part.properties?.[key] ?? part.additionalProperties) : undefined;
  const found = path.reduce<Part>(within, z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }));
  return Object.keys((typeof found === "object" && found.properties) || {});
}

function describeUnknown(key: string, known: readonly string[]): string {
  const far = (other: string): number => distance(key.toLowerCase(), other.toLowerCase());
  const [nearest] = known.toSorted((a, b) => far(a) - far(b));
  return `there is no key ${JSON.stringify(key)}${nearest ? ` (the nearest is "${nearest}")` : ""}`;
}

export function readJsonFile<T>(path: string, schema: z.ZodType<T>): T | null {
  return existsSync(path) ? parseJson(readFileSync(path), schema, path) : null;
}

/** Readable by its owner alone, and never seen half written. */
export function writeJsonFile(path: string, value: unknown): void {
  writeFileAtomic.sync(path, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600 });
}
