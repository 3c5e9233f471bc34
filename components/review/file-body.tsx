import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { count } from "@/server/core/base/text";
import type { LockfileChange } from "@/server/repository/lockfile-changes";
import { api } from "../data/api";
import { Button } from "../ui/button";
import { useModule } from "../ui/on-demand";
import { Loaded, Paged } from "../ui/states";
import { Code } from "../ui/text";
import type { FileProps } from "./use-review";

const UNSHOWN = {
  binary: "This file is not text.",
  too_large: "This diff is too large to show. Download the patch to read it.",
};

export function FileBody(props: FileProps): ReactNode {
  const { runId, file, sinceReview, review } = props;
  const [raw, setRaw] = useState(false);
  const [context, setContext] = useState<number>();
  const input = { runId, path: file.path, version: file.version, sinceReview, raw, context };
  // A file's version names only its new side. The old one changes with a rebase or a review, and so with the checkpoint.
  const query = useQuery(
    api.changes.diff.queryOptions(
      { ...input, checkpointId: review?.checkpointId },
      { staleTime: review ? Infinity : 0, placeholderData: context ? keepPreviousData : undefined },
    ),
  );
  // The viewer's code loads while the diff is being fetched.
  const viewer = useModule("diff-view", () => import("./diff-view"));
  return (
    <Loaded query={query}>
      {(diff) => {
        if (diff.kind === "text") {
          return (
            <Loaded query={viewer}>
              {({ DiffView }) => <DiffView {...props} patch={diff.patch} context={context} onContext={setContext} />}
            </Loaded>
          );
        }
        if (diff.kind === "lockfile") return <LockfileSummary packages={diff.packages} onRaw={() => setRaw(true)} />;
        return <p className="p-4 text-muted">{UNSHOWN[diff.kind]}</p>;
      }}
    </Loaded>
  );
}

function LockfileSummary({ packages, onRaw }: { packages: LockfileChange[]; onRaw: () => void }): ReactNode {
  const verb = ({ from, to, swapped }: LockfileChange): string =>
    swapped ? "swapped" : from.length === 0 ? "added" : to.length === 0 ? "removed" : "changed";
  const totals = ["swapped", "added", "removed", "changed"].flatMap((wanted) => {
    const amount = packages.filter((change) => verb(change) === wanted).length;
    return amount > 0 ? [`${count(amount, "package")} ${wanted}`] : [];
  });
  return (
    <div className="flex flex-col gap-2 p-4">
      <div className="flex flex-wrap items-center justify-between gap-2">
        <p className="font-medium">{totals.join(", ") || "No version, download address or checksum changed."}</p>
        <Button small onClick={onRaw}>
          Show its lines
        </Button>
      </div>
      <Paged items={packages} size={10}>
        {(shown) =>
          shown.map((change) => (
            <p key={change.name}>
              <span className="inline-block w-18 text-muted">{verb(change)}</span>
              <Code>{`${change.name} ${[change.from.join(", "), change.to.join(", ")].filter(Boolean).join(" → ")}`}</Code>
              {change.swapped && ` has the same version, and another ${change.swapped}`}
            </p>
          ))
        }
      </Paged>
    </div>
  );
}
