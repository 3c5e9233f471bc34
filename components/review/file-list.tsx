import { useMemo, useState, type ReactNode } from "react";
import { count, listSome } from "@/server/core/base/text";
import { reviewBatches } from "@/server/core/model/confirmations";
import type { Finding } from "@/server/core/model/verdict";
import type { FileView, RunView } from "@/server/core/views/view";
import { useStored } from "../data/use-stored";
import { Checkbox, Input, Segments } from "../ui/form";
import { groupBy, number } from "../ui/format";
import { Key, useShortcut } from "../ui/shortcut";
import { Empty, Notice, Paged, Refusal } from "../ui/states";
import { LineCounts } from "../ui/text";
import { FileCard } from "./file-card";
import type { Review } from "./use-review";

const readLayout = (stored: unknown): "unified" | "split" => (stored === "split" ? "split" : "unified");
const WORTH_FILTERING = 10;

const focusedFile = (): Element | null | undefined => document.activeElement?.closest("[data-file]");

function moveFocus(by: number): void {
  const files = [...document.querySelectorAll("#files [data-file]")];
  const file = files[Math.max(0, files.findIndex((other) => other === focusedFile()) + by)];
  file?.querySelector("button")?.focus({ preventScroll: true });
  file?.scrollIntoView();
}

export function FileList({
  run,
  review,
  findings,
  filter,
  onFilter,
}: {
  run: RunView;
  review: Review | null;
  findings: readonly Finding[];
  filter: string;
  onFilter: (text: string) => void;
}): ReactNode {
  const { files, leftSinceReview } = run;
  const [layout, setLayout] = useStored("diff-layout", readLayout);
  const [scope, setScope] = useState<"all" | "since">("all");
  const findingsByFile = useMemo(() => new Map(groupBy(findings, ({ file }) => file)), [findings]);
  useShortcut("j", () => moveFocus(1));
  useShortcut("k", () => moveFocus(-1));
  useShortcut("v", () => focusedFile()?.querySelector<HTMLElement>("[role=checkbox]")?.click());

  const sinceReview = scope === "since";
  const narrowed = sinceReview || filter !== "";
  const matching = files.filter(
    (file) => (!sinceReview || file.changedSinceReview) && file.path.toLowerCase().includes(filter.toLowerCase()),
  );
  const batches = review && !narrowed ? reviewBatches(files) : [];
  const sum = (count: "added" | "removed"): number => files.reduce((total, file) => total + file[count], 0);

  const cards = (list: readonly FileView[], size: number): ReactNode => (
    <Paged items={list} size={size}>
      {(shown) =>
        shown.map((file) => (
          <FileCard
            key={`${file.path} ${file.version}`}
            runId={run.id}
            findings={findingsByFile.get(file.path)}
            {...{ file, review, layout, sinceReview }}
          />
        ))
      }
    </Paged>
  );

  return (
    <section id="files" aria-labelledby="files-title" className="flex flex-col gap-3">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
        <h2 id="files-title" className="font-semibold">
          {count(files.length, "file")} changed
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
              onChange={({ target }) => onFilter(target.value)}
            />
          )}
          {review && leftSinceReview && (
            <Segments
              label="Which changes"
              value={scope}
              onChange={setScope}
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
      <Refusal error={review?.markError ?? null} />
      {sinceReview && !!leftSinceReview?.length && (
        <Notice tone="neutral">No longer part of the change: {listSome(leftSinceReview)}</Notice>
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
