import ts from "typescript";
import { chainOf, findAll, isFunction, lineOf, shapeOf, unwrap } from "../../compiler/syntax/nodes";
import { declarationOf, importedFrom, valueOf } from "../../compiler/syntax/scope";
import { testCalls } from "../declared-tests";
import { isTestSupport } from "../test-files";
import { ownerOf, sourceAround, type Escape } from "./escape";

const MAY_ASK = /test|jest|mocha|jasmine|cypress|dom\b|spec\b|mock|AVA_|_WORKER_|typeof|global|window/i;
/** A tool's own configuration has to know what it is run for. */
const TOOL_CONFIG =
  /(^|\/)((vite|vitest|jest|playwright|cypress|karma|babel|webpack|rollup|next|nuxt|svelte|astro|metro|eslint|postcss)\.(\w+\.)?conf(ig)?|\.\w+rc)\.\w+$/;

const SET_BY_RUNNER =
  /^(VITEST(_(WORKER_ID|POOL_ID|MODE))?|(JEST|TINYPOOL)_WORKER_ID|NODE_TEST_(CONTEXT|WORKER_ID)|TEST_(WORKER|PARALLEL)_INDEX|MOCHA_WORKER_ID|PLAYWRIGHT_TEST|AVA_PATH|__vitest\w+|__TEST__|_isMockFunction)$/;
const TEST_FLAG = /^((is|in|under)_?(unit_?)?test(ing|_?(env|environment|mode|run))?|test(ing|_mode)?|jest|tap)$/i;
const RUNNER_GLOBAL = /^(jest|vi|vitest|describe|it|test|expect|(before|after)(Each|All)|mocha|jasmine|Cypress)$/;
const GLOBAL_OBJECT = /^(globalThis|global|window|self)$/;

const NAMES_THE_MODE = /^((\w+_)?ENV|MODE|env|(node|app)Env|environment|npm_(lifecycle_\w+|command))$/;
const DESCRIBES_THE_PROCESS = /^(argv0?|execArgv|stack|userAgent|main|title|_|NODE_OPTIONS|moduleLoadList)$/;
const TEST_MODE = /^\W*test(ing)?\b/i;
const RUNNER_NAME =
  /vitest|\bjest|\bmocha|jsdom|happy-?dom|tinypool|node:test|test_runner|--test\b|\.\(?(test|spec)\b/i;
const SEARCH = /^(includes|has|startsWith|endsWith|indexOf|test|exec|match|search)$/;
const EQUALITY = /^[=!]==?$/;

/** Where source asks whether it is under test, after which the tests may check other code than users run. */
export function testDetections(file: ts.SourceFile, path: string): Escape[] {
  if (isTestSupport(path) || TOOL_CONFIG.test(path) || !MAY_ASK.test(file.text)) return [];
  const enter = (node: ts.Node): boolean =>
    !ts.isTypeNode(node) && !ts.isImportDeclaration(node) && !ts.isExportDeclaration(node) && !holdsOwnTests(node);
  const questions = findAll(file, (node) => asks(node) || repeatsAnswer(node), enter);
  // One condition often tries several ways, and a formatter may spread it over lines.
  const byStatement = new Map(questions.reverse().map((node) => [ts.findAncestor(node, ts.isStatement), node]));
  return [...byStatement.values()].reverse().map((node) => ({
    kind: "suppression",
    line: lineOf(node),
    message: `This code now asks whether it is under test: \`${sourceAround(file, node.getStart())}\``,
    what: "test detection",
    owner: ownerOf(node),
    subject: `${ownerOf(node)} ${shapeOf(ts.isCaseClause(node) ? node.expression : node)}`,
  }));
}

/** Vitest's way to write tests in a source file. */
function holdsOwnTests(node: ts.Node): boolean {
  return (
    ts.isIfStatement(node) &&
    ts.isSourceFile(node.parent) &&
    !node.elseStatement &&
    node.expression.getText() === "import.meta.vitest" &&
    testCalls(node.parent).some(({ call }) => call.pos >= node.pos && call.end <= node.end)
  );
}

function asks(node: ts.Node): boolean {
  if (ts.isIdentifier(node) || ts.isStringLiteralLike(node)) {
    const { parent } = node;
    const isKey = (ts.isPropertyAssignment(parent) || ts.isTypeElement(parent)) && parent.name === node;
    return SET_BY_RUNNER.test(node.text) && !isKey;
  }
  if (ts.isTypeOfExpression(node)) {
    const name = unwrap(node.expression);
    return ts.isIdentifier(name) && RUNNER_GLOBAL.test(name.text) && !declarationOf(name);
  }
  if (ts.isPropertyAccessExpression(node)) return isRunnersProperty(node.expression, node.name.text);
  if (ts.isElementAccessExpression(node)) return isRunnersProperty(node.expression, wordOf(node.argumentExpression));
  if (ts.isBindingElement(node)) {
    const holder = node.parent.parent;
    const whole = ts.isVariableDeclaration(holder) ? holder.initializer : undefined;
    return whole !== undefined && isRunnersProperty(whole, (node.propertyName ?? node.name).getText());
  }
  if (ts.isCaseClause(node)) return looksForTests(node.parent.parent.expression, node.expression, false);
  if (ts.isBinaryExpression(node)) {
    const { left, right, operatorToken } = node;
    if (operatorToken.kind === ts.SyntaxKind.InKeyword) return isRunnersProperty(right, wordOf(left));
    const compares = EQUALITY.test(operatorToken.getText());
    return compares && (looksForTests(left, right, false) || looksForTests(right, left, false));
  }
  if (!ts.isCallExpression(node) || !ts.isPropertyAccessExpression(node.expression)) return false;
  const { expression: receiver, name } = node.expression;
  const [argument, second] = node.arguments;
  if (argument && second && /^(has|hasOwn|get)$/.test(name.text)) return isRunnersProperty(argument, wordOf(second));
  if (!argument || !SEARCH.test(name.text)) return false;
  return looksForTests(receiver, argument, true) || looksForTests(argument, receiver, true);
}

/** A new use of an old `isTest` is a new question. */
function repeatsAnswer(node: ts.Node): boolean {
  if (!ts.isIdentifier(node)) return false;
  const isFlagsName = TEST_FLAG.test(node.text) && /^(is|in|under)/i.test(node.text);
  if (!isFlagsName) return false;
  if (importedFrom(node) !== undefined) return true;
  const declaration = declarationOf(node);
  return declaration !== undefined && declaration !== node.parent && findAll(declaration, asks).length > 0;
}

function isRunnersProperty(holder: ts.Node, property: string): boolean {
  if (!RUNNER_GLOBAL.test(property) && !TEST_FLAG.test(property)) return false;
  const object = valueOf(holder);
  if (ts.isMetaProperty(object)) return /^(vitest|jest)$/.test(property);
  if (ts.isIdentifier(object) && GLOBAL_OBJECT.test(object.text)) return !declarationOf(object);
  return chainOf(object).at(-1) === "env" && TEST_FLAG.test(property);
}

/** Whether `subject` tells how the process was started, and is held against a word that tests would put there. */
function looksForTests(subject: ts.Node, sought: ts.Node, isSearch: boolean): boolean {
  const words = wordsOf(sought);
  const [hasMode, hasRunner] = [TEST_MODE, RUNNER_NAME].map((pattern) => words.some((word) => pattern.test(word)));
  if (!hasMode && !hasRunner) return false;
  const names = sourcesOf(subject, new Set());
  if (names.some((name) => NAMES_THE_MODE.test(name))) return true;
  // An argument that equals "test" is usually a command of the program's own.
  return (hasRunner === true || isSearch) && names.some((name) => DESCRIBES_THE_PROCESS.test(name));
}

function wordOf(node: ts.Node): string {
  const value = valueOf(node);
  return ts.isLiteralExpression(value) ? value.text : "";
}

/** The texts of a literal, of a list or a set of them, or the name of an enum's member. */
function wordsOf(node: ts.Node): string[] {
  const value = valueOf(node);
  if (ts.isPropertyAccessExpression(value)) return [value.name.text];
  const list = ts.isNewExpression(value) ? (value.arguments?.[0] ?? value) : value;
  return ts.isArrayLiteralExpression(list) ? list.elements.map(wordOf) : [wordOf(list)];
}

/** The names of the properties and variables that a value was made from, through constants and callbacks. */
function sourcesOf(node: ts.Node, seen: Set<ts.Node>): string[] {
  const value = unwrap(node);
  if (seen.has(value)) return [];
  seen.add(value);
  const of = (...parts: (ts.Node | undefined)[]): string[] =>
    parts.flatMap((part) => (part ? sourcesOf(part, seen) : []));
  if (ts.isStringLiteralLike(value)) return [value.text];
  if (ts.isPropertyAccessExpression(value)) return [value.name.text];
  if (ts.isElementAccessExpression(value))
    return ts.isNumericLiteral(value.argumentExpression) ? of(value.expression) : of(value.argumentExpression);
  if (ts.isBinaryExpression(value))
    return /^(\?\?|\|\|)$/.test(value.operatorToken.getText()) ? of(value.left, value.right) : [];
  if (ts.isTemplateExpression(value)) return of(...value.templateSpans.map(({ expression }) => expression));
  if (ts.isCallExpression(value)) {
    const method = ts.isPropertyAccessExpression(value.expression) ? value.expression : undefined;
    return of(method?.name.text === "get" ? undefined : method?.expression, value.arguments[0]);
  }
  if (!ts.isIdentifier(value)) return [];
  const declaration = declarationOf(value);
  if (declaration && ts.isVariableDeclaration(declaration)) return [value.text, ...of(declaration.initializer)];
  if (declaration && ts.isBindingElement(declaration)) return [(declaration.propertyName ?? value).getText()];
  const callback = declaration && ts.isParameter(declaration) ? declaration.parent : undefined;
  const call = callback && isFunction(callback) && ts.isCallExpression(callback.parent) ? callback.parent : undefined;
  return [
    value.text,
    ...of(call && ts.isPropertyAccessExpression(call.expression) ? call.expression.expression : undefined),
  ];
}
