import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { dollars } from "@/server/core/base/text";
import type { Project } from "@/server/store/projects";
import { api, queryClient } from "../data/api";
import { numberOrText } from "../new-task/limit-fields";
import { SaveRow } from "../settings/save-row";
import { Checkbox, Form, Input } from "../ui/form";
import { Card } from "../ui/layout";

export function TeamRulesCard({ project: { id: projectId, settings } }: { project: Project }): ReactNode {
  const { data: spent } = useQuery(api.team.spent.queryOptions({ projectId }));
  const save = useMutation(
    api.projects.update.mutationOptions({ onSuccess: () => queryClient.invalidateQueries(api.projects.pathFilter()) }),
  );
  return (
    <Card title="Approvers and spending" aside={spent !== undefined && `${dollars(spent)} spent this month`}>
      <Form
        onChange={() => save.reset()}
        onSubmit={(field) => {
          const monthlyCap = field("cap") ? numberOrText(field("cap")) : null;
          save.mutate({ projectId, settings: { separateApprover: field("separate") !== "", monthlyCap } });
        }}
      >
        <Checkbox
          name="separate"
          label="Nobody approves their own work"
          hint="Merges, packages and commands need an approver other than the task’s author. No task merges by itself."
          defaultChecked={settings.separateApprover}
        />
        <Input
          name="cap"
          label="Dollars a month"
          inputMode="decimal"
          placeholder="No cap"
          defaultValue={settings.monthlyCap ?? ""}
          hint="At the cap, runs stop before their next request and new tasks are refused. Months are in UTC. Every model then needs a price."
          className="[&>input]:w-28"
        />
        <SaveRow command={save} />
      </Form>
    </Card>
  );
}
