import { posix } from "node:path";
import { envFilesIn, readVariables } from "../repository/profile/env-files";
import { differingPaths, type Clone } from "../repository/clone";
import { LentSecrets } from "../workspace/lent-secrets";
import type { ServiceContext } from "./context";

/** These steer the shell, Node, a package manager or a test runner, and an example has no say in that. */
const STEERING =
  /^(PATH|HOME|CI|TZ|LANG|ENV|IFS|SHELL|(SHELL|BASH)OPTS|USER|PWD|TMPDIR|DEBUG|NODE|(FORCE|NO)_COLOR|UPDATE_SNAPSHOTS?|(HTTPS?|ALL|NO)_PROXY|(LD|DYLD|LC|BASH|NODE|NPM|PNPM|YARN|BUN|COREPACK|GIT|TS_NODE|TSX|BABEL|ESLINT|MOCHA|JEST|VITEST|PLAYWRIGHT|PW|HOLDPOINT)(_\w*)?|PRISMA_\w*ENGINE\w*)$/i;
const VALIDATOR = /(^|\/)env(\.\w+|\/\w+)?\.[cm]?[jt]s$/;
const CODE = /\.([cm]?[jt]sx?|vue|svelte|astro|prisma)$/;
/** A package may read such a variable by itself. */
const SECRET_OR_ADDRESS = /_(SECRET|KEY|TOKEN|PASSWORD|ID|UR[LI])$/;

type Variables = Record<string, string>;

/**
 * The values that `.env.example` and its like give a command in `cwd`. The base's come first, so a change can add a
 * variable that it needs, but can't alter one.
 */
export async function exampleVariables({ workspace, snapshot }: ServiceContext, cwd: string): Promise<Variables> {
  const { base, tree, profile } = snapshot;
  const folders = [...new Set((profile.exampleFiles ?? []).map((path) => posix.dirname(path)))];
  if (folders.length === 0) return {};
  const { clone } = workspace;
  const read = (treeish: string): Promise<Variables> =>
    clone.remember(["example variables", treeish, folders, cwd], () => variablesFor(clone, treeish, folders, cwd));
  const lent = new LentSecrets(workspace, profile).names;
  const before = await read(base);
  const added = Object.entries(await read(tree)).filter(([name]) => !(name in before));
  const switches = added.length > 0 ? await switchesAmong(clone, base, tree, added) : [];
  const all = [...added.filter(([name]) => !switches.includes(name)), ...Object.entries(before)];
  return Object.fromEntries(all.filter(([name]) => !STEERING.test(name) && !lent.includes(name)));
}

/** Those that a change sets and its new code doesn't name. One such as SKIP_ENV_VALIDATION would turn a check off. */
async function switchesAmong(clone: Clone, base: string, tree: string, added: [string, string][]): Promise<string[]> {
  const paths = differingPaths(await clone.listFiles(base), await clone.listFiles(tree));
  // With the env files as they were, a new value is one that was made up for a schema that now demands it.
  if (!paths.some((path) => !CODE.test(path) && posix.basename(path).includes("env"))) return [];
  const code = paths.filter((path) => CODE.test(path));
  const old = await clone.readFiles(base, code);
  const written = [...(await clone.readFiles(tree, code))].flatMap(([path, bytes]) => {
    const known = new Set(linesOf(old.get(path)));
    return linesOf(bytes).filter((line) => !known.has(line));
  });
  const words = new Set(written.join("\n").match(/\w+/g));
  return added.map(([name]) => name).filter((name) => !words.has(name) && !SECRET_OR_ADDRESS.test(name));
}

const linesOf = (bytes?: Buffer): string[] => bytes?.toString().split(/\r?\n/) ?? [];

async function variablesFor(clone: Clone, treeish: string, folders: string[], cwd: string): Promise<Variables> {
  const paths = new Set((await clone.listFiles(treeish)).keys());
  const each = await Promise.all(
    folders.map(async (folder) => {
      const { examples, inUse } = envFilesIn(paths, [folder]);
      const names = Object.keys(await readVariables(clone, treeish, examples));
      // dotenv leaves a variable that is set, so an example's value would hide that of a committed `.env.test`.
      const values = await readVariables(clone, treeish, [...examples, ...inUse]);
      return { folder, entries: names.map((name): [string, string] => [name, values[name] ?? ""]) };
    }),
  );
  const all = each.flatMap(({ entries }) => entries);
  const agreed = all.filter(([name, value]) => all.every((other) => other[0] !== name || other[1] === value));
  const around = each
    .filter(({ folder }) => folder === "." || `${cwd}/`.startsWith(`${folder}/`))
    .sort((a, b) => a.folder.length - b.folder.length);
  const chosen = Object.entries(Object.fromEntries([...agreed, ...around.flatMap(({ entries }) => entries)]));

  const validators = await clone.readFiles(
    treeish,
    [...paths].filter((path) => VALIDATOR.test(path)),
  );
  const rules = [...validators.values()].join("\n");
  const filled = chosen.map(([name, value]): [string, string] => [name, value || madeUp(name, rules)]);
  return Object.fromEntries(filled.filter(([, value]) => value));
}

/** An example leaves secrets blank. One is made up only if a schema demands it, since others switch features on. */
function madeUp(name: string, rules: string): string {
  const rule = new RegExp(`\\b${name}\\s*:\\s*(\\w+\\s*\\.\\s*(?:string|url|email)\\(.*(?:\\n\\s*\\..*)*)`).exec(
    rules,
  )?.[1];
  if (!rule || /optional|default|nullish|catch/.test(rule)) return "";
  if (/\b(url|uri)\(/.test(rule) || /_UR[LI]$/.test(name)) return "http://localhost";
  return /\bemail\(/.test(rule) ? "dummy@example.com" : "dummy".padEnd(32, "0");
}

/** The words that set them. They take effect inside the sandbox: the program that makes it must not get a repository's. */
export function settingWords(variables: Variables): string[] {
  const pairs = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  return pairs.length > 0 ? ["env", ...pairs] : [];
}
