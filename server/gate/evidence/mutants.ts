import ts from "typescript";
import { chainOf, isFunction, lineAt, lineOf, oneLineOf, shapeOf, unwrap } from "../../compiler/syntax/nodes";
import { firstLine } from "../../core/base/text";
import { runningNodes } from "./code-lines";

/** One small fault: `text` in place of what stands from `start` to `end`. */
export interface Mutant {
  line: number;
  start: number;
  end: number;
  text: string;
  /** It follows "With". */
  change: string;
  kind: (typeof KINDS)[number];
  /** Its operator's left side begins on an earlier line, and a test that gets no further than that may notice it too. */
  beginsEarlier?: boolean;
}

/** The likeliest to slip past tests come first. */
export const KINDS = ["boundary", "condition", "call", "operator", "await", "value"] as const;

const BOUNDARIES: Partial<Record<string, string>> = { "<": "<=", "<=": "<", ">": ">=", ">=": ">" };
const NEGATIONS: Partial<Record<string, string>> = { "===": "!==", "!==": "===", "==": "!=", "!=": "==" };
const OPERATORS: Partial<Record<string, string>> = {
  ...{ "&&": "||", "||": "&&", "+": "-", "-": "+", "*": "/", "/": "*", "%": "*" },
  ...{ "+=": "-=", "-=": "+=", "*=": "/=", "/=": "*=", "++": "--", "--": "++" },
};
/** Few projects test their logging, and a reviewer would learn nothing from being told so. */
const LOGGERS = /^(console|consola|log|logger|debug)$/;

/** The faults that can be made on these lines, in the order of the source. */
export function mutantsOf(source: ts.SourceFile, lines: ReadonlySet<number>): Mutant[] {
  if (lines.size === 0) return [];
  const all = runningNodes(source).flatMap((node) =>
    [swapOperator, negateCondition, dropCall, dropAwait, replaceResult].flatMap((make) => make(node) ?? []),
  );
  return all.filter(({ line }) => lines.has(line)).sort((a, b) => a.start - b.start);
}

export const withMutant = (text: string, { start, end, text: fault }: Mutant): string =>
  text.slice(0, start) + fault + text.slice(end);

const quoted = (code: string): string => `\`${firstLine(code.replaceAll("`", "'"), 60)}\``;

function replacing(node: ts.Node, kind: Mutant["kind"], text: string, change: string): Mutant {
  const start = node.getStart();
  return { line: lineAt(node.getSourceFile(), start), start, end: node.end, text, change, kind };
}

function swapOperator(node: ts.Node): Mutant | undefined {
  if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) {
    const old = ts.tokenToString(node.operator) ?? "";
    const other = old.length === 2 && OPERATORS[old];
    if (!other) return undefined;
    const text = ts.isPrefixUnaryExpression(node) ? other + node.operand.getText() : node.operand.getText() + other;
    return replacing(node, "operator", text, `${quoted(text)} in place of ${quoted(node.getText())}`);
  }
  if (!ts.isBinaryExpression(node)) return undefined;
  const token = node.operatorToken;
  const old = token.getText();
  const kind = old in BOUNDARIES ? "boundary" : old in NEGATIONS ? "condition" : "operator";
  const other = BOUNDARIES[old] ?? NEGATIONS[old] ?? OPERATORS[old];
  if (!other || (kind === "boundary" && picksAnOperand(node)) || (old.startsWith("+") && joinsText(node)))
    return undefined;
  const mutant = replacing(token, kind, other, `${quoted(other)} in place of ${whichOnItsLine(token)}${quoted(old)}`);
  return { ...mutant, beginsEarlier: lineOf(node) < mutant.line };
}

const ORDINALS = ["first", "second", "third", "fourth", "fifth"];
/** Minified code has thousands of operators on a line, and counting them for each would take minutes. */
const LONGEST_LINE_COUNTED = 1000;

function whichOnItsLine(token: ts.Node): string {
  const source = token.getSourceFile();
  const { line, character } = source.getLineAndCharacterOfPosition(token.getStart());
  const start = source.getPositionOfLineAndCharacter(line, 0);
  const end = source.getLineEndOfPosition(start);
  if (end - start > LONGEST_LINE_COUNTED) return "";
  const signs = [...source.text.slice(start, end).matchAll(/[-+*/%<>=!&|]+/g)];
  const same = signs.filter(([sign]) => sign === token.getText()).map(({ index }) => index);
  const place = same.indexOf(character);
  return same.length < 2 || place === -1 ? "" : `the ${ORDINALS[place] ?? `${place + 1}th`} `;
}

function joinsText({ left, right }: ts.BinaryExpression): boolean {
  const isText = (node: ts.Node): boolean => ts.isStringLiteralLike(node) || ts.isTemplateExpression(node);
  return [left, right].some(isText) || (ts.isBinaryExpression(left) && isText(left.right));
}

/** In `if (a > most) most = a` or `a < b ? a : b`, equal operands give the same either way. No test could tell. */
function picksAnOperand({ left, right, parent }: ts.BinaryExpression): boolean {
  const operands = [left, right].map((node) => shapeOf(node));
  const isOperand = (node: ts.Node | undefined): boolean => node !== undefined && operands.includes(shapeOf(node));
  if (ts.isConditionalExpression(parent)) return isOperand(parent.whenTrue) && isOperand(parent.whenFalse);
  if (!ts.isIfStatement(parent)) return false;
  const [only, ...others] = ts.isBlock(parent.thenStatement) ? parent.thenStatement.statements : [parent.thenStatement];
  if (!only || others.length > 0) return false;
  if (ts.isReturnStatement(only)) {
    const last = ts.isBlock(parent.parent) ? parent.parent.statements.at(-1) : undefined;
    return isOperand(only.expression) && last !== undefined && ts.isReturnStatement(last) && isOperand(last.expression);
  }
  const assigned = ts.isExpressionStatement(only) && only.expression;
  return assigned && ts.isBinaryExpression(assigned) && isOperand(assigned.left) && isOperand(assigned.right);
}

function negateCondition(node: ts.Node): Mutant | undefined {
  const isTest = ts.isIfStatement(node) || ts.isWhileStatement(node) || ts.isDoStatement(node);
  const condition = isTest ? node.expression : ts.isConditionalExpression(node) ? node.condition : undefined;
  if (!condition) return undefined;
  // Its operator's own mutant is the same fault.
  if (ts.isBinaryExpression(condition) && condition.operatorToken.getText() in NEGATIONS) return undefined;
  const isNegated = ts.isPrefixUnaryExpression(condition) && condition.operator === ts.SyntaxKind.ExclamationToken;
  const text = isNegated ? condition.operand.getText() : `!(${condition.getText()})`;
  return replacing(condition, "condition", text, `the condition ${quoted(oneLineOf(condition))} negated`);
}

function dropCall(node: ts.Node): Mutant | undefined {
  if (!ts.isExpressionStatement(node)) return undefined;
  const { expression } = node;
  const call = ts.isAwaitExpression(expression) || ts.isVoidExpression(expression) ? expression.expression : expression;
  if (!ts.isCallExpression(call) || call.expression.kind === ts.SyntaxKind.SuperKeyword) return undefined;
  if (chainOf(call).some((name) => LOGGERS.test(name))) return undefined;
  return replacing(node, "call", "{}", `the call to ${quoted(oneLineOf(call.expression))} left out`);
}

function dropAwait(node: ts.Node): Mutant | undefined {
  if (!ts.isAwaitExpression(node)) return undefined;
  // A promise that is returned is waited for all the same, unless a `try` is to catch it.
  const isReturned = ts.isReturnStatement(node.parent) || isFunction(node.parent);
  const around = ts.findAncestor(node, (outer) => ts.isTryStatement(outer) || isFunction(outer));
  if (isReturned && !(around && ts.isTryStatement(around))) return undefined;
  const change = `no \`await\` before ${quoted(oneLineOf(node.expression))}`;
  // Without semicolons, a statement that began with a bracket would continue the one above it.
  const text = ts.isExpressionStatement(node.parent) ? "void " : "";
  return { ...replacing(node, "await", text, change), end: node.expression.getStart() };
}

function replaceResult(node: ts.Node): Mutant | undefined {
  const isShortBody = ts.isArrowFunction(node) && !ts.isBlock(node.body);
  const result = ts.isReturnStatement(node) ? node.expression : isShortBody ? node.body : undefined;
  if (!result) return undefined;
  const declared = ts.findAncestor(node, isFunction)?.type;
  // What a callback returns is often not looked at.
  const isLookedAt = !isShortBody || !ts.isCallOrNewExpression(node.parent);
  const other = otherValue(unwrap(result)) ?? (declared ? valueOfType(declared) : isLookedAt && guess(unwrap(result)));
  if (!other || other === result.getText()) return undefined;
  return replacing(result, "value", other, `${quoted(other)} returned in place of ${quoted(oneLineOf(result))}`);
}

function otherValue(node: ts.Node): string | undefined {
  if (node.kind === ts.SyntaxKind.TrueKeyword) return "false";
  if (node.kind === ts.SyntaxKind.FalseKeyword) return "true";
  if (ts.isNumericLiteral(node)) return `${Number(node.text) + 1}`;
  if (ts.isStringLiteralLike(node)) return node.text ? '""' : '"x"';
  if (ts.isTemplateExpression(node)) return '""';
  return ts.isArrayLiteralExpression(node) && node.elements.length > 0 ? "[]" : undefined;
}

/** One that the compiler takes for a function with this declared result. */
function valueOfType(declared: ts.TypeNode): string | undefined {
  const isPromise = ts.isTypeReferenceNode(declared) && declared.typeName.getText() === "Promise";
  const type = (isPromise && declared.typeArguments?.[0]) || declared;
  const names = (ts.isUnionTypeNode(type) ? [...type.types] : [type]).map((each) =>
    ts.isArrayTypeNode(each) ? "array" : ts.isTypePredicateNode(each) ? "boolean" : each.getText(),
  );
  const values = { undefined: "undefined", null: "null", boolean: "false", number: "0", string: '""', array: "[]" };
  const value = Object.entries(values).find(([name]) => names.includes(name))?.[1];
  const isAsync = isFunction(declared.parent) && ts.getCombinedModifierFlags(declared.parent) & ts.ModifierFlags.Async;
  return value && isPromise && !isAsync ? `Promise.resolve(${value})` : value;
}

function guess(node: ts.Node): string | undefined {
  if (ts.isJsxElement(node) || ts.isJsxSelfClosingElement(node) || ts.isJsxFragment(node)) return "null";
  // The call may be all that matters, and would be dropped along with its result.
  return ts.isCallExpression(node) || ts.isAwaitExpression(node) || node.kind === ts.SyntaxKind.NullKeyword
    ? undefined
    : "undefined";
}
