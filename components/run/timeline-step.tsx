import clsx from "clsx";
import {
  ArrowRight,
  Bot,
  CirclePause,
  CircleX,
  Clock,
  Dot,
  Eye,
  FileDiff,
  GitMerge,
  GitPullRequestArrow,
  ListChecks,
  Package,
  Pencil,
  Search,
  ShieldCheck,
  SquareTerminal,
  Undo2,
  User,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { ToolAction } from "@/server/core/views/timeline";
import { capitalize, duration } from "../ui/format";
import type { Step } from "./timeline-lines";

const TOOL_ICONS: Record<ToolAction, LucideIcon> = {
  read: Search,
  edit: Pencil,
  run: SquareTerminal,
  look: Eye,
  conclude: ListChecks,
  ask: User,
};

const ICONS: [RegExp, LucideIcon][] = [
  [/^phase\./, ArrowRight],
  [/^(model|agent|summary|conversation|context|rules|plan|loop)\./, Bot],
  [/^files\./, FileDiff],
  [/^(install|workspace)\./, Package],
  [/^gate\./, ShieldCheck],
  [/^(checkpoint\.opened|run\.(blocked|interrupted))/, CirclePause],
  [/^(checkpoint\.answered|note\.|run\.(created|resumed|cancelled)|branch\.|delivery\.|pictures\.)/, User],
  [/^merge\./, GitMerge],
  [/^pull\./, GitPullRequestArrow],
  [/^undo\./, Undo2],
  [/^turn\./, Clock],
];

/** Quicker steps would only fill the column with zeroes. */
const WORTH_TIMING_MS = 300;

export function TimelineStep({
  step,
  selected,
  onSelect,
}: {
  step: Step;
  selected: boolean;
  onSelect: () => void;
}): ReactNode {
  const { type, title, target, text, failed, durationMs, times, picture } = step;
  const [, eventIcon = Dot] = ICONS.find(([kinds]) => kinds.test(type)) ?? [];
  const Icon = failed ? CircleX : step.action ? TOOL_ICONS[step.action] : eventIcon;
  const green = !failed && (type === "gate.finished" || type === "merge.finished");
  return (
    <button
      type="button"
      aria-current={selected || undefined}
      data-step
      onClick={onSelect}
      className="flex w-full gap-2.5 rounded-md scroll-mt-9 px-2 py-1 text-left -outline-offset-2 hover:bg-page aria-[current]:bg-raised"
    >
      <Icon className={clsx("mt-0.5", failed ? "text-bad" : green ? "text-good" : "text-muted")} />
      <span className="min-w-0 flex-1 wrap-anywhere">
        {type === "phase.entered" ? (
          <>
            <span className="font-semibold">{capitalize(target ?? "")}</span>{" "}
            <span className="text-muted">{title}</span>
          </>
        ) : (
          <>
            <span className={clsx(type === "files.changed" && "font-mono text-xs text-muted")}>{title}</span>{" "}
            {target && <span className="font-mono text-xs text-muted">{target}</span>}
            {times > 1 && <span className="whitespace-nowrap text-muted">({times} times)</span>}
            {text && <span className="block font-mono text-xs leading-5 text-bad">{text}</span>}
            {picture && (
              <img
                src={`/api/images/${picture.blob}`}
                alt={picture.name}
                loading="lazy"
                className="my-1 block h-20 w-32 rounded-md border object-cover object-top"
              />
            )}
          </>
        )}
      </span>
      {durationMs !== null && durationMs >= WORTH_TIMING_MS && (
        <span className="mt-0.5 text-xs whitespace-nowrap text-muted tabular-nums">{duration(durationMs)}</span>
      )}
    </button>
  );
}
