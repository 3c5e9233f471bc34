import { useQuery } from "@tanstack/react-query";
import { api } from "./api";

/** A project's name by its id, or nothing while the list is loading. */
export function useProjectNames(): (projectId: string) => string {
  const { data } = useQuery(api.projects.list.queryOptions());
  return (projectId) => data?.find(({ id }) => id === projectId)?.name ?? "";
}
