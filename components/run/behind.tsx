import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Holder, Wait } from "@/server/core/model/wait";
import { aheadOf, describeAhead, waitedFor } from "@/server/core/views/waiting";
import { api } from "../data/api";
import { useProjectNames } from "../data/use-project-names";
import { Link } from "../ui/link";

/** Ends a sentence about waiting with who is ahead: of the run with this id, or else these. */
export function Behind({ of }: { of: string | readonly Holder[] }): ReactNode {
  // The shell keeps this list current.
  const { data: open = [] } = useQuery(api.history.open.queryOptions(undefined, { refetchOnMount: false }));
  const ahead = typeof of === "string" ? aheadOf(of, open) : of;
  return describeAhead(ahead, open, useProjectNames()).map(({ text, holder }, index) =>
    holder ? (
      <Link
        key={index}
        href={holder.runId ? `/runs/${holder.runId}` : `/projects/${holder.projectId}`}
        className="link relative"
      >
        {text}
      </Link>
    ) : (
      text
    ),
  );
}

export function WaitingFor({ for: what, behind = [] }: Wait): ReactNode {
  return (
    <>
      Waiting for {waitedFor(what)}
      <Behind of={behind} />…
    </>
  );
}
