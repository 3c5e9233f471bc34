import type ts from "typescript";
import { lineAfter } from "../../compiler/syntax/comments";
import { parseScript } from "../../compiler/syntax/nodes";

interface Piece {
  at: number;
  code: string;
  extension: string;
}

const FRONT_MATTER = /^(\s*---)([^]*?)\n---/;
const BLOCK = /<!--([^]*?)-->|(<(script|style)\b(?:"[^"]*"|'[^']*'|[^"'>])*(?<!\/)>)([^]*?)<\/\3\s*>/g;
const VUE_EXPRESSION = /\{\{([^]*?)\}\}|(?<=\s)((?:v-|[:@#])[^\s="'>]*)=(?:"([^"]*)"|'([^']*)')/g;
/** Markup has many expressions, and few that are worth parsing. */
const MAY_ESCAPE = /\b(any|as)\b|[\w)\]]!|\/[/*]|test|jest/i;

export function isComponent(path: string): boolean {
  return /\.(vue|svelte|astro)$/.test(path);
}

export function isTypeScriptComponent(path: string, text: string): boolean {
  return path.endsWith(".astro") || /<script\b[^>]*\blang=["']?(ts|typescript)/.test(text);
}

/**
 * The scripts of a Vue, Svelte or Astro file, and the comments and expressions of its markup. Each is parsed by itself,
 * on the lines that it has in the file, so that one which doesn't parse can't hide the next.
 */
export function scriptsInComponent(path: string, text: string): ts.SourceFile[] {
  const pieces: Piece[] = [];
  const blank = (part: string): string => " ".repeat(part.length);
  const language = isTypeScriptComponent(path, text) ? "ts" : "js";
  const markup = text
    .replace(FRONT_MATTER, (whole: string, fence: string, code: string) => {
      pieces.push({ at: fence.length, code, extension: "ts" });
      return blank(whole);
    })
    .replace(
      BLOCK,
      (whole: string, comment: string | undefined, tag: string, name: string, code: string, at: number) => {
        if (comment !== undefined) {
          const subject = JSON.stringify(lineAfter(text, at + whole.length));
          pieces.push({ at, code: `/*${comment}*/ ${subject}`, extension: "ts" });
        } else if (name === "script")
          pieces.push({ at: at + tag.length, code, extension: /lang=["']?tsx/.test(tag) ? "tsx" : language });
        return blank(whole);
      },
    );
  const expressions = path.endsWith(".vue") ? vueExpressions(markup) : bracedExpressions(markup);
  return [...pieces, ...expressions.filter(({ code }) => MAY_ESCAPE.test(code))].map(({ at, code, extension }) =>
    parseScript(`${path}.${extension}`, text.slice(0, at).replace(/[^\n]+/g, "") + code),
  );
}

function vueExpressions(markup: string): Piece[] {
  return [...markup.matchAll(VUE_EXPRESSION)].map(({ 1: inText, 2: name = "", 3: double, 4: single, index }) => {
    const code = inText ?? double ?? single ?? "";
    // A slot's value is a list of parameters.
    return { at: index, code: /^(#|v-slot)/.test(name) ? `(${code}) => {}` : asStatement(code), extension: "ts" };
  });
}

function bracedExpressions(markup: string): Piece[] {
  const pieces: Piece[] = [];
  const open: number[] = [];
  for (const { 0: brace, index } of markup.matchAll(/[{}]/g)) {
    if (brace === "{") open.push(index + 1);
    const at = brace === "}" ? open.pop() : undefined;
    if (at === undefined || open.length > 0) continue;
    // Svelte's blocks and tags start with a word of their own.
    const code = markup
      .slice(at, index)
      .replace(/^#snippet/, "function")
      .replace(/^@const/, "const")
      .replace(/^(:else if|[#:@]\w+|\.{3})/, "");
    pieces.push({ at, code: asStatement(code), extension: "tsx" });
  }
  return pieces;
}

function asStatement(expression: string): string {
  return /^\s*\{/.test(expression) ? `(${expression})` : expression;
}
