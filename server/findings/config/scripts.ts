import { posix } from "node:path";
import { simpleCommands } from "../../core/base/shell";
import { firstLine, listSome } from "../../core/base/text";
import { protectedBy } from "../../core/model/protected-paths";
import { noLongerSet, numberMoved, type Comparison, type Loosening } from "./comparison";
import { named, type Setting } from "./settings";

const CHECK_NAME =
  /^(pre|post)?(tests?|lint|eslint|check|types?|type-?check|tsc|verify|validate|ci)($|[:_-])|:(check|types|lint|test)$/;
const NOT_A_CHECK = /(^|[:_-])(watch|fix|update|ui|dev|debug|build|staged)($|[:_-])/;
/** Added to a chain, these decide whether or how the commands after them run. */
const STEERS = /^(exit|exec|return|cd|trap|set|export|alias|source|\.)$/;
const HOLDPOINT_COMMAND = /^(install|prepare|typecheck|test|checks\..+)$/;

/** A manifest's check scripts that changed, other than by gaining commands with `&&` or moving some to other scripts. */
export function compareScripts({ before, after }: Comparison): Loosening[] {
  return checkScripts(before).flatMap((was): Loosening[] => {
    const is = after.find(({ name }) => name === was.name);
    if (is?.value === was.value) return [];
    const stepsNow = ({ value }: Setting): string[] => stepsOf(value, after);
    // Scripts that it calls are read as they are now, since each is reported by itself.
    const kept = (script: Setting): boolean =>
      keepsSteps(stepsNow(was), stepsNow(script)) || keepsSteps(stepsOf(was.value, before), stepsNow(script));
    if (is ? kept(is) : checkScripts(after).some(kept)) return [];
    return [changedCommand(`The "${was.name}" script`, was, is)];
  });
}

export function compareHoldpointConfig(comparison: Comparison): Loosening[] {
  const { before, after } = comparison;
  const commands = named(before, HOLDPOINT_COMMAND).flatMap((was) => {
    const namesakes = after.filter(({ name }) => name === was.name);
    return namesakes.some(({ value }) => keepsSteps(stepsOf(was.value, []), stepsOf(value, [])))
      ? []
      : [changedCommand(was.name, was, namesakes[0])];
  });
  const overrides = named(after, /^(typecheck|test)$/)
    .filter(({ name }) => !before.some((setting) => setting.name === name))
    .map(({ name, value, line }) => ({
      line,
      message: `${name} now replaces the detected command with \`${firstLine(value)}\`.`,
    }));
  return [
    ...commands,
    ...overrides,
    ...noLongerSet(comparison, /^protect$/, /^(?!![^(])/),
    ...newExceptions(comparison),
    ...noLongerSet(comparison, /^policy\.allowYes$/, /^false$/),
    ...noLongerSet(comparison, /^policy\.review(Plan|Commands)$/, /^true$/),
    ...numberMoved(comparison, /^limits\./, "up", Infinity),
  ];
}

/** Files that lose their protection to a pattern with a `!`, whether it is new or has moved down the list. */
function newExceptions({ before, after, files }: Comparison): Loosening[] {
  const was = named(before, /^protect$/);
  const is = named(after, /^protect$/);
  const listed = (settings: Setting[]): string[] => settings.map(({ value }) => value);
  const held = protectedBy(listed(was));
  const holds = protectedBy(listed(is));
  const wouldHold = protectedBy(listed(is).filter((pattern) => !pattern.startsWith("!")));
  const freed = files.filter((file) => held(file) && !holds(file) && wouldHold(file));
  const line = is.findLast(({ value }) => value.startsWith("!"))?.line ?? null;
  return freed.length > 0 ? [{ line, message: `protect now makes an exception of ${listSome(freed, 3)}.` }] : [];
}

/** The files that check commands run as programs, as in `node scripts/check.js`, from the commands' folder. */
export function programsOf(commands: readonly Setting[]): string[] {
  return commands
    .flatMap(({ value }) => simpleCommands(value) ?? [])
    .flatMap(({ words: [program = "", ...rest] }) => {
      if (!/^(node|tsx|ts-node|bun|sh|bash|zx)$/.test(program)) return [program];
      return rest.some((word) => /^(--)?test$/.test(word))
        ? []
        : rest.filter((word) => /\.(sh|[cm]?[jt]s)$/.test(word)).slice(0, 1);
    })
    .map((path) => posix.normalize(path));
}

export function holdpointChecks(settings: Setting[]): Setting[] {
  return named(settings, /^(typecheck|test|checks\..+)$/);
}

/** The scripts that are named like checks, and those that they call. */
export function checkScripts(scripts: Setting[]): Setting[] {
  const checks = new Set(named(scripts, CHECK_NAME).filter(({ name }) => !NOT_A_CHECK.test(name)));
  for (const { value } of checks) {
    for (const { words } of simpleCommands(value) ?? []) {
      const called = calledScript(words, scripts);
      if (called && !NOT_A_CHECK.test(called.name)) checks.add(called);
    }
  }
  return [...checks];
}

function calledScript([program = "", ...rest]: string[], scripts: Setting[]): Setting | undefined {
  const operands = rest.filter((word) => !/^(run|run-script|--run|-s|--silent)$/.test(word));
  if (!/^(npm|pnpm|yarn|bun|node)$/.test(program) || operands.length !== 1) return undefined;
  return scripts.find(({ name }) => name === operands[0]);
}

/** The commands that must all succeed. Text with `||`, `;` or a pipe is one step, since they can swallow a failure. */
function stepsOf(source: string, scripts: Setting[]): string[] {
  const commands = simpleCommands(source) ?? [];
  const squeeze = (text: string): string => text.replace(/\s/g, "");
  if (squeeze(commands.map(({ text }) => text).join("&&")) !== squeeze(source))
    return [source.trim().replace(/\s+/g, " ")];
  return commands.flatMap(({ words, variables }) => {
    const called = calledScript(words, scripts);
    const prefix = Object.entries(variables).map((pair) => pair.join("="));
    if (called && prefix.length === 0)
      return stepsOf(
        called.value,
        scripts.filter((script) => script !== called),
      );
    return [[...prefix, ...words].join(" ")];
  });
}

function keepsSteps(was: string[], is: string[]): boolean {
  const added = is.filter((step) => !was.includes(step));
  return was.every((step) => is.includes(step)) && !added.some((step) => STEERS.test(step.split(" ")[0] ?? ""));
}

function changedCommand(subject: string, was: Setting, is: Setting | undefined): Loosening {
  const now = is ? `is now \`${firstLine(is.value, 120)}\`` : "is gone";
  return { line: is?.line ?? null, message: `${subject} was \`${firstLine(was.value, 120)}\`, and ${now}.` };
}
