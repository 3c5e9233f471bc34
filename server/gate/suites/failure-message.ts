import { unescape } from "node:querystring";
import { pathToFileURL } from "node:url";
import { cleanLines, firstLines, shorten } from "../output";
import type { ReportedError } from "./report";

const MESSAGE_LINES = 8;
const CONTEXT_BEFORE_DIFFERENCE = 80;

/** A failure as a few lines: its cause, its place, and the expected and actual values where the runner has them. */
export function failureMessage(error: ReportedError, testFile: string | null, root: string): string {
  const said = cleanLines(error.message, root).filter((line) => !/^\s+at |^\s*\^+$/.test(line));
  const compared = error.expected !== undefined && error.actual !== undefined;
  return [
    // With both values at hand, the rest of the message is only a diff of them.
    ...(compared ? said.slice(0, 1) : firstLines(said, MESSAGE_LINES)),
    ...places(error.stack ?? "", testFile, root).map((place) => `at ${place}`),
    ...(compared ? comparison(error.expected ?? "", error.actual ?? "", root) : []),
  ]
    .map(shorten)
    .join("\n");
}

/** The line of the test file at which it failed. */
export function lineInTest({ stack }: ReportedError, testFile: string, root: string): number | null {
  const place = places(stack ?? "", testFile, root).find((each) => each.startsWith(`${testFile}:`));
  return place ? Number(place.slice(testFile.length + 1)) : null;
}

/** Where it was thrown in the repository's own code and, if that is elsewhere, the line of the test that led there. */
function places(stack: string, testFile: string | null, root: string): string[] {
  const url = `${pathToFileURL(root).href}/`;
  const frames = stack.split("\n").flatMap((line) => {
    const [, frame] = /^\s*at (.*:\d+):\d+\)?( \{)?$/.exec(line) ?? [];
    const asUrl = frame?.split(url)[1];
    const place = asUrl ? unescape(asUrl) : frame?.split(`${root}/`)[1];
    return place && !place.includes("node_modules/") ? [place] : [];
  });
  const inTest = frames.find((frame) => frame.startsWith(`${testFile}:`));
  return [...new Set([frames[0], inTest])].filter((place) => place !== undefined);
}

/** One line each. Long values start shortly before they first differ, or the cut would leave two equal lines. */
function comparison(expectedText: string, actualText: string, root: string): string[] {
  const oneLine = (text: string): string => text.replaceAll(`${root}/`, "").replace(/(?<!\s)[^\S\n]*\n\s*/g, " ");
  const expected = oneLine(expectedText);
  const actual = oneLine(actualText);
  let same = 0;
  while (same < expected.length && expected[same] === actual[same]) same++;
  const from = (text: string): string =>
    same > 2 * CONTEXT_BEFORE_DIFFERENCE ? `…${text.slice(same - CONTEXT_BEFORE_DIFFERENCE)}` : text;
  return [`expected: ${from(expected)}`, `actual:   ${from(actual)}`];
}
