import { createHash } from "node:crypto";
import { diffArrays } from "diff";
import pixelmatch from "pixelmatch";
import type { Mark } from "../../../core/model/pictures";
import { MOST, type Differences } from "../protocol";

/** Four bytes for each pixel. */
export interface Pixels {
  width: number;
  height: number;
  data: Uint8Array;
}

interface Rows {
  top: number;
  height: number;
}

/** Differences that are about this close share a mark. */
const CELL = 16;
/** In pixelmatch's measure, where 1 is black against white. */
const FAINT = 0.01;
const PLAIN = 0.1;
const MOST_EDITS = 600;

/**
 * Where two pictures of one width differ. They are first matched up as the lines of two texts are, so that a new field
 * is marked, and not everything that it has pushed down.
 */
export function differences(before: Pixels, after: Pixels): Differences {
  const unmatched = unmatchedRows(before, after);
  const found = unmatched.map(([old, present]) => {
    const height = Math.max(old.height, present.height);
    const marks = marksBetween(cut(before, old, height), cut(after, present, height));
    return { before: placed(marks, old), after: placed(marks, present) };
  });
  const marks = { before: found.flatMap((each) => each.before), after: found.flatMap((each) => each.after) };
  if (marks.before.length + marks.after.length > 0)
    return { before: bounded(marks.before), after: bounded(marks.after) };

  // Empty space grows and shrinks to make up for other changes, so it is marked only where it is the change itself.
  const [old, present] = unmatched.find(([a, b]) => a.height !== b.height) ?? [];
  const across = (rows?: Rows): Mark[] =>
    rows?.height ? [{ x: 0, y: rows.top, width: after.width, height: rows.height }] : [];
  return { before: across(old), after: across(present) };
}

const rowOf = ({ width, data }: Pixels, y: number): Uint8Array => data.subarray(y * width * 4, (y + 1) * width * 4);

/** A picture's rows, parted wherever several equal ones make a gap, as between two lines of text. */
function bandsOf(picture: Pixels): { digest: string; height: number }[] {
  const rows = Array.from({ length: picture.height }, (_, y) => digestOf(rowOf(picture, y)));
  const isInGap = (y: number): boolean => rows[y] === rows[y - 1] || rows[y] === rows[y + 1];
  const startsBand = (y: number): boolean => y === 0 || (rows[y] !== rows[y - 1] && (isInGap(y) || isInGap(y - 1)));
  const starts = [...rows.keys()].filter(startsBand);
  return starts.map((top, index) => {
    const own = rows.slice(top, starts[index + 1]);
    return { digest: digestOf(own.join("")), height: own.length };
  });
}

const digestOf = (content: Uint8Array | string): string => createHash("sha1").update(content).digest("base64");

function unmatchedRows(before: Pixels, after: Pixels): [Rows, Rows][] {
  const parts = diffArrays(bandsOf(before), bandsOf(after), {
    comparator: (a, b) => a.digest === b.digest,
    maxEditLength: MOST_EDITS,
  });
  const whole = ({ height }: Pixels): Rows => ({ top: 0, height });
  if (!parts) return [[whole(before), whole(after)]];

  const pairs: [Rows, Rows][] = [];
  let open: [Rows, Rows] | null = null;
  let oldTop = 0;
  let newTop = 0;
  for (const { added, removed, value } of parts) {
    const height = value.reduce((sum, band) => sum + band.height, 0);
    if (added || removed) {
      if (!open) {
        open = [
          { top: oldTop, height: 0 },
          { top: newTop, height: 0 },
        ];
        pairs.push(open);
      }
      open[added ? 1 : 0].height += height;
    } else open = null;
    if (!added) oldTop += height;
    if (!removed) newTop += height;
  }
  return pairs;
}

/** These rows, filled up to `height` with empty space: the plainer of the rows on either side of their end. */
function cut(picture: Pixels, rows: Rows, height: number): Pixels {
  const { width } = picture;
  const end = rows.top + rows.height;
  const [last, next] = [rowOf(picture, Math.max(0, end - 1)), rowOf(picture, Math.min(end, picture.height - 1))];
  const space = edgesIn(next) < edgesIn(last) ? next : last;
  const data = new Uint8Array(width * height * 4);
  for (let y = 0; y < height; y++) data.set(y < rows.height ? rowOf(picture, rows.top + y) : space, y * width * 4);
  return { width, height, data };
}

const edgesIn = (row: Uint8Array): number => row.filter((value, at) => at >= 4 && value !== row[at - 4]).length;

/** Chromium smooths a corner a little differently once it has moved, so a faint difference must be more than a speck. */
function marksBetween(before: Pixels, { width, height, data }: Pixels): Mark[] {
  const marksOver = (threshold: number): Mark[] => {
    const mask = new Uint8Array(data.length);
    pixelmatch(before.data, data, mask, width, height, { threshold, includeAA: true, diffMask: true });
    return marksIn({ width, height, data: mask });
  };
  const plain = marksOver(PLAIN);
  const isSpeck = (mark: Mark): boolean => mark.width * mark.height < 2 * CELL;
  return marksOver(FAINT).filter((mark) => !isSpeck(mark) || plain.some((other) => isNear(mark, other, 0)));
}

function marksIn({ width, height, data }: Pixels): Mark[] {
  const marks: Mark[] = [];
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++) {
      if (data[(y * width + x) * 4 + 3] === 0) continue;
      const previous = marks.at(-1);
      if (previous?.y === y && x - previous.x - previous.width < CELL) previous.width = x - previous.x + 1;
      else marks.push({ x, y, width: 1, height: 1 });
    }
  return joined(marks, CELL);
}

/** Whether two marks overlap, or are less than `gap` apart. */
function isNear(a: Mark, b: Mark, gap: number): boolean {
  return (
    a.x < b.x + b.width + gap && b.x < a.x + a.width + gap && a.y < b.y + b.height + gap && b.y < a.y + a.height + gap
  );
}

function around(a: Mark, b: Mark): Mark {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  const width = Math.max(a.x + a.width, b.x + b.width) - x;
  return { x, y, width, height: Math.max(a.y + a.height, b.y + b.height) - y };
}

function joined(marks: readonly Mark[], gap: number): Mark[] {
  const kept: Mark[] = [];
  for (let mark of marks) {
    const nearOne = (): number => kept.findLastIndex((other) => isNear(mark, other, gap));
    for (let at = nearOne(); at !== -1; at = nearOne()) mark = kept.splice(at, 1).reduce(around, mark);
    kept.push(mark);
  }
  return kept;
}

/** The part of each mark that lies within these rows, in the whole picture. */
function placed(marks: readonly Mark[], { top, height }: Rows): Mark[] {
  return marks
    .filter(({ y }) => y < height)
    .map((mark) => ({ ...mark, y: top + mark.y, height: Math.min(mark.height, height - mark.y) }));
}

function bounded(marks: readonly Mark[], gap = CELL): Mark[] {
  const fewer = joined(marks, gap);
  return fewer.length <= MOST.marks ? fewer : bounded(fewer, gap * 2);
}
