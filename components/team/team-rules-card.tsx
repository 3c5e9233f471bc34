import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { dollars } from "@/server/core/base/text";
import type { Project } from "@/server/store/projects";
import { api } from "../data/api";
import { saveProject } from "../projects/save-project";
import { SaveRow } from "../settings/save-row";
import { useEditing } from "../settings/use-editing";
import { Checkbox, Form, Input, numberOrText } from "../ui/form";
import { Card } from "../ui/layout";

export function TeamRulesCard({ project }: { project: Project }): ReactNode {
  const { id: projectId, settings } = project;
  const { data: spent } = useQuery(api.team.spent.queryOptions({ projectId }));
  const { draft, save, submit } = useEditing({
    name: `rules:${projectId}`,
    saved: project,
    shown: { separateApprover: settings.separateApprover ? "on" : "", monthlyCap: String(settings.monthlyCap ?? "") },
    read: (field) => ({
      settings: {
        separateApprover: field("separateApprover") !== "",
        monthlyCap: field("monthlyCap") ? numberOrText(field("monthlyCap")) : null,
      },
    }),
    send: ({ wanted, edits }) => saveProject({ projectId, ...wanted, edits }),
  });
  return (
    <Card
      title="Approvers and spending"
      aside={spent !== undefined && `${dollars(spent)} spent this month on priced models`}
    >
      <Form draft={draft} onSubmit={submit}>
        <Checkbox
          name="separateApprover"
          label="Nobody approves their own work"
          hint="Merges, packages and commands need an approver other than the task’s author. No task merges by itself."
        />
        <Input
          name="monthlyCap"
          label="Dollars a month"
          inputMode="decimal"
          placeholder="No cap"
          hint="At the cap, runs stop before their next request and new tasks are refused. Months are in UTC. Every model then needs a price."
          className="[&>input]:w-28"
        />
        <SaveRow command={save} />
      </Form>
    </Card>
  );
}
