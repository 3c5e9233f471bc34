import clsx from "clsx";
import { Bot, User } from "lucide-react";
import type { ReactNode } from "react";
import { Markdown } from "../ui/markdown";
import { Prose } from "../ui/text";
import { Attachments } from "./attachments";
import type { Step } from "./timeline-lines";

/** A step in which someone speaks. Its words are no part of its button, so that they can be selected. */
export function TimelineMessage({
  step: { type, title, said, thought, attachments },
  selected,
  onSelect,
}: {
  step: Step;
  selected: boolean;
  onSelect: () => void;
}): ReactNode {
  const isPerson = said?.by === "person";
  const opens = {
    type: "button",
    "data-step": true,
    "aria-current": selected || undefined,
    onClick: onSelect,
  } as const;
  const isNote = type === "model.replied" || type === "agent.said";
  return (
    <div
      className={clsx(
        "flex items-start gap-2.5 rounded-md px-2 [&_button]:scroll-mt-10",
        isPerson ? "my-1.5 bg-busy-soft py-2" : "py-1",
        selected && (isPerson ? "ring ring-busy ring-inset" : "bg-raised"),
      )}
    >
      {isNote ? (
        <button {...opens} aria-label="Open this reply" className="-m-1 -mt-0.5 p-1 text-muted hover:text-ink">
          <Bot />
        </button>
      ) : isPerson ? (
        <User className="mt-0.5 text-busy" />
      ) : (
        <Bot className="mt-0.5 text-muted" />
      )}
      <div className="flex min-w-0 flex-1 flex-col gap-0.5">
        {!isNote && (
          <button
            {...opens}
            className={clsx("self-start text-left font-semibold hover:underline", isPerson && "text-busy")}
          >
            {title}
          </button>
        )}
        {thought && (
          <div className="line-clamp-6 text-muted">
            <Markdown>{thought}</Markdown>
          </div>
        )}
        {said && (isPerson ? <Prose>{said.text}</Prose> : <Markdown>{said.text}</Markdown>)}
        <Attachments files={attachments} />
      </div>
    </div>
  );
}
