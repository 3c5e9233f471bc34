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
  return (
    <div className="grid items-start gap-4 lg:grid-cols-[minmax(0,4fr)_minmax(0,3fr)]">
      <TimelineCard run={run} timeline={timeline} selected={step} onSelect={(seq) => setParams({ step: seq })}>
        {mayWrite && NoteForm && <NoteForm run={run} />}
      </TimelineCard>
      {step === null ? (
        <Overview run={run} />
      ) : (
        <StepDetail key={step} runId={run.id} seq={step} onClose={() => setParams({ step: null, tab: "activity" })} />
      )}
    </div>
  );
}
