import { posix } from "node:path";
import { quoteWord, simpleCommands } from "../../core/base/shell";
import type { Offer } from "../../core/model/hooks";

export interface HookScript {
  /** Where the hook would find itself, from the repository's root. */
  path: string;
  text: string;
  committed: boolean;
  /** Husky gives every hook to `sh -e`, whatever its first line says. */
  byHusky?: boolean;
}

const MOST_COPIED = 8000;

/** Older versions of husky have each hook load this, which their install writes and git ignores. */
const HUSKY_LOADER = "_/husky.sh";

/** One line of shell, as Settings hold a check, that does what the script does when run from the repository's root. */
export function commandFor(script: HookScript): Offer {
  const { path, text, committed, byHusky } = script;
  if (text.includes("\0")) return { obstacle: "It is a compiled program, which the sandbox doesn't have." };
  const lines = text.trimEnd().split(/\r?\n/);
  const interpreter = byHusky ? ["sh", "-e"] : interpreterOf(lines[0] ?? "");
  const isShell = /^(ba|da|z|k)?sh$/.test(interpreter[0] ?? "");
  const chain = isShell && asChain(lines, interpreter);
  if (chain) return { command: chain };

  const run = interpreter.map(quoteWord).join(" ");
  if (committed && !isShell) return { command: `${run} ${quoteWord(path)}` };
  if (!committed && text.length > MOST_COPIED)
    return { obstacle: "It is too long to copy into Settings: commit it, and add a check that calls it." };
  const copy = `printf '%s\\n' ${lines.map(quoteWord).join(" ")}`;
  if (!isShell) return { command: `hook=$(mktemp) && ${copy} >"$hook" && ${run} "$hook"` };

  // HEAD is the base, so a change can't pass by rewriting the hook.
  const loaderless = text.includes(HUSKY_LOADER) ? ` | grep -vF ${HUSKY_LOADER}` : "";
  const read = committed ? `git show ${quoteWord(`HEAD:${path}`)}${loaderless}` : copy;
  return { command: `hook=$(${read}) && ${run} -c "$hook" ${quoteWord(path)}` };
}

/** By name alone, since the sandbox may have it in another folder. Git gives a script with no "#!" to sh. */
function interpreterOf(firstLine: string): string[] {
  const words = /^#!\s*(?:\S*\/env\s+(?:-S\s+)?)?(.+)/.exec(firstLine)?.[1]?.trim().split(/\s+/) ?? [];
  const [program = "sh", ...options] = words;
  return [posix.basename(program), ...options];
}

/** Most hooks are a few plain commands. As a chain they can be read in Settings, and use the base's package scripts. */
function asChain(lines: readonly string[], interpreter: readonly string[]): string | null {
  const code = lines.map((line) => line.trim()).filter((line) => /^[^#]/.test(line) && !line.includes(HUSKY_LOADER));
  const stopsAtFailure = interpreter.includes("-e") || /^set -e/.test(code[0] ?? "");
  const commands = code.filter((line) => !line.startsWith("set -e"));
  const isPlain = (line: string): boolean => {
    const [command] = simpleCommands(line) ?? [];
    const usesShell = /^(exit|exec|return|trap|source|\.)$/.test(command?.words[0] ?? "exit");
    return command?.text === line && !command.dynamic && !usesShell && !/\\$|<</.test(line);
  };
  return commands.every(isPlain) && (stopsAtFailure || commands.length === 1) ? commands.join(" && ") : null;
}
