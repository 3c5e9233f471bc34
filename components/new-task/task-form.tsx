import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { BUILTIN_AGENT } from "@/server/core/model/agent-name";
import { Effort } from "@/server/core/model/conversation";
import { LandAs } from "@/server/core/model/delivery";
import { strictest } from "@/server/core/model/policy";
import { DEFAULT_LIMITS } from "@/server/core/model/task";
import type { RunView } from "@/server/core/views/view";
import type { Project } from "@/server/store/projects";
import { AgentSelect } from "../agents/agent-select";
import { Composer } from "../compose/composer";
import { useMessage, type Upload } from "../compose/use-message";
import { api, client } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useFormDraft } from "../data/use-form-draft";
import { DraftTick, LandSelect } from "../landing/land-select";
import { wayOf } from "../landing/words";
import { Button, LinkButton } from "../ui/button";
import { Checkbox, Fold, Form, Input, linesOf, numberOrText, Select, TextArea, type Fields } from "../ui/form";
import { capitalize } from "../ui/format";
import { Card } from "../ui/layout";
import { Key } from "../ui/shortcut";
import { Notice, Refusal } from "../ui/states";
import { Code } from "../ui/text";
import { BaseLine } from "./base-line";
import { DoneFields, hasCriterion, readDone, showDone } from "./done-fields";
import { chosenIssue, commentsField, isIssueLink, IssueField, issueField } from "./issue-field";
import { LimitFields, readLimits } from "./limit-fields";
import { ModelInput } from "./model-input";
import { BranchSelect } from "./project-choice";
import { readRoutes, RouteFields } from "./route-fields";
import { useOpenRun } from "./use-open-run";

const UNASKED: Record<LandAs, string> = {
  merge: "Merge",
  branch: "Commit",
  push: "Push",
  pr: "Open a pull request for",
};

/** What the form is for, and what it holds at first. */
export interface Start {
  /** A question, and no task. */
  asks: boolean;
  /** The run that this is another go at. */
  again?: RunView;
  /** The run that this follows up or asks about. */
  follows?: RunView;
  issue?: { projectId: string; link: string; comments?: string[] };
  draft: string;
  text?: string;
  files?: Upload[];
}

export function TaskForm({
  project,
  projectSelect,
  start: { asks, again, follows, issue: first, draft, ...initial },
}: {
  project: Project;
  projectSelect: ReactNode;
  start: Start;
}): ReactNode {
  const task = again?.task;
  const earlier = again ?? follows;
  const models = earlier?.scripted ? undefined : earlier?.task;
  const wasLeftOpen = follows && [follows.task.target, follows.merged?.branch].includes(task?.target);
  // These fields belong to one project. A question says nothing of how a change should land.
  const targetField = `target:${project.id}`;
  const landField = `land:${project.id}`;
  const agentField = `agent:${project.id}`;
  const draftField = `draft:${project.id}`;
  const wasDraft = earlier?.projectId === project.id ? earlier.delivery?.pull?.isDraft : undefined;
  const fields = useFormDraft(draft, {
    [draftField]: (wasDraft ?? project.settings.pullRequests?.draft) ? "on" : "",
    ...(first && {
      [issueField(first.projectId)]: first.link,
      [commentsField(first.projectId, first.link)]: first.comments?.join(" ") ?? "",
    }),
    ...showDone(task?.doneBy ? undefined : task?.done),
    ...(earlier?.projectId === project.id && {
      [targetField]: (!wasLeftOpen && task?.target) || "",
      [landField]: earlier.kind === "question" ? "" : wayOf(earlier.delivery),
      [agentField]: earlier.task.agent ?? (earlier.kind === "task" ? BUILTIN_AGENT : ""),
    }),
  });
  const chosen = fields.texts[targetField] || undefined;
  const land = LandAs.catch(project.settings.land).parse(fields.texts[landField]);
  const isDraft = Boolean(fields.texts[draftField]);
  const issue = asks ? undefined : chosenIssue(fields, project.id);
  const agent = fields.texts[agentField] || project.settings.agent;
  const target = chosen ?? follows?.task.target ?? project.target;
  const inspection = useQuery(api.projects.inspect.queryOptions({ projectId: project.id, target }));
  const { data: settings } = useQuery(api.settings.get.queryOptions());
  const message = useMessage(draft, initial);
  const base = inspection.data?.base;
  const { is } = useCaller();
  const mayApprove = is("approver") && !project.settings.separateApprover;
  const policy = strictest(project.settings.policy, base?.policy, { allowYes: mayApprove });
  const mayMerge = Boolean(policy.allowYes) && hasCriterion(fields);

  const send = (field: Fields): Promise<RunView> => {
    const shared = {
      attachments: message.files,
      // The server knows where a follow-up belongs.
      target: follows ? chosen : target,
      model: field("model") || null,
      effort: Effort.safeParse(field("effort")).data,
      limits: readLimits(field),
    };
    if (asks) {
      const about = follows ? { runId: follows.id } : { projectId: project.id };
      return client.runs.ask.mutate({ ...shared, ...about, question: message.text });
    }
    return client.runs.create.mutate({
      ...shared,
      projectId: project.id,
      again: again?.id,
      follow: follows?.id,
      land,
      draft: isDraft,
      agent,
      issue,
      goal: issue && !message.text.trim() ? undefined : message.text,
      done: readDone(field),
      protect: linesOf(field("protect")),
      routes: agent === BUILTIN_AGENT ? readRoutes(field) : {},
      priority: numberOrText(field("priority") || "0"),
      reviewPlan: field("reviewPlan") !== "",
      yes: field("yes") !== "",
    });
  };
  const openRun = useOpenRun();
  const create = useMutation({
    mutationFn: send,
    onSuccess(run) {
      message.clear();
      fields.clear();
      openRun(run);
    },
  });
  // A refusal of a file names it. Any other may be about a field far below the box.
  const isAboutFile = message.files.some(({ name }) => create.error?.message.includes(name));
  const box = {
    ...message,
    setText(text: string) {
      // A link that is pasted into the empty box names the task's issue.
      if (!asks && !issue && !message.text && isIssueLink(text)) fields.set(issueField(project.id), text.trim());
      else message.setText(text);
    },
    changeFiles(change: (files: Upload[]) => Upload[]) {
      create.reset();
      message.changeFiles(change);
    },
  };
  const isDelivered = !asks && !chosen && follows?.delivered && !follows.pull;
  const onTarget = base ? { projectId: project.id, commit: base.commit } : undefined;

  return (
    <Form draft={fields} onSubmit={(field) => create.mutate(field)}>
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
            {asks && follows ? (
              <p className="text-muted">It is answered among that run’s files.</p>
            ) : isDelivered ? (
              <p className="text-muted">
                It adds its commit to <Code>{follows.merged?.branch}</Code>. If that branch has been merged or deleted,
                it starts from <Code>{target}</Code>.
              </p>
            ) : inspection.data ? (
              <BaseLine target={target} inspection={inspection.data} />
            ) : inspection.error ? (
              <Refusal error={inspection.error} />
            ) : (
              <p className="text-muted">Reading the repository…</p>
            )}
          </div>
        </div>
        <Composer
          autoFocus
          rows={4}
          message={box}
          place={follows && (asks || isDelivered) ? { runId: follows.id } : onTarget}
          label={asks ? "Question" : "Goal"}
          placeholder={
            asks
              ? "Where are names checked before they are saved?"
              : issue
                ? "Resolve the issue"
                : "Trim names before they are saved"
          }
          error={isAboutFile ? create.error : null}
        />
        {asks && (
          <p className="text-muted">The agent reads the code and answers, with links to it. It changes nothing.</p>
        )}
        {!asks && <IssueField key={project.id} projectId={project.id} draft={fields} />}
        <div hidden={asks}>
          <DoneFields draft={fields} profile={base?.profile} />
        </div>
        <div hidden={asks}>
          <AgentSelect
            value={agent}
            model={
              (fields.texts.model ?? models?.model)?.trim() ||
              project.settings.routes.generate ||
              settings?.active.model
            }
            onChange={(name) => fields.set(agentField, name)}
          />
        </div>
        <Fold
          keep
          title="More options"
          open={again !== undefined || [targetField, landField, draftField].some(fields.isChanged)}
        >
          <div className="flex flex-col gap-4 pt-1">
            <div className="grid gap-4 sm:grid-cols-2">
              <Select name="effort" label="Effort" defaultValue={models?.effort} hint="How hard the model thinks.">
                <option value="">As in Settings</option>
                {Effort.options.map((effort) => (
                  <option key={effort} value={effort}>
                    {effort === "xhigh" ? "Extra high" : capitalize(effort)}
                  </option>
                ))}
              </Select>
              <ModelInput
                label="Model"
                defaultValue={models?.model ?? ""}
                placeholder={settings?.active.model ?? "provider:id"}
              />
            </div>
            <div hidden={asks || agent !== BUILTIN_AGENT}>
              <RouteFields initial={models?.routes} placeholder="The same" summaryPlaceholder="Only if one is set" />
            </div>
            <div hidden={asks && follows !== undefined} className="grid gap-4 sm:grid-cols-2">
              <BranchSelect
                label={asks ? "Branch" : "Target branch"}
                branches={inspection.data?.branches}
                value={isDelivered ? (follows.merged?.branch ?? target) : target}
                onChange={(branch) => fields.set(targetField, branch)}
              />
              <div hidden={asks}>
                <Input
                  name="priority"
                  label="Priority"
                  placeholder="0"
                  defaultValue={task?.priority || ""}
                  hint="Higher goes first in the queue."
                />
              </div>
            </div>
            <LimitFields present={{ ...DEFAULT_LIMITS, ...base?.limits }} initial={again?.limits} isQuestion={asks} />
            <div hidden={asks} className="flex flex-col gap-4">
              <LandSelect value={land} onChange={(way) => fields.set(landField, way)} />
              {land === "pr" && (
                <DraftTick checked={isDraft} onChange={(isOn) => fields.set(draftField, isOn ? "on" : "")} />
              )}
              <TextArea
                mono
                name="protect"
                label="Protected paths"
                rows={2}
                defaultValue={earlier?.task.protect.join("\n")}
                placeholder="src/billing/**"
                hint="One glob a line. A change to any of them fails the gate."
              />
              <Checkbox
                name="reviewPlan"
                label="Review the plan first"
                defaultChecked={policy.reviewPlan || task?.reviewPlan === true}
                disabled={policy.reviewPlan}
                hint={policy.reviewPlan ? "This project's policy requires it." : "The run stops before its first edit."}
              />
              <Checkbox
                name="yes"
                label={`${UNASKED[land]} a small green change by itself`}
                defaultChecked={mayMerge && task?.yes === true}
                disabled={!mayMerge}
                hint={
                  mayMerge
                    ? "At most 3 files and no findings. Packages always ask."
                    : policy.allowYes
                      ? "Say above what counts as done. Under the agent’s own proposal, a person always approves."
                      : is("approver")
                        ? "This project's policy doesn't allow it."
                        : "That takes the role approver."
                }
              />
            </div>
          </div>
        </Fold>
      </Card>
      <Refusal error={isAboutFile ? null : create.error} />
      <Button type="submit" look="primary" className="self-end" busy={create.isPending || create.isSuccess}>
        {asks ? "Ask" : "Start the task"}
        <Key>Ctrl ↵</Key>
      </Button>
    </Form>
  );
}
