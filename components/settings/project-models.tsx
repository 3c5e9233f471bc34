import type { ReactNode } from "react";
import type { Project } from "@/server/store/projects";
import { readRoutes, RouteFields } from "../new-task/route-fields";
import { saveProject } from "../projects/save-project";
import { Form } from "../ui/form";
import { Card } from "../ui/layout";
import { Code } from "../ui/text";
import { SaveRow } from "./save-row";
import { useEditing } from "./use-editing";

export function ProjectModels({ project }: { project: Project }): ReactNode {
  const { draft, save, submit } = useEditing({
    name: `models:${project.id}`,
    saved: project,
    shown: project.settings.routes,
    read: (field) => ({ settings: { routes: readRoutes(field) } }),
    send: ({ wanted, edits }) => saveProject({ projectId: project.id, ...wanted, edits }),
  });
  return (
    <Card title="Models">
      <Form draft={draft} onSubmit={submit}>
        <p className="text-muted">
          For this project’s new tasks, in place of those in Settings. Write each as <Code>provider:id</Code>. A task’s
          own choice wins over these, and so does <Code>HOLDPOINT_MODEL</Code>.
        </p>
        <RouteFields placeholder="As in Settings" />
        <SaveRow command={save} />
      </Form>
    </Card>
  );
}
