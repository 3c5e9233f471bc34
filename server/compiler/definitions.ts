import { posix } from "node:path";
import type { Diagnostic } from "../core/model/verdict";
import type { Clone } from "../repository/clone";
import { askGit } from "../repository/git";

export interface Definition {
  name: string;
  file: string;
  line: number;
  /** Its head, or for a type its members, on one line. */
  text: string;
}

const SOURCES = /\.([cm]?tsx?|vue|svelte)$/;
const BUILT_IN =
  /^(string|number|boolean|undefined|null|void|any|unknown|never|object|if|for|while|switch|catch|return|typeof|readonly|true|false|async|function)$/;
const KEYWORDS =
  "(export +)?(default +)?(declare +)?(abstract +)?(async +)?(function[ *]+|(interface|type|class|enum|const|let) +)";
const MAX_TEXT = 240;

/**
 * The declarations of the types that each error's message names, and of what its line calls. They are found by name,
 * which works behind every checker. A name that several files declare counts only if one is plainly meant.
 */
export async function findDefinitions(
  clone: Clone,
  tree: string,
  errors: readonly Diagnostic[],
): Promise<Map<Diagnostic, Definition[]>> {
  const places = await findDeclarations(clone, tree, [...new Set(errors.flatMap(namesIn))]);
  const paths = [
    ...places.map(({ file }) => file),
    ...errors.flatMap(({ file }) => (file && !file.startsWith("../") ? [file] : [])),
  ];
  const blobs = await clone.readFiles(tree, [...new Set(paths)]);
  const source = (file: string | null): string => new TextDecoder().decode(blobs.get(file ?? ""));

  const meantBy = (error: Diagnostic, name: string): Definition[] => {
    const all = places.filter((place) => place.name === name);
    const importer = source(error.file);
    const imported = all.filter(({ file }) => {
      const stem = posix.basename(file.replace(/(\/index)?(\.d)?\.\w+$/, ""));
      return [".", '"', "'", "/"].some((end) => importer.includes(`/${stem}${end}`));
    });
    const likeliest =
      [all.filter(({ file }) => file === error.file), imported, all].find((some) => some.length > 0) ?? [];
    const [place] = new Set(likeliest.map(({ file }) => file)).size === 1 ? likeliest : [];
    if (!place || (place.file === error.file && place.line === error.line)) return [];
    return [{ ...place, text: excerpt(source(place.file), place.line) }];
  };
  return new Map(errors.map((error) => [error, namesIn(error).flatMap((name) => meantBy(error, name))]));
}

function namesIn({ context, message }: Diagnostic): string[] {
  const called = context.match(/\b[A-Za-z_]\w*(?=(<[^()]*>)?\()|(?<=<)[A-Z]\w*/g) ?? [];
  const quoted = (message.match(/'[^'\n]*'/g) ?? []).flatMap(
    (text) => text.match(/\b[A-Z]\w+|(?<=^')\w+(?='$)/g) ?? [],
  );
  return [...new Set([...quoted, ...called])].filter((name) => !BUILT_IN.test(name)).slice(0, 8);
}

async function findDeclarations(clone: Clone, tree: string, names: string[]): Promise<Omit<Definition, "text">[]> {
  if (names.length === 0) return [];
  const name = `(${names.join("|")})`;
  const topLevel = `^${KEYWORDS}${name}[^A-Za-z0-9_$]`;
  const method = `^[\t ]+((public|private|protected|static|async) +)*${name}(<.*>)?[(].*[)]: .*[{;]`;
  const output = await askGit(clone.gitDir, ["grep", "-I", "-n", "-z", "-E", "-e", topLevel, "-e", method, tree]);
  const declared = new RegExp(`\\b${name}\\b`);
  return (output?.split("\n") ?? []).flatMap((row) => {
    const [path = "", line, text = ""] = row.split("\0");
    const found = declared.exec(text)?.[0];
    return found && SOURCES.test(path) ? [{ name: found, file: path.slice(tree.length + 1), line: Number(line) }] : [];
  });
}

function excerpt(source: string, line: number): string {
  const lines = source.split(/\r?\n/).slice(line - 1, line + 30);
  const isType = /\b(interface|type|enum) /.test(lines[0] ?? "");
  let text = "";
  for (const each of lines.map((raw) => raw.trim()).filter((raw) => !/^(\/\/|\/?\*)/.test(raw))) {
    text += `${each} `;
    const depth = text.split(isType ? /[({]/ : "(").length - text.split(isType ? /[)}]/ : ")").length;
    if (depth <= 0 && !/[=|&]$/.test(each)) break;
  }
  const head = text.replace(/\{ $/, "").trim();
  return head.length > MAX_TEXT ? `${head.slice(0, MAX_TEXT)}…` : head;
}
