import { useQuery } from "@tanstack/react-query";
import { CircleDot } from "lucide-react";
import type { ReactNode } from "react";
import { api, explain } from "../data/api";
import { withParams } from "../data/use-address";
import { useCaller } from "../data/use-caller";
import { useProjectNames } from "../data/use-project-names";
import { Card } from "../ui/layout";
import { Link } from "../ui/link";
import { Paged } from "../ui/states";

const USUAL_PAUSE_MS = 60_000;
const PAUSE_IF_LATE_MS = 10_000;

/** The open issues that have their project's label. Nothing here starts one: each leads to the form. */
export function WaitingIssues(): ReactNode {
  const { data: projects = [], error } = useQuery(
    api.forge.waiting.queryOptions(undefined, {
      refetchInterval: ({ state }) => (state.data?.some(({ isLate }) => isLate) ? PAUSE_IF_LATE_MS : USUAL_PAUSE_MS),
    }),
  );
  const nameOf = useProjectNames();
  const { is } = useCaller();
  const waiting = projects.flatMap(({ projectId, issues }) => issues.map((issue) => ({ ...issue, projectId })));
  const troubled = projects.filter(({ problem }) => problem);
  return (
    <>
      {waiting.length > 0 && (
        <Card flush title="Issues to start">
          <Paged items={waiting} size={10}>
            {(shown) => (
              <ul className="divide-y">
                {shown.map(({ projectId, number, title, author, url }) => (
                  <li
                    key={`${projectId} ${number}`}
                    className="relative flex gap-2 px-4 py-3 last:rounded-b-lg hover:bg-page"
                  >
                    <CircleDot className="mt-0.5 text-muted" />
                    <div className="min-w-0">
                      <Link
                        href={is("member") ? withParams("/new", { project: projectId, issue: number }) : url}
                        className="line-clamp-2 font-medium wrap-anywhere after:absolute after:inset-0"
                      >
                        {title}
                      </Link>
                      <p className="text-xs wrap-anywhere text-muted">
                        {nameOf(projectId)} · #{number} by {author}
                      </p>
                    </div>
                  </li>
                ))}
              </ul>
            )}
          </Paged>
        </Card>
      )}
      {troubled.map(({ projectId, problem }) => (
        <p
          key={projectId}
          title={problem ?? ""}
          className="line-clamp-2 text-xs wrap-anywhere text-muted md:line-clamp-1"
        >
          The issues of{" "}
          <Link href={`/projects/${projectId}`} className="link">
            {nameOf(projectId)}
          </Link>{" "}
          are not listed. {problem}
        </p>
      ))}
      {error && projects.length === 0 && <p className="text-xs text-muted">Issues are not listed. {explain(error)}</p>}
    </>
  );
}
