import { useQuery } from "@tanstack/react-query";
import { hasRole, whyNotApprove, type Caller, type Role } from "@/server/core/model/roles";
import type { RunView } from "@/server/core/views/view";
import { api } from "./api";

export interface Me extends Caller {
  /** One person alone has no account, and may do everything. */
  inTeam: boolean;
  /** Only decides what is offered. The server decides what is allowed. */
  is: (least: Role) => boolean;
}

/** The shell shows no page before this is known. */
export function useCaller(): Me {
  const { data } = useQuery(api.account.me.queryOptions(undefined, { staleTime: Infinity }));
  const caller: Caller = { role: data?.role ?? "viewer", person: data?.person ?? undefined };
  return { ...caller, inTeam: caller.person !== undefined, is: (least) => hasRole(caller, least) };
}

/** Why this person can't say yes at the run's checkpoint, or null. */
export function useWhyNotApprove(run: RunView): string | null {
  const caller = useCaller();
  const { data: projects } = useQuery(api.projects.list.queryOptions(undefined, { enabled: caller.inTeam }));
  const settings = projects?.find(({ id }) => id === run.projectId)?.settings ?? {};
  return run.checkpoint && whyNotApprove(caller, run.checkpoint.kind, run, settings);
}
