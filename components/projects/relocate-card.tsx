import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { isRemoteUrl, unquoted } from "@/server/core/base/location";
import type { Project } from "@/server/store/projects";
import { api, queryClient } from "../data/api";
import { useFormDraft } from "../data/use-form-draft";
import { Button } from "../ui/button";
import { Form, Input } from "../ui/form";
import { Card } from "../ui/layout";
import { Notice, Refusal } from "../ui/states";

export function RelocateCard({ project }: { project: Project }): ReactNode {
  const draft = useFormDraft(`location:${project.id}`);
  const givesUrl = isRemoteUrl(unquoted(draft.texts.path ?? ""));
  const inspection = useQuery(api.projects.inspect.queryOptions({ projectId: project.id }));
  const isRemote = isRemoteUrl(project.location);
  const isGone = inspection.data?.gone === true;
  const relocate = useMutation(
    api.projects.relocate.mutationOptions({
      async onSuccess() {
        await queryClient.invalidateQueries(api.projects.pathFilter());
        draft.clear();
      },
    }),
  );
  return (
    <Card title={isRemote ? "The remote can’t be read" : isGone ? "The repository is gone" : "Move it to a remote"}>
      <Form draft={draft} onSubmit={(field) => relocate.mutate({ projectId: project.id, path: field("path") })}>
        {isRemote && <Notice tone="bad">{inspection.data?.problem}</Notice>}
        {!isRemote && !isGone && (
          <Notice tone="hold">
            This project is a folder, which a worker on another machine can’t reach. Give its remote’s URL.
          </Notice>
        )}
        <Input
          mono
          name="path"
          label="Its new folder or URL"
          hint="The project keeps its runs and its settings. A run that was blocked meanwhile can then be resumed."
        />
        <Refusal error={relocate.error} />
        <Button type="submit" look="primary" className="self-start" busy={relocate.isPending}>
          {givesUrl || !isGone ? "Use this URL" : "Use this folder"}
        </Button>
      </Form>
    </Card>
  );
}
