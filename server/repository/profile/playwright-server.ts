import { posix } from "node:path";
import type { Detection } from "./detection";
import { isSameStep, purposeOf } from "./programs";
import { stepsOf, stepsOfScript, type ShellStep } from "./scripts";

export const PLAYWRIGHT_CONFIGS = ["ts", "js", "mts", "mjs", "cts", "cjs"].map((end) => `playwright.config.${end}`);

/** Of `process.env.CI ? a : b`, it is the first that runs here. */
const COMMAND = /\bcommand:\s*(?:[^"'`]*\?\s*)?(["'`])(.*?)\1/gs;
const CHOICE_WITHIN = /\$\{\s*[\w.]+\s*\?\s*(["'])(.*?)\1\s*:[^}]*\}/g;
const NEEDS_NO_BUILD = /\b(dev|build)\b|^(vite( -|$| serve)|ng serve|react-scripts start|nest start)/;

/** The text of the settings that a step of Playwright uses, without comments. */
async function settingsOf({ clone, commit }: Detection, { cwd, text }: ShellStep): Promise<string> {
  const named = /\s(?:-c|--config)[ =](\S+)/.exec(text)?.[1] ?? ".";
  const paths = /\.[cm]?[jt]s$/.test(named) ? [named] : PLAYWRIGHT_CONFIGS.map((name) => posix.join(named, name));
  const files = await clone.readFiles(
    commit,
    paths.map((path) => posix.join(cwd, path)),
  );
  return [...files.values()].join("\n").replace(/^\s*(\/\/|\/?\*).*/gm, "");
}

/** Whether the tests visit a server that someone else must have started, or deployed. */
export async function expectsServer(detection: Detection, runner: ShellStep): Promise<boolean> {
  const settings = await settingsOf(detection, runner);
  return /\bbaseURL\b/.test(settings) && !/\b(webServer|globalSetup|nuxt)\b/.test(settings);
}

/** The steps of the build that Playwright's server serves, unless they are among `done`. A dev server needs none. */
export async function buildFor(
  detection: Detection,
  runner: ShellStep,
  done: readonly ShellStep[],
): Promise<ShellStep[]> {
  const { packages } = detection;
  const settings = (await settingsOf(detection, runner)).replace(CHOICE_WITHIN, "$2");
  const commands = [...settings.matchAll(COMMAND)].map(([, , text = ""]) => text);
  const expanded = commands.flatMap((command) => stepsOf(command, runner.cwd, packages)).map(({ text }) => text);
  const owner = packages.byFolder.get(runner.cwd);
  if (
    !owner?.scripts.build ||
    commands.length === 0 ||
    [...commands, ...expanded].some((text) => NEEDS_NO_BUILD.test(text))
  )
    return [];
  return stepsOfScript(owner, "build", packages).filter(
    (step) =>
      /other|types/.test(purposeOf(step)) &&
      !step.words.includes("--noEmit") &&
      !done.some((other) => isSameStep(other, step)),
  );
}
