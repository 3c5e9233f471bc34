import { simpleCommands, type SimpleCommand } from "../base/shell";
import { MOST } from "../base/size-limits";
import { count } from "../base/text";
import { ruleOnGit } from "./commands/git";
import { ruleOnView } from "./commands/registry";
import { ask, questionsOf, refuse, RUN, words, type CommandRuling } from "./commands/ruling";

export type { CommandRuling };

const FILE_PROGRAMS =
  "cd pwd ls cat head tail wc sort uniq cut tr grep rg find diff echo printf true test [ sed mkdir touch cp mv rm rmdir";
const ONLY_FILES = words(`${FILE_PROGRAMS} git awk nl date tree stat file`);
// These can run the agent's own code, as any test can. The sandbox contains them; asking is for the unexpected.
const EVERYDAY = words(`${FILE_PROGRAMS} node tsc tsx vitest jest eslint prettier biome`);
const PRIVILEGED = words("sudo su doas pkexec run0 runuser");
const SHELLS = words("sh bash dash zsh");
const WRAPPERS = words("env command exec time nice nohup corepack");
/** Those that take a value, as in "nice -n 5". */
const WRAPPER_OPTIONS = words("-n -u --unset -C --chdir -a -f -o");
/** These run a command that stands somewhere among their arguments. */
const CARRIERS = words("timeout xargs setsid stdbuf watch flock");
const FIND_ACTIONS = words("-exec -execdir -ok -okdir");
const PACKAGE_MANAGERS = words("npm pnpm yarn bun");
const PACKAGE_RUNNERS = words("npx pnpx bunx");
const ADDS = words("install i add ci");
const REMOVES = words("uninstall remove rm un");
const UPDATES = words("update up upgrade dedupe link dlx create");
const SCRIPTS = words("run run-script test t ls list why typecheck lint build");
/** After these comes another verb of the package manager's own. */
const VERB_GROUPS = words("global workspaces recursive multi m npm pm");
const DEV_FLAGS = words("-D -d --save-dev --dev");
const FOLDER_OPTIONS = words("--prefix -C --dir --cwd");
const HARMLESS_FLAGS = words(
  "--save -S --save-prod -w -W --ignore-scripts --frozen-lockfile --no-frozen-lockfile --immutable " +
    "--no-audit --no-fund --silent --offline --prefer-offline",
);

const ASK_PLAINLY = 'Ask for packages with one plain command, such as "npm install NAME", or edit package.json.';

const NO_FETCHING = `There is no network to fetch a program with. Run an installed one with npx. ${ASK_PLAINLY}`;

const MOST_DEPTH = 8;

/** Classes shell text by its strictest part. */
export function ruleOnCommand(source: string, depth = 0): CommandRuling {
  if (source.length > MOST.commandCharacters)
    return refuse(`That is over ${count(MOST.commandCharacters, "character")}. Write files with write_file.`);
  const commands = source.includes("\0") ? null : simpleCommands(source);
  if (!commands) return refuse("That is not valid shell syntax. Check its quotes.");
  const rulings = commands.map((command) => ruleOnOne(command, depth));
  const refusal = rulings.find(({ kind }) => kind === "refuse");
  if (refusal) return refusal;

  const install = rulings.find((ruling) => ruling.kind === "dependency");
  if (!install) {
    const unusual = rulings.find((ruling) => ruling.kind === "ask");
    return unusual ? { ...unusual, questions: rulings.flatMap(questionsOf) } : RUN;
  }
  // Holdpoint installs with a command of its own, so whatever else was written would silently not run.
  if (commands.some(({ dynamic }) => dynamic)) return refuse(ASK_PLAINLY);
  const [first, ...others] = commands.filter((command) => !onlyShortensOutput(command));
  if (others.length === 0) return install;
  const folder = others.length === 1 && first?.words[0] === "cd" && first.words[1];
  return folder ? { ...install, folder } : refuse(ASK_PLAINLY);
}

function onlyShortensOutput({ text }: SimpleCommand): boolean {
  return /^(head|tail)( +-n)?( *-?\d+)?$/.test(text);
}

/** False for shell text that only looks at files or moves them about. */
export function mayRunProjectCode(source: string): boolean {
  return simpleCommands(source)?.some(({ words: [program] }) => program && !ONLY_FILES.has(program)) ?? false;
}

/** One program as it is called. */
interface Call {
  command: SimpleCommand;
  program: string;
  args: string[];
  /** The arguments that are not options. */
  operands: string[];
  depth: number;
}

/** The first row that names a program decides. Any other program asks. */
const RULES: [programs: ReadonlySet<string>, rule: (call: Call) => CommandRuling][] = [
  [WRAPPERS, ruleOnWrapper],
  [CARRIERS, ruleOnCarrier],
  [words("eval"), (call) => carried(ruleOnCommand(call.args.join(" "), call.depth + 1), unknown(call))],
  [words("find"), ruleOnFind],
  [PACKAGE_RUNNERS, (call) => ruleFrom(call, call.operands[0])],
  [SHELLS, ruleOnShell],
  [words("git"), ({ args }) => ruleOnGit(args)],
  [PACKAGE_MANAGERS, (call) => ruleOnPackageManager(call, call.args)],
  [EVERYDAY, () => RUN],
];

function ruleOnOne(command: SimpleCommand, depth: number): CommandRuling {
  if (depth > MOST_DEPTH) return refuse("Too many commands are wrapped in one another. Run the last one by itself.");
  const [path, ...args] = command.words;
  if (path === undefined) return RUN;
  const program = path.replace(/^(\.\/)?node_modules\/\.bin\/|^(\/usr(\/local)?)?\/bin\//, "");
  // A privileged program is refused from any folder. Others are recognised only in the system's or the project's own.
  if (PRIVILEGED.has(baseName(path))) return refuse(`${program} is never allowed. Do without more privileges.`);
  const [, rule = unknown] = RULES.find(([programs]) => programs.has(program)) ?? [];
  return rule({ command, program, args, operands: args.filter((arg) => !arg.startsWith("-")), depth });
}

function unknown({ program }: Call): CommandRuling {
  return ask(`${program} is not among the commands that run unasked.`);
}

function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The ruling on a command that this one runs. */
function ruleOnInner({ command, depth }: Call, inner: string[]): CommandRuling {
  return ruleOnOne({ ...command, words: inner }, depth + 1);
}

/** The ruling on the command that begins at this argument. */
function ruleFrom(call: Call, first: string | undefined): CommandRuling {
  return ruleOnInner(call, first === undefined ? [] : call.args.slice(call.args.indexOf(first)));
}

/** A carried command is refused as it would be alone. It can't be an install, for which Holdpoint has its own command. */
function carried(ruling: CommandRuling, ifHarmless: CommandRuling): CommandRuling {
  if (ruling.kind === "dependency") return refuse(ASK_PLAINLY);
  return ruling.kind === "run" ? ifHarmless : ruling;
}

function ruleOnWrapper(call: Call): CommandRuling {
  const { program, args } = call;
  // It only says where a program is.
  if (program === "command" && /^-[vV]$/.test(args[0] ?? "")) return RUN;
  const at = args.findIndex((arg, index) => !/^-|=/.test(arg) && !WRAPPER_OPTIONS.has(args[index - 1] ?? ""));
  return ruleOnInner(call, at === -1 ? [] : args.slice(at));
}

function ruleOnCarrier(call: Call): CommandRuling {
  const first = call.args.find((arg) => isKnown(baseName(arg)));
  return carried(ruleFrom(call, first), unknown(call));
}

function ruleOnFind(call: Call): CommandRuling {
  const { args } = call;
  const action = args.findIndex((arg) => FIND_ACTIONS.has(arg));
  if (action === -1) return RUN;
  const found = args.findIndex((arg, index) => index > action && (arg === ";" || arg === "+"));
  const end = found === -1 ? args.length : found;
  const first = carried(ruleOnInner(call, args.slice(action + 1, end)), RUN);
  const others = ruleOnInner(call, ["find", ...args.slice(end)]);
  return first.kind === "run" || others.kind === "refuse" ? others : first;
}

function ruleOnShell(call: Call): CommandRuling {
  const { args, operands, command } = call;
  const flag = args.findIndex((arg) => /^-[a-z]*c$/.test(arg));
  const script = flag === -1 ? undefined : args[flag + 1];
  if (!script) return unknown(call);
  const ruling = ruleOnCommand(script, call.depth + 1);
  // A variable's value becomes part of the script, and a file before the flag is what really runs.
  const isPlain = !command.dynamic && flag === args.indexOf(operands[0] ?? "") - 1;
  return isPlain ? ruling : carried(ruling, unknown(call));
}

function isKnown(program: string): boolean {
  return program === "git" || [EVERYDAY, PRIVILEGED, SHELLS, PACKAGE_MANAGERS].some((known) => known.has(program));
}

/** `args` are the call's, less those that have been dealt with. */
function ruleOnPackageManager(call: Call, args: string[]): CommandRuling {
  const { program } = call;
  const at = args.findIndex(
    (arg, index) =>
      /^(--filter|-F|--workspace)(=|$)/.test(arg) ||
      // To pnpm, -w is the workspace's root, and takes no value.
      (program === "npm" && arg === "-w") ||
      (program === "yarn" && index === 0 && arg === "workspace"),
  );
  if (at !== -1) {
    const attached = /=(.*)/.exec(args[at] ?? "")?.[1];
    const ruling = ruleOnPackageManager(call, args.toSpliced(at, attached === undefined ? 2 : 1));
    if (ruling.kind !== "dependency") return ruling;
    return ruling.member === undefined ? { ...ruling, member: attached ?? args[at + 1] } : refuse(ASK_PLAINLY);
  }
  const flags = args.filter((arg) => arg.startsWith("-"));
  const operands = args.filter((arg, index) => !arg.startsWith("-") && !FOLDER_OPTIONS.has(args[index - 1] ?? ""));
  const [verb = program === "yarn" && flags.length === 0 ? "install" : "", ...specs] = operands;

  if (verb === "exec") return ruleFrom(call, specs[0]);
  const view = ruleOnView(program, args, call.command);
  if (view) return view;
  if (SCRIPTS.has(verb) || (EVERYDAY.has(verb) && !REMOVES.has(verb))) return RUN;
  if (operands.includes("publish"))
    return refuse("Publishing is never allowed. Finish the change, and a person will take it on.");
  if (ADDS.has(verb) || REMOVES.has(verb)) {
    if (flags.some((flag) => !DEV_FLAGS.has(flag) && !HARMLESS_FLAGS.has(flag))) return refuse(ASK_PLAINLY);
    const dev = flags.some((flag) => DEV_FLAGS.has(flag));
    return { kind: "dependency", action: ADDS.has(verb) ? "add" : "remove", specs, dev, folder: "." };
  }
  if (verb === "dlx") return refuse(NO_FETCHING);
  // What follows a script's name is its own, as in "pnpm db:migrate up". But a word after an option may be its value.
  const isScript = !VERB_GROUPS.has(verb) && !/^-[^=]*$/.test(args[args.indexOf(verb) - 1] ?? "");
  const verbs = isScript ? [verb] : operands;
  if (verbs.some((word) => ADDS.has(word) || REMOVES.has(word) || UPDATES.has(word))) return refuse(ASK_PLAINLY);
  return ask(`"${program} ${verb}" is not among the commands that run unasked.`);
}
