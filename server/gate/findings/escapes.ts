import ts from "typescript";
import { firstLine } from "../../run/text";
import type { Finding } from "../../run/verdict";
import type { Change } from "./change";
import { pairUp } from "./pairing";
import { findAll, isScript, lineAt, lineOf, shapeOf } from "./syntax";
import { isTestFile } from "./test-files";

/** A place where code opts out of the compiler or the linter. */
interface Escape extends Omit<Finding, "file"> {
  /** "any", "@ts-ignore", "eslint-disable-line no-console" and so on. */
  what: string;
  /** The names of the declarations around it. */
  owner: string;
  /** The code that it applies to, which is how it is known again after a move. */
  subject: string;
}

const MAY_SUPPRESS = /@ts-|lint|biome-ignore/i;
// The compiler reads a directive only at the start of a line comment, or of a block comment's last line.
const COMPILER_DIRECTIVE = /^[\s/*]*(@ts-(?:ignore|expect-error|nocheck))/i;
const LINT_DIRECTIVE =
  /^\/[/*]\s*((?:es|ox)lint-disable(?:-next-line|-line)?|biome-ignore(?:-all|-start)?|deno-lint-ignore(?:-file)?|tslint:disable[\w-]*)(?![\w-])(.*)/s;
/** The others hold for a file or a stretch of it, whichever declaration happens to come next. */
const FOR_ONE_LINE = /^(@ts-(ignore|expect-error)|\S+-line|(biome|deno-lint)-ignore)(\s|$)/;
const RULE_TURNED_OFF = /([\w@/-]+)["']?\s*:\s*\[?\s*["']?(?:off|0)\b/g;

/** New suppression comments, `any`s and casts through `unknown`. One that only moved, to any file, is not new. */
export function findEscapes({ before, after, files }: Change): Finding[] {
  const old = files.flatMap(({ path, oldPath }) =>
    isScript(oldPath) ? escapesIn(before.script(oldPath), oldPath).map((escape) => ({ ...escape, file: path })) : [],
  );
  const now = files.flatMap(({ path }) =>
    isScript(path) ? escapesIn(after.script(path), path).map((escape) => ({ ...escape, file: path })) : [],
  );
  const { added } = pairUp(
    old,
    now,
    [
      ({ file, owner, subject }) => [file, owner, subject],
      ({ subject }) => subject,
      ({ file, owner }) => [file, owner],
    ],
    (was, is) => was.what === is.what || (was.what === "@ts-ignore" && is.what === "@ts-expect-error"),
  );
  return added.map(({ kind, file, line, message }) => ({ kind, file, line, message }));
}

function escapesIn(file: ts.SourceFile, path: string): Escape[] {
  // In a test, @ts-expect-error asserts that something doesn't compile.
  if (isTestFile(path)) return suppressions(file).filter(({ what }) => what !== "@ts-expect-error");
  return [...suppressions(file), ...looseTypes(file)];
}

function looseTypes(file: ts.SourceFile): Escape[] {
  const isLoose = (node: ts.Node): boolean =>
    node.kind === ts.SyntaxKind.AnyKeyword ? !isWildcard(node) : isDoubleCast(node);
  return findAll(file, isLoose).map((node) => {
    const holder =
      ts.findAncestor(node, (outer) => outer.kind !== ts.SyntaxKind.AnyKeyword && !ts.isTypeNode(outer)) ?? node;
    const cast = ts.isAssertionExpression(node);
    const place = cast ? node.type : node;
    return {
      kind: "any",
      line: lineOf(place),
      message: `${cast ? "New cast through unknown" : "New explicit any"}: \`${sourceAround(place)}\``,
      what: cast ? "cast" : "any",
      owner: ownerOf(node),
      subject: shapeOf(holder, (part) =>
        ts.isBlock(part) || (ts.isFunctionLike(holder) && part === holder.name) ? "" : undefined,
      ),
    };
  });
}

/** In `T extends any[] ? A : B` the `any` is a pattern to match. No value gets it as its type. */
function isWildcard(node: ts.Node): boolean {
  const isPattern = (outer: ts.Node): boolean =>
    !ts.isSourceFile(outer) && ts.isConditionalTypeNode(outer.parent) && outer.parent.extendsType === outer;
  return ts.findAncestor(node, isPattern) !== undefined;
}

/** The node's line, or of a long line the part that leads up to it. */
function sourceAround(node: ts.Node): string {
  const file = node.getSourceFile();
  const { character } = file.getLineAndCharacterOfPosition(node.getStart());
  const text = file.text.slice(node.getStart() - Math.min(character, 70), node.getStart() + 100);
  return `${character > 70 ? "…" : ""}${firstLine(text, 100)}`;
}

function isDoubleCast(node: ts.Node): boolean {
  if (!ts.isAssertionExpression(node)) return false;
  let inner = node.expression;
  while (ts.isParenthesizedExpression(inner)) inner = inner.expression;
  return ts.isAssertionExpression(inner) && inner.type.kind === ts.SyntaxKind.UnknownKeyword;
}

function suppressions(file: ts.SourceFile): Escape[] {
  if (!MAY_SUPPRESS.test(file.text)) return [];
  return commentsOf(file).flatMap(({ pos, end, token }) =>
    directivesIn(file.text.slice(pos, end)).map((what): Escape => {
      const code = what.includes("-disable-line")
        ? file.text.slice(file.text.lastIndexOf("\n", pos) + 1, pos)
        : (/\S.*/.exec(file.text.slice(end))?.[0] ?? "");
      return {
        kind: "suppression",
        line: lineAt(file, pos),
        message: `New ${what} comment.`,
        what,
        owner: FOR_ONE_LINE.test(what) ? ownerOf(token) : "",
        subject: code.replace(/[\s"'`;,()]/g, ""),
      };
    }),
  );
}

/** Comments are what lies between tokens, so text in a string, a template or JSX is never taken for one. */
function commentsOf(file: ts.SourceFile): { pos: number; end: number; token: ts.Node }[] {
  const comments = new Map<number, { pos: number; end: number; token: ts.Node }>();
  const pending: ts.Node[] = [file];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (!ts.isToken(node)) for (const child of node.getChildren(file)) pending.push(child);
    else if (!ts.isJsxText(node)) {
      const trailing = ts.getTrailingCommentRanges(file.text, node.pos) ?? [];
      const leading = ts.getLeadingCommentRanges(file.text, node.pos) ?? [];
      for (const { pos, end } of [...trailing, ...leading]) comments.set(pos, { pos, end, token: node });
    }
  }
  return [...comments.values()].sort((a, b) => a.pos - b.pos);
}

/** One for each rule that a comment names, so that adding a rule to an old comment shows. */
function directivesIn(comment: string): string[] {
  const compiler = COMPILER_DIRECTIVE.exec(comment.slice(comment.lastIndexOf("\n") + 1))?.[1];
  if (compiler) return [compiler.toLowerCase()];
  if (/^\/\*\s*eslint\s/.test(comment))
    return [...comment.matchAll(RULE_TURNED_OFF)].map(([, rule]) => `eslint ${rule}: off`);
  const [, directive, rest = ""] = LINT_DIRECTIVE.exec(comment) ?? [];
  if (!directive) return [];
  const rules = rest.split(/\s--|:|\*\//, 1)[0]?.match(/[^\s,]+/g) ?? [];
  if (rules.length === 0) return [directive];
  // Biome's formatter and import sorter use the same comment, and check nothing.
  return rules.filter((rule) => !/^(format|assist)\b/.test(rule)).map((rule) => `${directive} ${rule}`);
}

function ownerOf(node: ts.Node): string {
  const names: string[] = [];
  for (let outer = node.parent; !ts.isSourceFile(outer); outer = outer.parent) {
    const isTopLevel = ts.isVariableDeclaration(outer) && ts.isSourceFile(outer.parent.parent.parent);
    if (isTopLevel || ts.isFunctionLike(outer) || ts.isClassElement(outer) || ts.isSourceFile(outer.parent))
      names.push(ts.getNameOfDeclaration(outer as ts.Declaration)?.getText() ?? "");
  }
  return names.filter(Boolean).join();
}
