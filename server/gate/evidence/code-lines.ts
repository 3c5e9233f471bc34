import ts from "typescript";
import { childrenOf, findAll, isFunction, lineAt } from "../../compiler/syntax/nodes";

/** Lines count from 1 and columns from 0, as in a source map. */
export interface Position {
  line: number;
  column: number;
}

/**
 * A piece of code that starts on a line: its own position, then those of the expressions around it, up to its statement.
 * A compiler may leave no trace of the piece itself, and the next one then speaks for it.
 */
export type Point = Position[];

/** The statements, names and values on each line. A line with none is no code: it can't be said to run. */
export function pointsByLine(source: ts.SourceFile): Map<number, Point[]> {
  const points = new Map<number, Point[]>();
  const positionOf = (at: number): Position => {
    const { line, character } = source.getLineAndCharacterOfPosition(at);
    return { line: line + 1, column: character };
  };
  for (const node of runningNodes(source).filter(isPoint)) {
    const outers = enclosing(node);
    const around = outers.map((outer) => positionOf(outer.getStart()));
    const standIns = lastStaticBeside(outers).map((last) => [positionOf(last.getStart())]);
    for (const at of ts.isLiteralExpression(node) || isText(node) ? lineStarts(node) : [node.getStart()]) {
      const line = lineAt(source, at);
      const known = points.get(line) ?? [];
      known.push([positionOf(at), ...around], ...standIns);
      points.set(line, known);
    }
  }
  return points;
}

/** A class's static fields are all set at once, and V8 may count only the last of them. */
function lastStaticBeside(outers: readonly ts.Node[]): ts.Node[] {
  const isStatic = (node: ts.Node): node is ts.PropertyDeclaration =>
    ts.isPropertyDeclaration(node) && (ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Static) !== 0;
  const members: readonly ts.Node[] = outers.find(isStatic)?.parent.members ?? [];
  return members
    .filter(isStatic)
    .flatMap(({ initializer }) =>
      initializer ? [ts.isFunctionLike(initializer) ? initializer.parent : initializer] : [],
    )
    .slice(-1);
}

/** Every node that is there when the program runs. */
export function runningNodes(source: ts.SourceFile): ts.Node[] {
  return findAll(source, runs, runs);
}

function runs(node: ts.Node): boolean {
  if (ts.isSourceFile(node)) return true;
  const { parent } = node;
  // V8 counts a function's calls, and has no count for its parameters' defaults.
  if (ts.isFunctionLike(parent)) return ts.isDecorator(node) || (isFunction(parent) && node === parent.body);
  if (ts.isPropertyDeclaration(parent)) return ts.isDecorator(node) || node === parent.initializer;
  if (ts.isClassLike(parent)) return ts.isDecorator(node) || ts.isClassElement(node);
  if (ts.isModuleDeclaration(parent)) return node === parent.body;
  if (ts.isCatchClause(parent)) return node === parent.block;
  return !isType(node) && !isImport(node) && !ts.isJsxClosingElement(node) && !isIdle(node);
}

function isType(node: ts.Node): boolean {
  const isDeclared = ts.canHaveModifiers(node) && ts.getModifiers(node)?.some(isDeclareKeyword);
  return (
    isDeclared ||
    ts.isTypeNode(node) ||
    ts.isInterfaceDeclaration(node) ||
    ts.isTypeAliasDeclaration(node) ||
    ts.isEnumDeclaration(node)
  );
}

const isDeclareKeyword = ({ kind }: ts.Modifier): boolean => kind === ts.SyntaxKind.DeclareKeyword;

function isImport(node: ts.Node): boolean {
  return ts.isImportDeclaration(node) || ts.isImportEqualsDeclaration(node) || ts.isExportDeclaration(node);
}

/** A directive such as "use client", or `let name;`. */
function isIdle(node: ts.Node): boolean {
  if (ts.isExpressionStatement(node)) return ts.isStringLiteral(node.expression);
  return ts.isVariableStatement(node) && node.declarationList.declarations.every(({ initializer }) => !initializer);
}

const isText = (node: ts.Node): boolean => ts.isJsxText(node) || ts.isTemplateLiteralToken(node);

function isPoint(node: ts.Node): boolean {
  if (ts.isStatement(node)) {
    const isContainer = ts.isBlock(node) || ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node);
    return !isContainer && !ts.isModuleDeclaration(node) && !ts.isEmptyStatement(node);
  }
  if (isText(node) || ts.isJsxOpeningLikeElement(node)) return true;
  return ts.isExpression(node) && childrenOf(node).length === 0 && node.getWidth() > 0;
}

/** Where a text that may span lines has its first letter or digit on each. A lone closing quote is no code. */
function lineStarts(node: ts.Node): number[] {
  const start = node.getStart();
  const text = node.getText();
  if (!text.includes("\n") && !isText(node)) return [start];
  return [...text.matchAll(/[\p{L}\p{N}].*/gu)].map(({ index }) => start + index);
}

function enclosing(node: ts.Node): ts.Node[] {
  const found = [node];
  // Generated code has chains of operators thousands long, and the nearest few are enough.
  for (let inner = node; !ts.isStatement(inner) && !ts.isFunctionLike(inner.parent) && found.length < 8;) {
    inner = inner.parent;
    if (ts.isSourceFile(inner)) break;
    found.push(inner);
  }
  return found;
}
