import { posix } from "node:path";
import { parseArgs } from "node:util";
import picomatch from "picomatch";
import { nxCall } from "./nx";
import { neededBy, type Package, type Packages } from "./packages";

/** One script of one package, with the arguments that are passed on to it. */
export interface ScriptCall {
  owner: Package;
  script: string;
  args: string[];
}

/** What a command hands its work to: scripts, or the program whose name is its word number `programAt`. */
export type Delegation = { calls: ScriptCall[] } | { programAt: number } | null;

const VALUED = ["filter", "workspace", "prefix", "dir", "cwd", "scope", "include", "concurrency", "jobs", "reporter"];
const SHORT: Record<string, Record<string, string>> = {
  npm: { workspace: "w", prefix: "C" },
  pnpm: { filter: "F", dir: "C" },
  bun: { filter: "F" },
  turbo: { filter: "F" },
  yarn: { jobs: "j" },
};
/** Flags that change only how the work is shown or scheduled. With any other, a command is left as it is. */
const HARMLESS =
  /^(s|silent|q|quiet|if-present|parallel|stream|sequential|no-bail|bail|continue|concurrency|workspace-concurrency|reporter|aggregate-output|no-install|no|yes|y|jobs|j|A|all|p|t|topological(-dev)?|v|verbose|i|interlaced|log-order|output-logs|ui|no-daemon|force|cache-dir|color)$/;
const EVERY_MEMBER = /^(r|recursive|workspaces)$/;
const OWN_COMMANDS =
  /^(install|i|ci|add|remove|update|dlx|publish|pack|audit|dedupe|link|rebuild|version|outdated|why)$/;

export function delegationOf(words: readonly string[], cwd: string, packages: Packages): Delegation {
  const [program = "", ...rest] = words;
  const here = nearestPackage(cwd, packages);
  if (/^(npm|pnpm|yarn|bun|turbo|lerna)$/.test(program)) return throughManager(words, cwd, packages);
  if (/^(npx|bunx)$/.test(program)) {
    const programAt = 1 + rest.findIndex((word) => !/^(--no-install|--no|--yes|-y|--)$/.test(word));
    return programAt > 0 && /^\w[\w.-]*$/.test(words[programAt] ?? "") ? { programAt } : null;
  }
  if (program === "nx") {
    const call = nxCall(rest, cwd, packages.nxProjects);
    if (!call) return null;
    const script = `nx ${call.project.folder} ${call.target}`;
    return callsIn(
      [{ ...packages.top, scripts: { [script]: call.project.commands[call.target] ?? "" } }],
      [script],
      [],
    );
  }
  if (program === "node" && rest[0] === "--run") return callsIn([here], rest.slice(1, 2), rest.slice(3));
  if (/^(run-s|run-p|npm-run-all2?)$/.test(program)) {
    const patterns = rest.filter((word) => !word.startsWith("-"));
    // Its globs take ":" as others take "/".
    const slashed = (name: string): string => name.replaceAll(":", "/");
    const matches = patterns.map((pattern) =>
      Object.keys(here.scripts).filter((name) => picomatch.isMatch(slashed(name), slashed(pattern))),
    );
    return matches.every((names) => names.length > 0) ? callsIn([here], matches.flat(), []) : null;
  }
  return null;
}

function throughManager(words: readonly string[], cwd: string, packages: Packages): Delegation {
  const [program = "", ...given] = words;
  const args = given.map((word) => (word === "-ws" ? "--workspaces" : word));
  const options = Object.fromEntries(
    [...VALUED, "workspace-concurrency"].map((name) => {
      const short = SHORT[program]?.[name];
      return [name, { type: "string" as const, ...(short ? { short } : {}) }];
    }),
  );
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const positionals = tokens.filter((token) => token.kind === "positional");
  const take = (pattern: RegExp): boolean => pattern.test(positionals[0]?.value ?? "") && !!positionals.shift();

  const filters: string[] = [];
  let everyMember = program === "turbo" || program === "lerna";
  if (program === "yarn" && take(/^workspace$/)) filters.push(positionals.shift()?.value ?? "");
  if (program === "yarn" && take(/^workspaces$/)) everyMember = true;
  if (everyMember) take(/^foreach$/);
  const executes = take(/^(exec|x)$/);
  const saysRun = !executes && take(/^(run|run-script)$/);
  const name = positionals[0];
  if (!name) return null;

  // npm and the task runners read flags up to "--". The others pass on whatever follows the script's name.
  const readsOn = /^(npm|turbo|lerna)$/.test(program) && !executes;
  const end = readsOn ? (tokens.find(({ kind }) => kind === "option-terminator")?.index ?? args.length) : name.index;
  let folder = cwd;
  for (const token of tokens) {
    if (token.kind !== "option" || token.index >= end) continue;
    if (/^(filter|workspace|scope|include)$/.test(token.name)) filters.push(token.value ?? "");
    else if (/^(prefix|dir|cwd)$/.test(token.name)) folder = posix.join(cwd, token.value ?? "", ".");
    else if (program === "pnpm" && /^(w|workspace-root)$/.test(token.name)) folder = packages.top.folder;
    else if (EVERY_MEMBER.test(token.name)) everyMember = true;
    else if (!HARMLESS.test(token.name)) return null;
  }
  const early = positionals.filter(({ index }) => index < end).map(({ value }) => value);
  const passed = [...(program === "npm" ? early.slice(1) : []), ...args.slice(end + 1)].filter((word) => word !== "--");
  const chosen = filters.length > 0 || everyMember ? selectMembers(filters, packages) : undefined;
  if (chosen === null) return null;
  const owners = chosen ?? [nearestPackage(folder, packages)];
  const asProgram = !chosen && folder === cwd ? { programAt: name.index + 1 } : null;
  if (executes) return asProgram;

  if (program === "turbo") return callsIn(owners, early, passed);
  if (!saysRun && program === "npm") return /^(test|t)$/.test(name.value) ? callsIn(owners, ["test"], passed) : null;
  if (!saysRun && (OWN_COMMANDS.test(name.value) || (program === "bun" && /^(test|build)$/.test(name.value))))
    return null;
  const pattern = program === "pnpm" ? /^\/(.+)\/$/.exec(name.value)?.[1] : undefined;
  const scripts = pattern
    ? [...new Set(owners.flatMap((owner) => Object.keys(owner.scripts)))].filter((each) => each.match(pattern))
    : [name.value];
  // With no script of that name, pnpm and yarn run the installed program.
  const runsPrograms = program === "yarn" || (program === "pnpm" && !saysRun);
  return callsIn(owners, scripts, passed) ?? (runsPrograms ? asProgram : null);
}

function callsIn(owners: readonly Package[], scripts: readonly string[], args: string[]): Delegation {
  const calls = scripts.flatMap((script) =>
    owners.filter((owner) => Object.hasOwn(owner.scripts, script)).map((owner) => ({ owner, script, args })),
  );
  return calls.length > 0 ? { calls } : null;
}

/** Null for a filter whose meaning depends on more than the manifests, such as "changed since main". */
function selectMembers(filters: readonly string[], { top, members }: Packages): Package[] | null {
  if (filters.some((filter) => /^$|^!?\.\.\.|[[^]/.test(filter))) return null;
  const matching = (filter: string): Package[] => {
    const pattern = filter.replace(/^!|\.\.\.$/g, "").replace(/^\{(.*)\}$/, "$1");
    const matches = picomatch(posix.join(pattern, "."));
    const named = members.filter(({ name = "", folder }) =>
      [name, posix.basename(name), posix.relative(top.folder, folder)].some((text) => matches(text)),
    );
    return filter.endsWith("...") ? named.flatMap((member) => [member, ...neededBy(member, members)]) : named;
  };
  const wanted = filters.filter((filter) => !filter.startsWith("!"));
  const included = wanted.length > 0 ? wanted.flatMap(matching) : members;
  const excluded = filters.filter((filter) => filter.startsWith("!")).flatMap(matching);
  return members.filter((member) => included.includes(member) && !excluded.includes(member));
}

function nearestPackage(folder: string, packages: Packages): Package {
  const parent = posix.dirname(folder);
  return packages.byFolder.get(folder) ?? (parent === folder ? packages.top : nearestPackage(parent, packages));
}
