import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Project } from "@/server/store/projects";
import { api } from "../data/api";
import { useProjectChange } from "../projects/save-project";
import { Card } from "../ui/layout";
import { Refusal } from "../ui/states";
import { AgentSelect } from "./agent-select";

export function ProjectAgent({ project }: { project: Project }): ReactNode {
  const update = useProjectChange(project);
  const { data: settings } = useQuery(api.settings.get.queryOptions());
  return (
    <Card title="Who does its tasks" aside="A task can choose otherwise">
      <AgentSelect
        value={project.settings.agent}
        model={project.settings.routes.generate || settings?.active.model}
        onChange={(agent) => update.mutate({ settings: { agent } })}
      />
      <Refusal error={update.error} />
    </Card>
  );
}
