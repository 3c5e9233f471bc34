import { markEdits, parseDiff, tokenize, type HunkData, type HunkTokens } from "react-diff-view";
import { refractor } from "refractor/core";
import bash from "refractor/bash";
import css from "refractor/css";
import json from "refractor/json";
import markdown from "refractor/markdown";
import sql from "refractor/sql";
import tsx from "refractor/tsx";
import yaml from "refractor/yaml";

for (const grammar of [bash, css, json, markdown, sql, tsx, yaml]) refractor.register(grammar);

/** Beyond this many characters, colouring would stall the page. */
const MOST_HIGHLIGHTED = 120_000;

export interface ParsedPatch {
  hunks: HunkData[];
  /** A file that is only added or only deleted has no hunk to drop but the whole. */
  modified: boolean;
  /** What a reader of the lines alone would miss. */
  remarks: string[];
}

export function parsePatch(patch: string): ParsedPatch {
  // A file that becomes a link has two sections. Lines of content have a prefix, so none can pass for a header.
  const sections = `\n${patch}`.split("\ndiff --git ").slice(1);
  const has = (header: string): boolean => new RegExp(`\\n${header}\\n`).test(patch);
  const hunks = sections.flatMap((section) => {
    const start = section.indexOf("\n@@ ");
    // The parser stumbles over unusual file names, and the page knows the name already.
    return start < 0
      ? []
      : (parseDiff(`diff --git a/f b/f\nindex 0..0\n--- a/f\n+++ b/f${section.slice(start)}`)[0]?.hunks ?? []);
  });
  const remarks = [
    has("new (file )?mode 100755") && "The file is made executable.",
    has("old mode 100755") && "The file is no longer executable.",
    (has("new file mode 120000") || has("index \\S+ 120000")) &&
      "This is a symbolic link, and its line is where it points.",
    /[\u202a-\u202e\u2066-\u2069]/.test(patch) &&
      "It holds characters that reverse the direction of text, so it may not run as it reads.",
  ];
  return {
    hunks,
    modified: !has("(new|deleted) file mode \\d+"),
    remarks: remarks.filter((remark) => remark !== false),
  };
}

/**
 * Ends these lines of the new side with a token of the type "tag", which is the only way into a line's own cell. At the start it
 * would have the line's code drawn anew, and the reader would lose what they had selected.
 */
export function withTags(
  tokens: HunkTokens | null,
  lines: readonly { line: number; content: string }[],
): HunkTokens | null {
  if (lines.length === 0) return tokens;
  const tagged = tokens?.new.slice() ?? [];
  for (const { line, content } of lines)
    tagged[line - 1] = [...(tagged[line - 1] ?? [{ type: "text", value: content }]), { type: "tag", line }];
  return { old: tokens?.old ?? [], new: tagged };
}

export function highlight(hunks: HunkData[], path: string): HunkTokens | null {
  const size = hunks.flatMap(({ changes }) => changes).reduce((total, { content }) => total + content.length, 0);
  if (size > MOST_HIGHLIGHTED) return null;
  const language = path.slice(path.lastIndexOf(".") + 1).replace(/^[cm](?=[jt]s$)/, "");
  const enhancers = [markEdits(hunks)];
  if (!refractor.registered(language)) return tokenize(hunks, { enhancers });
  // react-diff-view expects the list of nodes that older versions of refractor gave.
  const adapter = { highlight: (text: string) => refractor.highlight(text, language).children };
  return tokenize(hunks, { highlight: true, language, enhancers, refractor: adapter });
}
