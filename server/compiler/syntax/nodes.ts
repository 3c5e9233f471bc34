import { createHash } from "node:crypto";
import ts from "typescript";

type NodeTest = (node: ts.Node) => boolean;

export const isScript = (path: string): boolean => /\.[cm]?[jt]sx?$/.test(path);

/** Never throws: a file with syntax errors gives the parser's best guess, and the type check reports them. */
export function parseScript(path: string, source: string): ts.SourceFile {
  const options = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  return ts.createSourceFile(path, source, options, true);
}

export function lineAt(file: ts.SourceFile, position: number): number {
  return file.getLineAndCharacterOfPosition(position).line + 1;
}

export function lineOf(node: ts.Node): number {
  return lineAt(node.getSourceFile(), node.getStart());
}

/** A node's text on one line. */
export function oneLineOf(node: ts.Node): string {
  return node
    .getText()
    .replace(/(?<=[([])\n\s*|,?\n\s*(?=[)\].])/g, "")
    .replace(/\s+/g, " ")
    .replace(/;$/, "");
}

export function childrenOf(node: ts.Node): ts.Node[] {
  const children: ts.Node[] = [];
  node.forEachChild((child) => void children.push(child));
  return children;
}

/** The nodes under `root` that pass `test`, in source order, not looking inside those that `enter` refuses. */
export function findAll<T extends ts.Node>(root: ts.Node, test: (node: ts.Node) => node is T, enter?: NodeTest): T[];
export function findAll(root: ts.Node, test: NodeTest, enter?: NodeTest): ts.Node[];
export function findAll(root: ts.Node, test: NodeTest, enter: NodeTest = () => true): ts.Node[] {
  const found: ts.Node[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (test(node)) found.push(node);
    if (enter(node)) for (const child of childrenOf(node).reverse()) pending.push(child);
  }
  return found;
}

/** The value inside parentheses, casts and `!`. */
export function unwrap(node: ts.Node): ts.Node {
  const wraps =
    ts.isParenthesizedExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isSatisfiesExpression(node) ||
    ts.isNonNullExpression(node);
  return wraps ? unwrap(node.expression) : node;
}

export function isFunction(node: ts.Node): node is ts.FunctionLikeDeclaration & { body: ts.ConciseBody } {
  return ts.isFunctionLike(node) && "body" in node && node.body !== undefined;
}

/** The names along a chain of calls and properties: `test.skip.each(rows)` gives test, skip, each. */
export function chainOf(node: ts.Node): string[] {
  const inner = unwrap(node);
  if (ts.isIdentifier(inner)) return [inner.text];
  if (ts.isPropertyAccessExpression(inner)) return [...chainOf(inner.expression), inner.name.text];
  if (ts.isElementAccessExpression(inner) && ts.isStringLiteralLike(inner.argumentExpression))
    return [...chainOf(inner.expression), inner.argumentExpression.text];
  if (ts.isCallExpression(inner)) return chainOf(inner.expression);
  return ts.isTaggedTemplateExpression(inner) ? chainOf(inner.tag) : [""];
}

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 16);
}

/**
 * Equal for code that differs only in layout, comments, quotes, parentheses, semicolons, trailing commas or `?.`.
 * `replace` may give its own shape for any node.
 */
export function shapeOf(node: ts.Node, replace?: (node: ts.Node) => string | undefined): string {
  const replaced = replace?.(node);
  if (replaced !== undefined) return replaced;
  if (ts.isParenthesizedExpression(node)) return shapeOf(node.expression, replace);
  if (ts.isParenthesizedTypeNode(node)) return shapeOf(node.type, replace);
  if (ts.isJsxExpression(node) && node.expression) return shapeOf(node.expression, replace);
  if (ts.isMemberName(node)) return node.text;
  if (ts.isJsxText(node)) return node.text.replace(/\s+/g, "");
  if (ts.isStringLiteralLike(node)) return stringShape(node);
  // Linters rewrite a string with backslashes in this way.
  if (
    ts.isTaggedTemplateExpression(node) &&
    node.tag.getText() === "String.raw" &&
    ts.isStringLiteralLike(node.template)
  )
    return JSON.stringify(node.template.getText().slice(1, -1));
  if (ts.isLiteralExpression(node) || ts.isTemplateLiteralToken(node)) return JSON.stringify([node.text]);
  const parts = (ts.isBinaryExpression(node) ? operandsOf(node) : childrenOf(node))
    .filter((child) => !ts.isEmptyStatement(child) && !ts.isQuestionDotToken(child))
    .map((child) => shapeOf(child, replace));
  return `${node.kind}${"operator" in node ? `:${String(node.operator)}` : ""}(${parts.filter(Boolean).join()})`;
}

/** A chain such as `a + b + c` nests to the left, and generated code has chains too long to recurse through. */
function operandsOf(chain: ts.BinaryExpression): ts.Node[] {
  const parts: ts.Node[] = [];
  let node: ts.Node = chain;
  while (ts.isBinaryExpression(node)) {
    parts.push(node.right, node.operatorToken);
    node = node.left;
    while (ts.isParenthesizedExpression(node)) node = node.expression;
  }
  return [...parts, node].reverse();
}

function stringShape({ parent, text, pos }: ts.StringLiteralLike): string {
  if (ts.getNameOfDeclaration(parent as ts.Declaration)?.pos === pos) return text;
  // Formatters break a line of JSX by writing its space as {" "}.
  if (ts.isJsxExpression(parent) && text === " ") return "";
  // Runners strip an inline snapshot's margin, which moves with the code around it.
  if (ts.isCallExpression(parent) && chainOf(parent).at(-1)?.endsWith("InlineSnapshot")) {
    const margin = /\n([ \t]*)\S/.exec(text)?.[1] ?? "";
    return JSON.stringify(text.replaceAll(`\n${margin}`, "\n").trim());
  }
  return JSON.stringify(text);
}
