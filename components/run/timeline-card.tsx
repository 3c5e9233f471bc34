import { useQuery } from "@tanstack/react-query";
import { ArrowDown } from "lucide-react";
import { useMemo, useRef, useState, type ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { api } from "../data/api";
import { useAddress } from "../data/use-address";
import type { Timeline } from "../data/use-timeline";
import { Button } from "../ui/button";
import { Checkbox, Fold } from "../ui/form";
import { Key, useShortcut } from "../ui/shortcut";
import { Empty, Loaded, Refusal } from "../ui/states";
import { useFollowing } from "../ui/use-following";
import { LiveLine } from "./live-line";
import { describeReads, onPull, sectionsOf, type Section, type Step } from "./timeline-lines";
import { TimelineMessage } from "./timeline-message";
import { TimelineStep } from "./timeline-step";

const BEFORE_ATTEMPTS: Record<RunView["kind"], string> = {
  task: "Setting up and planning",
  question: "Looking into it",
  review: "Checking the branch",
  undo: "Checking the revert",
};

const FAR_FROM_THE_END_PX = 120;

interface Selection {
  selected: number | null;
  onSelect: (seq: number) => void;
}

/** Opens the step after or before the selected one. With none selected, it begins at the latest. */
function moveSelection(card: HTMLElement | null, by: 1 | -1): void {
  const steps = [...(card?.querySelectorAll<HTMLElement>("[data-step]") ?? [])].filter((step) => step.offsetParent);
  const selected = steps.findIndex((step) => step.ariaCurrent);
  const next = selected < 0 ? steps.at(-1) : steps[selected + by];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
  next?.click();
}

export function TimelineCard({
  run,
  timeline: { query, entries, live, loadEarlier, earlierError },
  children,
  ...selection
}: Selection & { run: RunView; timeline: Timeline; children: ReactNode }): ReactNode {
  const [{ errors }, setParams] = useAddress();
  const errorsOnly = errors !== undefined;
  const setErrorsOnly = (only: boolean): void => setParams({ errors: only ? 1 : null });
  // The filter covers the whole run, of which only the end has been loaded.
  const before = entries[0]?.seq ?? 1;
  const needsFailures = errorsOnly && before > 1;
  const failures = useQuery(
    api.runs.failures.queryOptions({ runId: run.id, before }, { enabled: needsFailures, staleTime: Infinity }),
  );
  const vouches = run.delivery?.pull?.existing?.isReviewed;
  const sections = useMemo(() => {
    const all = [...((needsFailures && failures.data) || []), ...entries];
    return sectionsOf(
      vouches === undefined ? all : all.map((entry) => onPull(entry, vouches)),
      run.attemptStarts,
      errorsOnly,
    );
  }, [needsFailures, failures.data, entries, vouches, run.attemptStarts, errorsOnly]);

  const card = useRef<HTMLElement>(null);
  const end = useRef<HTMLDivElement>(null);
  const following = useFollowing();
  const [isFarUp, setIsFarUp] = useState(false);
  useShortcut("e", () => setErrorsOnly(!errorsOnly));
  useShortcut("j", () => moveSelection(card.current, 1));
  useShortcut("k", () => moveSelection(card.current, -1));

  return (
    <section ref={card} aria-label="Timeline" className="flex min-h-0 min-w-0 flex-col rounded-lg border bg-surface">
      <h2 className="sr-only">Timeline</h2>
      <div className="relative flex min-h-0 flex-1 flex-col">
        <div className="absolute top-2 right-5 z-2 flex items-center gap-1.5 text-muted">
          <span className="mr-3 flex items-center gap-1 text-xs max-lg:hidden" aria-hidden>
            Steps <Key>j</Key> <Key>k</Key>
          </span>
          <Checkbox label="Errors only" aria-keyshortcuts="e" checked={errorsOnly} onChange={setErrorsOnly} />
          <Key>e</Key>
        </div>
        <div
          ref={following}
          onScroll={({ currentTarget: box }) =>
            setIsFarUp(box.scrollHeight - box.scrollTop - box.clientHeight > FAR_FROM_THE_END_PX)
          }
          className="relative flex-1 overflow-y-auto rounded-lg max-lg:max-h-[70dvh]"
        >
          <div className="px-2 pb-2">
            {/* The switch lies over this bar, and so does the heading of whichever attempt is in view. */}
            <div className="sticky top-0 z-1 -mx-2 -mb-9 h-9 bg-surface shadow-[0_1px_0_var(--color-line)]" />
            {loadEarlier && !errorsOnly && (
              <div className="pt-9">
                <Button small look="quiet" className="w-full" onClick={loadEarlier}>
                  Show earlier steps
                </Button>
                <Refusal error={earlierError} />
              </div>
            )}
            <Loaded query={needsFailures ? failures : query}>
              {() =>
                sections.length > 0 ? (
                  sections.map((section) => <Attempt key={section.attempt} run={run} {...section} {...selection} />)
                ) : (
                  <Empty title={errorsOnly ? "No step has failed" : "No steps to show here"} />
                )
              }
            </Loaded>
            <LiveLine run={run} live={live} />
            <div ref={end} className="scroll-mb-2" />
          </div>
        </div>
        {isFarUp && (
          <Button
            small
            className="absolute right-5 bottom-2 z-2"
            onClick={() => end.current?.scrollIntoView({ block: "nearest" })}
          >
            <ArrowDown />
            Latest
          </Button>
        )}
      </div>
      {children}
    </section>
  );
}

function Attempt({ run, attempt, lines, selected, onSelect }: Section & Selection & { run: RunView }): ReactNode {
  const show = (step: Step): ReactNode => {
    const Kind = (step.said ?? step.thought ?? step.attachments) ? TimelineMessage : TimelineStep;
    return <Kind key={step.seq} step={step} selected={step.seq === selected} onSelect={() => onSelect(step.seq)} />;
  };
  return (
    <div>
      <h3 className="sticky top-0 z-1 bg-surface px-2 text-xs leading-9 font-semibold tracking-wide text-muted uppercase">
        {attempt > 0 ? `Attempt ${attempt}` : BEFORE_ATTEMPTS[run.kind]}
      </h3>
      {lines.map((line) =>
        line.length === 1 ? (
          show(line[0])
        ) : (
          <div key={line[0].seq} className="px-2 py-0.5">
            <Fold
              open={line.some(({ seq }) => seq === selected)}
              title={<span className="pl-1.5 font-normal wrap-anywhere text-ink">{describeReads(line)}</span>}
            >
              {line.map(show)}
            </Fold>
          </div>
        ),
      )}
    </div>
  );
}
