import { useMutation } from "@tanstack/react-query";
import { useEffect, useState, type ReactNode } from "react";
import { listSome } from "@/server/core/base/text";
import { isUnchecked } from "@/server/core/model/finding-kinds";
import type { RunView } from "@/server/core/views/view";
import { api, showRun } from "../data/api";
import { useAddress } from "../data/use-address";
import { useErrand } from "../data/use-errand";
import { PreviewCard } from "../preview/preview-card";
import { Card } from "../ui/layout";
import { Markdown } from "../ui/markdown";
import { Confirm } from "../ui/dialogs";
import { onDemand } from "../ui/on-demand";
import { Empty } from "../ui/states";
import { Badge } from "../ui/status";
import { Prose } from "../ui/text";
import { EvidenceCard } from "./evidence-card";
import { FileList, type Narrowing } from "./file-list";
import { Findings } from "./findings";
import { ReviewNotices } from "./review-notices";
import { useEvidence } from "./use-evidence";
import { useAcknowledgements, useReview, type Target } from "./use-review";
import { VerdictView } from "./verdict-view";

const MergeBar = onDemand("merge-bar", async () => (await import("./merge-bar")).MergeBar);
const PicturesCard = onDemand("pictures", async () => (await import("../pictures/pictures-card")).PicturesCard);

/** The change, as a pull request would show it. At a merge checkpoint it can be marked, trimmed and answered. */
export function Changes({ run }: { run: RunView }): ReactNode {
  if (run.files.length === 0) {
    return (
      <Card flush>
        <Empty title="No file has been changed">Each edit shows here as soon as it is made.</Empty>
      </Card>
    );
  }
  // Open dialogs are about one candidate, and go with its checkpoint.
  return <Change key={run.checkpoint?.id} run={run} />;
}

function Change({ run }: { run: RunView }): ReactNode {
  const acknowledgements = useAcknowledgements(run);
  const [{ file: linked }, setParams] = useAddress();
  // A round's change is the whole pull request, most of which has been approved before.
  const [narrowing, setNarrowing] = useState<Narrowing>({
    filter: linked ?? "",
    sinceReview: !linked && Boolean(run.pull?.round),
  });
  const [target, setTarget] = useState<Target>();
  // A link to one file holds for one visit, so that it never narrows a later review.
  useEffect(() => {
    if (!linked) return;
    document.getElementById("files")?.scrollIntoView();
    setParams({ file: null });
  }, [linked, setParams]);
  const [dropping, setDropping] = useState<{ path: string; hunk?: number } | null>(null);
  const drop = useMutation(api.changes.drop.mutationOptions({ onSuccess: showRun }));
  const review = useReview(run, ({ path }, hunk) => {
    drop.reset();
    setDropping({ path, hunk });
  });
  const verdict = run.gated ? run.verdict : null;
  const evidence = useEvidence(run);
  const pictures = useErrand(run, "pictures");
  const paths = new Set(run.files.map(({ path }) => path));

  const show = (place: Target): void => {
    setNarrowing({ filter: "", sinceReview: false });
    setTarget(place);
  };
  const narrow = (next: Narrowing): void => {
    setNarrowing(next);
    // Otherwise a card that is drawn anew would take the focus from the filter.
    setTarget(undefined);
  };

  return (
    <div className="flex flex-col gap-4">
      <ReviewNotices run={run} />
      {verdict && (
        <div className="grid gap-4 lg:grid-cols-2">
          <Card
            title="Summary"
            aside={
              run.review
                ? `By ${listSome(
                    [run.review.author, ...(run.review.coAuthors ?? [])].map(({ name }) => name),
                    3,
                  )}`
                : `${run.pull && (run.pull.round || run.pull.rounds > 0) ? "Of the latest commit, in" : "In"} the agent’s words`
            }
          >
            {run.review ? <Prose>{run.review.message}</Prose> : <Markdown>{run.summary || "None was given."}</Markdown>}
            {run.remark && (
              <div className="mt-3 border-t pt-3">
                <p className="mb-1 text-muted">For you, and not for the commit</p>
                <Markdown>{run.remark}</Markdown>
              </div>
            )}
          </Card>
          <Card
            title="Verdict"
            className="max-lg:order-first"
            aside={
              !verdict.passed ? (
                <Badge tone="bad">The gate failed</Badge>
              ) : verdict.findings.some(isUnchecked) ? (
                <Badge tone="hold">Passed, but not all was checked</Badge>
              ) : (
                <Badge tone="good">The gate passed</Badge>
              )
            }
          >
            <VerdictView brief verdict={verdict} details={run} />
          </Card>
        </div>
      )}
      {verdict && verdict.findings.length > 0 && (
        <Findings
          projectId={run.projectId}
          findings={verdict.findings}
          acknowledgements={review && acknowledgements}
          onShow={(path, line) => (paths.has(path) ? () => show({ path, line }) : null)}
        />
      )}
      <EvidenceCard run={run} review={review} evidence={evidence} onShow={show} />
      {run.checkpoint?.kind === "merge" && <PreviewCard runId={run.id} />}
      {verdict && pictures && <PicturesCard run={run} standing={pictures} />}
      <FileList
        run={run}
        review={review}
        findings={verdict?.findings ?? []}
        {...{ evidence, narrowing, target }}
        onNarrow={narrow}
        onTarget={setTarget}
      />
      {review && verdict && (
        <MergeBar run={run} review={review} verdict={verdict} acknowledged={acknowledgements.given} />
      )}
      {review && dropping && (
        <Confirm
          danger
          title={dropping.hunk === undefined ? `Drop ${dropping.path}?` : `Drop this hunk of ${dropping.path}?`}
          description={`The rest of the change is checked again. If it no longer passes, ${run.kind === "task" ? "the agent is asked to fix it" : "the run ends"}.${run.review?.checkout ? " What you drop stays in the checkout, uncommitted." : ""}`}
          verb="Drop it"
          command={drop}
          onConfirm={() => drop.mutate({ runId: run.id, checkpointId: review.checkpointId, ...dropping })}
          onClose={() => setDropping(null)}
        />
      )}
    </div>
  );
}
