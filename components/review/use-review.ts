import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { isRevisable, type LineComment } from "@/server/core/model/checkpoint";
import type { Finding } from "@/server/core/model/verdict";
import { readerOf } from "@/server/core/model/roles";
import type { FileView, RunView } from "@/server/core/views/view";
import { api, showRun } from "../data/api";
import { useCaller } from "../data/use-caller";
import { store, useStored } from "../data/use-stored";
import { onlyVouches } from "../landing/words";
import { commentsDraft, requestDraft } from "../run/left-words";
import type { FileEvidence } from "./use-evidence";

/** A comment that is not sent yet. `version` is its file's, since its line number holds for that one only. */
export type Draft = LineComment & { version: string };

const readDrafts = (stored: unknown): Draft[] => (Array.isArray(stored) ? (stored as Draft[]) : []);

/** Where this browser keeps the parts of a review that are not sent yet. */
export function storedNames({
  id,
  review,
  pull,
}: RunView): Record<"comments" | "acknowledged" | "request" | "reason" | "message" | "replies", string> {
  // What was written for one round must not be offered for the next, whoever approved it.
  const round = pull ? `:${pull.rounds}` : "";
  return {
    // Work that is sent again replaces its review, perhaps while someone is commenting on it.
    comments: commentsDraft(review?.earlier?.first ?? id),
    acknowledged: `acknowledged:${id}`,
    request: requestDraft(id),
    reason: `reason:${id}`,
    // Not by checkpoint, since dropping a file or a rebase opens a new one.
    message: `message:${id}${round}`,
    replies: `replies:${id}${round}`,
  };
}

export function forgetReview(run: RunView): void {
  for (const name of Object.values(storedNames(run))) store(name, null);
}

/** What a person can do to the files while a merge checkpoint is open. */
export interface Review {
  checkpointId: string;
  isViewed(file: FileView): boolean;
  markViewed(files: readonly FileView[], viewed: boolean): void;
  markError: { message: string } | null;
  /** Null for an undo, which has no author to read them. */
  comments: { drafts: Draft[]; set: (drafts: Draft[] | null) => void } | null;
  /** Asks to drop a file, or one of its hunks. Null where the files are not the run's to change. */
  drop: ((file: FileView, hunk?: number) => void) | null;
}

/** Where a person has asked to go. Each asking is a new object. */
export interface Target {
  path: string;
  /** Null leaves a folded file folded. */
  line: number | null;
}

/** What a file's card hands down to its diff. */
export interface FileProps {
  runId: string;
  file: FileView;
  review?: Review | null;
  findings?: readonly Finding[];
  evidence?: FileEvidence;
  layout?: "unified" | "split";
  sinceReview?: boolean;
  /** Whether it holds something that this person has not seen at an earlier review. */
  isUnseen?: boolean;
  target?: Target;
}

export function useReview(run: RunView, drop: Review["drop"]): Review | null {
  const [drafts, setDrafts] = useStored(storedNames(run).comments, readDrafts);
  // Marks show at once, and are sent in the order in which they were made.
  const [unsent, setUnsent] = useState<{ paths: Set<string>; viewed: boolean }[]>([]);
  const mark = useMutation(
    api.changes.markViewed.mutationOptions({
      scope: { id: `viewed ${run.id}` },
      onSuccess: showRun,
      // Wait a moment, until the page has rendered the run that holds the mark.
      onSettled: () => {
        setTimeout(() => setUnsent((marks) => marks.slice(1)), 50);
      },
    }),
  );
  const { is, person } = useCaller();
  if (run.checkpoint?.kind !== "merge" || !is("member")) return null;
  const checkpointId = run.checkpoint.id;
  return {
    checkpointId,
    isViewed: (file) =>
      unsent.findLast(({ paths }) => paths.has(file.path))?.viewed ?? file.viewedBy.includes(readerOf(person)),
    markViewed(files, viewed) {
      const paths = files.map(({ path }) => path);
      setUnsent((marks) => [...marks, { paths: new Set(paths), viewed }]);
      mark.mutate({ runId: run.id, checkpointId, paths, viewed });
    },
    markError: mark.error,
    comments: isRevisable(run.kind, "merge") ? { drafts, set: setDrafts } : null,
    drop: onlyVouches(run) ? null : drop,
  };
}

export interface Acknowledgements {
  given: ReadonlySet<string>;
  set: (id: string, acknowledged: boolean) => void;
}

interface Ticks {
  checkpointId: string;
  ids: string[];
}

function readTicks(stored: unknown): Ticks | null {
  const ticks = stored as Ticks | null;
  return Array.isArray(ticks?.ids) ? ticks : null;
}

/** The weakenings that a person has ticked in this browser. They count for one checkpoint only. */
export function useAcknowledgements(run: RunView): Acknowledgements {
  const [ticks, setTicks] = useStored(storedNames(run).acknowledged, readTicks);
  const checkpointId = run.checkpoint?.id ?? "";
  const ids = ticks?.checkpointId === checkpointId ? ticks.ids : [];
  return {
    given: new Set(ids),
    set: (id, given) =>
      setTicks({ checkpointId, ids: [...ids.filter((other) => other !== id), ...(given ? [id] : [])] }),
  };
}
