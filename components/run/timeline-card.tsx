import { useMemo, useState, type ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import type { Timeline } from "../data/use-timeline";
import { Button } from "../ui/button";
import { Checkbox, Fold } from "../ui/form";
import { Card } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";
import { useFollowing } from "../ui/use-following";
import { LiveLine } from "./live-line";
import { describeReads, sectionsOf, type Step } from "./timeline-lines";
import { TimelineMessage } from "./timeline-message";
import { TimelineStep } from "./timeline-step";

const BEFORE_ATTEMPTS: Record<RunView["kind"], string> = {
  task: "Setting up and planning",
  question: "Looking into it",
  review: "Checking the branch",
  undo: "Checking the revert",
};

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

  const following = useFollowing();

  const show = (step: Step): ReactNode => {
    const Kind = (step.said ?? step.thought ?? step.attachments) ? TimelineMessage : TimelineStep;
    return <Kind key={step.seq} step={step} selected={step.seq === selected} onSelect={() => onSelect(step.seq)} />;
  };
  return (
    <Card
      flush
      className="lg:sticky lg:top-4"
      title="Timeline"
      aside={<Checkbox label="Errors only" checked={errorsOnly} onChange={setErrorsOnly} />}
    >
      <div ref={following} className="max-h-[max(26rem,calc(100dvh-29rem))] overflow-y-auto">
        <div className="px-2 pb-2">
          {loadEarlier && (
            <Button small look="quiet" className="mt-2 w-full" onClick={loadEarlier}>
              Show earlier steps
            </Button>
          )}
          <Loaded query={query}>
            {() =>
              sections.map(({ attempt, lines }) => (
                <div key={attempt}>
                  <h3 className="sticky top-0 z-1 bg-surface px-2 pt-2.5 pb-1 text-xs font-semibold tracking-wide text-muted uppercase">
                    {attempt > 0 ? `Attempt ${attempt}` : BEFORE_ATTEMPTS[run.kind]}
                  </h3>
                  {lines.map((line) =>
                    line.length === 1 ? (
                      show(line[0])
                    ) : (
                      <div key={line[0].seq} className="px-2 py-1">
                        <Fold
                          title={
                            <span className="pl-1.5 font-normal wrap-anywhere text-ink">{describeReads(line)}</span>
                          }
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
          <LiveLine run={run} live={live} />
        </div>
      </div>
      {children}
    </Card>
  );
}
