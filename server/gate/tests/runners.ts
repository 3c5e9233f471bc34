import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { parse, type Command } from "unbash";
import { quoteWord } from "../../run/shell";
import { packagePath } from "../../settings/package-root";

export const REPORTERS_FOLDER = packagePath("server", "gate", "tests", "reporters");

const reporter = (name: string): string => `${REPORTERS_FOLDER}/${name}`;

/** Programs that only start the one named after them. */
const LAUNCHERS = /^(npx|pnpx|bunx|npm|pnpm|yarn|node|env|cross-env|dotenv|dotenvx|env-cmd|c8|nyc|time)$/;

/** Flags that would keep the runner alive, or hide the tests after one that is already red. Others are ours to set. */
const DROPPED_FLAGS = /^--(watch|watchAll|ui|bail|passWithNoTests|pass-with-no-tests)(=.*)?$/;

/**
 * The command with Holdpoint's reporter added to its own flags, or null if it isn't one call of vitest, jest or
 * node:test. Words keep their spelling, so that the shell still expands the repository's globs and variables.
 */
export function withReporter(text: string): string | null {
  const command = soleCommand(text);
  if (!command?.name) return null;
  const words = [command.name, ...command.args];
  const values = words.map((word) => (word.type === "Word" ? word.value : word.text));
  const spelled = words.map((word) => word.text);
  const programs = values.map((value) => basename(value).replace(/\.[cm]?js$/, ""));

  const at = programs.findIndex(
    (program, index) =>
      /^(vitest|jest)$/.test(program) || (values[index] === "--test" && /^(node|tsx)$/.test(launcher(programs, index))),
  );
  if (at === -1 || !(at === 0 || LAUNCHERS.test(programs[0] ?? "") || programs[0] === "tsx")) return null;

  const before = [text.slice(0, command.name.pos), ...spelled.slice(0, at + 1)];
  const after = spelled.slice(at + 1);
  if (values[at] === "--test") {
    const flags = nodeFlags(values).map(quoteWord);
    return [...before.slice(0, -1), ...flags, "--test", ...after.filter((word) => word !== "--watch")].join(" ").trim();
  }
  const own = after.filter(
    (word, index) => !DROPPED_FLAGS.test(word) && !(after[index - 1] === "--bail" && /^\d+$/.test(word)),
  );
  const flags =
    programs[at] === "jest"
      ? ["--reporters=default", `--reporters=${reporter("jest.cjs")}`, `--filter=${reporter("jest-filter.cjs")}`]
      : ["--reporter=default", `--reporter=${reporter("vitest.mjs")}`];
  if (programs[at] === "vitest" && /^(watch|dev)$/.test(own[0] ?? "")) own[0] = "run";
  // The gate counts the tests itself: the runners disagree on what finding none means.
  return [...before, ...own, ...[...flags, "--bail=0", "--passWithNoTests"].map(quoteWord)].join(" ").trim();
}

function launcher(programs: string[], flag: number): string {
  return programs.slice(0, flag).findLast((program) => /^(node|tsx)$/.test(program)) ?? "";
}

/** Node pairs reporters with destinations by position, and a lone reporter may have left its destination out. */
function nodeFlags(words: string[]): string[] {
  const has = (flag: string): boolean => words.some((word) => word.split("=")[0] === flag);
  return [
    `--require=${reporter("node-preload.cjs")}`,
    `--test-reporter=${pathToFileURL(reporter("node.cjs")).href}`,
    "--test-reporter-destination=stdout",
    ...(has("--test-reporter") ? [] : ["--test-reporter=spec"]),
    ...(has("--test-reporter-destination") ? [] : ["--test-reporter-destination=stdout"]),
  ];
}

function soleCommand(text: string): Command | null {
  const { commands } = parse(text);
  const node = commands.length === 1 ? commands[0]?.command : undefined;
  return node?.type === "Command" && node.redirects.length === 0 ? node : null;
}
