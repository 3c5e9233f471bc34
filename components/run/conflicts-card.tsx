import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { Card } from "../ui/layout";
import { Paged } from "../ui/states";
import { Badge } from "../ui/status";

/** The diff can't show what a conflict took out of the change, so this does. */
export function ConflictsCard({ run }: { run: RunView }): ReactNode {
  if (!run.conflicts) return null;
  return (
    <Card title={`Conflicts with ${run.task.target}`}>
      <Paged items={run.conflicts} size={10}>
        {(conflicts) => (
          <ul className="flex flex-col gap-2">
            {conflicts.map(({ what, outcome }, index) => (
              <li key={index} className="flex items-baseline gap-2">
                <Badge tone={outcome ? "neutral" : "hold"}>{outcome ? "Settled" : "Open"}</Badge>
                <p className="min-w-0 wrap-anywhere">
                  {what} <span className="font-medium">{outcome}</span>
                </p>
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </Card>
  );
}
