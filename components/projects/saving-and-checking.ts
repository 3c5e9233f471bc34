import type { Project } from "@/server/store/projects";
import { api, client, queryClient } from "../data/api";

/** The options of a mutation that changes how a project is checked, and then checks its base that way. */
export function savingAndChecking(
  { id: projectId }: Project,
  onSaved: () => void,
): ReturnType<typeof api.projects.update.mutationOptions> {
  return api.projects.update.mutationOptions({
    async onSuccess(saved) {
      queryClient.setQueryData(api.projects.get.queryKey({ projectId }), saved);
      onSaved();
      await client.projects.checkBase.mutate({ projectId });
      await queryClient.invalidateQueries(api.projects.pathFilter());
    },
  });
}
