import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, queryClient } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useFormDraft } from "../data/use-form-draft";
import { Button } from "../ui/button";
import { Form, Input } from "../ui/form";
import { Refusal } from "../ui/states";

export function AddProject({ onAdded }: { onAdded: (projectId: string) => void }): ReactNode {
  const { inTeam } = useCaller();
  const draft = useFormDraft("new-project");
  const add = useMutation(
    api.projects.add.mutationOptions({
      async onSuccess({ id }) {
        await queryClient.invalidateQueries(api.projects.list.pathFilter());
        draft.clear();
        onAdded(id);
      },
    }),
  );
  return (
    <Form draft={draft} onSubmit={(field) => add.mutate({ path: field("path"), check: true })}>
      <div className="flex items-start gap-2">
        <Input
          mono
          name="path"
          label="Repository folder or URL"
          placeholder={inTeam ? "git@host:team/app.git" : "~/code/my-app"}
          hint={
            inTeam
              ? "A remote that every web process and worker can fetch from and push to. A folder would have to be on all of their machines."
              : "A git repository on the machine that runs Holdpoint, or a remote such as git@host:team/app.git. Only what you approve is written to it."
          }
          className="flex-1"
        />
        <Button type="submit" className="mt-6.5" busy={add.isPending}>
          Add
        </Button>
      </div>
      <Refusal error={add.error} />
    </Form>
  );
}
