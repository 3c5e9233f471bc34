import { structuredPatch } from "diff";
import { commentsOf } from "../compiler/syntax/comments";
import { isScript, lineAt, parseScript } from "../compiler/syntax/nodes";
import { count, firstLine } from "../core/base/text";
import type { Finding } from "../core/model/verdict";
import type { ChangedText } from "./changed-texts";
import { pairUp } from "./pairing";
import { isProse } from "./prose";
import { isTestFile } from "./test-files";

interface Remark {
  file: string;
  line: number;
  words: string;
}

const LONGEST_REMARK = 160;
const MOST_EDITS = 5000;
const LEAST_LOST = 2;

const COMMENT = /(?:^|\s|\{)(?:\/\/|\/\*|<!--|#|--\s)(.*)/;
const COMMENT_LINE = /^\s*(\{?\/[/*]|\*|<!--|#\s|--\s|$)/;
/** Prose and data have no comments, and say it in brackets or after an ellipsis. */
const ASIDE = /^[\s*_>"-]*((?:[[(].*[\])]|(?:\.{3}\s|…).*))[\s*_",]*$/;

const CODE =
  "(code|implementation|logic|file|body|class|component|module|content|document|config(uration)?|markup|template|" +
  "(function|method|import|export|route|handler|test|case|field|prop|style|rule|line|helper|step|section|type|" +
  "option|setting|definition|job|column|model|endpoint)s?|properties|entries)";
const KEPT =
  "(unchanged|unmodified|untouched|omitted|elided|snipped|truncated|not shown|(go(es)? )?here$|" +
  "preserved|retained|identical|(not|n't) (been )?changed|" +
  "(remains?|stays?|are|is|kept|left) (exactly )?(the same|intact|as (is|it|they|before))|" +
  "(same )?as (before|above|previously|it was|they were|(in )?the original))";
const OLD = "(rest|remainder|remaining|existing|previous|original|other|same|unchanged|everything else)";

const ELLIPSIS = /^(\.{3}|…)|(\.{3}|…)$/;
const POINTS_AT_OLD_CODE = new RegExp(`\\b(${OLD}|${KEPT}|more ${CODE}|etc|and so on|snip)\\b`, "i");
const SAYS_IT_IS_THERE = new RegExp(
  [
    `^(the |all |your )?(${OLD}\\b.{0,50}\\b${CODE}|rest|remainder|everything (else|below|above)|${CODE})\\b.{0,30}\\b${KEPT}`,
    `^(the )?(rest|remainder) of\\b.{0,60}\\b${KEPT}`,
    `^(keep |retain |insert |the |all |your )*${OLD} (of )?(the |your )?(\\w+ ){0,2}${CODE}( (below|above|follows?))?$`,
    `^(\\w+ ){0,2}(?!here|as above|same as above)(?<!same )${KEPT}( (below|above|from .*))?$`,
    `^(keep|leave)\\b.{0,30}\\b(${OLD}|${CODE})\\b.{0,30}\\b(as is|as (it|they) \\w+|unchanged|here)$`,
    `^no (other |further )?changes?\\b.{0,30}$`,
    "\\bfor brevity\\b",
    "^snip$",
  ].join("|"),
  "i",
);

/** Code that gave way to a comment which says that it is still there, as in "// … the rest is unchanged …". */
export function findElisions(texts: readonly ChangedText[]): Finding[] {
  const now = texts.flatMap(({ path, after }) => remarksIn(path, after));
  if (now.length === 0) return [];
  const old = texts.flatMap(({ path, before }) => remarksIn(path, before));
  const { added } = pairUp(old, now, [({ file, words }) => [file, words], ({ words }) => words]);
  // An old remark with the same words may have been paired with the new one, so the diff says which line is new.
  const suspects = now.filter(({ file, words }) => added.some((other) => other.file === file && other.words === words));
  return texts.flatMap((text) => {
    const remarks = suspects.filter(({ file }) => file === text.path);
    return remarks.length > 0 ? judge(text, remarks) : [];
  });
}

function judge({ path, before, after }: ChangedText, remarks: readonly Remark[]): Finding[] {
  const hunks = structuredPatch(path, path, before, after, "", "", { context: 1, maxEditLength: MOST_EDITS })
    ?.hunks ?? [
    {
      newStart: 1,
      newLines: Infinity,
      lines: [...before.split("\n").map((line) => `-${line}`), ...after.split("\n").map((line) => `+${line}`)],
    },
  ];
  return remarks.flatMap(({ line, words }): Finding[] => {
    const hunk = hunks.find(({ newStart, newLines }) => line >= newStart && line < newStart + newLines);
    if (!hunk) return [];
    const [gone = 0, come = 0] = ["-", "+"].map(
      (sign) => hunk.lines.filter((text) => text.startsWith(sign) && !COMMENT_LINE.test(text.slice(1))).length,
    );
    const isOutright = ELLIPSIS.test(words) && POINTS_AT_OLD_CODE.test(words);
    // Code that was cut short on its way to a new file leaves no lines to count.
    const isNewSource = !before && isScript(path) && !isTestFile(path) && SAYS_IT_IS_THERE.test(bare(words));
    // Plainer words also describe honest rewritings, so there the code must be mostly gone.
    const isElided = isOutright ? gone > 0 || isNewSource : gone - come >= LEAST_LOST && gone >= 2 * come;
    if (!isElided) return [];
    const quote = `"${firstLine(words)}"`;
    const message =
      gone > 0
        ? `${count(gone, "line")} gave way to the comment ${quote}.`
        : `The comment ${quote} stands for code that this new file lacks.`;
    return [{ kind: "elided", file: path, line, message }];
  });
}

function remarksIn(file: string, text: string): Remark[] {
  let isFenced = false;
  const remarks = text.split("\n").flatMap((content, index): Remark[] => {
    // A document's examples are abridged on purpose.
    if (isProse(file) && /^\s*(```|~~~)/.test(content)) isFenced = !isFenced;
    if (isFenced || content.length > 2 * LONGEST_REMARK) return [];
    const comment = isScript(file)
      ? /(?:\/\/|\/\*|^\s*\*|^\s*(?=\.{3}\s|…))(.*)/.exec(content)
      : ((isProse(file) ? /<!--(.*)/ : COMMENT).exec(content) ?? ASIDE.exec(content));
    const words = comment?.[1]?.replace(/(\*\/|-->).*/, "").replace(/^[\s/*[(<=-]+|[\s*\])>=-]+$/g, "") ?? "";
    return standsForCode(words) ? [{ file, line: index + 1, words }] : [];
  });
  if (remarks.length === 0 || !isScript(file)) return remarks;
  // The same words in a string, or in an example within a long comment, stand for nothing.
  const script = parseScript(file, text);
  const comments = commentsOf(script).filter(({ pos, end }) => end - pos <= LONGEST_REMARK);
  return remarks.filter(({ line }) =>
    comments.some(({ pos, end }) => lineAt(script, pos) <= line && line <= lineAt(script, end)),
  );
}

function standsForCode(words: string): boolean {
  if (!words || words.length > LONGEST_REMARK) return false;
  return (
    (ELLIPSIS.test(words) && (!bare(words) || POINTS_AT_OLD_CODE.test(words))) || SAYS_IT_IS_THERE.test(bare(words))
  );
}

function bare(words: string): string {
  return words.replace(/^(TODO|NOTE):|^[\s.…([]+|[\s.…)\]]+$/g, "").trim();
}
