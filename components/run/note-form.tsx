import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { api, showRun } from "../data/api";
import { Button } from "../ui/button";
import { Form, Input } from "../ui/form";
import { Refusal } from "../ui/states";

export function NoteForm({
  run,
  text,
  onChange,
}: {
  run: RunView;
  text: string;
  onChange: (text: string) => void;
}): ReactNode {
  const send = useMutation(
    api.runs.note.mutationOptions({
      onSuccess(noted) {
        onChange("");
        showRun(noted);
      },
    }),
  );
  // It stays while it holds text, so that a run which moves on doesn't take a half-written note with it.
  if (!run.takesNotes && !text) return null;
  return (
    <Form className="flex flex-col gap-2 border-t p-2" onSubmit={() => send.mutate({ runId: run.id, text })}>
      <div className="flex gap-2">
        <Input
          bare
          label="Note for the agent"
          placeholder="Send the agent a note"
          autoComplete="off"
          className="flex-1"
          value={text}
          onChange={({ target }) => onChange(target.value)}
        />
        <Button type="submit" busy={send.isPending}>
          Send
        </Button>
      </div>
      <Refusal error={send.error} />
    </Form>
  );
}
