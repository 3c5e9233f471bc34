import { count } from "@/server/run/text";
import type { TimelineEntry } from "@/server/run/timeline";

export interface Step extends TimelineEntry {
  /** Null where the time before it was spent on something else. */
  durationMs: number | null;
}

/** Steps that only look at the repository fold into one line. */
export type Line = [Step, ...Step[]];

export interface Section {
  /** 0 for all that comes before the first. */
  attempt: number;
  lines: Line[];
}

const READS = ["read_file", "list_directory", "grep_search", "git_diff", "recall"];
const TIMED = ["model.replied", "tool.finished", "gate.finished", "install.finished", "workspace.prepared"];

const isRead = ({ tool, failed }: TimelineEntry): boolean => READS.includes(tool ?? "") && !failed;

/** A reply with no words is only its tool calls, which have lines of their own. */
const isShown = ({ type, title, text }: TimelineEntry): boolean =>
  type === "model.replied" ? Boolean(text) : title !== "";

export function describeReads(line: Line): string {
  const onlyFiles = line.every(({ tool }) => tool === "read_file");
  return onlyFiles
    ? `Read ${count(new Set(line.map(({ target }) => target)).size, "file")}`
    : `Read and searched, in ${line.length} steps`;
}

export function sectionsOf(
  entries: readonly TimelineEntry[],
  attemptStarts: readonly number[],
  errorsOnly: boolean,
): Section[] {
  const sections: Section[] = [];
  for (const [index, entry] of entries.entries()) {
    if (!isShown(entry) || (errorsOnly && !entry.failed)) continue;
    const before = entries[index - 1];
    const step = { ...entry, durationMs: before && TIMED.includes(entry.type) ? entry.at - before.at : null };
    const attempt = attemptStarts.filter((start) => start <= entry.seq).length;
    if (sections.at(-1)?.attempt !== attempt) sections.push({ attempt, lines: [] });
    const lines = sections.at(-1)?.lines ?? [];
    const last = lines.at(-1);
    // An edit's line says how its file now stands.
    const isItsCount =
      last &&
      entry.type === "files.changed" &&
      entry.title.startsWith(`${last[0].target} +`) &&
      !entry.title.includes(", ");
    if (isItsCount && last[0].seq === entry.seq - 1) last[0] = { ...last[0], target: entry.title };
    else if (last && isRead(last[0]) && isRead(step)) last.push(step);
    else lines.push([step]);
  }
  return sections;
}
