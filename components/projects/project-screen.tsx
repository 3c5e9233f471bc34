"use client";

import { useQuery } from "@tanstack/react-query";
import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { isRemoteUrl } from "@/server/core/base/location";
import { HOOK_CHECK } from "@/server/core/model/hooks";
import type { Inspection } from "@/server/repository/inspect";
import type { Project } from "@/server/store/projects";
import { ProjectAgent } from "../agents/project-agent";
import { api } from "../data/api";
import { useCaller } from "../data/use-caller";
import { BranchSelect } from "../new-task/project-choice";
import { ProjectModels } from "../settings/project-models";
import { Gone, isGone } from "../storage/gone";
import { ArchivedNotice, ManageProject } from "../storage/manage-project";
import { TeamRulesCard } from "../team/team-rules-card";
import { Button, LinkButton } from "../ui/button";
import { Checkbox } from "../ui/form";
import { Card, Page } from "../ui/layout";
import { Loaded, Notice, Refusal } from "../ui/states";
import { Code } from "../ui/text";
import { AllowedList } from "./allowed-list";
import { BaseCheckCard } from "./base-check-card";
import { ForgeCard } from "./forge-card";
import { HooksCard } from "./hooks-card";
import { LandingCard } from "./landing-card";
import { McpCard } from "./mcp-card";
import { ProfileForm } from "./profile-form";
import { RelocateCard } from "./relocate-card";
import { useProjectChange } from "./save-project";

export function ProjectScreen(): ReactNode {
  const { id: projectId } = useParams<{ id: string }>();
  const query = useQuery(api.projects.get.queryOptions({ projectId }));
  const inspection = useQuery(api.projects.inspect.queryOptions({ projectId }));
  const { inTeam, is } = useCaller();
  if (isGone(query.error)) return <Gone id={projectId} what="project" error={query.error} />;
  return (
    <Loaded query={query}>
      {(project) => (
        <Page
          narrow
          title={project.name}
          lead={<Code>{project.location}</Code>}
          actions={
            is("member") &&
            !project.archived && (
              <LinkButton look="primary" href={`/new?project=${project.id}`}>
                Start a task here
              </LinkButton>
            )
          }
        >
          <ArchivedNotice project={project} />
          {!inspection.data?.gone && <BaseCheckCard project={project} root={inspection.data?.base?.profile.root} />}
          {!is("admin") && <Notice tone="neutral">Only an admin can change what follows.</Notice>}
          <fieldset disabled={!is("admin")} className="flex min-w-0 flex-col gap-6">
            {(inspection.data?.gone || (inTeam && !isRemoteUrl(project.location))) && (
              <RelocateCard project={project} />
            )}
            {!inspection.data?.gone && (
              <Card title="How it is checked">
                <Loaded query={inspection}>
                  {({ base, problem }) =>
                    base ? (
                      <ProfileForm project={project} detected={base.detected} />
                    ) : (
                      <Notice tone="bad">{problem}</Notice>
                    )
                  }
                </Loaded>
              </Card>
            )}
            {inspection.data?.base && (
              <HooksCard
                project={project}
                hooks={inspection.data.base.hooks}
                hasCheck={HOOK_CHECK in inspection.data.base.profile.checks}
              />
            )}
            <Rules project={project} inspection={inspection.data} />
            {inTeam && <TeamRulesCard project={project} />}
            <LandingCard project={project} />
            {!inspection.data?.gone && <ForgeCard project={project} />}
            <ProjectAgent project={project} />
            <ProjectModels project={project} />
          </fieldset>
          {is("admin") && <McpCard project={project} />}
          {is("admin") && <ManageProject project={project} />}
        </Page>
      )}
    </Loaded>
  );
}

const EVIDENCE_RULES = [
  {
    rule: "toAgent",
    label: "Send gaps in the tests to the agent first",
    hint: "It is asked once to close them, before anyone reviews. The review then opens later.",
  },
  {
    rule: "required",
    label: "Require full evidence before a change merges by itself",
    hint: "With a gap, or anything unmeasured or untried, a person is asked.",
  },
] as const;

/** Each of these is saved as soon as it is changed. */
function Rules({ project, inspection }: { project: Project; inspection: Inspection | undefined }): ReactNode {
  const update = useProjectChange(project);
  const save = (settings: Partial<Project["settings"]>): void => update.mutate({ settings });
  const { policy, allowedCommands, sandboxWaived, separateApprover } = project.settings;
  const committed = inspection?.base?.policy ?? {};
  const fromFile = "Set by the repository's holdpoint.json.";
  return (
    <Card title="Policy">
      <BranchSelect
        label="Usual target branch"
        branches={inspection?.branches}
        value={project.target}
        onChange={(target) => update.mutate({ target })}
      />
      <Checkbox
        label="Review every plan"
        hint={committed.reviewPlan ? fromFile : "Each task stops before its first edit, whichever way it was started."}
        checked={policy.reviewPlan === true || committed.reviewPlan === true}
        disabled={committed.reviewPlan === true}
        onChange={(reviewPlan) => save({ policy: { ...policy, reviewPlan } })}
      />
      <Checkbox
        label="Review unusual commands"
        hint={
          committed.reviewCommands ? fromFile : "Unticked, they run unasked inside the sandbox. Packages always ask."
        }
        checked={policy.reviewCommands === true || committed.reviewCommands === true}
        disabled={committed.reviewCommands === true}
        onChange={(reviewCommands) => save({ policy: { ...policy, reviewCommands } })}
      />
      <Checkbox
        label="Let a task merge a small green change by itself"
        hint={
          committed.allowYes === false
            ? fromFile
            : separateApprover
              ? "Not while nobody approves their own work."
              : "Only if the task asks for it. Unticked, --yes counts for nothing."
        }
        checked={policy.allowYes !== false && committed.allowYes !== false && !separateApprover}
        disabled={committed.allowYes === false || separateApprover}
        onChange={(allowYes) => save({ policy: { ...policy, allowYes } })}
      />
      {EVIDENCE_RULES.map(({ rule, label, hint }) => (
        <Checkbox
          key={rule}
          label={label}
          hint={committed.evidence?.[rule] ? fromFile : hint}
          checked={policy.evidence?.[rule] === true || committed.evidence?.[rule] === true}
          disabled={committed.evidence?.[rule] === true}
          onChange={(isOn) => save({ policy: { ...policy, evidence: { ...policy.evidence, [rule]: isOn } } })}
        />
      ))}
      {sandboxWaived && (
        <Notice
          tone="hold"
          action={
            <Button small onClick={() => save({ sandboxWaived: false })}>
              Revoke
            </Button>
          }
        >
          This project’s code may run without a sandbox, should the machine have none.
        </Notice>
      )}
      <AllowedList
        title="Commands that are always allowed"
        allowed={allowedCommands}
        onChange={(allowed) => save({ allowedCommands: allowed })}
      />
      <Refusal error={update.error} />
    </Card>
  );
}
