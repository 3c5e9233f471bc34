import ts from "typescript";
import { chainOf, digest, findAll, isFunction, lineOf, parseScript, shapeOf, unwrap } from "../compiler/syntax/nodes";
import { declarationOf, importedFrom, isOwnModule, valueOf } from "../compiler/syntax/scope";
import { isAssertion } from "./assertions";

export type TestModifier = "skip" | "only" | "todo";

export interface DeclaredTest {
  /** "suite > test". A title that is computed stays as it was written. */
  name: string;
  line: number;
  /** The test's own modifier, or that of a suite around it. */
  modifier: TestModifier | null;
  /** A digest of the test's body that ignores formatting. */
  fingerprint: string;
  /** Stays the same when a test gets a new title and also more assertions, or follows the renaming of an import. */
  gist: string;
}

export interface TestCall extends DeclaredTest {
  title: string;
  call: ts.CallExpression;
  body: ts.Node | undefined;
}

const TEST = /^([xf]?it|x?test|specify)$/;
const SUITE = /^([xf]?describe|suite|context)$/;
const VARIANT =
  /^(skip|only|todo|fixme|each|for|skipIf|runIf|concurrent|sequential|serial|parallel|shuffle|fails|failing|describe)$/;

/** The tests that a file declares, in the styles of vitest, jest, node:test, mocha, ava and Playwright. */
export function declaredTests(path: string, source: string): DeclaredTest[] {
  return testCalls(parseScript(path, source)).map(({ name, line, modifier, fingerprint, gist }) => ({
    name,
    line,
    modifier,
    fingerprint,
    gist,
  }));
}

export function testCalls(file: ts.SourceFile): TestCall[] {
  const tests: TestCall[] = [];
  const groups = new Map<ts.Node, { name: string; modifier: TestModifier | null }>();
  for (const call of findAll(file, ts.isCallExpression)) {
    const role = roleOf(call);
    const [first] = call.arguments;
    if (!role || !first) continue;
    const groupCall = ts.findAncestor(call, (node) => groups.has(node));
    const group = groupCall && groups.get(groupCall);
    const body = bodyOf(call);
    const modifier = modifierOf(call);
    // Playwright's `test.skip(condition, reason)` inside a test declares nothing.
    if (!body && !ts.isStringLiteralLike(first)) continue;

    const title = titleOf(first);
    const declared = {
      name: group ? `${group.name} > ${title}` : title,
      modifier: group?.modifier && group.modifier !== "only" ? group.modifier : (modifier ?? group?.modifier ?? null),
    };
    groups.set(call, declared);
    if (role === "suite") continue;
    const fingerprint = digest(body ? shapeOf(isFunction(body) ? body.body : body) : title);
    const gist = (body && gistOf(body)) ?? fingerprint;
    tests.push({ ...declared, line: lineOf(call), fingerprint, gist, title, call, body });
  }
  return tests;
}

export function isSuiteCall(node: ts.Node): boolean {
  return ts.isCallExpression(node) && roleOf(node) === "suite";
}

/** Of its first assertion, with the constants in it filled in and the project's imports left nameless. */
function gistOf(body: ts.Node): string | undefined {
  const filled = new Set<ts.Node>();
  const replace = (node: ts.Node): string | undefined => {
    if (!ts.isIdentifier(node) || !declarationOf(node)) return undefined;
    if (isOwnModule(importedFrom(node) ?? "")) return "import";
    const value = valueOf(node);
    if (value === node || value.pos < body.pos || value.end > body.end || filled.has(value)) return undefined;
    filled.add(value);
    return shapeOf(value, replace);
  };
  const [first] = findAll(body, isAssertion);
  return first && digest(shapeOf(first, replace));
}

function roleOf(call: ts.CallExpression): "test" | "suite" | null {
  // In `test.each(rows)(title, body)`, only the outer call declares.
  if (ts.isCallExpression(call.parent) && call.parent.expression === call) return null;
  const chain = chainOf(call.expression);
  const isSubtest = /^(t|Deno)$/.test(chain[0] ?? "") && chain[1] === "test" && call.arguments.some(isFunction);
  const [root = "", ...variants] = isSubtest ? chain.slice(1) : chain;
  if (!variants.every((name) => VARIANT.test(name))) return null;
  if (SUITE.test(root) || (TEST.test(root) && variants.includes("describe"))) return "suite";
  return TEST.test(root) ? "test" : null;
}

function bodyOf({ arguments: values }: ts.CallExpression): ts.Node | undefined {
  const rest = values.slice(1).map(unwrap);
  return (
    rest.find(isFunction) ??
    rest.find((node) => ts.isIdentifier(node) || ts.isCallExpression(node)) ??
    values.find(isFunction)
  );
}

function titleOf(node: ts.Expression): string {
  if (ts.isStringLiteralLike(node)) return node.text;
  if (isFunction(node)) return node.name?.getText() ?? "<anonymous>";
  return ts.isTemplateExpression(node) ? node.getText().slice(1, -1) : node.getText();
}

function modifierOf(call: ts.CallExpression): TestModifier | null {
  const options = call.arguments
    .filter(ts.isObjectLiteralExpression)
    .flatMap(({ properties }) => properties.filter(ts.isPropertyAssignment))
    .filter(({ initializer }) => initializer.kind === ts.SyntaxKind.TrueKeyword || ts.isStringLiteralLike(initializer));
  const words = [...chainOf(call.expression), ...options.map(({ name }) => shapeOf(name))];
  if (words.some((word) => /^(skip|fixme|x(it|test|describe))$/.test(word))) return "skip";
  if (words.includes("todo")) return "todo";
  return words.some((word) => /^(only|f(it|describe))$/.test(word)) ? "only" : null;
}
