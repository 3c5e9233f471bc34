import { useMutation, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { LandAs } from "@/server/core/model/delivery";
import { strictest } from "@/server/core/model/policy";
import { DEFAULT_LIMITS } from "@/server/core/model/task";
import type { RunView } from "@/server/core/views/view";
import type { Project } from "@/server/store/projects";
import { api } from "../data/api";
import { useAddress } from "../data/use-address";
import { useCaller } from "../data/use-caller";
import { store } from "../data/use-stored";
import { LandSelect } from "../landing/land-select";
import { wayOf } from "../landing/words";
import { Button, LinkButton } from "../ui/button";
import { DraftArea } from "../ui/draft-area";
import { Checkbox, Fold, Form, Input, linesOf, TextArea, type Fields } from "../ui/form";
import { Card } from "../ui/layout";
import { Key } from "../ui/shortcut";
import { Notice, Refusal } from "../ui/states";
import { BaseLine } from "./base-line";
import { DoneFields, readDone } from "./done-fields";
import { LimitFields, numberOrText, readLimits } from "./limit-fields";
import { ModelInput } from "./model-input";
import { BranchSelect } from "./project-choice";
import { readRoutes, RouteFields } from "./route-fields";
import { useOpenRun } from "./use-open-run";

const UNASKED: Record<LandAs, string> = { merge: "Merge", branch: "Commit", push: "Push" };

export function TaskForm({
  project,
  projectSelect,
  earlier,
}: {
  project: Project;
  projectSelect: ReactNode;
  earlier?: RunView;
}): ReactNode {
  const task = earlier?.task;
  const [params] = useAddress();
  // These fields belong to one project. Their first values come from an earlier run, or from a follow-up's link.
  const [choices, setChoices] = useState<Record<string, { target?: string; land?: LandAs }>>(
    earlier
      ? { [earlier.projectId]: { target: earlier.task.target, land: wayOf(earlier.delivery) } }
      : { [project.id]: { target: params.target, land: LandAs.safeParse(params.land).data } },
  );
  const { target = project.target, land = project.settings.land } = choices[project.id] ?? {};
  const choose = (choice: (typeof choices)[string]): void =>
    setChoices({ ...choices, [project.id]: { ...choices[project.id], ...choice } });
  const inspection = useQuery(api.projects.inspect.queryOptions({ projectId: project.id, target }));
  const { data: settings } = useQuery(api.settings.get.queryOptions());
  const openRun = useOpenRun();
  const draft = earlier ? `goal:${earlier.id}` : "goal";
  const create = useMutation(
    api.runs.create.mutationOptions({
      onSuccess(run) {
        store(draft, null);
        openRun(run);
      },
    }),
  );
  const base = inspection.data?.base;
  const { is } = useCaller();
  const mayApprove = is("approver") && !project.settings.separateApprover;
  const policy = strictest(project.settings.policy, base?.policy, { allowYes: mayApprove });

  const submit = (field: Fields): void =>
    create.mutate({
      projectId: project.id,
      again: earlier?.id,
      target,
      land,
      goal: field("goal"),
      done: readDone(field),
      protect: linesOf(field("protect")),
      model: field("model") || null,
      routes: readRoutes(field),
      limits: readLimits(field),
      priority: numberOrText(field("priority") || "0"),
      reviewPlan: field("reviewPlan") !== "",
      yes: field("yes") !== "",
    });

  return (
    <Form onSubmit={submit} onChange={() => create.isError && create.reset()}>
      {settings?.active.problem && (
        <Notice
          tone="hold"
          action={
            <LinkButton small href="/settings#model">
              Open Settings
            </LinkButton>
          }
        >
          {settings.active.problem}
        </Notice>
      )}
      <Card>
        <div className="flex flex-col gap-2">
          {projectSelect}
          <div className="flex min-h-5 flex-col gap-2">
            {inspection.data ? (
              <BaseLine target={target} inspection={inspection.data} />
            ) : inspection.error ? (
              <Refusal error={inspection.error} />
            ) : (
              <p className="text-muted">Reading the repository…</p>
            )}
          </div>
        </div>
        <DraftArea
          draft={draft}
          autoFocus
          name="goal"
          label="Goal"
          rows={4}
          defaultValue={task?.goal}
          placeholder="Trim names before they are saved"
          hint="Its first line becomes the subject of the commit."
        />
        <DoneFields initial={task?.done} profile={base?.profile} />
        <Fold keep title="More options" open={earlier !== undefined}>
          <div className="flex flex-col gap-4 pt-1">
            <div className="grid gap-4 sm:grid-cols-2">
              <BranchSelect
                label="Target branch"
                branches={inspection.data?.branches}
                value={target}
                onChange={(branch) => choose({ target: branch })}
              />
              <Input
                name="priority"
                label="Priority"
                placeholder="0"
                defaultValue={task?.priority || ""}
                hint="Higher goes first in the queue."
              />
            </div>
            <LandSelect value={land} onChange={(way) => choose({ land: way })} />
            <TextArea
              mono
              name="protect"
              label="Protected paths"
              rows={2}
              defaultValue={task?.protect.join("\n")}
              placeholder="src/billing/**"
              hint="One glob a line. A change to any of them fails the gate."
            />
            <div className="flex flex-col gap-2">
              <ModelInput
                label="Model"
                defaultValue={earlier?.scripted ? "" : (task?.model ?? "")}
                placeholder={settings?.active.model ?? "provider:id"}
              />
              <RouteFields initial={task?.routes} placeholder="The same" summaryPlaceholder="Only if one is set" />
            </div>
            <LimitFields present={{ ...DEFAULT_LIMITS, ...base?.limits }} initial={earlier?.limits} />
            <Checkbox
              key={`plan ${policy.reviewPlan}`}
              name="reviewPlan"
              label="Review the plan first"
              defaultChecked={policy.reviewPlan || task?.reviewPlan}
              disabled={policy.reviewPlan}
              hint={policy.reviewPlan ? "This project's policy requires it." : "The run stops before its first edit."}
            />
            <Checkbox
              key={`yes ${policy.allowYes}`}
              name="yes"
              label={`${UNASKED[land]} a small green change by itself`}
              defaultChecked={policy.allowYes && task?.yes}
              disabled={!policy.allowYes}
              hint={
                policy.allowYes
                  ? "At most 3 files and no findings. Unusual commands then run unasked too, inside the sandbox. Packages always ask."
                  : is("approver")
                    ? "This project's policy doesn't allow it."
                    : "That takes the role approver."
              }
            />
          </div>
        </Fold>
      </Card>
      <Refusal error={create.error} />
      <Button type="submit" look="primary" className="self-end" busy={create.isPending || create.isSuccess}>
        Start the task
        <Key>Ctrl ↵</Key>
      </Button>
    </Form>
  );
}
