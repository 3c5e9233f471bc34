import { useMutation, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import type { TimelineEntry } from "@/server/core/views/timeline";
import { api, client } from "./api";
import { feed } from "./feed";

/** An outside agent may pass on the end of a reply after the gateway has counted it. */
const REPLYING = ["model.requested", "agent.served"];

export interface Live {
  text: string;
  /** The model's reply so far. Otherwise it is the harness's word on what it is doing. */
  isReply: boolean;
}

export interface Timeline {
  query: UseQueryResult<unknown, { message: string }>;
  entries: TimelineEntry[];
  /** What is going on since the last entry. */
  live: Live | null;
  /** Null when the first event is among the entries. */
  loadEarlier: (() => void) | null;
  /** Why the last try at that failed. */
  earlierError: { message: string } | null;
}

/** The end of a run's timeline, growing as events arrive. Mount it afresh for another run. */
export function useTimeline(runId: string): Timeline {
  const query = useQuery(api.runs.timeline.queryOptions({ runId }, { staleTime: Infinity, gcTime: 0 }));
  const [earlier, setEarlier] = useState<TimelineEntry[]>([]);
  const [later, setLater] = useState<TimelineEntry[]>([]);
  const [live, setLive] = useState<{ seq: number; text: string } | null>(null);

  const loadedUpTo = query.data?.at(-1)?.seq;
  useEffect(() => {
    if (loadedUpTo === undefined) return;
    let after = loadedUpTo;
    const stop = feed().listen((event) => {
      if (event.kind !== "update") return;
      const batch = event.update.entries.find((other) => other.runId === runId);
      const fresh = batch?.entries.filter(({ seq }) => seq > after) ?? [];
      // Entries that follow a gap were sent for a tab that is further ahead. This tab's entries will still come.
      if (fresh[0]?.seq === after + 1) {
        after += fresh.length;
        setLater((known) => [...known, ...fresh]);
      }
      const text = event.update.live.find((other) => other.runId === runId);
      if (text) setLive(text);
    });
    const unwatch = feed().watch({ runId, after });
    return () => {
      stop();
      unwatch();
    };
  }, [runId, loadedUpTo]);

  const entries = useMemo(() => [...earlier, ...(query.data ?? []), ...later], [earlier, query.data, later]);
  const first = entries[0]?.seq ?? 1;
  const paging = useMutation({
    mutationFn: (before: number) => client.runs.timeline.query({ runId, before }),
    onSuccess: (page) => setEarlier((known) => [...page, ...known]),
  });
  // What a person says meanwhile doesn't end a reply.
  const last = entries.findLast(({ type }) => type !== "note.sent" && type !== "question.asked");
  return {
    query,
    entries,
    live: live && last && live.seq >= last.seq ? { text: live.text, isReply: REPLYING.includes(last.type) } : null,
    loadEarlier: first > 1 ? () => paging.isPending || paging.mutate(first) : null,
    earlierError: paging.error,
  };
}
