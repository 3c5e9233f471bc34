import ts from "typescript";
import { chainOf, findAll, isFunction, unwrap } from "../../compiler/syntax/nodes";
import { assignmentsBefore, declarationOf, importedFrom, valueOf } from "../../compiler/syntax/scope";
import { isAssertion } from "../../findings/assertions";

/** What an imported module is to the change. */
export type Bearing = "changed" | "unaffected" | "helper" | "library";

const QUERY = /^(get|find)(All)?By[A-Z]/;
const ASKS_EXISTENCE =
  /^(toBeDefined|toBeTruthy|toBeTypeOf|toBeInstanceOf|toBeUndefined|toBeNull|ok|exists?|assert|truthy|isFunction)$/;
const COUNTS = /^(assertions|hasAssertions|plan)$/;
const GIVES_UP = /^(fail|unreachable)$/;
const HANDS_ON = /^(done|reject)$/;
const STUB = /\b(not (yet )?|un)implemented|^\/?todo\b/i;

/**
 * Whether a test asserts something that the changed code could get wrong. It looks for the ways of asserting nothing,
 * and gives the rest the benefit of the doubt, since code can act through files, pages and mocks.
 */
export function assertsSomething(
  body: ts.Node,
  bearingOf: (module: string) => Bearing,
  seen = new Set<ts.Node>(),
): boolean {
  const code = valueOf(body);
  if (seen.has(code)) return false;
  seen.add(code);
  const declared = ts.isIdentifier(code) && declarationOf(code);
  if (declared && isFunction(declared)) return assertsSomething(declared, bearingOf, seen);

  return findAll(
    code,
    (node) => isAssertion(node) || ts.isCallExpression(node) || ts.isThrowStatement(node),
    (node) => !isAssertion(node),
  ).some((node) => {
    if (!canFail(node, code)) return false;
    if (ts.isThrowStatement(node)) return ts.findAncestor(node, ts.isIfStatement) !== undefined;
    if (!ts.isCallExpression(node)) return true;
    if (isAssertion(node)) return isAboutCode(node, bearingOf);
    if (chainOf(node).some((name) => QUERY.test(name))) return true;
    if (!ts.isIdentifier(node.expression)) return false;
    const module = importedFrom(node.expression);
    return module === undefined ? assertsSomething(node.expression, bearingOf, seen) : bearingOf(module) === "helper";
  });
}

/** Not if a `catch` swallows it, nor if it stands in a `catch` that nothing obliges the code to reach. */
function canFail(node: ts.Node, test: ts.Node): boolean {
  const calls = (root: ts.Node, names: RegExp): boolean =>
    findAll(root, ts.isCallExpression).some((call) => names.test(chainOf(call).at(-1) ?? ""));
  const throws = (root: ts.Node): boolean => findAll(root, ts.isThrowStatement).length > 0 || calls(root, GIVES_UP);
  for (let inner = node; inner !== test && inner.parent; inner = inner.parent) {
    const { parent } = inner;
    if (
      ts.isIfStatement(parent) &&
      parent.thenStatement === inner &&
      parent.expression.kind === ts.SyntaxKind.FalseKeyword
    )
      return false;
    if (ts.isBlock(parent) && parent.statements.some((other) => other.end <= inner.pos && leavesOnError(other)))
      return false;
    const { tried, handler } = catchingOf(parent);
    if (!tried || !handler) continue;
    if (inner === tried && !throws(handler) && !calls(handler, HANDS_ON)) return false;
    const mustThrow = throws(tried) || findAll(tried, isAssertion).length > 0 || calls(test, COUNTS);
    if (inner === handler && !mustThrow) return false;
  }
  return true;
}

/** The two sides of a `try` and its `catch`, or of a promise and the function written in its `.catch`. */
function catchingOf(node: ts.Node): { tried?: ts.Node; handler?: ts.Node } {
  if (ts.isTryStatement(node)) return { tried: node.tryBlock, handler: node.catchClause };
  if (!ts.isCallExpression(node) || chainOf(node).at(-1) !== "catch") return {};
  return { tried: node.expression, handler: node.arguments.find(isFunction) };
}

/** Whether a statement ends the test as passed when the code throws. */
function leavesOnError(statement: ts.Node): boolean {
  const [first] = (ts.isTryStatement(statement) && statement.catchClause?.block.statements) || [];
  return first !== undefined && ts.isReturnStatement(first) && !first.expression;
}

/** Whether a value is a module, or a name in one, as it was imported. */
function isImport(node: ts.Node): boolean {
  const value = valueOf(node);
  if (ts.isAwaitExpression(value)) return isImport(value.expression);
  if (ts.isCallExpression(value)) return value.expression.kind === ts.SyntaxKind.ImportKeyword;
  if (ts.isPropertyAccessExpression(value)) return isImport(value.expression) && !isNamedImport(value.expression);
  if (!ts.isIdentifier(value)) return false;
  const declaration = declarationOf(value);
  const whole = declaration && ts.isBindingElement(declaration) && declaration.parent.parent;
  const source = whole && ts.isVariableDeclaration(whole) && whole.initializer;
  return source ? ts.isAwaitExpression(source) && isImport(source) : importedFrom(value) !== undefined;
}

function isNamedImport(node: ts.Node): boolean {
  const declaration = ts.isIdentifier(node) ? declarationOf(node) : undefined;
  return ts.isPropertyAccessExpression(node) || (declaration !== undefined && ts.isImportSpecifier(declaration));
}

function isAboutCode(assertion: ts.CallExpression, bearingOf: (module: string) => Bearing): boolean {
  const chain = chainOf(assertion);
  const lacksMatcher = chain.join() === "expect" && ts.isExpressionStatement(assertion.parent);
  if (lacksMatcher || COUNTS.test(chain.at(-1) ?? "")) return false;
  // It is there to be left unreached.
  if (GIVES_UP.test(chain.at(-1) ?? "")) return true;
  const values: ts.Node[] = [];
  for (
    let link: ts.Node = assertion;
    ts.isCallExpression(link) || ts.isPropertyAccessExpression(link);
    link = unwrap(link.expression)
  ) {
    if (ts.isCallExpression(link)) values.push(...link.arguments, ...(link.typeArguments ?? []));
  }
  // In `request(app).get("/").expect(200)` and `result.should.equal(1)`, the chain's start is what is asserted on.
  if (!/^(expect|assert|t$)/.test(chain[0] ?? "") && chain.length > 1) return true;

  const expectsStub = (value: ts.Node): boolean => ts.isLiteralExpression(value) && STUB.test(value.text);
  if (chain.some((name) => /throw|reject/i.test(name)) && !chain.includes("not") && values.some(expectsStub))
    return false;

  const onlyExists = (value: ts.Node): boolean => {
    const subject = valueOf(value);
    if (ts.isTypeOfExpression(subject)) return isImport(subject.expression);
    const matcher = chain.at(-1) ?? "";
    if (matcher === "toHaveProperty")
      return isImport(subject) && !isNamedImport(subject) && assertion.arguments.length === 1;
    return (isImport(subject) || isFunction(subject)) && ASKS_EXISTENCE.test(matcher);
  };
  const seen = new Set<ts.Node>();
  const mayVary = (value: ts.Node): boolean =>
    findAll(value, (node) => ts.isIdentifier(node) || isThisOrImport(node)).some((name) => {
      if (!ts.isIdentifier(name)) return true;
      const isLabel =
        (ts.isPropertyAccessExpression(name.parent) || ts.isPropertyAssignment(name.parent)) &&
        name.parent.name === name;
      if (isLabel || /^(undefined|NaN|Function|Object|Math)$/.test(name.text) || seen.has(name)) return false;
      seen.add(name);
      const module = importedFrom(name);
      if (module !== undefined) return bearingOf(module) !== "unaffected";
      const held = valueOf(name);
      const isFixed = held !== name && !ts.isArrayLiteralExpression(held) && !ts.isObjectLiteralExpression(held);
      const isAssigned = assignmentsBefore(name, name.getSourceFile()).length > 0 || isLet(name);
      return !isFixed || isAssigned || mayVary(held);
    });
  return values.some((value) => !onlyExists(value) && mayVary(value));
}

function isThisOrImport({ kind }: ts.Node): boolean {
  return kind === ts.SyntaxKind.ThisKeyword || kind === ts.SyntaxKind.ImportKeyword;
}

function isLet(name: ts.Identifier): boolean {
  const declaration = declarationOf(name);
  return (
    declaration !== undefined &&
    ts.isVariableDeclaration(declaration) &&
    !(declaration.parent.flags & ts.NodeFlags.Const)
  );
}
