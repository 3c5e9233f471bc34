import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import { editsBetween } from "@/server/core/base/edits";
import type { Project } from "@/server/store/projects";
import { api, client, queryClient } from "../data/api";

type Update = Parameters<typeof client.projects.update.mutate>[0];
export type ProjectChange = Pick<Update, "target" | "settings">;

/** Saves a change, and shows the project as it now is. With `check`, its base is then checked the new way. */
export async function saveProject(update: Update, then?: "check"): Promise<void> {
  const { projectId } = update;
  queryClient.setQueryData(api.projects.get.queryKey({ projectId }), await client.projects.update.mutate(update));
  // The change is saved whether or not a check can start. The card of the checks shows which commit it has checked, and when.
  if (then) await client.projects.checkBase.mutate({ projectId }).catch(() => undefined);
  void queryClient.invalidateQueries(api.projects.pathFilter());
}

/** For a control that saves at once. Only what differs from `project` is written. */
export function useProjectChange(project: Project, then?: "check"): UseMutationResult<void, Error, ProjectChange> {
  return useMutation({
    mutationFn(change) {
      const wanted = { ...project, ...change, settings: { ...project.settings, ...change.settings } };
      return saveProject({ projectId: project.id, ...change, edits: editsBetween(project, wanted) }, then);
    },
  });
}
