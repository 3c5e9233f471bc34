import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { count } from "@/server/core/base/text";
import { api } from "../data/api";
import { useProjectNames } from "../data/use-project-names";
import { Card } from "../ui/layout";
import { Paged } from "../ui/states";
import { Code, When } from "../ui/text";

/** A team's record of who deleted what. It has no run's title, since that may be what had to go. */
export function DeletionsCard(): ReactNode {
  const { data = [] } = useQuery(api.data.deletions.queryOptions());
  const nameOf = useProjectNames();
  if (data.length === 0) return null;
  return (
    <Card id="deletions" title="Deletions">
      <Paged items={data} size={10}>
        {(shown) => (
          <ul className="flex flex-col gap-2">
            {shown.map(({ id, kind, projectId, projectName, runs, person, at }) => {
              const project = projectName ?? (nameOf(projectId) || projectId);
              return (
                <li key={id} className="flex justify-between gap-4">
                  <span className="min-w-0 wrap-anywhere">
                    {person ? `${person.name} (${person.email})` : "The data folder’s owner"} deleted{" "}
                    {kind === "project" ? (
                      `the project ${project}, with ${count(runs, "run")}`
                    ) : (
                      <>
                        run <Code>{id}</Code> of {project}
                      </>
                    )}
                  </span>
                  <span className="text-muted">
                    <When time={at} />
                  </span>
                </li>
              );
            })}
          </ul>
        )}
      </Paged>
    </Card>
  );
}
