import type { ChangeData } from "react-diff-view";
import type { Draft } from "./use-review";

export const MOST_QUOTED = 200;

export function placeOf(change: ChangeData): Pick<Draft, "side" | "line"> {
  if (change.type === "normal") return { side: "new", line: change.newLineNumber };
  return { side: change.type === "delete" ? "old" : "new", line: change.lineNumber };
}

/** The line that a comment is on. Once its file has changed, that is the nearest line with the same text. */
export function lineOf(draft: Draft, version: string, changes: readonly ChangeData[]): ChangeData | undefined {
  const distance = (change: ChangeData): number => Math.abs(placeOf(change).line - draft.line);
  const alike = changes.filter(
    (change) => placeOf(change).side === draft.side && change.content.slice(0, MOST_QUOTED) === draft.quote,
  );
  const [nearest] = alike.toSorted((a, b) => distance(a) - distance(b));
  return nearest && (draft.version !== version || distance(nearest) === 0) ? nearest : undefined;
}
