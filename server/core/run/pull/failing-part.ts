import { keepEnds } from "../../base/text";

/** Colours, GitLab's sections, and what a runner puts before each line: the time, and on GitLab the stream. */
// eslint-disable-next-line no-control-regex -- a colour begins with the escape character
const NOISE = /\u001b\[[\d;]*[a-z]|section_(start|end):\d+:\S+\r?|^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?(\d\d[OE][ +])?/gim;
const FAULT = /\b(error|fail(ed|ure|ing)?|fatal|panic)\b|Error\b|ERR!|not ok|[✗✖×●]/i;
/** Both runners say this when a step has failed. What follows is only their clearing up. */
const STEP_FAILED = /^##\[error\]Process completed|^Cleaning up project directory|^ERROR: Job failed/;
const BEFORE = 3;
const AFTER = 10;
const LAST = 30;

/** The lines of a log that tell why it failed: those around each fault, and the last before the job gave up. */
export function failingPart(log: string, most: number): string {
  const all = log.replace(NOISE, "").trimEnd().split(/\r?\n/);
  // A step that is allowed to fail says the same, and may come before the one that counts.
  const end = all.findLastIndex((line) => STEP_FAILED.test(line));
  const lines = (end < 0 ? all : all.slice(0, end + 1)).map((line) =>
    line.slice(line.lastIndexOf("\r") + 1).slice(0, 1000),
  );
  const isKept = lines.map((_, at) => at >= lines.length - LAST);
  lines.forEach((line, at) => FAULT.test(line) && isKept.fill(true, Math.max(0, at - BEFORE), at + AFTER + 1));
  const kept = lines.flatMap((line, at) => (isKept[at] ? line : at === 0 || isKept[at - 1] ? "…" : []));
  return keepEnds(kept.join("\n"), most);
}
