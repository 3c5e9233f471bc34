import ts from "typescript";
import { isPair, LineCounter, parseDocument, visit } from "yaml";
import { childrenOf, findAll, isFunction, isScript, lineOf, shapeOf, unwrap } from "../../compiler/syntax/nodes";
import { valueOf } from "../../compiler/syntax/scope";
import type { ChangeSide } from "../change";

/** One value in a configuration file. Each item of a list is a setting of its own, under the list's keys. */
export interface Setting {
  keys: string[];
  /** The keys joined by dots. */
  name: string;
  /** A literal's value, or the source text of what only running the file would tell. */
  value: string;
  line: number;
  /** Its place in its list, from 0. */
  position: number;
  /** The `files` of the list item that holds it, as in ESLint's overrides. Empty when it holds for all. */
  scope: string;
}

/** Reads JSON, YAML or a script's default export without running it, through constants, spreads and wrapping calls. */
export function settingsIn(side: ChangeSide, path: string): Setting[] {
  return side.derive(`settings in ${path}`, path, () => parseSettings(side, path));
}

function parseSettings(side: ChangeSide, path: string): Setting[] {
  const text = side.text(path);
  if (/\.ya?ml$/.test(path)) return readYaml(text);
  if (path.endsWith("ignore")) return readIgnoreFile(text);
  if (!isScript(path)) return readJson(text);
  return side.script(path).statements.flatMap((statement) => {
    if (ts.isExportAssignment(statement)) return flatten(statement.expression, [], "", []);
    const assignment = ts.isExpressionStatement(statement) && statement.expression;
    return assignment && ts.isBinaryExpression(assignment) && assignment.left.getText() === "module.exports"
      ? flatten(assignment.right, [], "", [])
      : [];
  });
}

/** The settings below a key, as if it were the whole file. */
export function under(settings: readonly Setting[], key: string): Setting[] {
  return settings
    .filter(({ keys }) => keys[0] === key)
    .map((setting) => ({ ...setting, keys: setting.keys.slice(1), name: setting.keys.slice(1).join(".") }));
}

export function named(settings: readonly Setting[], pattern: RegExp): Setting[] {
  return settings.filter(({ name }) => pattern.test(name));
}

/** Those of `settings` whose name and value `others` lacks. */
export function missingFrom(others: readonly Setting[], settings: readonly Setting[]): Setting[] {
  const present = new Set(others.map(({ name, value }) => `${name}\0${value}`));
  return settings.filter(({ name, value }) => !present.has(`${name}\0${value}`));
}

function setting(keys: string[], value: string, line: number, position = 0, scope = ""): Setting {
  return { keys, name: keys.join("."), value, line, position, scope };
}

function readIgnoreFile(text: string): Setting[] {
  return text
    .split("\n")
    .map((pattern, index) => setting(["ignorePatterns"], pattern.trim(), index + 1))
    .filter(({ value }) => /^[^#]/.test(value));
}

function readYaml(text: string): Setting[] {
  const settings: Setting[] = [];
  const lineCounter = new LineCounter();
  visit(parseDocument(text, { lineCounter }), {
    Scalar(place, { source = "", range }, ancestors) {
      if (place === "key") return;
      const keys = ancestors.filter(isPair).map(({ key }) => String(key));
      const { line } = lineCounter.linePos(range?.[0] ?? 0);
      settings.push(setting(keys, source, line, typeof place === "number" ? place : 0));
    },
  });
  return settings;
}

function readJson(text: string): Setting[] {
  const file = ts.createSourceFile("settings.json", text, ts.ScriptTarget.JSON, true, ts.ScriptKind.JSON);
  return file.statements.filter(ts.isExpressionStatement).flatMap(({ expression }) => flatten(expression, [], "", []));
}

function flatten(source: ts.Node, keys: string[], scope: string, above: readonly ts.Node[]): Setting[] {
  const node = valueOf(source);
  if (above.includes(node)) return [];
  const inner = (child: ts.Node, childKeys = keys, childScope = scope): Setting[] =>
    flatten(child, childKeys, childScope, [...above, node]);
  const leaf = (value: string): Setting => setting(keys, value, lineOf(node), 0, scope);

  if (ts.isSpreadElement(node) || ts.isSpreadAssignment(node) || ts.isAwaitExpression(node))
    return inner(node.expression);
  if (ts.isArrayLiteralExpression(node))
    return node.elements.flatMap((item, position) =>
      inner(item).map((found) => (found.keys === keys ? { ...found, position } : found)),
    );
  if (ts.isConditionalExpression(node)) return [...inner(node.whenFalse), ...inner(node.whenTrue)];
  if (isFunction(node)) {
    const returns = findAll(node.body, ts.isReturnStatement, (part) => !isFunction(part));
    return (ts.isBlock(node.body) ? returns.flatMap(childrenOf) : [node.body]).flatMap((result) => inner(result));
  }
  if (ts.isCallExpression(node)) {
    const callee = unwrap(node.expression).getText();
    return [
      leaf(`${callee}()`),
      ...node.arguments.flatMap((item) => inner(item, callee === "globalIgnores" ? ["ignores"] : keys)),
    ];
  }
  if (!ts.isObjectLiteralExpression(node))
    return [leaf(ts.isStringLiteralLike(node) ? node.text : node.getText().replace(/\s+/g, " "))];

  const fields = node.properties.map((property) => ({
    key: property.name ? [shapeOf(property.name)] : [],
    value: ts.isPropertyAssignment(property)
      ? property.initializer
      : ts.isShorthandPropertyAssignment(property)
        ? property.name
        : property,
  }));
  const files = fields.find(
    ({ key: [key] }) => key === "files" || (keys[0] === "overrides" && /^includes?$/.test(key ?? "")),
  );
  const patterns = files
    ? inner(files.value)
        .filter((item) => item.keys.length === keys.length)
        .map(({ value }) => value)
    : [];
  return fields.flatMap(({ key, value }) => inner(value, [...keys, ...key], patterns.sort().join(", ") || scope));
}
