import { posix } from "node:path";
import { simpleCommands } from "../../core/base/shell";
import type { ShellStep } from "./scripts";

export type Purpose = "types" | "test" | "lint" | "format" | "nothing" | "other";

const PURPOSES: [Purpose, RegExp][] = [
  ["types", /^(tsc|tsgo|tspc|vue-tsc|svelte-check|glint|astro check|nux[it] typecheck)( |$)/],
  ["test", /^(vitest|jest|_?mocha|ava|tap|uvu|jasmine|borp|tsd|tstyche|(bun|deno|react-scripts|ng|vp) test)( |$)/],
  ["test", /^(node|tsx|c8|nyc|dotenvx?|env-cmd) (.* )?(--test|\S*\b(jest|vitest|mocha|ava)(\.m?js)?)( |$)/],
  ["test", /^((dotenvx?|env-cmd) (.* )?)?playwright test( |$)/],
  ["format", /^(prettier|dprint|oxfmt|biome format)( |$)/],
  ["lint", /^(eslint|oxlint|xo|tslint|standard|ts-standard|stylelint|knip|biome|(next|ng) lint)( |$)/],
  // What `npm init` writes, and its like.
  ["nothing", /^(echo|exit|true|:)( |$)/],
];

export function programOf({ words }: Pick<ShellStep, "words">): string {
  return posix.basename(words[0] ?? "");
}

export function purposeOf(step: Pick<ShellStep, "words" | "text">): Purpose {
  if (step.words.length === 0) {
    const parts = (simpleCommands(step.text) ?? []).filter(({ words }) => words.length > 0).map(purposeOf);
    if (parts.length > 0 && parts.every((purpose) => purpose === "nothing")) return "nothing";
    return (["test", "types", "lint"] as const).find((purpose) => parts.includes(purpose)) ?? "other";
  }
  const line = [programOf(step), ...step.words.slice(1)].join(" ");
  return PURPOSES.find(([, pattern]) => pattern.test(line))?.[0] ?? "other";
}

export function isPlaywright({ text }: ShellStep): boolean {
  return /\bplaywright test\b/.test(text);
}

export function rewritesFiles(step: ShellStep): boolean {
  return (
    /(^|\s)--(fix|write|apply)(-unsafe)?(\s|$)/.test(step.text) ||
    /\b(prettier\s(.*\s)?-\w*w\b|dprint fmt|oxfmt(?!.*--check))/.test(step.text)
  );
}

const WATCHING = /^--(watch(All)?(=true)?|ui|preserveWatchOutput)$/;

/** Words by which one program watches, or rewrites snapshots. To jest, -w is the number of workers. */
const ALSO_UNWANTED: Record<string, string[]> = {
  jest: ["-u", "--updateSnapshot"],
  vitest: ["-u", "--update", "-w", "watch", "dev"],
  mocha: ["-w"],
  playwright: ["-u", "--update-snapshots", "--headed", "--debug"],
  ava: ["-u", "--update-snapshots", "-w"],
};

/** The same step, made to end by itself and to leave snapshots alone. */
export function runOnce(step: ShellStep): ShellStep {
  const purpose = purposeOf(step);
  if (step.words.length === 0 || (purpose !== "test" && purpose !== "types")) return step;
  const program = programOf(step);
  const unwanted = purpose === "types" ? ["-w"] : (ALSO_UNWANTED[program] ?? []);
  const dropped = step.words.filter((word) => WATCHING.test(word) || unwanted.includes(word));
  let words = step.words.filter((word) => !dropped.includes(word));
  let text = dropped.reduce((rest, word) => rest.replace(new RegExp(`\\s+${word}(?=\\s|$)`), ""), step.text);
  if (program === "vitest" && !words.some((word) => /^(run|--run|--watch=false|related|bench)$/.test(word))) {
    words = words.toSpliced(1, 0, "run");
    text = text.replace(/\bvitest(?=\s|$)/, "vitest run");
  }
  if (program === "ng" && !words.some((word) => /^--(no-watch|watch=false)$/.test(word))) {
    words = [...words, "--watch=false"];
    text += " --watch=false";
  }
  return { ...step, words, text };
}

export function isSameStep(a: ShellStep, b: ShellStep): boolean {
  return a.cwd === b.cwd && runOnce(a).text === runOnce(b).text;
}
