import ts from "typescript";
import { chainOf, findAll, isFunction } from "../compiler/syntax/nodes";
import { importedFrom, valueOf } from "../compiler/syntax/scope";

const ASSERTION_ROOT = /^(expect|assert|should)($|[A-Z])/;
const ASSERTION_METHOD = /^(expect|assert|should|assertEqual|assertIs|toBe\w*|toEqual\w*)$/;
const CONTEXT_ASSERTION = /^(is|not|true|false|truthy|falsy|ok|like|regex|snapshot|fail|\w*([eE]qual|[tT]hrows)\w*)$/;
const TYPE_ASSERTION = /^(Expect|Assert|Verify)/;

/** Knows the styles of vitest, jest, node:assert, chai, ava, supertest and type-level `Expect<…>`. */
export function isAssertion(node: ts.Node): boolean {
  if (ts.isTypeReferenceNode(node)) return TYPE_ASSERTION.test(node.typeName.getText());
  if (!ts.isCallExpression(node)) return false;
  const [root = "", ...rest] = chainOf(node);
  if (ASSERTION_ROOT.test(root) || rest.some((name) => ASSERTION_METHOD.test(name))) return true;
  if (root === "t") return CONTEXT_ASSERTION.test(rest[0] ?? "");
  return ts.isIdentifier(node.expression) && /^(node:)?assert\b/.test(importedFrom(node.expression) ?? "");
}

/** Whether code asserts by itself, leaving aside the callbacks in it. */
export function asserts(node: ts.Node): boolean {
  return findAll(node, isAssertion, (inner) => !isFunction(inner)).length > 0;
}

/** The literal whose entries a loop, a `forEach` or a `test.each` goes through. */
export function tableOf(node: ts.Node): ts.Node | undefined {
  let rows: ts.Node | undefined;
  if (ts.isForOfStatement(node) || ts.isForInStatement(node)) rows = node.expression;
  else if (ts.isTaggedTemplateExpression(node) && /^(each|for)$/.test(chainOf(node).at(-1) ?? "")) return node.template;
  else if (ts.isCallExpression(node) && ts.isPropertyAccessExpression(node.expression)) {
    const { name, expression } = node.expression;
    rows = name.text === "forEach" ? expression : /^(each|for)$/.test(name.text) ? node.arguments[0] : undefined;
  }
  let table = rows && valueOf(rows);
  if (table && ts.isCallExpression(table) && chainOf(table)[0] === "Object" && table.arguments[0])
    table = valueOf(table.arguments[0]);
  return table && (ts.isArrayLiteralExpression(table) || ts.isObjectLiteralExpression(table)) ? table : undefined;
}
