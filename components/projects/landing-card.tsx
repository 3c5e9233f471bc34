import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Project } from "@/server/store/projects";
import { api, queryClient } from "../data/api";
import { LandSelect } from "../landing/land-select";
import { Card } from "../ui/layout";
import { Refusal } from "../ui/states";

export function LandingCard({ project }: { project: Project }): ReactNode {
  const update = useMutation(
    api.projects.update.mutationOptions({
      onSuccess(saved) {
        queryClient.setQueryData(api.projects.get.queryKey({ projectId: saved.id }), saved);
        return queryClient.invalidateQueries(api.projects.list.pathFilter());
      },
    }),
  );
  return (
    <Card title="Landing" aside="A task can choose otherwise">
      <LandSelect
        value={project.settings.land}
        onChange={(land) => update.mutate({ projectId: project.id, settings: { land } })}
      />
      <Refusal error={update.error} />
    </Card>
  );
}
