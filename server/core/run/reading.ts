import { contentKey, type FileChange } from "../model/change";
import type { Identity } from "../model/commit";
import { concerns, type Conflict } from "../model/conflict";
import { readerOf } from "../model/roles";
import type { Reading, Readings, RunState, SeenFile } from "./state";

// What each person has seen of a change. Only an answer or a mark counts: dropping one file says nothing about the others.

const UNREAD: Reading = { viewed: [], earlier: null };

export function readingOf({ review }: RunState, person: Identity | undefined): Reading {
  return review.readings[readerOf(person)] ?? UNREAD;
}

/** The counts are part of it, since the same bytes on another base are another diff. */
function diffKey(file: FileChange): string {
  return `${file.added} ${file.removed} ${contentKey(file)}`;
}

function asSeen({ change: { base, files } }: RunState): SeenFile[] {
  return base ? files.map((file) => ({ base, file })) : [];
}

function changed(run: RunState, person: Identity | undefined, fields: Partial<Reading>): Readings {
  return { ...run.review.readings, [readerOf(person)]: { ...readingOf(run, person), ...fields } };
}

function eachChanged({ review }: RunState, change: (reading: Reading) => Reading): Readings {
  return Object.fromEntries(Object.entries(review.readings).map(([reader, reading]) => [reader, change(reading)]));
}

export function afterMarking(run: RunState, person: Identity | undefined, paths: string[], viewed: boolean): Readings {
  const named = new Set(paths);
  const others = readingOf(run, person).viewed.filter(({ file }) => !named.has(file.path));
  const marked = viewed ? asSeen(run).filter(({ file }) => named.has(file.path)) : [];
  return changed(run, person, { viewed: [...others, ...marked] });
}

export function afterAnswering(run: RunState, person: Identity | undefined): Readings {
  return changed(run, person, { earlier: asSeen(run) });
}

/** Marks count as an earlier review only from the next checkpoint on, or files would leave the list as they are ticked. */
export function atNextReview(run: RunState): Readings {
  const present = new Set(run.change.files.map(diffKey));
  return eachChanged(run, ({ viewed, earlier }) => {
    if (viewed.length === 0) return { viewed, earlier };
    const marked = new Set(viewed.map(({ file }) => file.path));
    return {
      viewed: viewed.filter(({ file }) => present.has(diffKey(file))),
      earlier: [...(earlier ?? []).filter(({ file }) => !marked.has(file.path)), ...viewed],
    };
  });
}

/** A file that keeps its bytes through a conflict now undoes the target's work, which nobody has seen it do. */
export function afterConflicts(run: RunState, conflicts: readonly Conflict[]): Readings {
  return eachChanged(run, ({ viewed, earlier }) => ({
    viewed: viewed.filter(({ file }) => !conflicts.some((conflict) => concerns(conflict, file.path))),
    earlier,
  }));
}

/** Gives a function that says who has marked a file as it is now. */
export function viewersIn({ review }: RunState): (file: FileChange) => string[] {
  const marks = Object.entries(review.readings).map(([reader, { viewed }]) => ({
    reader,
    keys: new Set(viewed.map(({ file }) => diffKey(file))),
  }));
  return (file) => marks.filter(({ keys }) => keys.has(diffKey(file))).map(({ reader }) => reader);
}
