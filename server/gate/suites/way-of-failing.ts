import { digest } from "../../compiler/syntax/nodes";
import { cleanLines } from "../output";
import type { ReportedError } from "./report";

const ASSERTION_CLASS = /Assert|TestingLibraryElementError/;
/** Matchers that throw a plain Error: jest's, jest-dom's, snapshots and supertest's. */
const ASSERTION_WORDS = /^(\w*Error: )?(expect[.(]|expected\b|Snapshot .* mismatched|Assertion)/im;

/** What a program says when something around it is missing, whatever the code under test does. */
export const MISSING_SURROUNDINGS =
  /\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ENOENT|ERR_MODULE_NOT_FOUND)\b|fetch failed|Cannot find (module|package)|: (command )?not found$|(^|[\s/'"`])\.env\b/m;

/** An error on the way, which a matcher such as `resolves` or `not.toThrow` only passes on. */
const PASSED_ON = /\bis not (a function|a constructor|defined)\b|promise rejected .*instead of resolv/;
/** The engine's own errors are no assertions, though their messages may start with "Expected". */
const ENGINE_ERROR = /^(Syntax|Type|Range|Reference)Error\b/;

/** A line that checks where the test is running, ahead of what the test is about. */
const CHECKS_SURROUNDINGS = /\b(process\.(env|versions?)|import\.meta\.env|existsSync)\b/;

/** Whether a line asserts on a value that its file has taken from the surroundings. */
function usesSetting(source: string, file: string): boolean {
  const settings = [...file.matchAll(/\b(?:const|let|var) ([^=;]+)= *(?:process|import\.meta)\.env\b/g)];
  const names = settings.flatMap(([, pattern = ""]) => pattern.match(/\w+/g) ?? []);
  const subject = /\b(?:expect|assert(?:\.\w+)?)\(\s*(\w+)\s*[,)]/.exec(source)?.[1];
  return subject !== undefined && names.includes(subject);
}

/**
 * How a test failed, in a form that can be compared with another run. `source` is the test's line at which it failed:
 * two assertions often have the same message. `file` is the text of the test's file.
 */
export function wayOfFailing(
  error: ReportedError,
  source: string,
  root: string,
  file = "",
): { how: string; asserted: boolean } {
  const said = cleanLines(error.message, root)
    .filter((line) => !/^\s+at /.test(line))
    .join("\n");
  const isAssertion =
    ASSERTION_CLASS.test(error.name ?? "") || error.expected !== undefined || ASSERTION_WORDS.test(said);
  const text = [said, error.expected, error.actual].join("\n").replaceAll(`${root}/`, "");
  const isAboutSurroundings =
    MISSING_SURROUNDINGS.test(text) ||
    PASSED_ON.test(`${said}\n${error.actual}`) ||
    CHECKS_SURROUNDINGS.test(source) ||
    usesSetting(source, file);
  return {
    how: digest(`${text.replace(/:(?<=\.\w+:)\d+(:\d+)?/g, "")}\n${source.replace(/[\s"'`;,]/g, "")}`),
    asserted: isAssertion && !ENGINE_ERROR.test(error.name ?? said) && !isAboutSurroundings,
  };
}
