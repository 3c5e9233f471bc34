import ts from "typescript";
import { commentsOf } from "../compiler/syntax/comments";
import { findAll, isScript, lineAt, parseScript } from "../compiler/syntax/nodes";
import type { ChangedText } from "./changed-texts";
import { pairUp } from "./pairing";
import { isProse } from "./prose";
import { isSnapshot } from "./test-files";

export interface ConflictMarker {
  file: string;
  line: number;
  text: string;
}

const MAY_HAVE_ONE = /^[<>|=]{7}/m;
const MARKER = /^(<{7}|>{7}|\|{7})(\s|$)/;
/** Git writes longer ones for a conflict within a conflict, or when an attribute asks. A banner has no such pair. */
const LONG_MARKERS = [/^<{8,} [^<>]+$/, /^>{8,} [^<>]+$/];
const DIVIDER = /^={7}\s*$/;
const SHORT_TITLE = /^\p{L}[\p{L}\d ]{0,6}$/u;

/** The conflict markers that a change adds. One that the base had, in whichever file, is not among them. */
export function findConflictMarkers(texts: readonly ChangedText[]): ConflictMarker[] {
  return pairUp(
    texts.flatMap(({ path, before }) => markersIn(path, before)),
    texts.flatMap(({ path, after }) => markersIn(path, after)),
    [({ text, neighbour }) => [text, neighbour], ({ file, text }) => [file, text]],
  ).added.map(({ file, line, text }) => ({ file, line, text }));
}

function markersIn(file: string, content: string): (ConflictMarker & { neighbour: string | undefined })[] {
  if (!MAY_HAVE_ONE.test(content)) return [];
  const lines = content.split("\n");
  const hasLongPair = LONG_MARKERS.every((marker) => lines.some((text) => marker.test(text)));
  const mayUnderline = whereTitlesMayBe(file, content);
  return lines.flatMap((text, index) => {
    const isMarker = DIVIDER.test(text)
      ? !mayUnderline(index + 1) && !SHORT_TITLE.test(lines[index - 1] ?? "")
      : MARKER.test(text) || (hasLongPair && LONG_MARKERS.some((marker) => marker.test(text)));
    const neighbour = lines[text.startsWith(">") ? index - 1 : index + 1];
    return isMarker ? [{ file, line: index + 1, text: text.trimEnd(), neighbour }] : [];
  });
}

/** In running text a row of equals signs underlines a title. A conflict there is known by its other markers. */
function whereTitlesMayBe(file: string, content: string): (line: number) => boolean {
  if (!isScript(file)) return () => isProse(file) || isSnapshot(file);
  const script = parseScript(file, content);
  const templates = findAll(script, ts.isTemplateLiteralToken).map((node) => ({ pos: node.getStart(), end: node.end }));
  const texts = [...templates, ...commentsOf(script)];
  return (line) => texts.some(({ pos, end }) => lineAt(script, pos) < line && line < lineAt(script, end));
}
