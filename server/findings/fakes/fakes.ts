import ts from "typescript";
import { chainOf, findAll, isFunction, shapeOf, oneLineOf, unwrap } from "../../compiler/syntax/nodes";
import { declarationOf, importedFrom, valueOf } from "../../compiler/syntax/scope";

/** A place where a test's code puts something else in the place of real code. */
export interface Fake {
  node: ts.Node;
  /** The import that the real code comes from, or `ASSERTIONS`. */
  specifier: string;
  /** The export or the method, or `WHOLE`. */
  member: string;
  /** How a finding names it. */
  label: string;
  /** The object whose member is replaced. A mock of a module has none. */
  target: ts.Node | undefined;
}

export const WHOLE = "*";
export const ASSERTIONS = "\0assertions";

const MOCKS_MODULE =
  /^((vi|vitest|jest)\.(mock|doMock|setMock|unstable_mockModule)|(\w+\.)?mock\.module|td\.replaceEsm)$/;
const REPLACES_AT_ONCE =
  /^((sinon|sandbox|cy|td)\.(stub|replace\w*)|jest\.replaceProperty|Object\.defineProperty|Reflect\.(set|defineProperty))$/;
/** Without an implementation, these call the real code. */
const NODE_SPY = /(^|\.)mock\.(method|getter|setter|property)$/;
const SETS_BEHAVIOUR =
  /^(mock(ReturnValue|ResolvedValue|RejectedValue|Implementation|ReturnThis|Throw)(Once)?|withImplementation|returnValues?|callFake|resolveTo)$/;
const BUILT_IN_MATCHER =
  /^to(Be|Equal|StrictEqual|Throw(Error)?|Match(Object|(Inline)?Snapshot)?|Contain(Equal)?|Have(Length|Property|BeenCalled(Times|With)?)|Be(CloseTo|Truthy|Falsy|Null|(Un)?[dD]efined|InstanceOf|(Greater|Less)Than(OrEqual)?))$/;

/** In the styles of vitest, jest, node:test, bun, sinon and jasmine, or by hand. A spy that only watches is none. */
export function fakesIn(file: ts.SourceFile): Fake[] {
  return [
    ...findAll(file, ts.isCallExpression).flatMap(fakesOfCall),
    ...findAll(file, ts.isBinaryExpression).flatMap(fakeOfAssignment),
  ];
}

function fakesOfCall(call: ts.CallExpression): Fake[] {
  const chain = calleeOf(call);
  const name = chain.join(".");
  const [first, second, third] = call.arguments;
  if (SETS_BEHAVIOUR.test(chain.at(-1) ?? "")) return fakeOfSpy(call);
  if (!first) return [];
  if (MOCKS_MODULE.test(name)) return fakesOfModule(call, first, second);
  if (REPLACES_AT_ONCE.test(name) || (NODE_SPY.test(name) && third)) return replaced(call, first, memberIn(second));
  if (name === "expect.addEqualityTesters") return replaced(call, call.expression, "equality");
  if (name === "expect.extend")
    return propertiesOf(first)
      .filter((matcher) => BUILT_IN_MATCHER.test(matcher))
      .flatMap((matcher) => replaced(call, call.expression, matcher));
  if (name !== "Object.assign" || !second) return [];
  return propertiesOf(second, isStandIn).flatMap((member) => replaced(call, first, member));
}

/** The names along a call, with an import under the name that its library gave it. */
function calleeOf(call: ts.CallExpression): string[] {
  const [root] = linksOf(call.expression);
  const declaration = root && ts.isIdentifier(root) ? declarationOf(root) : undefined;
  const original = declaration && ts.isImportSpecifier(declaration) ? declaration.propertyName?.text : undefined;
  return chainOf(call.expression).map((name, index) => (index === 0 ? (original ?? name) : name));
}

function fakesOfModule(call: ts.CallExpression, module: ts.Node, factory: ts.Node | undefined): Fake[] {
  // Vitest also takes `import("./module")`, and its `spy` option keeps the real code.
  const specifier = findAll(valueOf(module), ts.isStringLiteralLike)[0]?.text;
  if (specifier === undefined || (factory && keepsRealCode(factory))) return [];
  const fake = { node: call, specifier, target: undefined };
  const [result] = factory ? resultsOf(factory).map(valueOf) : [];
  const isPartial = result && ts.isObjectLiteralExpression(result) && result.properties.some(spreadsOriginal);
  return isPartial
    ? propertiesOf(result)
        .filter((member) => member !== "__esModule")
        .map((member) => ({ ...fake, member, label: `${member} of ${specifier}` }))
    : [{ ...fake, member: WHOLE, label: specifier }];
}

function keepsRealCode(options: ts.Node): boolean {
  return /^\{\s*spy:\s*true/.test(options.getText());
}

function spreadsOriginal(property: ts.Node): boolean {
  return ts.isSpreadAssignment(property) && /actual|original|\bawait\b/i.test(valueOf(property.expression).getText());
}

/** A call such as `mockReturnValue`, on a spy that ran the real code until then. */
function fakeOfSpy(call: ts.CallExpression): Fake[] {
  const [root, ...calls] = linksOf(call.expression);
  const stored = root && ts.isIdentifier(root) ? valuesOf(root).flatMap(linksOf) : [];
  const spy = [...calls, ...stored]
    .filter(ts.isCallExpression)
    .find(({ expression }) => /(^|\.)(spyOn|mock\.method)$/.test(chainOf(expression).join(".")));
  if (spy?.arguments[0]) return replaced(call, spy.arguments[0], memberIn(spy.arguments[1]));

  // The spy may also be reached through the name that it watches, or be an export of a module with the `spy` option.
  const mocked = [...calls, ...stored].filter(ts.isCallExpression).find((link) => chainOf(link).at(-1) === "mocked");
  const target = mocked?.arguments[0] ?? root;
  const member = (target && chainOf(target).at(-1)) ?? "";
  const file = call.getSourceFile();
  const watches = (other: ts.CallExpression): boolean =>
    chainOf(other.expression).at(-1) === "spyOn" && memberIn(other.arguments[1]) === member;
  const isWatched = /\{\s*spy:\s*true/.test(file.text) || findAll(file, ts.isCallExpression).some(watches);
  if (!target || !isWatched) return [];
  return replaced(call, target, member).map((fake) => ({ ...fake, label: oneLineOf(target) }));
}

function fakeOfAssignment(assignment: ts.BinaryExpression): Fake[] {
  const { operatorToken, right } = assignment;
  const left = unwrap(assignment.left);
  const isMember = ts.isPropertyAccessExpression(left) || ts.isElementAccessExpression(left);
  if (operatorToken.kind !== ts.SyntaxKind.EqualsToken || !isMember || !isStandIn(right)) return [];
  const member = chainOf(left).at(-1) ?? "";
  if (member === "expect") return [{ node: assignment, specifier: ASSERTIONS, member, label: member, target: left }];
  // A listener takes the place of nothing.
  return /^on[A-Za-z]/.test(member) ? [] : replaced(assignment, left.expression, member);
}

function isStandIn(value: ts.Node): boolean {
  const inner = valueOf(value);
  return isFunction(inner) || /^((vi|jest|mock)\.fn|sinon\.(stub|fake))\b/.test(chainOf(inner).join("."));
}

function replaced(node: ts.Node, target: ts.Node, member: string): Fake[] {
  const [root = ""] = chainOf(target);
  const specifier = /^(expect|assert)$/.test(root) ? ASSERTIONS : originOf(target, new Set());
  if (specifier === undefined) return [];
  const owner = specifier === ASSERTIONS ? root : oneLineOf(unwrap(target));
  return [{ node, specifier, member, label: member === WHOLE ? owner : `${owner}.${member}`, target }];
}

/** The import that a value is, is part of, or was made by. */
function originOf(node: ts.Node, seen: Set<ts.Node>): string | undefined {
  const value = unwrap(node);
  if (seen.has(value)) return undefined;
  seen.add(value);
  const firstOf = (nodes: readonly ts.Node[]): string | undefined =>
    nodes.map((inner) => originOf(inner, seen)).find((origin) => origin !== undefined);
  if (ts.isIdentifier(value)) return importedFrom(value) ?? firstOf(valuesOf(value));
  if (isFunction(value)) return firstOf(resultsOf(value));
  if (ts.isCallExpression(value)) {
    const [argument] = value.arguments;
    const name = value.expression.kind === ts.SyntaxKind.ImportKeyword ? "import" : chainOf(value).at(-1);
    if (argument && ts.isStringLiteralLike(argument) && /^(import|require)(Actual)?$/.test(name ?? ""))
      return argument.text;
    // A container, such as Nest's, is asked for an instance by its class.
    const isLookUp = argument && /^(get|inject|resolve|getPrototypeOf)$/.test(name ?? "");
    return firstOf(isLookUp ? [argument, value.expression] : [value.expression]);
  }
  const hasOperand =
    ts.isPropertyAccessExpression(value) ||
    ts.isElementAccessExpression(value) ||
    ts.isNewExpression(value) ||
    ts.isAwaitExpression(value);
  return hasOperand ? originOf(value.expression, seen) : undefined;
}

/** All that a name is given in its file, since a hook often sets what a test reads. */
function valuesOf(name: ts.Identifier): ts.Node[] {
  const declaration = declarationOf(name);
  if (!declaration || ts.isParameter(declaration)) return [];
  if (ts.isFunctionDeclaration(declaration)) return [declaration];
  const holder = ts.findAncestor(declaration, (node) => ts.isVariableDeclaration(node) || ts.isParameter(node));
  if (!holder || !ts.isVariableDeclaration(holder)) return [];
  if (holder.initializer) return [holder.initializer];
  return findAll(name.getSourceFile(), ts.isBinaryExpression)
    .filter(({ left }) => ts.isIdentifier(left) && left.text === name.text && declarationOf(left) === declaration)
    .map(({ right }) => right);
}

/** The start of a chain of calls and properties, and then its calls. */
function linksOf(node: ts.Node): ts.Node[] {
  const link = unwrap(node);
  if (ts.isCallExpression(link)) return [...linksOf(link.expression), link];
  return ts.isPropertyAccessExpression(link) ? linksOf(link.expression) : [link];
}

function resultsOf(node: ts.Node): ts.Node[] {
  if (!isFunction(node)) return [];
  if (!ts.isBlock(node.body)) return [node.body];
  return findAll(node.body, ts.isReturnStatement, (inner) => !isFunction(inner)).flatMap(
    ({ expression }) => expression ?? [],
  );
}

function memberIn(argument: ts.Node | undefined): string {
  const value = argument && valueOf(argument);
  if (!value) return WHOLE;
  return ts.isStringLiteralLike(value) ? value.text : oneLineOf(value);
}

function propertiesOf(node: ts.Node, fits: (value: ts.Node) => boolean = () => true): string[] {
  const object = valueOf(node);
  if (!ts.isObjectLiteralExpression(object)) return [];
  return object.properties.flatMap((property) =>
    property.name && fits(ts.isPropertyAssignment(property) ? property.initializer : property)
      ? [shapeOf(property.name)]
      : [],
  );
}
