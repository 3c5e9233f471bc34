import type { QueryFilters } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { RunRow } from "@/server/core/views/row";
import { api, queryClient } from "./api";
import { feed } from "./feed";

const PAUSE_MS = 120;

const refreshing = new Map<string, { again: boolean }>();

/** Refetches with one request at a time. However often it is called, a request always starts after the last call. */
async function refresh(filter: QueryFilters): Promise<void> {
  const name = JSON.stringify(filter.queryKey);
  const underWay = refreshing.get(name);
  if (underWay) {
    underWay.again = true;
    return;
  }
  const turn = { again: true };
  refreshing.set(name, turn);
  while (turn.again) {
    turn.again = false;
    // A first fetch that is under way may be older than the news, and invalidating would only join it.
    if (queryClient.isFetching(filter) > 0) await queryClient.invalidateQueries(filter, { cancelRefetch: false });
    await queryClient.invalidateQueries(filter);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  refreshing.delete(name);
}

function apply(row: RunRow): void {
  void refresh(api.runs.get.queryFilter({ runId: row.id }));
  const key = api.history.open.queryKey();
  const open = queryClient.getQueryData(key);
  if (open?.some(({ id, status }) => id === row.id && status === row.status)) {
    queryClient.setQueryData(
      key,
      open.map((known) => (known.id === row.id ? row : known)),
    );
  } else {
    void refresh(api.history.pathFilter());
    if (row.issue) void refresh(api.forge.waiting.pathFilter());
  }
}

/** If this fails, the next connection tries again. */
function forgetDeletedDrafts(): void {
  import("./deleted-drafts").then(({ forgetDeleted }) => forgetDeleted()).catch(() => undefined);
}

/** The server doesn't say what was deleted, so whatever may have shown it asks again. */
export function afterDeletion(): void {
  const filters = [api.runs.get, api.history, api.projects.get, api.projects.list, api.data.deletions];
  for (const queries of filters) void refresh({ queryKey: queries.pathKey() });
  forgetDeletedDrafts();
}

/** Keeps every query about runs current. Returns false while the connection is lost. */
export function useLiveQueries(): boolean {
  const [connected, setConnected] = useState(true);
  useEffect(
    () =>
      feed().listen((event) => {
        if (event.kind === "update" && event.update.deleted) afterDeletion();
        if (event.kind === "update") return event.update.rows.forEach(({ row }) => apply(row));
        setConnected(event.connected);
        // A team's server ends a person's streams when their role or access changes.
        void refresh(api.account.me.pathFilter());
        if (!event.connected) return;
        forgetDeletedDrafts();
        void refresh(api.runs.get.pathFilter());
        void refresh(api.history.pathFilter());
        void refresh({ queryKey: [], predicate: ({ state }) => state.status === "error" });
      }),
    [],
  );
  return connected;
}
