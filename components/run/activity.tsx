import clsx from "clsx";
import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { useAddress } from "../data/use-address";
import { useCaller } from "../data/use-caller";
import type { Timeline } from "../data/use-timeline";
import { onDemand, useModule } from "../ui/on-demand";
import { Overview } from "./overview";
import { TimelineCard } from "./timeline-card";

const StepDetail = onDemand("step-detail", async () => (await import("./step-detail")).StepDetail);

/** The conversation, beside the step that is selected in it or else the run's facts. */
export function Activity({ run, timeline }: { run: RunView; timeline: Timeline }): ReactNode {
  const [params, setParams] = useAddress();
  const step = Number(params.step) || null;
  const NoteForm = useModule("note-form", () => import("./note-form")).data?.NoteForm;
  const mayWrite = useCaller().is("member");
  // Beneath a form or an answer little of the window is left, so the page scrolls and the panes get a window of their own.
  const isPushedDown =
    run.status === "blocked" ||
    run.pull !== undefined ||
    (run.checkpoint ? run.checkpoint.kind !== "merge" : run.answer !== null);
  const closeStep = (): void => {
    // On a phone this also brings the timeline back into view.
    document.querySelector<HTMLElement>("[data-step][aria-current]")?.focus();
    setParams({ step: null, tab: "activity" });
  };
  return (
    <div className={clsx("relative flex-1", isPushedDown ? "lg:min-h-[calc(100dvh-7rem)]" : "lg:min-h-88")}>
      <div className="grid gap-3 lg:absolute lg:inset-0 lg:grid-cols-[minmax(0,4fr)_minmax(0,3fr)] lg:grid-rows-1">
        <TimelineCard run={run} timeline={timeline} selected={step} onSelect={(seq) => setParams({ step: seq })}>
          {mayWrite && NoteForm && <NoteForm run={run} entries={timeline.entries} />}
        </TimelineCard>
        <div
          key={step}
          role="group"
          aria-label="Details"
          tabIndex={0}
          className="relative min-w-0 rounded-lg lg:overflow-y-auto"
        >
          {step === null ? (
            <Overview run={run} />
          ) : (
            <StepDetail runId={run.id} seq={step} isOutside={Boolean(run.task.agent)} onClose={closeStep} />
          )}
        </div>
      </div>
    </div>
  );
}
