import { useMutation, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { count } from "@/server/core/base/text";
import type { Project } from "@/server/store/projects";
import { api, client, queryClient } from "../data/api";
import { useCaller } from "../data/use-caller";
import { afterDeletion } from "../data/use-live-queries";
import { SaveRow } from "../settings/save-row";
import { useEditing } from "../settings/use-editing";
import { Button } from "../ui/button";
import { Confirm } from "../ui/dialogs";
import { Form, Input } from "../ui/form";
import { Card } from "../ui/layout";
import { Notice, Refusal } from "../ui/states";

async function refreshProjects(): Promise<void> {
  const filters = [api.projects.get.queryFilter(), api.projects.list.queryFilter()];
  await Promise.all(filters.map(({ queryKey }) => queryClient.invalidateQueries({ queryKey })));
}

function ArchiveButton({ project, small }: { project: Project; small?: boolean }): ReactNode {
  const archive = useMutation(api.data.archiveProject.mutationOptions({ onSuccess: refreshProjects }));
  return (
    <>
      <Button
        small={small}
        busy={archive.isPending}
        onClick={() => archive.mutate({ projectId: project.id, archived: !project.archived })}
      >
        {project.archived ? "Restore" : "Archive"}
      </Button>
      <Refusal error={archive.error} />
    </>
  );
}

export function ArchivedNotice({ project }: { project: Project }): ReactNode {
  const { is } = useCaller();
  return (
    project.archived && (
      <Notice tone="neutral" action={is("admin") && <ArchiveButton small project={project} />}>
        This project is archived, and takes no new runs.
      </Notice>
    )
  );
}

export function ManageProject({ project }: { project: Project }): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const row = "flex flex-wrap items-center justify-between gap-x-4 gap-y-2 border-t pt-4";
  return (
    <Card title="Rename, archive or delete">
      <RenameForm project={project} />
      <div className={row}>
        <p className="flex-1 basis-56 text-muted">
          An archived project takes no new runs. Its history stays, and its open runs go on.
        </p>
        <ArchiveButton project={project} />
      </div>
      <div className={row}>
        <p className="flex-1 basis-56 text-muted">Deleting it removes its runs and its settings for good.</p>
        <Button look="danger" onClick={() => setAsking(true)}>
          Delete…
        </Button>
      </div>
      {isAsking && <DeleteProject project={project} onClose={() => setAsking(false)} />}
    </Card>
  );
}

function RenameForm({ project }: { project: Project }): ReactNode {
  const { draft, submit, save } = useEditing({
    name: `project-name:${project.id}`,
    saved: project,
    shown: { name: project.name },
    read: (field) => ({ name: field("name") }),
    send: ({ wanted, edits }) =>
      client.data.renameProject.mutate({ projectId: project.id, ...wanted, edits }).finally(refreshProjects),
  });
  return (
    <Form draft={draft} onSubmit={submit}>
      <Input name="name" label="Name" />
      <SaveRow command={save} />
    </Form>
  );
}

function DeleteProject({ project, onClose }: { project: Project; onClose: () => void }): ReactNode {
  const { data: plan } = useQuery(api.data.planProject.queryOptions({ projectId: project.id }, { gcTime: 0 }));
  const remove = useMutation(api.data.deleteProject.mutationOptions({ onSuccess: afterDeletion }));
  const lines = [
    `Its settings, ${plan ? count(plan.runs, "run") : "runs"} and all else that Holdpoint keeps of it are removed. That can’t be undone.`,
    plan && plan.open > 0 && `${count(plan.open, "open run")} will be cancelled first.`,
    project.settings.example ? "The example’s repository goes too." : "The repository stays as it is.",
  ];
  return (
    <Confirm
      danger
      title={`Delete ${project.name}?`}
      description={lines.filter(Boolean).join(" ")}
      verb="Delete the project"
      command={remove}
      onConfirm={() => remove.mutate({ projectId: project.id })}
      onClose={onClose}
    />
  );
}
