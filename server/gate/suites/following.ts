import { posix } from "node:path";
import ts from "typescript";
import { findAll, isScript, parseScript } from "../../compiler/syntax/nodes";
import type { Change } from "../../findings/change";
import { compareExports } from "../../findings/exports";
import { isTestFile } from "../../findings/test-files";

/** The names that the product's changed files no longer declare, those that are new there, and the exports that moved. */
export interface NameChanges {
  gone: ReadonlySet<string>;
  added: ReadonlySet<string>;
  moved: ReadonlySet<string>;
}

export async function nameChanges(change: Change): Promise<NameChanges> {
  const declares = (name: ts.Identifier): boolean =>
    !ts.isPropertyAccessExpression(name.parent) && ts.getNameOfDeclaration(name.parent as ts.Declaration) === name;
  const namesIn = (file: ts.SourceFile): string[] => textsOf(findAll(file, ts.isIdentifier).filter(declares));
  const sources = change.files.filter(({ path }) => isScript(path) && !isTestFile(path));
  const old = sources.flatMap(({ oldPath }) => namesIn(change.before.script(oldPath)));
  const now = sources.flatMap(({ path }) => namesIn(change.after.script(path)));
  const { moved } = await compareExports(change);
  return { gone: new Set(without(old, now)), added: new Set(without(now, old)), moved };
}

/**
 * The base's copy of a test or a helper, as it would be had it only followed the change's renames and moves. As it was,
 * it could not reach the new code, and so could tell nothing about it. `hasMoved` is asked of the paths that it names.
 */
export function followed(
  original: ts.SourceFile,
  is: ts.SourceFile,
  { gone, added, moved }: NameChanges,
  hasMoved: (relativePath: string) => boolean,
): string {
  const was = parseScript(original.fileName, withNewHomes(original, is, moved));
  const oldNames = findAll(was, ts.isIdentifier);
  const newNames = findAll(is, ts.isIdentifier);
  const lost = without(textsOf(oldNames), textsOf(newNames)).filter((name) => gone.has(name));
  const gained = without(textsOf(newNames), textsOf(oldNames)).filter((name) => added.has(name));
  const names = new Map(lost.length === gained.length ? lost.map((name, index) => [name, gained[index]]) : []);

  const oldPaths = relativePaths(was);
  const newPaths = relativePaths(is);
  const left = without(textsOf(oldPaths), textsOf(newPaths)).filter(hasMoved);
  const entered = without(textsOf(newPaths), textsOf(oldPaths));
  const successorOf = (path: string): string | undefined => {
    const namesakes = entered.filter((other) => posix.basename(other) === posix.basename(path));
    if (namesakes.length === 1) return namesakes[0];
    return left.length === entered.length ? entered[left.indexOf(path)] : undefined;
  };
  const paths = new Map(left.map((path) => [path, successorOf(path)]));

  return [...oldNames, ...oldPaths]
    .sort((a, b) => b.pos - a.pos)
    .reduce((text, node) => {
      const word = (ts.isIdentifier(node) ? names : paths).get(node.text);
      if (word === undefined) return text;
      return (
        text.slice(0, node.getStart()) + (ts.isIdentifier(node) ? word : JSON.stringify(word)) + text.slice(node.end)
      );
    }, was.text);
}

/** Takes each moved export from where the new copy takes it. */
function withNewHomes(was: ts.SourceFile, is: ts.SourceFile, moved: ReadonlySet<string>): string {
  const exported = ({ propertyName, name }: ts.ImportSpecifier): string => (propertyName ?? name).text;
  const moduleOf = (item: ts.ImportSpecifier): string => item.parent.parent.parent.moduleSpecifier.getText();
  const homes = new Map(findAll(is, ts.isImportSpecifier).map((item) => [exported(item), moduleOf(item)]));
  const homeOf = (item: ts.ImportSpecifier): string =>
    (moved.has(exported(item)) && homes.get(exported(item))) || moduleOf(item);
  return findAll(was, ts.isNamedImports)
    .filter(({ parent, elements }) => !parent.name && elements.some((item) => homeOf(item) !== moduleOf(item)))
    .reduceRight((text, { parent: clause, elements, pos }) => {
      const start = was.text.slice(clause.parent.getStart(), pos);
      const imports = elements.map((item) => `${start} { ${item.getText()} } from ${homeOf(item)};`);
      return text.slice(0, clause.parent.getStart()) + imports.join(" ") + text.slice(clause.parent.end);
    }, was.text);
}

function relativePaths(file: ts.SourceFile): ts.StringLiteralLike[] {
  return findAll(file, ts.isStringLiteralLike).filter(({ text }) => /^\.\.?\//.test(text));
}

const textsOf = (nodes: readonly { text: string }[]): string[] => nodes.map(({ text }) => text);

/** The words that `others` lacks, each once and in the order of its first use. */
function without(words: readonly string[], others: readonly string[]): string[] {
  const excluded = new Set(others);
  return [...new Set(words)].filter((word) => !excluded.has(word));
}
