import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Project } from "@/server/store/projects";
import { api, queryClient } from "../data/api";
import { readRoutes, RouteFields } from "../new-task/route-fields";
import { Form } from "../ui/form";
import { Card } from "../ui/layout";
import { Code } from "../ui/text";
import { SaveRow } from "./save-row";

export function ProjectModels({ project }: { project: Project }): ReactNode {
  const onSuccess = (): Promise<void> => queryClient.invalidateQueries(api.projects.pathFilter());
  const save = useMutation(api.projects.update.mutationOptions({ onSuccess }));
  return (
    <Card title="Models">
      <Form
        onChange={() => save.reset()}
        onSubmit={(field) => save.mutate({ projectId: project.id, settings: { routes: readRoutes(field) } })}
      >
        <p className="text-muted">
          For this project’s new tasks, in place of those in Settings. Write each as <Code>provider:id</Code>. A task’s
          own choice wins over these, and so does <Code>HOLDPOINT_MODEL</Code>.
        </p>
        <RouteFields initial={project.settings.routes} placeholder="As in Settings" />
        <SaveRow command={save} />
      </Form>
    </Card>
  );
}
