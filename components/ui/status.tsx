import clsx from "clsx";
import {
  Ban,
  CirclePause,
  CircleX,
  Clock,
  GitBranch,
  GitMerge,
  GitPullRequestArrow,
  GitPullRequestClosed,
  LoaderCircle,
  MessageCircle,
  OctagonAlert,
  Undo2,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { PullStatus } from "@/server/core/model/forge";
import type { Status } from "@/server/core/run/events";
import { statusWord } from "@/server/core/views/status";

export type Tone = "good" | "bad" | "hold" | "busy" | "neutral";

export const SOFT: Record<Tone, string> = {
  good: "bg-good-soft text-good",
  bad: "bg-bad-soft text-bad",
  hold: "bg-hold-soft text-hold",
  busy: "bg-busy-soft text-busy",
  neutral: "bg-raised text-muted",
};

export const STATUS_LOOKS: Record<Status, [LucideIcon, Tone]> = {
  queued: [Clock, "neutral"],
  working: [LoaderCircle, "busy"],
  waiting_approval: [CirclePause, "hold"],
  blocked: [OctagonAlert, "hold"],
  done: [GitMerge, "good"],
  failed: [CircleX, "bad"],
  cancelled: [Ban, "neutral"],
};

export const PULL_LOOKS: Record<PullStatus, [LucideIcon, Tone]> = {
  open: [GitPullRequestArrow, "busy"],
  merged: [GitMerge, "good"],
  closed: [GitPullRequestClosed, "neutral"],
};

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span
      className={clsx(
        "inline-flex h-5.5 shrink-0 items-center gap-1 rounded-full px-2 text-xs font-medium whitespace-nowrap",
        SOFT[tone],
      )}
    >
      {children}
    </span>
  );
}

export function StatusIcon({ status }: { status: Status }): ReactNode {
  const [Icon] = STATUS_LOOKS[status];
  return <Icon className={clsx("size-3.5", status === "working" && "motion-safe:animate-spin")} />;
}

export function StatusBadge({ run }: { run: Parameters<typeof statusWord>[0] }): ReactNode {
  const isAnswered = run.kind === "question" && run.status === "done";
  const isSentBack = run.reason === "revised";
  const [pullIcon, pullTone] = run.pullRequest && run.status === "done" ? PULL_LOOKS[run.pullRequest.state] : [];
  const usual = run.delivered ? GitBranch : isAnswered || isSentBack ? MessageCircle : null;
  const Icon = run.undone ? Undo2 : (pullIcon ?? usual);
  return (
    <Badge tone={run.undone || isSentBack ? "neutral" : (pullTone ?? STATUS_LOOKS[run.status][1])}>
      {Icon ? <Icon className="size-3.5" /> : <StatusIcon status={run.status} />}
      {statusWord(run)}
    </Badge>
  );
}
