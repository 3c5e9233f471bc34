import { parse, type Command, type SyntaxNode } from "unbash";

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

/** Every simple command in shell text, however deeply nested, in source order. Null if the text doesn't parse. */
export function simpleCommands(source: string): SimpleCommand[] | null {
  const nodes = descendants(parse(source));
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
  JSON.stringify(root, (_key, value: unknown) => {
    if (typeof value === "object" && value !== null && "type" in value) nodes.push(value as SyntaxNode);
    return value;
  });
  return nodes;
}
