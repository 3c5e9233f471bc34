import { useQuery } from "@tanstack/react-query";
import { useMemo, type ReactNode } from "react";
import { count, listSome } from "@/server/core/base/text";
import { reviewBatches } from "@/server/core/model/confirmations";
import type { Finding } from "@/server/core/model/verdict";
import type { FileView, RunView } from "@/server/core/views/view";
import { api } from "../data/api";
import { useStored } from "../data/use-stored";
import { Checkbox, Input, Segments } from "../ui/form";
import { groupBy, number } from "../ui/format";
import { Key, useShortcut } from "../ui/shortcut";
import { Empty, Loaded, Notice, Paged, Refusal } from "../ui/states";
import { LineCounts } from "../ui/text";
import { GapsOfWholeChange } from "./evidence-card";
import { FileCard } from "./file-card";
import type { ChangeEvidence } from "./use-evidence";
import type { Review, Target } from "./use-review";

const readLayout = (stored: unknown): "unified" | "split" => (stored === "split" ? "split" : "unified");
const WORTH_FILTERING = 10;

const focusedFile = (): HTMLElement | null | undefined => document.activeElement?.closest<HTMLElement>("[data-file]");

export interface Narrowing {
  filter: string;
  sinceReview: boolean;
}

export function FileList({
  run,
  review,
  findings,
  evidence,
  narrowing,
  target,
  onNarrow,
  onTarget,
}: {
  run: RunView;
  review: Review | null;
  findings: readonly Finding[];
  evidence: ChangeEvidence;
  narrowing: Narrowing;
  target: Target | undefined;
  onNarrow: (narrowing: Narrowing) => void;
  onTarget: (target: Target) => void;
}): ReactNode {
  const { filter } = narrowing;
  const [layout, setLayout] = useStored("diff-layout", readLayout);
  const findingsByFile = useMemo(() => new Map(groupBy(findings, ({ file }) => file)), [findings]);
  const unseenQuery = useQuery(
    api.changes.unseen.queryOptions(
      { runId: run.id, checkpointId: review?.checkpointId ?? "" },
      { enabled: review !== null, staleTime: Infinity },
    ),
  );
  const { data: unseen, error: unseenError } = unseenQuery;
  // Someone who has reviewed nothing of it before gets the whole change.
  const sinceReview = narrowing.sinceReview && Boolean(unseen);
  const unseenCounts = useMemo(() => new Map(unseen?.files.map((file) => [file.path, file])), [unseen]);

  const files = sinceReview
    ? run.files
        .filter(({ path }) => unseenCounts.has(path))
        .map((file) => ({ ...file, ...unseenCounts.get(file.path) }))
    : run.files;
  const matching = files.filter((file) => file.path.toLowerCase().includes(filter.toLowerCase()));
  const batches = review && !sinceReview && !filter ? reviewBatches(files) : [];
  const sum = (count: "added" | "removed"): number => files.reduce((total, file) => total + file[count], 0);

  // The keys go by the list and not by the page, which draws only the first files of each batch.
  const move = (by: number): void => {
    const from = focusedFile()?.dataset.file;
    const file = matching[Math.max(0, matching.findIndex(({ path }) => path === from) + by)];
    if (file) onTarget({ path: file.path, line: null });
  };
  useShortcut("j", () => move(1));
  useShortcut("k", () => move(-1));
  useShortcut("v", () => focusedFile()?.querySelector<HTMLElement>("[role=checkbox]")?.click());

  const cards = (list: readonly FileView[], size: number): ReactNode => (
    <Paged items={list} size={size} least={list.findIndex(({ path }) => path === target?.path) + 1}>
      {(shown) =>
        shown.map((file) => (
          <FileCard
            key={`${file.path} ${file.version}`}
            runId={run.id}
            findings={findingsByFile.get(file.path)}
            evidence={evidence.byFile.get(file.path)}
            isUnseen={!sinceReview && unseenCounts.has(file.path)}
            target={target?.path === file.path ? target : undefined}
            {...{ file, review, layout, sinceReview }}
          />
        ))
      }
    </Paged>
  );

  if (narrowing.sinceReview && unseenQuery.isLoading) return <Loaded query={unseenQuery}>{() => null}</Loaded>;
  return (
    <section id="files" aria-labelledby="files-title" className="flex flex-col gap-3">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
        <h2 id="files-title" className="font-semibold">
          {count(files.length, "file")} changed{sinceReview && " since your review"}
        </h2>
        <LineCounts added={sum("added")} removed={sum("removed")} />
        {review && (
          <span className="text-muted">{number(files.filter((file) => review.isViewed(file)).length)} viewed</span>
        )}
        <span aria-hidden className="flex items-center gap-1 text-xs text-muted max-md:hidden">
          <Key>j</Key>
          <Key>k</Key> move
          {review && (
            <>
              <span className="w-1" />
              <Key>v</Key> mark as viewed
            </>
          )}
        </span>
        <div className="flex flex-wrap items-center gap-2 sm:ml-auto">
          {(files.length > WORTH_FILTERING || filter) && (
            <Input
              bare
              type="search"
              label="Filter files"
              placeholder="Filter files"
              value={filter}
              onChange={(event) => onNarrow({ ...narrowing, filter: event.target.value })}
            />
          )}
          {unseen && (
            <Segments
              label="Which changes"
              value={sinceReview ? "since" : "all"}
              onChange={(scope) => onNarrow({ ...narrowing, sinceReview: scope === "since" })}
              choices={[
                ["all", "All changes"],
                ["since", "Since the last review"],
              ]}
            />
          )}
          <Segments
            label="Layout of diffs"
            value={layout}
            onChange={setLayout}
            choices={[
              ["unified", "Unified"],
              ["split", "Split"],
            ]}
          />
        </div>
      </div>
      <Refusal error={review?.markError ?? unseenError} />
      {sinceReview && !!unseen?.left.length && (
        <Notice tone="neutral">No longer part of the change: {listSome(unseen.left)}</Notice>
      )}
      {sinceReview && (
        <GapsOfWholeChange evidence={evidence} onShowAll={() => onNarrow({ ...narrowing, sinceReview: false })} />
      )}
      {matching.length === 0 && (
        <Empty title={filter ? "No file matches" : "No file has changed since the last review"} />
      )}
      {batches.length === 0 && cards(matching, 25)}
      {batches.map((batch, index) => (
        <div key={index} className="flex flex-col gap-3">
          <div className="mt-2 flex items-center justify-between gap-3 rounded-md bg-line/60 px-3 py-2">
            <h3 className="font-medium">
              Batch {index + 1} of {batches.length}{" "}
              <span className="font-normal text-muted">· {count(batch.length, "file")}</span>
            </h3>
            <Checkbox
              label={`Confirm batch ${index + 1}`}
              checked={batch.every((file) => review?.isViewed(file))}
              onChange={(viewed) => review?.markViewed(batch, viewed)}
            />
          </div>
          {cards(batch, 6)}
        </div>
      ))}
    </section>
  );
}
