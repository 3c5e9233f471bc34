import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { parse, type Command } from "unbash";
import { quoteWord } from "../../core/base/shell";
import { packagePath } from "../../system/package-root";

export const REPORTERS_FOLDER = packagePath("server", "gate", "suites", "reporters");

const reporter = (name: string): string => `${REPORTERS_FOLDER}/${name}`;

/** Vite may refuse to read a file outside the project. A data URL it leaves to Node, which imports the real one. */
const VITEST_REPORTER = encodeURI(
  `data:text/javascript,export{default}from"${pathToFileURL(reporter("vitest.mjs")).href}"`,
);

const PLAYWRIGHT_FLAGS = [
  `--reporter=list,${reporter("playwright.cjs")}`,
  "--max-failures=0",
  // It then ends, and reports, before the half hour after which the base would be refused.
  `--global-timeout=${25 * 60_000}`,
  "--pass-with-no-tests",
];

/** Programs that only start the one named after them. */
const LAUNCHERS = /^(npx|pnpx|bunx|npm|pnpm|yarn|node|tsx|env|cross-env|dotenv|dotenvx|env-cmd|c8|nyc|time)$/;

/** Flags that would keep the runner alive, or hide the tests after one that is already red. Others are ours to set. */
const DROPPED_FLAGS = /^--(watch|watchAll|ui|bail|passWithNoTests|pass-with-no-tests)(=.*)?$/;

/** What a runner does beside running tests: its own coverage, and vitest's type check. */
const EXTRAS = /^--((coverage|typecheck)(\.enabled)?|collectCoverage|experimental-test-coverage)(=.*)?$/;

/** For one of many runs in a row, which leave out the extras. `cache` is a folder that lasts from one to the next. */
export interface Bare {
  cache: string;
  /** Whether to stop at the first failure. */
  bails?: boolean;
}

/** Vitest 0.34 takes `--coverage.enabled=false` for true. */
function bareFlags(runner: "jest" | "vitest", { cache }: Bare): string[] {
  return runner === "jest" ? ["--coverage=false", `--cacheDirectory=${cache}`] : ["--no-coverage.enabled"];
}

/**
 * The command with Holdpoint's reporter added to its own flags, or null if it isn't one call of vitest, jest,
 * node:test or Playwright. Words keep their spelling, so that the shell still expands the repository's globs and
 * variables. Playwright's reporter can't choose files, so it is given the absolute paths in `only`.
 */
export function withReporter(text: string, only: readonly string[] = [], bare?: Bare): string | null {
  const command = soleCommand(text);
  if (!command?.name) return null;
  const words = [command.name, ...command.args];
  const values = words.map((word) => (word.type === "Word" ? word.value : word.text));
  const runners = values.map((_, index) => runnerAt(values, index));
  const at = runners.findIndex(Boolean);
  const runner = runners[at];
  if (!runner || (at > Number(runner === "playwright") && !LAUNCHERS.test(basename(command.name.value)))) return null;

  const spelled = words.map((word) => word.text);
  const variables = text.slice(0, command.name.pos);
  const own = spelled
    .slice(at + 1)
    .filter((word, index, all) => !DROPPED_FLAGS.test(word) && !(all[index - 1] === "--bail" && /^\d+$/.test(word)))
    .filter((word) => !bare || !EXTRAS.test(word));
  if (runner === "node")
    return variables + [...spelled.slice(0, at), ...nodeFlags(values).map(quoteWord), "--test", ...own].join(" ");

  if (runner === "playwright") {
    const files = only.map((path) => quoteWord(`${path.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")}$`));
    return variables + [...spelled.slice(0, at + 1), ...files, ...own, ...PLAYWRIGHT_FLAGS.map(quoteWord)].join(" ");
  }

  if (runner === "vitest" && /^(watch|dev)$/.test(own[0] ?? "")) own[0] = "run";
  const reporters =
    runner === "jest"
      ? ["--reporters=default", `--reporters=${reporter("jest.cjs")}`, `--filter=${reporter("jest-filter.cjs")}`]
      : ["--reporter=default", `--reporter=${VITEST_REPORTER}`];
  // The gate counts the tests itself: the runners disagree on what finding none means.
  const bail = `--bail=${bare?.bails ? 1 : 0}`;
  const flags = [...reporters, ...(bare ? bareFlags(runner, bare) : []), bail, "--passWithNoTests"].map(quoteWord);
  return variables + [...spelled.slice(0, at + 1), ...own, ...flags].join(" ");
}

function runnerAt(words: readonly string[], index: number): "vitest" | "jest" | "node" | "playwright" | null {
  const word = words[index] ?? "";
  if (word === "test" && basename(words[index - 1] ?? "") === "playwright") return "playwright";
  const name = /^(?:\S*node_modules\/\S*\/)?(vitest|jest)(?:\.[cm]?js)?$/.exec(word)?.[1];
  if (name === "vitest" || name === "jest") return name;
  const node = words.slice(0, index).findLastIndex((each) => /^(node|tsx)$/.test(basename(each)));
  if (word !== "--test" || node === -1) return null;
  // After a script's name, the flag would be that script's. Any other word here is the value of a flag before it.
  const between = words.slice(node + 1, index);
  return between.every((each, at) => each.startsWith("-") || /^-[^=]+$/.test(between[at - 1] ?? "")) ? "node" : null;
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
