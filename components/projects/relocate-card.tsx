import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Project } from "@/server/store/projects";
import { api, queryClient } from "../data/api";
import { Button } from "../ui/button";
import { Form, Input } from "../ui/form";
import { Card } from "../ui/layout";
import { Refusal } from "../ui/states";

export function RelocateCard({ project }: { project: Project }): ReactNode {
  const relocate = useMutation(
    api.projects.relocate.mutationOptions({
      onSuccess: () => queryClient.invalidateQueries(api.projects.pathFilter()),
    }),
  );
  return (
    <Card title="The repository is gone">
      <Form onSubmit={(field) => relocate.mutate({ projectId: project.id, path: field("path") })}>
        <Input
          mono
          name="path"
          label="Its new folder"
          hint="The project keeps its runs and its settings. A run that was blocked meanwhile can then be resumed."
        />
        <Refusal error={relocate.error} />
        <Button type="submit" look="primary" className="self-start" busy={relocate.isPending}>
          Use this folder
        </Button>
      </Form>
    </Card>
  );
}
