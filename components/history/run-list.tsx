import type { ReactNode } from "react";
import { count } from "@/server/core/base/text";
import { describeCost } from "@/server/core/model/spending";
import type { RunRow } from "@/server/core/views/row";
import { useProjectNames } from "../data/use-project-names";
import { Behind } from "../run/behind";
import { Link } from "../ui/link";
import { Paged } from "../ui/states";
import { Badge, StatusBadge } from "../ui/status";
import { LineCounts, When } from "../ui/text";

export function RunList({ rows }: { rows: readonly RunRow[] }): ReactNode {
  return (
    <Paged items={rows} size={50}>
      {(shown) => <Rows rows={shown} />}
    </Paged>
  );
}

function Rows({ rows }: { rows: readonly RunRow[] }): ReactNode {
  const nameOf = useProjectNames();
  return (
    <ul className="divide-y">
      {rows.map((row) => (
        <li
          key={row.id}
          className="relative grid gap-x-4 gap-y-1.5 px-4 py-3 last:rounded-b-lg hover:bg-page md:grid-cols-[8.5rem_minmax(0,1fr)_auto]"
        >
          <div>
            <StatusBadge run={row} />
          </div>
          <div className="min-w-0">
            <div className="flex items-center gap-2">
              <Link
                href={`/runs/${row.id}`}
                className="line-clamp-2 font-medium wrap-anywhere after:absolute after:inset-0"
              >
                {row.title}
              </Link>
              {row.kind === "question" && row.status !== "done" && <Badge>Question</Badge>}
              {row.agent && row.agent !== "builtin" && <Badge>{row.agent}</Badge>}
              {row.damage && <Badge tone="bad">Damaged</Badge>}
              {row.scripted && <Badge>Scripted</Badge>}
            </div>
            {row.status !== "cancelled" && (
              <p className="line-clamp-2 wrap-anywhere text-muted md:line-clamp-1">
                {row.standing}
                {(row.status === "queued" || row.wait) && <Behind of={row.id} />}
              </p>
            )}
          </div>
          <div className="flex flex-wrap gap-x-3 gap-y-1 text-xs text-muted md:flex-col md:items-end md:pt-0.5">
            <p>
              {nameOf(row.projectId)} · <When time={row.createdAt} />
            </p>
            <p className="flex gap-3">
              {row.files > 0 && <LineCounts {...row} />}
              {(row.steps > 0 || !row.usage.complete) && (
                <span>
                  {row.attempts > 0 && `${count(row.attempts, "attempt")} · `}
                  {describeCost(row)}
                </span>
              )}
            </p>
          </div>
        </li>
      ))}
    </ul>
  );
}
