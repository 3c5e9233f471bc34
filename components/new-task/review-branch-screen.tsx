"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import type { Project } from "@/server/store/projects";
import { api } from "../data/api";
import { Button } from "../ui/button";
import { Form, Select } from "../ui/form";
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

function ReviewForm({ project, projectSelect }: { project: Project; projectSelect: ReactNode }): ReactNode {
  const [target, setTarget] = useState(project.target);
  const inspection = useQuery(api.projects.inspect.queryOptions({ projectId: project.id }));
  const review = useMutation(api.runs.review.mutationOptions({ onSuccess: useOpenRun() }));
  const others = inspection.data?.branches.filter((branch) => branch !== target) ?? [];
  return (
    <Form onSubmit={(field) => review.mutate({ projectId: project.id, branch: field("branch"), target })}>
      <Card>
        {projectSelect}
        <Loaded query={inspection}>
          {({ branches }) =>
            others.length === 0 ? (
              <Notice tone="hold">This repository has no other branch. Create one there, then come back.</Notice>
            ) : (
              <div className="grid gap-4 sm:grid-cols-2">
                <Select
                  name="branch"
                  label="Branch to review"
                  hint="Its commits land as one. The branch itself is not changed."
                >
                  {others.map((branch) => (
                    <option key={branch}>{branch}</option>
                  ))}
                </Select>
                <BranchSelect
                  label={project.settings.land === "merge" ? "Merge into" : "Target branch"}
                  branches={branches}
                  value={target}
                  onChange={setTarget}
                />
              </div>
            )
          }
        </Loaded>
      </Card>
      <Refusal error={review.error} />
      <Button
        type="submit"
        look="primary"
        className="self-end"
        disabled={others.length === 0}
        busy={review.isPending || review.isSuccess}
      >
        Start the review
      </Button>
    </Form>
  );
}
