import type { ReactNode } from "react";
import type { Project } from "@/server/store/projects";
import { LandSelect } from "../landing/land-select";
import { Card } from "../ui/layout";
import { Refusal } from "../ui/states";
import { useProjectChange } from "./save-project";

export function LandingCard({ project }: { project: Project }): ReactNode {
  const update = useProjectChange(project);
  return (
    <Card title="Landing" aside="A task can choose otherwise">
      <LandSelect value={project.settings.land} onChange={(land) => update.mutate({ settings: { land } })} />
      <Refusal error={update.error} />
    </Card>
  );
}
