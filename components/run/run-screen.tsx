"use client";

import { useQuery } from "@tanstack/react-query";
import { useParams } from "next/navigation";
import { Tabs } from "radix-ui";
import { useEffect, useEffectEvent, type ReactNode } from "react";
import { firstLine } from "@/server/core/base/text";
import { isUnreadable } from "@/server/core/model/damage";
import type { RunView } from "@/server/core/views/view";
import { api } from "../data/api";
import { useAddress } from "../data/use-address";
import { useCaller } from "../data/use-caller";
import { useKeptDraft } from "../data/use-stored";
import { useTimeline, type Timeline } from "../data/use-timeline";
import { PageTitle } from "../shell/page-title";
import { Gone, isGone } from "../storage/gone";
import { number } from "../ui/format";
import { onDemand, useModule } from "../ui/on-demand";
import { Key, useShortcut } from "../ui/shortcut";
import { Loaded, Notice } from "../ui/states";
import { Badge } from "../ui/status";
import { useStrayWords } from "../ui/stray-typing";
import { Activity } from "./activity";
import { BranchNotice, ChecksNotice, ConflictsCard, FeedbackCard } from "./notices";
import { Progress } from "./progress";
import { RunHeader } from "./run-header";

const CheckpointPanel = onDemand(
  "checkpoint-panel",
  async () => (await import("../checkpoints/checkpoint-panel")).CheckpointPanel,
);
const Changes = onDemand("changes", async () => (await import("../review/changes")).Changes);
const DamageNotice = onDemand("damage", async () => (await import("../storage/damage")).DamageNotice);
const UnreadableRun = onDemand("unreadable", async () => (await import("../storage/damage")).UnreadableRun);
const Answered = onDemand("answered", async () => (await import("../questions/answered")).Answered);
const QuestionsCard = onDemand("questions", async () => (await import("../questions/about-run")).QuestionsCard);
const ReplyCard = onDemand("reply", async () => (await import("../questions/about-run")).ReplyCard);
const AskModal = onDemand("ask", async () => (await import("../questions/about-run")).AskModal);
const FileModal = onDemand("cited-file", async () => (await import("../questions/file-modal")).FileModal);
const PullCard = onDemand("pull-card", async () => (await import("../pull/pull-card")).PullCard);
const RepliesCard = onDemand("replies", async () => (await import("../pull/replies-card")).RepliesCard);
const StopPanel = onDemand("stop-panel", async () => (await import("./stop-panel")).StopPanel);

const TAB =
  "-mb-px flex h-9 items-center gap-1.5 border-b-2 border-transparent font-medium text-muted hover:text-ink " +
  "data-[state=active]:border-ink data-[state=active]:text-ink";

export function RunScreen(): ReactNode {
  const { id } = useParams<{ id: string }>();
  return <LoadRun key={id} runId={id} />;
}

/** Asks for the run and its timeline at the same time. */
function LoadRun({ runId }: { runId: string }): ReactNode {
  const query = useQuery(api.runs.get.queryOptions({ runId }));
  const timeline = useTimeline(runId);
  if (isGone(query.error)) return <Gone id={runId} what="run" error={query.error} />;
  if (query.data && isUnreadable(query.data)) return <UnreadableRun run={query.data} />;
  return (
    <>
      <PageTitle text={firstLine(query.data?.goal ?? "Run", 60)} />
      <Loaded query={query}>{(run) => <RunPage run={run} timeline={timeline} />}</Loaded>
    </>
  );
}

function RunPage({ run, timeline }: { run: RunView; timeline: Timeline }): ReactNode {
  const [{ ask, source, lines, step, tab: chosen }, setParams] = useAddress();
  const isWriting = useKeptDraft(`note:${run.id}`) !== null;
  const awaitsReview = run.checkpoint?.kind === "merge";
  // Until a person chooses, the page shows what the run needs of them. It doesn't move away from under their typing.
  const usual = awaitsReview && !step && !isWriting ? "changes" : "activity";
  const tab = chosen === "changes" || chosen === "activity" ? chosen : usual;
  const review = (): void => setParams({ tab: "changes", step: null });
  return (
    // On a laptop the page fills the window beneath the site's header, and the panes share what is left of it.
    <div className="flex flex-col gap-3 lg:-my-4 lg:min-h-[calc(100dvh-4.875rem)]">
      <RunHeader run={run} onReview={awaitsReview && tab !== "changes" ? review : null} />
      {run.damage && <DamageNotice run={run} />}
      {run.kind === "question" && run.status === "done" ? (
        <Answered run={run} timeline={timeline} />
      ) : (
        <Work run={run} timeline={timeline} tab={tab} />
      )}
      {ask && <AskModal run={run} onClose={() => setParams({ ask: null })} />}
      {source && (
        <FileModal
          runId={run.id}
          path={source}
          lines={lines}
          onClose={() => setParams({ source: null, lines: null })}
        />
      )}
    </div>
  );
}

/** It usually shows nothing, so nothing stands in for it while it loads. */
function IfNoWorker(): ReactNode {
  const NoWorkerNotice = useModule("workers", () => import("../team/workers-screen")).data?.NoWorkerNotice;
  return NoWorkerNotice && <NoWorkerNotice />;
}

function Work({ run, timeline, tab }: { run: RunView; timeline: Timeline; tab: string }): ReactNode {
  const { inTeam, is } = useCaller();
  const [, setParams] = useAddress();
  useShortcut("t", () => setParams({ tab: "activity" }));
  useShortcut("c", () => setParams({ tab: "changes" }));
  // Words that have lost their box go on in the note's, which is on that tab.
  const isTypingOn = useStrayWords() !== null;
  const showNote = useEffectEvent(() => tab === "activity" || setParams({ tab: "activity" }));
  useEffect(() => {
    if (isTypingOn) showNote();
  }, [isTypingOn]);
  // What a pull request needs of a person is asked on its own card.
  const isStopped = run.status === "blocked" && run.stop?.reason !== "pull_request";
  return (
    <>
      <Progress
        run={run}
        latest={timeline.entries.findLast(
          ({ type, title }) =>
            title && type !== "run.interrupted" && type !== "run.requeued" && type !== "question.asked",
        )}
      />
      {inTeam && run.status === "queued" && <IfNoWorker />}
      {run.checkpoint && run.checkpoint.kind !== "merge" && (
        <CheckpointPanel key={run.checkpoint.id} run={run} checkpoint={run.checkpoint} />
      )}
      <fieldset disabled={!is("member")} className="flex min-w-0 flex-col gap-4 empty:hidden">
        {isStopped && !is("member") && <Notice tone="neutral">Resuming it takes the role member.</Notice>}
        {isStopped && <StopPanel run={run} />}
        <BranchNotice run={run} />
      </fieldset>
      {run.pull && <PullCard run={run} pull={run.pull} />}
      <ChecksNotice run={run} />
      <ConflictsCard run={run} />
      <FeedbackCard run={run} />
      {run.checkpoint?.kind === "merge" && run.pull?.round && <RepliesCard run={run} />}
      {run.checkpoint?.kind === "merge" && run.answer !== null && <ReplyCard run={run} />}
      {run.questions.length > 0 && <QuestionsCard run={run} />}
      {run.kind === "question" ? (
        <Activity run={run} timeline={timeline} />
      ) : (
        <Tabs.Root
          value={tab}
          onValueChange={(chosen) => setParams({ tab: chosen })}
          className="-mt-2 flex flex-1 flex-col"
        >
          <Tabs.List aria-label="Views of the run" className="mb-3 flex gap-5 border-b">
            <Tabs.Trigger value="activity" aria-keyshortcuts="t" className={TAB}>
              Activity
              <Key>t</Key>
            </Tabs.Trigger>
            <Tabs.Trigger value="changes" aria-keyshortcuts="c" className={TAB}>
              Changes
              <Badge>{number(run.files.length)}</Badge>
              <Key>c</Key>
            </Tabs.Trigger>
          </Tabs.List>
          <Tabs.Content value="activity" tabIndex={-1} className="flex flex-1 flex-col outline-none">
            <Activity run={run} timeline={timeline} />
          </Tabs.Content>
          <Tabs.Content value="changes" tabIndex={-1} className="outline-none">
            <Changes run={run} />
          </Tabs.Content>
        </Tabs.Root>
      )}
    </>
  );
}
