import ts from "typescript";
import { findAll, isFunction, shapeOf } from "../compiler/syntax/nodes";
import { declarationOf } from "../compiler/syntax/scope";
import { testCalls, type TestCall } from "./declared-tests";

/** The edited variable, outside their tests, through which two claims with the same words differ. */
export function editedSharedValue(was: ts.Node, is: ts.Node, test: ts.Node): ts.VariableDeclaration | undefined {
  const old = new Set(variablesBehind(was).map((variable) => shapeOf(variable)));
  return variablesBehind(is).find(
    (variable) => (variable.pos < test.pos || variable.end > test.end) && !old.has(shapeOf(variable)),
  );
}

/** The tests of a file that call the function which holds this code. */
export function testsCalling(code: ts.Node): TestCall[] {
  const helper = ts.findAncestor(
    code,
    (node) =>
      ts.isFunctionDeclaration(node) ||
      (ts.isVariableDeclaration(node) && node.initializer !== undefined && isFunction(node.initializer)),
  );
  if (!helper) return [];
  return testCalls(code.getSourceFile()).filter(({ call }) =>
    findAll(call, ts.isIdentifier).some((name) => declarationOf(name) === helper),
  );
}

/** The variables that code uses, and those that their values use, nearest first. */
function variablesBehind(code: ts.Node): ts.VariableDeclaration[] {
  const found = new Set<ts.Node>([code]);
  // A set's iterator also visits what is added on the way.
  for (const node of found)
    for (const name of findAll(node, ts.isIdentifier)) {
      const declaration = declarationOf(name);
      const variable = ts.findAncestor(declaration, (outer) => !ts.isBindingElement(outer) && !isPattern(outer));
      if (variable && ts.isVariableDeclaration(variable) && variable.initializer && !isFunction(variable.initializer))
        found.add(variable);
    }
  return [...found].filter(ts.isVariableDeclaration);
}

function isPattern(node: ts.Node): boolean {
  return ts.isObjectBindingPattern(node) || ts.isArrayBindingPattern(node);
}
