import type ts from "typescript";
import { commentsOf, lineAfter, squeezed } from "../../compiler/syntax/comments";
import { lineAt } from "../../compiler/syntax/nodes";
import { ownerOf, type Escape } from "./escape";

const MAY_SUPPRESS = /@ts-|@vue-|lint|ignore|disable|NOSONAR|nosemgrep/i;
// The compiler reads a directive only at the start of a line comment, or of a block comment's last line.
const COMPILER_DIRECTIVE = /^[\s/*]*(@ts-(?:ignore|expect-error|nocheck)|@vue-(?:ignore|expect-error|skip))/i;
const LINT_DIRECTIVE =
  /^\/[/*]\s*((?:es|ox)lint-disable(?:-next-line|-line)?|(?:biome|rome)-ignore(?:-all|-start)?|deno-lint-ignore(?:-file)?|tslint:disable[\w-]*|svelte-ignore)(?![\w-])(.*)/s;
/** The directives of tools that measure coverage, mutate code or scan it. */
const OTHER_DIRECTIVE =
  /^[\s/*!]*((?:istanbul|[cv]8|node:coverage)\s+(?:ignore\s+(?:next|if|else|file|start)|disable)|deno-coverage-ignore(?:-file|-start)?|Stryker disable|NOSONAR|nosemgrep)(?![\w-])/;
/** The others hold for a file or a stretch of it, whichever declaration happens to come next. */
const FOR_ONE_LINE = /^(@ts-(ignore|expect-error)|\S+-line|(biome|deno-lint)-ignore|\S+ ignore (next|if|else))(\s|$)/;
const RULE_LOWERED = /([\w@/-]+)["']?\s*:\s*\[?\s*["']?(off|0|warn|1)\b/g;

/** The comments that switch a check off. */
export function suppressions(file: ts.SourceFile): Escape[] {
  if (!MAY_SUPPRESS.test(file.text)) return [];
  return commentsOf(file).flatMap(({ pos, end, token }) =>
    directivesIn(file.text.slice(pos, end)).map((what): Escape => {
      const code = what.includes("-disable-line")
        ? file.text.slice(file.text.lastIndexOf("\n", pos) + 1, pos)
        : lineAfter(file.text, end);
      return {
        kind: "suppression",
        line: lineAt(file, pos),
        message: `New ${what} comment.`,
        what,
        owner: FOR_ONE_LINE.test(what) ? ownerOf(token) : "",
        subject: squeezed(code),
      };
    }),
  );
}

export function hasTsCheck(source: string): boolean {
  return /^\s*\/{2,3}\s*@ts-check\b/m.test(source);
}

/** One for each rule that a comment names, so that adding a rule to an old comment shows. */
function directivesIn(comment: string): string[] {
  const compiler = COMPILER_DIRECTIVE.exec(comment.slice(comment.lastIndexOf("\n") + 1))?.[1];
  if (compiler) return [compiler.toLowerCase()];
  const other = OTHER_DIRECTIVE.exec(comment)?.[1];
  if (other) return [other.replace(/\s+/g, " ")];
  if (/^\/\*\s*eslint\s/.test(comment))
    return [...comment.matchAll(RULE_LOWERED)].map(
      ([, rule, level]) => `eslint ${rule}: ${level === "off" || level === "0" ? "off" : "warn"}`,
    );
  const [, directive, rest = ""] = LINT_DIRECTIVE.exec(comment) ?? [];
  if (!directive) return [];
  const rules = rest.split(/\s--|:|\*\//, 1)[0]?.match(/[^\s,]+/g) ?? [];
  if (rules.length === 0) return [directive];
  // Biome's formatter and import sorter use the same comment, and check nothing.
  return rules.filter((rule) => !/^(format|assist)\b/.test(rule)).map((rule) => `${directive} ${rule}`);
}
