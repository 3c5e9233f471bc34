import { MessageSquarePlus, UnfoldVertical } from "lucide-react";
import { useEffect, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import {
  Decoration,
  Diff,
  getChangeKey,
  Hunk,
  type ChangeData,
  type GutterOptions,
  type HunkData,
  type RenderToken,
} from "react-diff-view";
import { count } from "@/server/core/base/text";
import { FINDING_KINDS, isWeakening } from "@/server/core/model/finding-kinds";
import { Button } from "../ui/button";
import { number } from "../ui/format";
import { Notice } from "../ui/states";
import { Sentence } from "../ui/text";
import type { FileProps } from "./use-review";
import { LineDetails, LineTag, SurvivorNote } from "./evidence-marks";
import { LineCommentBox, StrayComment } from "./line-comment";
import { highlight, parsePatch, withTags } from "./parse-patch";
import { lineOf, placeOf } from "./place-comment";

const FIRST_LINES = 400;
const CONTEXT_STEP = 25;

function firstLines(hunks: readonly HunkData[], most: number): HunkData[] {
  let room = most;
  return hunks
    .map((hunk) => {
      const changes = hunk.changes.slice(0, Math.max(0, room));
      room -= hunk.changes.length;
      return { ...hunk, changes };
    })
    .filter(({ changes }) => changes.length > 0);
}

/** A file has one tab stop for each column of buttons, and the arrow keys move it. */
function moveAmongLines(event: KeyboardEvent<HTMLButtonElement>, column: string): void {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by) return;
  event.preventDefault();
  const buttons = [...(event.currentTarget.closest("table")?.querySelectorAll<HTMLElement>(column) ?? [])];
  buttons[buttons.indexOf(event.currentTarget) + by]?.focus();
}

export function DiffView({
  patch,
  file,
  review,
  findings = [],
  evidence,
  layout,
  sinceReview,
  target,
  context,
  onContext,
}: FileProps & {
  patch: string;
  /** Unchanged lines around each change, once a person has asked for more than the usual. */
  context: number | undefined;
  onContext: (lines: number | undefined) => void;
}): ReactNode {
  const [limit, setLimit] = useState(FIRST_LINES);
  const [editing, setEditing] = useState<string | null>(null);
  const [detailed, setDetailed] = useState<readonly number[]>([]);
  const parsed = useMemo(() => parsePatch(patch), [patch]);
  const all = useMemo(() => parsed.hunks.flatMap((hunk) => hunk.changes), [parsed]);
  const comments = review?.comments;
  // In the diff since the last review, the old side's numbers are of a file that the agent no longer has.
  const takesComment = (change: ChangeData): boolean => Boolean(comments) && !(sinceReview && change.type === "delete");
  const drafts = (comments?.drafts ?? []).filter(({ path }) => path === file.path);
  const placed = new Map(drafts.map((draft) => [lineOf(draft, file.version, all.filter(takesComment)), draft]));
  placed.delete(undefined);
  const strays = drafts.filter((draft) => ![...placed.values()].includes(draft));

  const isAt = (change: ChangeData, line: number | null | undefined): boolean =>
    placeOf(change).side === "new" && placeOf(change).line === line;
  const sought = target && all.find((change) => isAt(change, target.line));
  const lastNeeded = all.findLastIndex((change) => change === sought || placed.has(change));
  if (lastNeeded >= limit) setLimit(lastNeeded + CONTEXT_STEP);
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (target) frame.current?.querySelector(".diff-code-selected")?.scrollIntoView({ block: "center" });
  }, [target]);

  const hunks = useMemo(() => firstLines(parsed.hunks, limit), [parsed, limit]);
  const highlighted = useMemo(() => highlight(hunks, file.path), [hunks, file.path]);
  const changes = hunks.flatMap((hunk) => hunk.changes);
  const below = all.slice(changes.length);
  const linesBelow = new Set(below.filter(({ type }) => type !== "delete").map((change) => placeOf(change).line));
  const countBelow = (lines: (number | null)[], noun: string): string | false => {
    const amount = lines.filter((line) => line !== null && linesBelow.has(line)).length;
    return amount > 0 && count(amount, noun);
  };
  const survivors = evidence?.survivors ?? [];
  const foundBelow = [
    countBelow(
      findings.map(({ line }) => line),
      "finding",
    ),
    countBelow([...(evidence?.unrun ?? []), ...survivors.map(({ line }) => line)], "gap"),
  ].filter(Boolean);
  const tabStop = changes.find((change) => change.type !== "normal" && takesComment(change));

  // Since the last review, a line of the change may show as an unchanged one. It has its mark all the same.
  const marked = changes.flatMap((change) => {
    const { side, line } = placeOf(change);
    const mark = side === "new" && evidence?.marks.get(line);
    return mark ? { line, mark, content: change.content } : [];
  });
  const tokens = withTags(highlighted, marked);
  const tagStop = marked.find(({ mark }) => mark.kind !== "unrun")?.line;
  const renderToken: RenderToken = (token, renderDefault, index) => {
    const line = Number(token.line);
    const mark = token.type === "tag" && evidence?.marks.get(line);
    if (!mark) return renderDefault(token, index);
    const isOpen = detailed.includes(line);
    return (
      <LineTag
        key="tag"
        {...{ line, mark }}
        tabIndex={line === tagStop ? 0 : -1}
        aria-expanded={isOpen}
        onClick={() => setDetailed(isOpen ? detailed.filter((other) => other !== line) : [...detailed, line])}
        onKeyDown={(event) => moveAmongLines(event, "[data-tag]")}
      />
    );
  };

  const widgets = changes.flatMap((change): [string, ReactNode][] => {
    const key = getChangeKey(change);
    const weakenings = findings.filter((finding) => isWeakening(finding) && isAt(change, finding.line));
    const draft = placed.get(change);
    const unnoticed = survivors.filter(({ line }) => isAt(change, line));
    const opened = detailed.find((line) => isAt(change, line));
    const mark = opened && evidence?.marks.get(opened);
    if (weakenings.length + unnoticed.length === 0 && !mark && !draft && editing !== key) return [];
    const widget = (
      <div className="flex flex-col gap-2 border-y p-2 font-sans text-sm">
        {weakenings.map(({ kind, message }, index) => (
          <Notice key={index} tone="hold">
            <Sentence>{`${FINDING_KINDS[kind].label}: ${message}`}</Sentence>
          </Notice>
        ))}
        {unnoticed.map((survivor, index) => (
          <SurvivorNote key={index} survivor={survivor} />
        ))}
        {opened && mark && <LineDetails line={opened} mark={mark} />}
        {comments && (draft || editing === key) && (
          <LineCommentBox
            {...{ file, change, draft, comments }}
            editing={editing === key}
            onEditing={(on) => setEditing(on ? key : null)}
          />
        )}
      </div>
    );
    return [[key, widget]];
  });

  const renderGutter = ({ change, side, renderDefault }: GutterOptions): ReactNode => {
    if (!takesComment(change) || side !== placeOf(change).side)
      return <span className="block px-1.5">{renderDefault()}</span>;
    return (
      <button
        type="button"
        tabIndex={change === tabStop ? 0 : -1}
        aria-label={`Comment on ${side === "old" ? "removed " : ""}line ${placeOf(change).line}`}
        onClick={() => setEditing(getChangeKey(change))}
        onKeyDown={(event) => moveAmongLines(event, ".diff-gutter button")}
        className="group relative block w-full px-1.5 text-right -outline-offset-2"
      >
        {renderDefault()}
        <MessageSquarePlus className="absolute top-0 left-full z-1 hidden size-5 rounded bg-busy p-0.5 text-surface group-focus-visible:block in-[.diff-line:hover]:block" />
      </button>
    );
  };

  // More context joins hunks, and the server counts them in the usual diff.
  const droppable = review?.drop && parsed.modified && parsed.hunks.length > 1 && !sinceReview && !context;
  return (
    <div ref={frame} className="flex flex-col">
      {comments && strays.map((draft, index) => <StrayComment key={index} {...{ draft, comments }} />)}
      {parsed.remarks.length > 0 && (
        <div className="p-2">
          <Notice tone="hold">{parsed.remarks.join("\n")}</Notice>
        </div>
      )}
      {hunks.length === 0 ? (
        <p className="p-4 text-muted">No line has changed.</p>
      ) : (
        <Diff
          diffType="modify"
          // A new or deleted file has only one side.
          viewType={(parsed.modified && layout) || "unified"}
          selectedChanges={sought ? [getChangeKey(sought)] : []}
          widgets={Object.fromEntries(widgets)}
          {...{ hunks, tokens, renderToken, renderGutter }}
        >
          {(shown) =>
            shown.flatMap((hunk, index) => [
              <Decoration key={`header ${index}`}>
                <div className="flex min-h-7 items-center gap-2 bg-page px-1 text-muted">
                  {parsed.modified && (
                    <Button
                      small
                      look="quiet"
                      aria-label="Show more context"
                      title="Show more context"
                      onClick={() => onContext((context ?? 0) + CONTEXT_STEP)}
                    >
                      <UnfoldVertical />
                    </Button>
                  )}
                  <span className="flex-1 truncate first:pl-2">{hunk.content}</span>
                  {context && (
                    <Button small look="quiet" className="font-sans" onClick={() => onContext(undefined)}>
                      Less context
                    </Button>
                  )}
                  {droppable && (
                    <Button small look="quiet" className="font-sans" onClick={() => review.drop?.(file, index)}>
                      Drop this hunk
                    </Button>
                  )}
                </div>
              </Decoration>,
              <Hunk key={index} hunk={hunk} />,
            ])
          }
        </Diff>
      )}
      {below.length > 0 && (
        <Button small look="quiet" className="m-2" onClick={() => setLimit(limit * 3)}>
          Show more ({number(below.length)} lines left{foundBelow.length > 0 && `, with ${foundBelow.join(" and ")}`})
        </Button>
      )}
    </div>
  );
}
