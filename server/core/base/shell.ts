import { parse, type Command, type SyntaxNode } from "unbash";

// The parser reads the text again for each $(…) that it is within. This depth of its tree is about ten of them.
const MOST_DEPTH = 100;
const MOST_SUBSTITUTIONS = 500;

export interface SimpleCommand {
  /** The program and its arguments, with quotes removed. Expansions and globs stay as written. */
  words: string[];
  /** `NAME=value` prefixes. */
  variables: Record<string, string>;
  /** Whether any word's value is only known when it runs, as with `$x` or `$(…)`. */
  dynamic: boolean;
  /** The command as it was written. */
  text: string;
}

/** Every simple command in shell text, nested ones too, in source order. Null if the text doesn't parse. */
export function simpleCommands(source: string): SimpleCommand[] | null {
  if (source.split("$(").length > MOST_SUBSTITUTIONS) return null;
  let nodes: SyntaxNode[];
  try {
    nodes = descendants(parse(source));
  } catch (error) {
    if (error instanceof RangeError) return null;
    throw error;
  }
  if (nodes.some((node) => node.type === "Script" && node.errors?.length)) return null;
  return nodes
    .filter((node): node is Command => node.type === "Command")
    .map((command) => ({
      words: [command.name, ...command.suffix].flatMap((part) => {
        if (part?.type === "Word") return [part.value];
        return part?.type === "Assignment" ? [part.text] : [];
      }),
      variables: Object.fromEntries(
        command.prefix.flatMap((part) =>
          part.type === "Assignment" && part.value.type === "Word" ? [[part.name, part.value.value]] : [],
        ),
      ),
      dynamic: descendants(command).some((node) => /^(Simple|Parameter|Command|Arithmetic)Expansion$/.test(node.type)),
      text: source.slice(command.pos, command.end),
    }));
}

export function quoteWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

// The parser fills in nested nodes lazily, and serialising is its one way to have them all.
function descendants(root: SyntaxNode): SyntaxNode[] {
  const nodes: SyntaxNode[] = [];
  const depths = new Map<unknown, number>();
  JSON.stringify(root, function (this: unknown, _key, value: unknown) {
    if (typeof value !== "object" || value === null) return value;
    const depth = (depths.get(this) ?? 0) + 1;
    if (depth > MOST_DEPTH) throw new RangeError("The text is nested too deeply.");
    depths.set(value, depth);
    if ("type" in value) nodes.push(value as SyntaxNode);
    return value;
  });
  return nodes;
}
