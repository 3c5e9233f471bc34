import ts from "typescript";
import { commentsOf, lineAfter, squeezed } from "../../compiler/syntax/comments";
import { findAll, lineAt, shapeOf, unwrap } from "../../compiler/syntax/nodes";
import { declarationOf } from "../../compiler/syntax/scope";
import { ownerOf, sourceAround, type Escape } from "./escape";

/** Names that migration tools and habit give to `any`, and a way to get it without writing it. */
const OTHER_NAME_FOR_ANY = /^(\$?(TS|Ts|Flow)?(FixMe|FIXME)\w*|TODO|ReturnType<typeofJSON\.parse>)$/;
/** Every value fits these, so a second cast may go anywhere. */
const FITS_ALL = /^(unknown|\{\}|[oO]bject)$/;
const ASSET = /\.(css|s[ac]ss|less|styl|svg|png|jpe?g|gif|webp|avif|ico|woff2?|ttf|mp[34]|mdx?|txt|html)(\?\w+)?$/;

const JSDOC_TYPE = /@(?!link|see|example|default)\w+\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}/g;
const JSDOC_ANY = /(?<![\w$.'"])any\b(?!\??:)|(^|[<,(|:]|\.{3})\s*[*?]\s*($|[>,)|[}=])/;

/** Every `any`, and every cast that the compiler can't refuse. */
export function looseTypes(file: ts.SourceFile): Escape[] {
  const written = findAll(file, (node) => looseness(node) !== undefined).map((node) =>
    escapeAt(node, ts.isAssertionExpression(node) ? node.type.getStart() : node.getStart(), looseness(node) ?? ""),
  );
  // TypeScript files ignore the types in their comments.
  return /\.[cm]?jsx?$/.test(file.fileName) ? [...written, ...looseJsDoc(file)] : written;
}

export function nonNullAssertions(file: ts.SourceFile): Escape[] {
  return findAll(file, ts.isNonNullExpression).map((node) => ({
    ...escapeAt(node, node.end - 1, "non-null assertion"),
    kind: "non_null",
  }));
}

/** Declarations that let an import through without its types. A picture or a style sheet has none to lose. */
export function untypedModules(file: ts.SourceFile): Escape[] {
  return file.statements
    .filter(ts.isModuleDeclaration)
    .filter(
      ({ name, body }) => ts.isStringLiteral(name) && (!body || name.text.endsWith("*")) && !ASSET.test(name.text),
    )
    .map((node) => escapeAt(node, node.getStart(), "untyped module"));
}

function escapeAt(node: ts.Node, position: number, what: string): Escape {
  const file = node.getSourceFile();
  const holder =
    ts.findAncestor(node, (outer) => outer.kind !== ts.SyntaxKind.AnyKeyword && !ts.isTypeNode(outer)) ?? node;
  return {
    kind: "any",
    line: lineAt(file, position),
    message: `New ${what}: \`${sourceAround(file, position)}\``,
    what,
    owner: ownerOf(node),
    subject: shapeOf(holder, (part) =>
      ts.isBlock(part) || (ts.isFunctionLike(holder) && part === holder.name) ? "" : undefined,
    ),
  };
}

function looseness(node: ts.Node): string | undefined {
  if (node.kind === ts.SyntaxKind.AnyKeyword) return isWildcard(node) ? undefined : "explicit any";
  if (ts.isTypeReferenceNode(node)) return OTHER_NAME_FOR_ANY.test(bare(node)) ? "explicit any" : undefined;
  if (!ts.isAssertionExpression(node)) return undefined;
  if (/^never(\[\])?$/.test(bare(node.type)) && bare(node.expression) !== "[]") return "cast to never";
  // Such a function takes any arguments, and returns `any`.
  if (bare(node.type) === "Function") return "cast to Function";
  const through = widenedTo(node.expression);
  return through && !FITS_ALL.test(bare(node.type)) ? `cast through ${through}` : undefined;
}

/** The type that made the compiler forget what a value is, on the spot or in a variable. */
function widenedTo(value: ts.Expression): string | undefined {
  if (ts.isParenthesizedExpression(value) || ts.isNonNullExpression(value)) return widenedTo(value.expression);
  if (ts.isAssertionExpression(value)) return FITS_ALL.exec(bare(value.type))?.[0];
  const variable = ts.isIdentifier(value) ? declarationOf(value) : undefined;
  if (!variable || !ts.isVariableDeclaration(variable) || !variable.initializer) return undefined;
  const { initializer, type = ts.isAssertionExpression(initializer) ? initializer.type : undefined } = variable;
  // What a call such as JSON.parse returns may never have had a type.
  const isResult = ts.isCallExpression(unwrap(initializer)) || ts.isAwaitExpression(unwrap(initializer));
  return type?.kind === ts.SyntaxKind.UnknownKeyword && !isResult ? "unknown" : undefined;
}

function bare(node: ts.Node): string {
  return node.getText().replace(/[\s()]/g, "");
}

/** In `T extends any[] ? A : B` the `any` is a pattern to match. No value gets it as its type. */
function isWildcard(node: ts.Node): boolean {
  const isPattern = (outer: ts.Node): boolean =>
    !ts.isSourceFile(outer) && ts.isConditionalTypeNode(outer.parent) && outer.parent.extendsType === outer;
  return ts.findAncestor(node, isPattern) !== undefined;
}

function looseJsDoc(file: ts.SourceFile): Escape[] {
  if (!file.text.includes("/**")) return [];
  return commentsOf(file)
    .filter(({ pos }) => file.text.startsWith("/**", pos))
    .flatMap(({ pos, end, token }) => {
      const isCast = token.kind === ts.SyntaxKind.OpenParenToken;
      const isSecondCast = isCast && /\*\/\s*\(\s*$/.test(file.text.slice(Math.max(0, pos - 80), pos));
      const isLoose = (type: string): boolean =>
        JSDOC_ANY.test(type) || (isCast && type === "never") || (isSecondCast && type === "unknown");
      return [...file.text.slice(pos, end).matchAll(JSDOC_TYPE)]
        .filter(([, type = ""]) => isLoose(type.replace(/\n\s*\*/g, " ").trim()))
        .map(({ 0: tag, index }): Escape => ({
          kind: "any",
          line: lineAt(file, pos + index),
          message: `New loose type in JSDoc: \`${sourceAround(file, pos + index)}\``,
          what: "JSDoc",
          owner: ownerOf(token),
          subject: squeezed(tag + lineAfter(file.text, end)),
        }));
    });
}
