import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { needsPerson } from "@/server/core/views/status";
import { api } from "../data/api";

export function useWaitingCount(): number {
  // The live stream keeps this current, so a new page need not ask again.
  const { data } = useQuery(api.history.open.queryOptions(undefined, { staleTime: Infinity }));
  return data?.filter(({ status }) => needsPerson(status)).length ?? 0;
}

/** The tab's title starts with how many runs need a person. */
export function PageTitle({ text }: { text: string }): ReactNode {
  const waiting = useWaitingCount();
  return <title>{`${waiting > 0 ? `(${waiting}) ` : ""}${text} · Holdpoint`}</title>;
}
