import ts from "typescript";
import { firstLine } from "../../core/base/text";
import type { Finding } from "../../core/model/verdict";

/** A place where code opts out of the compiler, the linter or the tests. */
export interface Escape extends Omit<Finding, "file"> {
  /** "explicit any", "@ts-ignore", "eslint-disable-line no-console" and so on. */
  what: string;
  /** The names of the declarations around it. */
  owner: string;
  /** The code that it applies to, which is how it is known again after a move. */
  subject: string;
}

export function ownerOf(node: ts.Node): string {
  const names: string[] = [];
  for (let outer = node.parent; !ts.isSourceFile(outer); outer = outer.parent) {
    const isTopLevel = ts.isVariableDeclaration(outer) && ts.isSourceFile(outer.parent.parent.parent);
    if (isTopLevel || ts.isFunctionLike(outer) || ts.isClassElement(outer) || ts.isSourceFile(outer.parent))
      names.push(ts.getNameOfDeclaration(outer as ts.Declaration)?.getText() ?? "");
  }
  return names.filter(Boolean).join();
}

/** The line at a position, or of a long line the part that leads up to it. */
export function sourceAround(file: ts.SourceFile, position: number): string {
  const { character } = file.getLineAndCharacterOfPosition(position);
  const text = file.text.slice(position - Math.min(character, 70), position + 100);
  return `${character > 70 ? "…" : ""}${firstLine(text, 100)}`;
}
