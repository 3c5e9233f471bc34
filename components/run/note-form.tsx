import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useRef, type ReactNode } from "react";
import { hasEnded } from "@/server/core/run/state";
import type { TimelineEntry } from "@/server/core/views/timeline";
import type { RunView } from "@/server/core/views/view";
import { Composer } from "../compose/composer";
import { addToDraft, useMessage } from "../compose/use-message";
import { client, showRun } from "../data/api";
import { keepDraft, useKeptDraft } from "../data/use-stored";
import { followUpDraft } from "../new-task/follow-up";
import { Button } from "../ui/button";
import { Form } from "../ui/form";
import { Key, useShortcut } from "../ui/shortcut";
import { useLeftWords, useTypingOn, wasSent } from "./left-words";

const WAYS = {
  note: { verb: "Send", why: null },
  revise: { verb: "Request changes with it", why: "The agent has handed over its work." },
  resume: { verb: "Resume with it", why: "The run has stopped." },
  handOver: { verb: "Hand it to the agent", why: "The run waits for its pull request." },
  followUp: { verb: "Follow up with it", why: "The run has ended." },
  none: { verb: "Send", why: "The agent is not at work. You can send it once the run waits or ends." },
};

/** How words can still reach an agent, now that the run may have moved on from under them. */
function wayOf({ takesNotes, checkpoint, status, phase, pull }: RunView): keyof typeof WAYS {
  if (takesNotes) return "note";
  if (checkpoint?.kind === "merge" || checkpoint?.kind === "plan") return "revise";
  if (pull?.mayHandOver) return "handOver";
  if (status === "blocked" && phase !== "commit") return "resume";
  return hasEnded(status) ? "followUp" : "none";
}

export function NoteForm({ run, entries }: { run: RunView; entries: readonly TimelineEntry[] }): ReactNode {
  const router = useRouter();
  const draft = `note:${run.id}`;
  const message = useMessage(draft);
  const isWriting = useKeptDraft(draft) !== null;
  useLeftWords(run, entries, message);
  const setText = (next: string): void => {
    message.setText(next);
    // Whoever empties the box to start again must not lose it, and with it the focus.
    if (!next && !run.takesNotes) keepDraft(draft, "", "tab");
  };
  const way = wayOf(run);
  const { text, files: attachments } = message;
  const send = useMutation({
    mutationFn(): Promise<RunView> {
      if (way === "resume") return client.runs.resume.mutate({ runId: run.id, note: text, attachments });
      if (way === "handOver") return client.pulls.handOver.mutate({ runId: run.id, keys: [], note: text, attachments });
      if (way === "revise" && run.checkpoint)
        return client.runs.answer.mutate({
          checkpointId: run.checkpoint.id,
          decision: "revise",
          note: text,
          attachments,
        });
      return client.runs.note.mutate({ runId: run.id, text, attachments });
    },
    onSuccess(view) {
      message.clear();
      showRun(view);
    },
  });
  const box = useRef<HTMLDivElement>(null);
  useTypingOn(message, box);
  useShortcut("w", () => box.current?.querySelector("textarea")?.focus());
  const followUp = async (): Promise<void> => {
    await addToDraft(followUpDraft(run), message);
    message.discard();
    router.push(`/new?follow=${run.id}`);
  };
  // It stays while it holds anything, so that a run which moves on doesn't take a half-written note with it.
  if (!run.takesNotes && !text && !isWriting && attachments.length === 0) return null;
  const { verb, why } = WAYS[way];
  return (
    <div ref={box} className="flex flex-col gap-1 border-t p-2">
      <div className="flex items-center justify-between gap-2 pl-1 empty:hidden">
        {why && (
          <>
            <p role="status" className="text-hold">
              <span className="font-medium">
                {wasSent(text, entries) ? "These words have been sent already." : "This note was not sent."}
              </span>{" "}
              {why}
            </p>
            <Button small look="quiet" onClick={message.discard}>
              Discard the note
            </Button>
          </>
        )}
      </div>
      <Form onSubmit={() => (way === "followUp" ? void followUp() : way !== "none" && send.mutate())}>
        <Composer
          bare
          rows={1}
          message={{ ...message, setText }}
          place={{ runId: run.id }}
          label="Note for the agent"
          placeholder="Send the agent a note"
          error={send.error}
          send={
            <>
              <span aria-hidden className="mr-2 flex items-center gap-1 text-xs text-muted max-lg:hidden">
                Write <Key>w</Key>
              </span>
              <Button small type="submit" look="primary" busy={send.isPending} disabled={way === "none"}>
                {verb}
              </Button>
            </>
          }
        />
      </Form>
    </div>
  );
}
