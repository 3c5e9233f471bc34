"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { refuseField } from "@/server/core/base/faults";
import { LandAs } from "@/server/core/model/delivery";
import type { Project } from "@/server/store/projects";
import { api, client } from "../data/api";
import { useFormDraft } from "../data/use-form-draft";
import { DraftTick, LandSelect } from "../landing/land-select";
import { Button } from "../ui/button";
import { Form, Input, Segments, Select } from "../ui/form";
import { Card, Page } from "../ui/layout";
import { Loaded, Notice, Refusal } from "../ui/states";
import { BranchSelect, ProjectChoice } from "./project-choice";
import { useOpenRun } from "./use-open-run";

export function ReviewBranchScreen(): ReactNode {
  return (
    <Page
      narrow
      title="Review a branch"
      lead="Take the work of another agent, or of a person, through the same gate and merge checkpoint. No model is used."
    >
      <ProjectChoice>
        {(project, select) => <ReviewForm key={project.id} project={project} projectSelect={select} />}
      </ProjectChoice>
    </Page>
  );
}

const SUBJECTS = [
  ["branch", "A branch"],
  ["pull", "A pull request"],
] as const;

function ReviewForm({ project, projectSelect }: { project: Project; projectSelect: ReactNode }): ReactNode {
  const { id: projectId, settings } = project;
  const draft = useFormDraft(`review:${projectId}`, {
    target: project.target,
    land: settings.land,
    isDraft: settings.pullRequests?.draft ? "on" : "",
  });
  const { target = project.target, subject } = draft.texts;
  const land = LandAs.catch(settings.land).parse(draft.texts.land);
  const isDraft = Boolean(draft.texts.isDraft);
  const isPull = subject === "pull";
  const inspection = useQuery(api.projects.inspect.queryOptions({ projectId }));
  const others = inspection.data?.branches.filter((branch) => branch !== target) ?? [];
  const branch = others.find((name) => name === draft.texts.branch) ?? others[0];
  const openRun = useOpenRun();
  const review = useMutation({
    mutationFn(link: string) {
      if (!isPull) return client.runs.review.mutate({ projectId, branch, target, land, draft: isDraft });
      // The server would take anything else for the name of a branch.
      if (!/^https?:\/\//i.test(link)) refuseField(["link"], "Give the address of the pull request’s page.");
      return client.runs.review.mutate({ projectId, branch: link });
    },
    onSuccess(run) {
      draft.clear();
      openRun(run);
    },
  });
  return (
    <Form draft={draft} onSubmit={(field) => review.mutate(field("link"))}>
      <Card>
        {projectSelect}
        <Segments
          label="What to review"
          value={isPull ? "pull" : "branch"}
          choices={SUBJECTS}
          onChange={(chosen) => {
            review.reset();
            draft.set("subject", chosen, { initial: "branch" });
          }}
        />
        {isPull ? (
          <Input
            mono
            name="link"
            label="Address of the pull request"
            hint="Anyone’s, also from a fork. Approving it gives its head commit a status, and merges nothing."
          />
        ) : (
          <Loaded query={inspection}>
            {({ branches }) =>
              branch === undefined ? (
                <Notice tone="hold">This repository has no other branch. Create one there, then come back.</Notice>
              ) : (
                <>
                  <div className="grid gap-4 sm:grid-cols-2">
                    <Select
                      name="branch"
                      label="Branch to review"
                      hint="Its commits land as one. The branch itself is not changed."
                      value={branch}
                      onChange={(event) => draft.set("branch", event.target.value)}
                    >
                      {others.map((name) => (
                        <option key={name}>{name}</option>
                      ))}
                    </Select>
                    <BranchSelect
                      label={land === "merge" ? "Merge into" : "Target branch"}
                      branches={branches}
                      value={target}
                      onChange={(name) => draft.set("target", name)}
                    />
                  </div>
                  <LandSelect value={land} onChange={(way) => draft.set("land", way)} />
                  {land === "pr" && (
                    <DraftTick checked={isDraft} onChange={(isOn) => draft.set("isDraft", isOn ? "on" : "")} />
                  )}
                </>
              )
            }
          </Loaded>
        )}
      </Card>
      <Refusal error={review.error} />
      <Button
        type="submit"
        look="primary"
        className="self-end"
        disabled={!isPull && branch === undefined}
        busy={review.isPending || review.isSuccess}
      >
        Start the review
      </Button>
    </Form>
  );
}
