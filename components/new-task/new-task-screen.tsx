"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { api } from "../data/api";
import { useAddress } from "../data/use-address";
import { Page } from "../ui/layout";
import { Loaded } from "../ui/states";
import { ProjectChoice } from "./project-choice";
import { TaskForm } from "./task-form";

export function NewTaskScreen(): ReactNode {
  const [{ again, target }] = useAddress();
  const earlier = useQuery(api.runs.get.queryOptions({ runId: again ?? "" }, { enabled: again !== undefined }));
  const form = (from?: RunView): ReactNode => (
    <ProjectChoice key={from?.id ?? target} preferred={from?.projectId}>
      {(project, select) => <TaskForm project={project} projectSelect={select} earlier={from} />}
    </ProjectChoice>
  );
  return (
    <Page
      narrow
      title={again ? "Run the task again" : target ? "Follow up" : "New task"}
      lead={!again && target && "This task starts from the delivered branch, and adds its commit to it."}
    >
      {again ? <Loaded query={earlier}>{form}</Loaded> : form()}
    </Page>
  );
}
