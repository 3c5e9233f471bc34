import { useEffect, useEffectEvent, useRef } from "react";
import { hasEnded } from "@/server/core/run/state";
import type { RunView } from "@/server/core/views/view";
import { keepFiles, unsentFiles } from "../compose/unsent-files";
import type { Message } from "../compose/use-message";
import { queryClient } from "../data/api";
import { keepDraft, readDraft, readText } from "../data/use-stored";

export const answerDraft = (checkpointId: string): string => `answer:${checkpointId}`;
export const requestDraft = (runId: string): string => `request:${runId}`;

/** The next stop can arrive before the answer to this one's resume, and must not show the words that were just sent. */
export const adviceDraft = ({ id, steps }: RunView): string => `advice:${id}:${steps}`;

function replyDraft(run: RunView): string | null {
  if (run.checkpoint) return answerDraft(run.checkpoint.id);
  return run.status === "blocked" ? adviceDraft(run) : null;
}

/** When someone else answers first, the box for a reply goes. What was typed in it moves to the `note`. */
export function useLeftWords(run: RunView, note: Message): void {
  const draft = replyDraft(run);
  const last = useRef(draft);
  const adopt = useEffectEvent(async (left: string): Promise<void> => {
    const text = readText(readDraft(left));
    if (text) note.setText([note.text, text].filter(Boolean).join("\n\n"));
    keepDraft(left, null, "browser");
    const files = await unsentFiles(left);
    if (files) note.changeFiles((own) => [...own, ...files]);
    keepFiles(left, null);
  });
  useEffect(() => {
    const left = last.current;
    last.current = draft;
    // The run can move on before the reply to this tab's own answer, which then clears the words itself.
    if (left && left !== draft && queryClient.isMutating() === 0) void adopt(left);
  }, [draft]);
  // A request for changes outlasts its checkpoint, so only the run's end leaves it with no box.
  const request = hasEnded(run.status) ? requestDraft(run.id) : null;
  useEffect(() => {
    if (request && queryClient.isMutating() === 0) void adopt(request);
  }, [request]);
}
