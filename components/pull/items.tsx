import clsx from "clsx";
import { Ban, CircleCheck, CircleX, Clock, TriangleAlert, type LucideIcon } from "lucide-react";
import { useState, type ReactNode } from "react";
import { count, firstLine, listSome } from "@/server/core/base/text";
import type { PullCheck } from "@/server/core/model/forge";
import type { PullView } from "@/server/core/views/pull";
import { Badge } from "../ui/status";
import { Code, Prose } from "../ui/text";
import { ForgeLink } from "./forge-link";

// What is on a pull request. Strangers wrote all of it, so none of it is read as markup.

export type ShownRemark = PullView["remarks"][number];

const MOST_LINES = 10;
const MOST_CHARACTERS = 800;

const OUTCOMES: Record<PullCheck["outcome"], [LucideIcon, color: string, words: string]> = {
  failed: [CircleX, "text-bad", "failed"],
  pending: [Clock, "text-hold", "is pending"],
  passed: [CircleCheck, "text-good", "passed"],
  skipped: [Ban, "text-muted", "was skipped"],
};

/** The worst first. */
export const byOutcome = (checks: readonly PullCheck[]): PullCheck[] =>
  Object.keys(OUTCOMES).flatMap((wanted) => checks.filter(({ outcome }) => outcome === wanted));

export function CheckItem({ check: { name, outcome, summary, url } }: { check: PullCheck }): ReactNode {
  const [Icon, color, words] = OUTCOMES[outcome];
  return (
    <div className="flex min-w-0 items-start gap-1.5">
      <Icon className={clsx("mt-0.5", color)} />
      <p className="min-w-0 wrap-anywhere">
        <ForgeLink url={url}>
          <bdi className="font-medium">{firstLine(name, 200)}</bdi>
        </ForgeLink>{" "}
        {words}
        {summary && (
          <span className="text-muted">
            : <bdi>{firstLine(summary, 300)}</bdi>
          </span>
        )}
      </p>
    </div>
  );
}

export function ConflictItem({ paths, target }: { paths: readonly string[]; target: string }): ReactNode {
  return (
    <div className="flex min-w-0 items-start gap-1.5">
      <TriangleAlert className="mt-0.5 text-hold" />
      <p className="min-w-0">
        It conflicts with <Code>{target}</Code> in <Code>{listSome(paths, 10)}</Code>
      </p>
    </div>
  );
}

function deedOf({ kind, verdict, isOwn }: ShownRemark): string {
  if (verdict) return verdict === "approved" ? "approved" : "requested changes";
  return isOwn ? "replied" : kind === "review" ? "reviewed" : "commented";
}

/** In a few words: "reviewer commented on src/math.ts:3". */
export function nameOfRemark(remark: ShownRemark): string {
  const place = placeOf(remark);
  return `${remark.author} ${deedOf(remark)}${place ? ` on ${place}` : ""}`;
}

const placeOf = ({ place }: ShownRemark): string | undefined =>
  place && place.path + (place.line ? `:${place.line}` : "");

export function RemarkItem({ remark }: { remark: ShownRemark }): ReactNode {
  const { author, mayWrite, isOwn, isResolved, place, text, url } = remark;
  return (
    <div className="flex min-w-0 flex-1 flex-col gap-1">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <p className="min-w-0 wrap-anywhere">
          <bdi className="font-medium">{author}</bdi> <ForgeLink url={url}>{deedOf(remark)}</ForgeLink>
          {place && (
            <>
              {" "}
              on <Code>{placeOf(remark)}</Code>
              {place.side === "old" && " (removed)"}
            </>
          )}
        </p>
        {isOwn && <Badge>Through Holdpoint</Badge>}
        {!mayWrite && <Badge tone="hold">No write access</Badge>}
        {isResolved && <Badge>Resolved</Badge>}
      </div>
      {place?.quote.trim() && !isOwn && (
        <p className="rounded bg-raised px-2 py-0.5 text-muted">
          <Code>{firstLine(place.quote.trim(), 300)}</Code>
        </p>
      )}
      {text.trim() && <Words>{text.trim()}</Words>}
    </div>
  );
}

/** A long text says that it is cut, since a person may hand all of it to the agent. */
export function Words({ children: text }: { children: string }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const start = text.split("\n", MOST_LINES).join("\n").slice(0, MOST_CHARACTERS);
  const rest = text.length - start.length;
  return (
    <div className="border-l-2 pl-3">
      <Prose>{isWhole || rest === 0 ? text : `${start}…`}</Prose>
      {rest > 0 && (
        <button type="button" aria-expanded={isWhole} className="link" onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show less" : `Show ${count(rest, "more character")}`}
        </button>
      )}
    </div>
  );
}
