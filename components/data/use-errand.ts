import { useQuery } from "@tanstack/react-query";
import type { ErrandName } from "@/server/core/model/errand";
import type { ErrandStanding } from "@/server/core/run/errands";
import type { RunView } from "@/server/core/views/view";
import { api } from "./api";

/** How an errand stands, or null if there is nothing to tell. On a server that does no errands, none is waited for. */
export function useErrand(run: RunView, errand: ErrandName): ErrandStanding | null {
  const standing = run.errands[errand] ?? null;
  const isAwaited = run.checkpoint?.kind === "merge" && ["waiting", "working"].includes(standing?.state ?? "");
  const { data: doesErrands } = useQuery(
    api.settings.doesErrands.queryOptions(undefined, { enabled: isAwaited, staleTime: 60_000 }),
  );
  if (!isAwaited || doesErrands) return standing;
  if (standing?.state === "waiting") return null;
  return doesErrands === false ? { state: "stopped" } : standing;
}
