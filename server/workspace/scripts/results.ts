import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { firstLine, keepEnds, listSome } from "../../core/base/text";
import type { Stage } from "../../core/model/stages";
import type { CommandResult } from "../../sandbox/command";

export const ScriptFailure = z.object({
  name: z.string(),
  output: z.string(),
  /** Why, and what to do about it, in sentences. */
  cause: z.string().optional(),
  /** The hosts that the script asked for in vain. */
  refused: z.array(z.string()).optional(),
});
export type ScriptFailure = z.infer<typeof ScriptFailure>;

/** What became of an install's scripts. Packages go by "name@version". */
export const ScriptResults = z.object({
  /** The packages whose scripts ran well, and those of them that an earlier workspace had built. */
  built: z.array(z.string()),
  reused: z.array(z.string()),
  /** What the built ones were before their scripts ran. */
  fingerprints: z.array(z.string()),
  /** Those of the repository's own scripts that ran well. */
  own: z.array(z.string()),
  failures: z.array(ScriptFailure),
  /** The packages whose scripts nobody allows. */
  skipped: z.array(z.string()),
  refused: z.array(z.string()),
});
export type ScriptResults = z.infer<typeof ScriptResults>;

export const noScripts = (): ScriptResults => ({
  built: [],
  reused: [],
  fingerprints: [],
  own: [],
  failures: [],
  skipped: [],
  refused: [],
});

const NO_COMPILER =
  /not found: make|Could not find any Python|\b(g\+\+|c\+\+|g?cc|make): (No such file|(command )?not found)|No Xcode or CLT/i;
const NO_LIBRARY =
  /fatal error: '?([\w./+-]+\.h)\b|Package '?([\w.+-]+)'?,? .*not found|(pkg-config): (?:command )?not found/;
const GET_COMPILER =
  process.platform === "darwin" ? "xcode-select --install" : "sudo apt install build-essential python3";

export function failureOf(name: string, result: CommandResult, node: string, refused: string[] = []): ScriptFailure {
  const said = stripVTControlCharacters(result.output).trim();
  const hosts = `It was refused ${listSome(refused)}: if you trust that, add it to the project's download hosts.`;
  const causes = [refused.length > 0 && hosts, whyNotCompiled(said, node)].filter(Boolean);
  const cause = result.timedOut ? "It was stopped for taking too long." : causes.join(" ") || lastWords(said, result);
  return { name, output: keepEnds(withoutNoise(said), 1500), cause, refused };
}

/** node-gyp says so much around a compiler's error that the error would be cut out. */
function withoutNoise(said: string): string {
  const noise = /^(\S*gyp (info|http|ERR! (stack +at|System|command|cwd|\S+ -v|not ok))|Failed to execute|npm warn)/;
  return (
    said
      .split("\n")
      .flatMap((line) => (noise.test(line) || line.length > 400 ? [] : line))
      .join("\n") || said
  );
}

function whyNotCompiled(said: string, node: string): string | null {
  if (NO_COMPILER.test(said))
    return `To compile it takes a C++ compiler, make and Python, and one is missing: run \`${GET_COMPILER}\`.`;
  const library = NO_LIBRARY.exec(said)?.slice(1).find(Boolean);
  if (library) return `To compile it takes \`${library}\`: install the system's package that has it.`;
  const error = /^\S+:\d+:\d+: error: (.*)/m.exec(said)?.[1];
  if (error) return `It does not compile for Node ${node.slice(1)}: "${firstLine(error, 160)}".`;
  if (/^gyp ERR! cwd .*\S \S/m.test(said))
    return "It can't be compiled under a path with a space: move the data folder, and set HOLDPOINT_HOME.";
  return /^gyp ERR! /m.test(said) ? "Compiling it failed." : null;
}

function lastWords(said: string, { exitCode }: CommandResult): string {
  // A package manager repeats the script's text before it, and says after it that it failed.
  const lines = said
    .split("\n")
    .filter((line) => /\w/.test(line) && !/^\s*([>$] |npm |ELIFECYCLE|\[ELIFE|at )/.test(line));
  const line = lines.find((each) => /^\W*\w*Error\b/.test(each)) ?? lines.at(-1);
  return line ? `It stops at "${firstLine(line, 160)}".` : `It exits with ${exitCode}, and says nothing.`;
}

/** Null if there was no script to speak of. */
export function describeScripts(results: ScriptResults): Pick<Stage, "passed" | "found"> | null {
  const { built, reused, own, failures, skipped, refused } = results;
  const listed = (label: string, names: string[], most = 5): string[] =>
    names.length > 0 ? [`${label} ${listSome(names, most)}`] : [];
  const found = [
    ...listed(
      "Failed:",
      failures.map(({ name }) => name),
    ),
    ...listed("Ran", [...built.filter((id) => !reused.includes(id)), ...own]),
    ...listed("Reused the build of", reused),
    ...listed("Left out, as the repository doesn't allow them:", skipped),
    ...listed("Refused a download from", refused, refused.length),
  ].join(". ");
  return found ? { passed: failures.length === 0, found } : null;
}
