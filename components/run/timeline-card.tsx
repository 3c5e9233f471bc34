import { LoaderCircle } from "lucide-react";
import { useLayoutEffect, useMemo, useRef, useState, type ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import type { Timeline } from "../data/use-timeline";
import { Button } from "../ui/button";
import { Checkbox, Fold } from "../ui/form";
import { Card } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";
import { Elapsed } from "../ui/text";
import { describeReads, sectionsOf, type Step } from "./timeline-lines";
import { TimelineStep } from "./timeline-step";

const NEAR_THE_END_PX = 40;

export function TimelineCard({
  run,
  timeline: { query, entries, live, loadEarlier },
  selected,
  onSelect,
  children,
}: {
  run: RunView;
  timeline: Timeline;
  selected: number | null;
  onSelect: (seq: number) => void;
  children: ReactNode;
}): ReactNode {
  const [errorsOnly, setErrorsOnly] = useState(false);
  const sections = useMemo(
    () => sectionsOf(entries, run.attemptStarts, errorsOnly),
    [entries, run.attemptStarts, errorsOnly],
  );

  // It follows new events until the reader scrolls up, and again once they are back at the end.
  const list = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  const lastTop = useRef(0);
  useLayoutEffect(() => {
    if (follows.current) list.current?.scrollTo({ top: list.current.scrollHeight });
  }, [sections, live, run.activity]);

  const show = (step: Step): ReactNode => (
    <TimelineStep key={step.seq} step={step} selected={step.seq === selected} onSelect={() => onSelect(step.seq)} />
  );
  return (
    <Card
      flush
      className="lg:sticky lg:top-4"
      title="Timeline"
      aside={<Checkbox label="Errors only" checked={errorsOnly} onChange={setErrorsOnly} />}
    >
      <div
        ref={list}
        className="max-h-[max(26rem,calc(100dvh-25rem))] overflow-y-auto px-2 pb-2"
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          const atTheEnd = scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX;
          follows.current = atTheEnd || (follows.current && scrollTop >= lastTop.current);
          lastTop.current = scrollTop;
        }}
      >
        {loadEarlier && (
          <Button small look="quiet" className="mt-2 w-full" onClick={loadEarlier}>
            Show earlier steps
          </Button>
        )}
        <Loaded query={query}>
          {() =>
            sections.map(({ attempt, lines }) => (
              <div key={attempt}>
                <h3 className="sticky top-0 bg-surface px-2 pt-2.5 pb-1 text-xs font-semibold tracking-wide text-muted uppercase">
                  {attempt > 0
                    ? `Attempt ${attempt}`
                    : run.kind === "task"
                      ? "Setting up and planning"
                      : `Checking the ${run.undoes ? "revert" : "branch"}`}
                </h3>
                {lines.map((line) =>
                  line.length === 1 ? (
                    show(line[0])
                  ) : (
                    <div key={line[0].seq} className="px-2 py-1">
                      <Fold
                        title={<span className="pl-1.5 font-normal wrap-anywhere text-ink">{describeReads(line)}</span>}
                      >
                        {line.map(show)}
                      </Fold>
                    </div>
                  ),
                )}
              </div>
            ))
          }
        </Loaded>
        {errorsOnly && sections.length === 0 && <Empty title="No step has failed" />}
        {run.activity && (
          <div className="flex gap-2.5 px-2 py-1.5">
            <LoaderCircle className="mt-0.5 text-busy motion-safe:animate-spin" />
            <p className="min-w-0 flex-1 wrap-anywhere whitespace-pre-wrap text-muted">{live ?? `${run.activity}…`}</p>
            <span title="Since the last step" className="mt-0.5 text-xs whitespace-nowrap text-muted tabular-nums">
              <Elapsed since={run.updatedAt} />
            </span>
          </div>
        )}
      </div>
      {children}
    </Card>
  );
}
