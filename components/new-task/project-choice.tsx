import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Project } from "@/server/store/projects";
import { api } from "../data/api";
import { useAddress } from "../data/use-address";
import { useCaller } from "../data/use-caller";
import { readText, useStored } from "../data/use-stored";
import { AddProject } from "../projects/add-project";
import { Select } from "../ui/form";
import { Card } from "../ui/layout";
import { Loaded, Notice } from "../ui/states";

/** Finds the project that a form is about: the one in the address, or else the one last chosen. */
export function ProjectChoice({
  preferred,
  children,
}: {
  preferred?: string;
  children: (project: Project, select: ReactNode) => ReactNode;
}): ReactNode {
  const query = useQuery(api.projects.list.queryOptions());
  const { is } = useCaller();
  const [params, setParams] = useAddress();
  const [last, setLast] = useStored("project", readText);
  const choose = (id: string): void => {
    setLast(id);
    // The number of an issue means nothing in another project.
    setParams({ project: id, issue: null });
  };
  if (!is("member")) return <Notice tone="neutral">Starting a run takes the role member: ask an admin for it.</Notice>;
  return (
    <Loaded query={query}>
      {(all) => {
        const wanted = params.project ?? preferred ?? last;
        // An archived project that was asked for stays chosen, so that a task meant for it doesn't go to another.
        const projects = all.filter(({ id, archived }) => !archived || id === (params.project ?? preferred));
        const project =
          projects.find(({ id }) => id === wanted) ?? projects.find(({ settings }) => !settings.example) ?? projects[0];
        if (!project) {
          return (
            <Card title="First, add a repository">
              {all.length > 0 && <p>Every project is archived. To restore one, open it from Settings.</p>}
              {is("admin") ? <AddProject onAdded={choose} /> : <p>That takes an admin.</p>}
            </Card>
          );
        }
        return children(
          project,
          <Select label="Project" value={project.id} onChange={({ target }) => choose(target.value)}>
            {projects.map(({ id, name, archived }) => (
              <option key={id} value={id}>
                {archived ? `${name} (archived)` : name}
              </option>
            ))}
          </Select>,
        );
      }}
    </Loaded>
  );
}

export function BranchSelect({
  branches,
  value,
  onChange,
  ...props
}: {
  label: string;
  branches: readonly string[] | undefined;
  value: string;
  onChange: (branch: string) => void;
}): ReactNode {
  return (
    <Select {...props} value={value} onChange={({ target }) => onChange(target.value)}>
      {[...new Set([value, ...(branches ?? [])])].map((branch) => (
        <option key={branch}>{branch}</option>
      ))}
    </Select>
  );
}
