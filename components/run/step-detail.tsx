import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useEffect, useRef, useState, type ReactNode } from "react";
import { MOST_RECORDED_FAULTS } from "@/server/core/base/size-limits";
import { dollars, firstLine } from "@/server/core/base/text";
import { callInput, partText } from "@/server/core/model/conversation";
import type { RunEvent } from "@/server/core/run/events";
import { describeEvent } from "@/server/core/views/timeline";
import { api, queryClient } from "../data/api";
import { FailedTests, TypeErrors } from "../review/faults";
import { VerdictView } from "../review/verdict-view";
import { Button } from "../ui/button";
import { Fold } from "../ui/form";
import { capitalize, describeTokens, number } from "../ui/format";
import { Card } from "../ui/layout";
import { Key, useShortcut } from "../ui/shortcut";
import { Loaded } from "../ui/states";
import { Block, Pre } from "../ui/text";
import { FIRST_MESSAGES, PromptModal } from "./prompt-modal";
import { StepFacts } from "./step-facts";

const TITLES: Partial<Record<RunEvent["type"], string>> = {
  "workspace.prepared": "The base is ready",
  "phase.entered": "A new phase",
  "files.changed": "Changed files",
  "model.failed": "The request failed",
  "agent.served": "The request failed",
  "loop.noticed": "A hint about a loop",
  "note.added": "Told the agent",
  "note.sent": "From a person",
  "conversation.opened": "The conversation begins",
  "conversation.continued": "Told the agent what to do next",
  "conversation.compacted": "Compacted the conversation",
  "context.retrieved": "The planned files",
  "rules.shown": "The rules of a folder",
  "plan.submitted": "The plan",
  "run.blocked": "Blocked",
  "run.failed": "Failed",
};

/** An outside agent puts its own prompts together, so there are none to show. */
export function StepDetail({
  runId,
  seq,
  isOutside,
  onClose,
}: {
  runId: string;
  seq: number;
  isOutside: boolean;
  onClose: () => void;
}): ReactNode {
  const query = useQuery(api.runs.step.queryOptions({ runId, seq }, { staleTime: Infinity }));
  const [showsPrompt, setShowsPrompt] = useState(false);
  const event = query.data?.event;
  const fromModel = !isOutside && /^(model|tool)\./.test(event?.type ?? "");

  // The server's first prompt has it load the agent's tools, and that moment is better spent while the step is read.
  useEffect(() => {
    const prompt = api.runs.prompt.queryOptions({ runId, seq, most: FIRST_MESSAGES }, { staleTime: Infinity });
    if (fromModel) void queryClient.prefetchQuery(prompt);
  }, [fromModel, runId, seq]);

  // On a narrow screen this pane is below the timeline.
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (matchMedia("(width < 64rem)").matches) top.current?.scrollIntoView({ block: "nearest" });
  }, []);

  useShortcut("Escape", onClose);

  const actions = (
    <>
      {fromModel && (
        <Button small shortcut="p" className="text-ink" onClick={() => setShowsPrompt(true)}>
          Show the prompt
        </Button>
      )}
      <Button small look="quiet" aria-label="Close the step" aria-keyshortcuts="Escape" onClick={onClose}>
        <X />
      </Button>
      <span className="-ml-3 flex">
        <Key>esc</Key>
      </span>
    </>
  );
  return (
    <div ref={top} className="min-w-0 wrap-anywhere">
      <Card title={event ? titleOf(event) : "Step"} aside={actions}>
        <Loaded query={query}>
          {({ input }) => event && <EventBody event={event} input={input} isOutside={isOutside} />}
        </Loaded>
      </Card>
      {showsPrompt && <PromptModal runId={runId} seq={seq} onClose={() => setShowsPrompt(false)} />}
    </div>
  );
}

/** As its line in the timeline names it, unless that line is a message which the pane gives whole. */
function titleOf(event: RunEvent): string {
  const { title, target } = describeEvent(event);
  return TITLES[event.type] ?? (firstLine([title, target].filter(Boolean).join(" "), 60) || "Step");
}

/** Each argument on its own, so that code in one reads as code and not as an escaped string. */
function Arguments({ input }: { input: string }): ReactNode {
  const parsed = callInput({ input });
  if (typeof parsed !== "object" || parsed === null) return <Block title="Arguments">{input}</Block>;
  return Object.entries(parsed).map(([name, value]) => (
    <Block key={name} title={name}>
      {typeof value === "string" ? value : JSON.stringify(value, null, 2)}
    </Block>
  ));
}

function EventBody({
  event,
  input,
  isOutside,
}: {
  event: RunEvent;
  input: string | null;
  isOutside: boolean;
}): ReactNode {
  switch (event.type) {
    case "tool.finished":
      return (
        <>
          {[event.typeErrors, event.failedTests].some((faults) => faults?.length === MOST_RECORDED_FAULTS) && (
            <p className="text-muted">Only the first {MOST_RECORDED_FAULTS} were recorded.</p>
          )}
          <TypeErrors errors={event.typeErrors ?? []} />
          <FailedTests tests={event.failedTests ?? []} />
          {event.picture && (
            <a href={`/api/images/${event.picture.blob}`} target="_blank" className="self-start">
              <img src={`/api/images/${event.picture.blob}`} alt={event.picture.name} className="rounded-md border" />
            </a>
          )}
          {input !== null && <Arguments input={input} />}
          {isOutside && input === null && event.target && <Block title="Call">{event.target}</Block>}
          <Block title={isOutside ? "Result" : "What the model was told"}>{event.output || "None."}</Block>
        </>
      );
    case "tool.stopped":
      return (
        <>
          <p>
            It was stopped before it finished, so its output {isOutside ? "was" : "and any change that it made were"}{" "}
            not kept.
          </p>
          {input !== null && <Arguments input={input} />}
        </>
      );
    case "model.replied":
      return (
        <>
          <p className="text-muted">
            {event.usage
              ? `${describeTokens(event.usage, number)} · ${dollars(event.cost?.usd ?? null)}`
              : "The provider reported no usage."}
          </p>
          {event.parts.filter(partText).map((part, index) => (
            <Block key={index} title={capitalize(part.type.replace("-", " "))}>
              {partText(part)}
            </Block>
          ))}
        </>
      );
    case "gate.finished":
      return (
        <>
          <VerdictView verdict={event.verdict} details={event} />
          {event.feedback && (
            <Fold title="What the model is told">
              <Pre label="Feedback">{event.feedback}</Pre>
            </Fold>
          )}
        </>
      );
    case "install.finished":
      return (
        <>
          {event.scripts && <Block title="Install scripts">{event.scripts}</Block>}
          <Block title="Output">{event.output || "None."}</Block>
        </>
      );
    default:
      return (
        <>
          <StepFacts event={event} />
          <Fold title="As it is recorded">
            <Pre label="The event">{JSON.stringify(event, null, 2)}</Pre>
          </Fold>
        </>
      );
  }
}
