import type { SimpleCommand } from "../../base/shell";
import { refuse, words, type CommandRuling } from "./ruling";

export const HOW_TO_ASK_REGISTRY =
  'Ask the project\'s registry as in "npm view NAME[@RANGE] [FIELD]... [--json]", with each name written out.';

const VIEWS = words("view info show v");
/** As in "yarn npm info" and "bun pm view". */
const GROUPS = words("npm pm");
const HARMLESS_FLAGS = words("--json --silent -s --quiet -q --no-color --no-progress --prefer-online");
/** Yarn's way to name fields, with commas between them. */
const FIELDS_OPTION = /^(-f|--fields)$/;

/** In "npm --registry URL view x", what looks like the verb is an option's value. */
function hidesView(args: string[]): boolean {
  return args[0]?.startsWith("--") === true && VIEWS.has(args[2] ?? "") && args[1] !== "run";
}

/** Null unless these arguments of a package manager ask the registry about a package. */
export function ruleOnView(program: string, args: string[], command: SimpleCommand): CommandRuling | null {
  const parts = args.flatMap((arg) => (arg.startsWith("--fields=") ? arg.split("=") : [arg]));
  const operands = parts.filter((arg, index) => !arg.startsWith("-") && !FIELDS_OPTION.test(parts[index - 1] ?? ""));
  const [verb = "", spec, ...fields] = operands.slice(GROUPS.has(operands[0] ?? "") ? 1 : 0);
  // To yarn and bun, a bare "show" is one of the project's scripts.
  const isView = VIEWS.has(verb) && (verb === "info" || verb !== operands[0] || program.endsWith("npm"));
  if (!isView) return hidesView(parts) ? refuse(HOW_TO_ASK_REGISTRY) : null;

  const isPlain =
    !command.dynamic &&
    !Object.keys(command.variables).some((name) => /registry/i.test(name)) &&
    parts.every((arg) => !arg.startsWith("-") || HARMLESS_FLAGS.has(arg) || FIELDS_OPTION.test(arg));
  if (!spec || !isPlain) return refuse(HOW_TO_ASK_REGISTRY);
  const listed = parts.flatMap((arg, index) => (FIELDS_OPTION.test(parts[index - 1] ?? "") ? arg.split(",") : []));
  return {
    kind: "ask",
    reason: `It asks the registry about ${spec}.`,
    questions: [
      { words: command.words.with(0, program), spec, fields: [...fields, ...listed], json: parts.includes("--json") },
    ],
  };
}
