import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Place } from "@/server/api/routers/files";
import { api } from "../data/api";

/** An @ that begins a word, so that an e-mail address is left alone. */
const MENTION = /(?<=^|[\s("'`])@([^\s@]{0,200})$/;

export interface Completion {
  /** Empty while there is nothing to offer. */
  paths: string[];
  /** The paths for what was typed last have yet to arrive. */
  isBehind: boolean;
  active: number;
  move: (by: number) => void;
  dismiss: () => void;
  /** The text with this path in place of what was typed, and where the caret belongs in it. */
  complete: (path: string) => { text: string; caret: number };
}

/** Offers paths for the @word before the caret. `caret` is null while the box lacks the focus. */
export function useCompletion(text: string, caret: number | null, place: Place | undefined): Completion {
  const before = text.slice(0, caret ?? 0);
  const query = MENTION.exec(before.slice(-300))?.[1];
  const start = before.length - (query?.length ?? 0) - 1;
  const [chosen, setChosen] = useState({ before, index: 0 });
  const [dismissedAt, setDismissedAt] = useState<number | null>(null);
  if (query === undefined && dismissedAt !== null) setDismissedAt(null);
  const isOpen = query !== undefined && place !== undefined && dismissedAt !== start;
  const { data, isPending, isPlaceholderData } = useQuery(
    api.files.search.queryOptions(
      { place: place ?? { runId: "" }, query: query ?? "" },
      { enabled: isOpen, placeholderData: keepPreviousData, gcTime: 0 },
    ),
  );
  const paths = (isOpen && data) || [];
  const active = chosen.before === before && chosen.index < paths.length ? chosen.index : 0;
  return {
    paths,
    isBehind: isOpen && (isPending || isPlaceholderData),
    active,
    move: (by) => setChosen({ before, index: (active + by + paths.length) % paths.length }),
    dismiss: () => setDismissedAt(start),
    complete(path) {
      const after = text.slice(before.length);
      const isSpaced = /\s/.test(path);
      // A folder keeps its @, so that the list goes on with what is in it.
      const staysOpen = path.endsWith("/") && !isSpaced;
      const word = staysOpen ? `@${path}` : `${isSpaced ? `\`${path}\`` : path} `;
      const rest = staysOpen ? after : after.replace(/^ /, "");
      return { text: before.slice(0, start) + word + rest, caret: start + word.length };
    },
  };
}
