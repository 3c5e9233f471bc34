import { ask, refuse, RUN, words, type CommandRuling } from "./ruling";

const READS = words(
  "status diff log show grep blame annotate shortlog whatchanged describe version help ls-files ls-tree cat-file " +
    "rev-parse rev-list name-rev merge-base show-ref for-each-ref check-ignore check-attr diff-tree diff-files " +
    "diff-index range-diff cherry count-objects",
);
/** These write plain files, and nothing of git's own. */
const WRITES_FILES = words("apply archive merge-file");
const OPTIONS_WITH_VALUE = words("-C -c --git-dir --work-tree --namespace --config-env");

const LISTING_FLAG = /^(-[arv]+|-n\d*|--(all|remotes|verbose|show-current|no-color|(sort|format|color)=.*))$/;
/** After one of these, an operand says what to list, and not what to make. */
const FILTER_FLAG = /^(-l|--(list|(no-)?(contains|merged)|points-at)(=.*)?)$/;

function onlyLists(args: string[]): boolean {
  const hasFilter = args.some((arg) => FILTER_FLAG.test(arg));
  return args.every((arg) => LISTING_FLAG.test(arg) || FILTER_FLAG.test(arg) || (hasFilter && !arg.startsWith("-")));
}

function readsConfig(args: string[]): boolean {
  if (args.some((arg) => /^(-l|--list|--get(-\w+)?)$/.test(arg))) return true;
  const operands = args.filter((arg) => !arg.startsWith("-"));
  if (operands[0] === "get" || operands[0] === "list") return true;
  return operands.length === 1 && args.every((arg) => /^(--(local|global|system|bool|int)|[^-].*\..*)$/.test(arg));
}

const beginsWith =
  (...verbs: (string | undefined)[]) =>
  (args: string[]): boolean =>
    verbs.includes(args.find((arg) => !arg.startsWith("-")));

/** Subcommands that read or write, depending on their arguments. */
const READS_IF = new Map<string, (args: string[]) => boolean>([
  ["branch", onlyLists],
  ["tag", onlyLists],
  ["config", readsConfig],
  ["stash", ([verb]) => verb === "list" || verb === "show"],
  ["remote", beginsWith(undefined, "get-url")],
  ["reflog", (args) => !beginsWith("expire", "delete", "drop", "write")(args)],
  ["worktree", beginsWith("list")],
  ["submodule", beginsWith(undefined, "status")],
]);

const ONLY_READS =
  "Holdpoint alone commits, merges and pushes. git can only read here: use mv and rm for files, " +
  'and "git show HEAD:PATH > PATH" to restore one.';

export function ruleOnGit(args: string[]): CommandRuling {
  const at = args.findIndex((arg, index) => !arg.startsWith("-") && !OPTIONS_WITH_VALUE.has(args[index - 1] ?? ""));
  const [verb, ...rest] = at === -1 ? [] : args.slice(at);
  if (verb === undefined) return RUN;
  if (WRITES_FILES.has(verb) && !rest.some((arg) => /^(-3|--(3way|index|cached|remote))/.test(arg)))
    return ask(`"git ${verb}" is not among the commands that run unasked.`);
  if (!READS.has(verb) && !READS_IF.get(verb)?.(rest)) return refuse(ONLY_READS);
  const hasSettings = args.slice(0, at).some((arg) => /^(-c$|--config-env)/.test(arg));
  return hasSettings ? ask("A setting can make git run any program.") : RUN;
}
