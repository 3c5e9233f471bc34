import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { Composer } from "../compose/composer";
import { useMessage } from "../compose/use-message";
import { api, showRun } from "../data/api";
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
      className="border-t p-2"
      onSubmit={() => send.mutate({ runId: run.id, text: message.text, attachments: message.files })}
    >
      <Composer
        bare
        rows={1}
        message={message}
        place={{ runId: run.id }}
        label="Note for the agent"
        placeholder="Send the agent a note"
        error={send.error}
        send={
          <Button small type="submit" look="primary" busy={send.isPending}>
            Send
          </Button>
        }
      />
    </Form>
  );
}
