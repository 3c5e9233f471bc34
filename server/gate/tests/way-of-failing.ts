import { digest } from "../findings/syntax";
import { cleanLines } from "../output";
import type { ReportedError } from "./report";

const ASSERTION_CLASS = /Assert|TestingLibraryElementError/;
/** Matchers that throw a plain Error: jest's, jest-dom's, snapshots and supertest's. */
const ASSERTION_WORDS = /^(\w*Error: )?(expect[.(]|expected\b|Snapshot .* mismatched|Assertion)/im;

/** What a program says when something around it is missing, whatever the code under test does. */
export const MISSING_SURROUNDINGS =
  /\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ENOENT|ERR_MODULE_NOT_FOUND)\b|fetch failed|Cannot find (module|package)|: (command )?not found$|(^|[\s/'"`])\.env\b/m;

/** A line that checks where the test is running, ahead of what the test is about. */
const CHECKS_SURROUNDINGS = /\b(process\.(env|versions?)|import\.meta\.env|existsSync)\b/;

/**
 * How a test failed, in a form that can be compared with another run. `source` is the test's line at which it failed:
 * two assertions often have the same message.
 */
export function wayOfFailing(error: ReportedError, source: string, root: string): { how: string; asserted: boolean } {
  const said = cleanLines(error.message, root)
    .filter((line) => !/^\s+at /.test(line))
    .join("\n");
  const isAssertion =
    ASSERTION_CLASS.test(error.name ?? "") || error.expected !== undefined || ASSERTION_WORDS.test(said);
  const text = [said, error.expected, error.actual].join("\n").replaceAll(`${root}/`, "");
  return {
    how: digest(`${text.replace(/(?<=\.\w+):\d+(:\d+)?/g, "")}\n${source.replace(/[\s"'`;,]/g, "")}`),
    asserted: isAssertion && !MISSING_SURROUNDINGS.test(text) && !CHECKS_SURROUNDINGS.test(source),
  };
}
