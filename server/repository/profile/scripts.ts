import { posix } from "node:path";
import { parse, type Command, type SyntaxNode } from "unbash";
import { quoteWord, simpleCommands } from "../../core/base/shell";
import type { Clone } from "../clone";
import { readPackages, type Package, type Packages } from "./packages";
import { delegationOf } from "./script-calls";

/** One command of a chain, in which each must succeed. It calls no package script. */
export interface ShellStep {
  /** From the repository's root, as `Workspace.exec` takes it. */
  cwd: string;
  /** Shell text. Unless `words` is empty, further arguments can be added at its end. */
  text: string;
  /** The program and its arguments, unquoted, with globs as written. Empty for pipes, redirections and the like. */
  words: string[];
  /** The `NAME=value` prefixes in `text`. */
  variables: Record<string, string>;
  /** It is to find the change staged, as a pre-commit hook would. */
  staged?: boolean;
  /** Commands that leave a server running for it. Nothing outlasts its sandbox, so they run in this step's. */
  daemons?: string[];
}

interface Scope {
  packages: Packages;
  cwd: string;
  /** Assignments that were put before a calling command, as written. */
  assignments: string[];
  /** The scripts being expanded, so that one that calls itself comes to an end. */
  callers: string[];
}

/**
 * The commands that `command` comes down to, by the scripts of the commit `base`. Running these in its place means that
 * a change can't pass by rewriting a script. `cwd` is from the repository's root: usually the profile's root.
 */
export async function expandCommand(clone: Clone, base: string, command: string, cwd: string): Promise<ShellStep[]> {
  return withDaemonsJoined(stepsOf(command, cwd, await readPackages(clone, base)));
}

const STARTS_DAEMON = /^(pm2|forever) start /;

/** Hands each step that starts a daemon to the later steps of its folder. */
function withDaemonsJoined(steps: readonly ShellStep[]): ShellStep[] {
  const isDaemon = ({ words }: ShellStep): boolean => STARTS_DAEMON.test(words.join(" "));
  return steps.flatMap((step, index) => {
    const isBeside = (other: ShellStep): boolean => other.cwd === step.cwd;
    if (isDaemon(step)) return steps.slice(index).some((later) => isBeside(later) && !isDaemon(later)) ? [] : step;
    const daemons = steps.slice(0, index).filter((earlier) => isBeside(earlier) && isDaemon(earlier));
    return daemons.length > 0 ? { ...step, daemons: daemons.map(({ text }) => text) } : step;
  });
}

export function stepsOf(command: string, cwd: string, packages: Packages): ShellStep[] {
  return expandText(command, { packages, cwd, assignments: [], callers: [] });
}

/** A script's steps, with those of its "pre" and "post" scripts. */
export function stepsOfScript(owner: Package, script: string, packages: Packages): ShellStep[] {
  return expandScript(owner, script, [], { packages, cwd: owner.folder, assignments: [], callers: [] });
}

/** Shell text that runs the steps from the folder `cwd`. */
export function joinSteps(steps: readonly ShellStep[], cwd: string): string {
  const groups: ShellStep[][] = [];
  for (const step of steps) {
    const last = groups.at(-1);
    if (last?.[0]?.cwd === step.cwd) last.push(step);
    else groups.push([step]);
  }
  return groups
    .map((group) => {
      const folder = posix.relative(cwd, group[0]?.cwd ?? cwd);
      const alone = !folder && steps.length === 1;
      const text = group.map((step) => (alone || chains(step) ? step.text : `(${step.text})`)).join(" && ");
      return folder ? `(cd ${quoteWord(folder)} && ${text})` : text;
    })
    .join(" && ");
}

function chains({ text, words }: ShellStep): boolean {
  const [statement, ...others] = parse(text).commands;
  return words.length > 0 || (others.length === 0 && !statement?.background && statement?.command.type !== "AndOr");
}

function expandScript(owner: Package, script: string, args: string[], outer: Scope): ShellStep[] {
  const scope = { ...outer, cwd: owner.folder, callers: [...outer.callers, `${owner.folder} ${script}`] };
  const main = [owner.scripts[script], ...args.map(quoteWord)].join(" ");
  return [owner.scripts[`pre${script}`], main, owner.scripts[`post${script}`]].flatMap((text) =>
    text?.trim() ? expandText(text, scope) : [],
  );
}

function expandText(source: string, scope: Scope): ShellStep[] {
  const script = parse(source);
  return script.errors?.length ? [opaque(source, scope)] : expandNode(script, source, { ...scope });
}

/** A `cd` changes `scope` for what follows it. */
function expandNode(node: SyntaxNode, source: string, scope: Scope): ShellStep[] {
  const text = source.slice(node.pos, node.end);
  if ((node.type === "Script" || node.type === "CompoundList") && node.commands.length === 1) {
    const [statement] = node.commands;
    if (statement && !statement.background) return expandNode(statement.command, source, scope);
  }
  if (node.type === "Subshell") return expandNode(node.body, source, { ...scope });
  if (node.type === "AndOr" && node.operators.every((operator) => operator === "&&")) {
    // What such a command does to its shell would be lost between steps.
    const setsUpShell = simpleCommands(text)?.some(({ words: [name = "export"], dynamic }) => {
      return /^(export|set|unset|source|\.|pushd)$/.test(name) || (name === "cd" && dynamic);
    });
    if (!setsUpShell) return node.commands.flatMap((command) => expandNode(command, source, scope));
  }
  if (node.type === "Command" && node.redirects.length === 0) return expandSimple(node, source, scope);
  return [opaque(withScriptsInlined(text, scope), scope)];
}

function expandSimple(command: Command, source: string, scope: Scope): ShellStep[] {
  const written = (node: SyntaxNode): string => source.slice(node.pos, node.end);
  const parts = [...(command.name ? [command.name] : []), ...command.args];
  const words = parts.map((part) => (part.type === "Word" ? part.value : part.text));
  const inner = { ...scope, assignments: [...scope.assignments, ...command.prefix.map(written)] };
  const from = (index: number): string => parts.slice(index).map(written).join(" ");
  const [program = "", first] = words;

  if (program === "cd" && first && !/^[/~-]/.test(first)) {
    scope.cwd = posix.join(scope.cwd, first, ".");
    return [];
  }
  if (/^(cross-env|env)$/.test(program) && first?.includes("=")) return expandText(from(1), inner);
  if (program === "concurrently" && words.slice(1).every((word) => /^(npm|pnpm|yarn|bun)[: ]/.test(word))) {
    const commands = words
      .slice(1)
      .map((word) => word.replace(/^\w+:(.*)/, (_, name: string) => `run-s ${quoteWord(name.replace(/\*$/, "**"))}`));
    return commands.flatMap((each) => expandText(each, inner));
  }
  const text = [...inner.assignments, from(0)].join(" ");
  const [simple] = simpleCommands(text) ?? [];
  const delegation = delegationOf(words, scope.cwd, scope.packages);
  if (delegation && "programAt" in delegation) return expandText(from(delegation.programAt), inner);
  if (delegation?.calls.every(({ owner, script }) => !scope.callers.includes(`${owner.folder} ${script}`))) {
    if (!simple?.dynamic)
      return delegation.calls.flatMap(({ owner, script, args }) => expandScript(owner, script, args, inner));
  }
  return [{ cwd: scope.cwd, text, words, variables: simple?.variables ?? {} }];
}

function opaque(text: string, { cwd, assignments }: Scope): ShellStep {
  const exported = assignments.length > 0 ? `export ${assignments.join(" ")}; ${text}` : text;
  return { cwd, text: exported, words: [], variables: {} };
}

/** In text that can't be split, each call of a script gives way to that script's own commands. */
function withScriptsInlined(text: string, scope: Scope): string {
  const commands = simpleCommands(text) ?? [];
  if (commands.some(({ words }) => /^(cd|pushd)$/.test(words[0] ?? ""))) return text;
  let done = "";
  let rest = text;
  for (const { words, text: written } of commands) {
    const command = parse(written).commands[0]?.command;
    const delegation = delegationOf(words, scope.cwd, scope.packages);
    if (command?.type !== "Command" || !delegation || !("calls" in delegation)) continue;
    const call = written.slice(0, command.redirects[0]?.pos).trimEnd();
    const at = rest.indexOf(call);
    if (!call || at === -1) continue;
    done += `${rest.slice(0, at)}( ${joinSteps(expandText(call, { ...scope, assignments: [] }), scope.cwd)} )`;
    rest = rest.slice(at + call.length);
  }
  return done + rest;
}
