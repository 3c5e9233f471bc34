import ts from "typescript";
import { isFunction, lineAt, parseScript, unwrap } from "../../../compiler/syntax/nodes";
import { firstLine } from "../../../core/base/text";
import { termsOf } from "./terms";

const LONGEST_SIGNATURE = 400;
/** A match in a name says more than one in a body. */
const NAME_WEIGHT = 3;

/** The first and the last line, counted from 1. */
export type Lines = [from: number, to: number];

/** A top-level statement, or a method of a class. */
export interface Declaration {
  /** A method goes by its class's name, and a statement such as a test has none. */
  name: string;
  exported: boolean;
  isDefault: boolean;
  signature: string;
  /** With the comments above it. */
  lines: Lines;
  /** Joined by spaces, which takes far less memory than a list. */
  terms: string;
  /** The imported names that it mentions. */
  uses: string[];
}

export interface Import {
  specifier: string;
  /** As the other file exports it: "default" and "*" included. */
  name: string;
  local: string;
}

export interface FileIndex {
  declarations: Declaration[];
  imports: Import[];
}

export function indexFile(path: string, source: string): FileIndex {
  const file = parseScript(path, source);
  const imports = file.statements.filter(ts.isImportDeclaration).flatMap(importsOf);
  const listed = file.statements.flatMap(namesInExportList);
  const defaultName = file.statements.find(ts.isExportAssignment)?.expression.getText();

  const declare = (statement: ts.Statement, node: ts.Node, end = node.end): Declaration => {
    const name = nameOf(statement);
    const modifiers = ts.getCombinedModifierFlags(statement as ts.DeclarationStatement);
    const isDefault = Boolean(modifiers & ts.ModifierFlags.Default) || name === defaultName;
    const hidden = ts.getCombinedModifierFlags(node as ts.Declaration) & ts.ModifierFlags.Private;
    const start = ts.getLeadingCommentRanges(source, node.pos)?.[0]?.pos ?? node.getStart();
    const text = source.slice(start, end);
    const words = new Set(text.split(/[^\p{ID_Continue}$]+/u));
    return {
      name,
      exported: !hidden && (isDefault || Boolean(modifiers & ts.ModifierFlags.Export) || listed.includes(name)),
      isDefault,
      signature: (node === statement ? "" : `${name}: `) + signatureOf(node, end),
      lines: [lineAt(file, start), lineAt(file, end)],
      terms: termsOf(`${nameOf(node)} `.repeat(NAME_WEIGHT) + text).join(" "),
      uses: imports.map(({ local }) => local).filter((local) => words.has(local)),
    };
  };

  const declarations = file.statements.flatMap((statement) => {
    if (ts.isImportDeclaration(statement) || ts.isExportDeclaration(statement)) return [];
    const methods = ts.isClassDeclaration(statement) ? statement.members.filter(isFunction) : [];
    return [declare(statement, statement, methods[0]?.pos), ...methods.map((method) => declare(statement, method))];
  });
  // A piece of a string keeps the whole string alive, and a copy does not.
  return structuredClone({ declarations, imports });
}

function importsOf({ importClause, moduleSpecifier }: ts.ImportDeclaration): Import[] {
  if (!importClause || !ts.isStringLiteral(moduleSpecifier)) return [];
  const specifier = moduleSpecifier.text;
  const { name: byDefault, namedBindings: named } = importClause;
  return [
    ...(byDefault ? [{ specifier, name: "default", local: byDefault.text }] : []),
    ...(named && ts.isNamespaceImport(named) ? [{ specifier, name: "*", local: named.name.text }] : []),
    ...(named && ts.isNamedImports(named) ? named.elements : []).map(({ name, propertyName = name }) => {
      return { specifier, name: propertyName.text, local: name.text };
    }),
  ];
}

function namesInExportList(statement: ts.Statement): string[] {
  const list = ts.isExportDeclaration(statement) && !statement.moduleSpecifier ? statement.exportClause : undefined;
  return list && ts.isNamedExports(list) ? list.elements.map(({ name, propertyName = name }) => propertyName.text) : [];
}

function nameOf(node: ts.Node): string {
  const declaration = ts.isVariableStatement(node) ? node.declarationList.declarations[0] : node;
  return (declaration as ts.NamedDeclaration | undefined)?.name?.getText() ?? "";
}

/** On one line, without a function's body. A type is all signature. */
function signatureOf(node: ts.Node, end: number): string {
  const value = ts.isVariableStatement(node) ? node.declarationList.declarations[0]?.initializer : node;
  const inner = value && unwrap(value);
  const text = node.getSourceFile().text.slice(node.getStart(), inner && isFunction(inner) ? inner.body.pos : end);
  return firstLine(text.slice(0, LONGEST_SIGNATURE * 4).replace(/\s+/g, " "), LONGEST_SIGNATURE);
}
