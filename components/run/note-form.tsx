import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { hasEnded } from "@/server/core/run/state";
import type { RunView } from "@/server/core/views/view";
import { Composer } from "../compose/composer";
import { addToDraft, useMessage, type Message } from "../compose/use-message";
import { api, showRun } from "../data/api";
import { followUpDraft } from "../new-task/follow-up";
import { Button } from "../ui/button";
import { Form } from "../ui/form";

export function NoteForm({ run }: { run: RunView }): ReactNode {
  const message = useMessage(`note:${run.id}`);
  const send = useMutation(
    api.runs.note.mutationOptions({
      onSuccess(noted) {
        message.clear();
        showRun(noted);
      },
    }),
  );
  // It stays while it holds anything, so that a run which moves on doesn't take a half-written note with it.
  if (!run.takesNotes && !message.text && message.files.length === 0) return null;
  return (
    <Form
      className="flex flex-col gap-2 border-t p-2"
      onSubmit={() => send.mutate({ runId: run.id, text: message.text, attachments: message.files })}
    >
      <Composer
        bare
        rows={1}
        message={message}
        place={{ runId: run.id }}
        label="Note for the agent"
        placeholder="Send the agent a note"
        error={run.takesNotes ? send.error : null}
        send={
          <Button small type="submit" look="primary" disabled={!run.takesNotes} busy={send.isPending}>
            Send
          </Button>
        }
      />
      {!run.takesNotes && <Unsent run={run} message={message} />}
    </Form>
  );
}

/** What can still be done with a note that the run has moved on from. */
function Unsent({ run, message }: { run: RunView; message: Message }): ReactNode {
  const router = useRouter();
  const isOver = hasEnded(run.status);
  async function followUp(): Promise<void> {
    await addToDraft(followUpDraft(run), message);
    message.discard();
    router.push(`/new?follow=${run.id}`);
  }
  return (
    <div className="flex flex-wrap items-center gap-2">
      <p role="status" className="min-w-0 flex-1 basis-48 text-xs text-muted">
        {isOver
          ? "The run has ended, and takes no more notes."
          : "The agent is not at work. Keep this note until it is, or copy it into your answer."}
      </p>
      {isOver && (
        <Button small onClick={() => void followUp()}>
          Follow up with it
        </Button>
      )}
      <Button small look="quiet" onClick={message.discard}>
        Discard the note
      </Button>
    </div>
  );
}
