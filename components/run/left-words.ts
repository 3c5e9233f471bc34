import { useIsMutating } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useLayoutEffect, useRef, type RefObject } from "react";
import type { LineComment } from "@/server/core/model/checkpoint";
import { hasEnded } from "@/server/core/run/state";
import type { TimelineEntry } from "@/server/core/views/timeline";
import type { RunView } from "@/server/core/views/view";
import { keepFiles, unsentFiles } from "../compose/unsent-files";
import { messagesUnder, type Message } from "../compose/use-message";
import { keepDraft, readDraft, readText, store } from "../data/use-stored";
import { stopTyping, useStrayWords, type StrayWords } from "../ui/stray-typing";

export const answerDraft = (checkpointId: string): string => `answer:${checkpointId}`;
export const commentsDraft = (runId: string): string => `comments:${runId}`;
export const requestDraft = (runId: string): string => `request:${runId}`;

/** The next stop can arrive before the answer to this one's resume, and must not show the words that were just sent. */
export const adviceDraft = ({ id, steps }: RunView): string => `advice:${id}:${steps}`;

export const pullNoteDraft = (runId: string): string => `advice:${runId}:pull`;

const joined = (...texts: string[]): string => texts.filter(Boolean).join("\n\n");

function replyDraft(run: RunView): string | null {
  if (run.checkpoint) return answerDraft(run.checkpoint.id);
  if (run.pull?.mayHandOver) return pullNoteDraft(run.id);
  return run.status === "blocked" ? adviceDraft(run) : null;
}

/** Another tab may have sent the very words that this one still holds. */
export function wasSent(text: string, entries: readonly TimelineEntry[]): boolean {
  return entries.some(({ said }) => said?.by === "person" && `${said.text}\n\n`.startsWith(`${text.trim()}\n\n`));
}

/** A run that needs a person for its pull request has no change under review either. */
const isAtRest = ({ status, stop }: RunView): boolean => hasEnded(status) || stop?.reason === "pull_request";

/** The drafts about this run whose box has gone. A request for changes outlasts its checkpoint, until the run ends. */
function leftDrafts(run: RunView): string[] {
  const replies = [answerDraft(run.id), `advice:${run.id}:`].flatMap(messagesUnder);
  return [...replies.filter((name) => name !== replyDraft(run)), ...(isAtRest(run) ? [requestDraft(run.id)] : [])];
}

function takeComments(runId: string): string[] {
  const comments = readDraft(commentsDraft(runId));
  store(commentsDraft(runId), null);
  return Array.isArray(comments) ? comments.map(({ path, line, text }: LineComment) => `${path}:${line}: ${text}`) : [];
}

/** When someone else answers first, or ends the run, the box for a reply goes. What was typed in it moves to the `note`. */
export function useLeftWords(run: RunView, entries: readonly TimelineEntry[], note: Message): void {
  const keep = (words: string): void => note.changeText((text) => (text.includes(words) ? text : joined(text, words)));
  const adopt = useEffectEvent((): void => {
    for (const left of leftDrafts(run)) {
      const text = readText(readDraft(left));
      const files = unsentFiles(left);
      keepDraft(left, null, "browser");
      const isSent = text !== "" && wasSent(text, entries);
      if (text && !isSent) keep(text);
      void Promise.resolve(files).then((found) => {
        if (found && !isSent) note.changeFiles((own) => [...own, ...found]);
        keepFiles(left, null);
      });
    }
    // A review's comments wait for the one that replaces it.
    const comments = isAtRest(run) && !run.review ? takeComments(run.id) : [];
    // They go first, since the person may be typing at the end.
    if (comments.length > 0) note.changeText((text) => joined(...comments, text));
  });
  const draft = replyDraft(run);
  const isOver = isAtRest(run);
  // The run can move on before the reply to this tab's own answer, which then clears the words itself.
  const isSettled = useIsMutating() === 0 && entries.length > 0;
  useEffect(() => {
    if (isSettled) adopt();
  }, [draft, isOver, isSettled]);
}

/** Someone who types on after their box has gone finds the whole text in the `note`, and goes on there. */
export function useTypingOn(note: Message, around: RefObject<HTMLElement | null>): void {
  const stray = useStrayWords();
  const takesFocus = useRef(false);
  const adopt = useEffectEvent(({ had, added }: StrayWords): void => {
    note.changeText((text) => (text.endsWith(had) ? text : joined(text, had)) + added);
    takesFocus.current = true;
    stopTyping();
  });
  // Layout effects, so that the box has the focus before the next key comes.
  useLayoutEffect(() => {
    if (!takesFocus.current) return;
    takesFocus.current = false;
    const area = around.current?.querySelector("textarea");
    area?.focus();
    area?.setSelectionRange(area.value.length, area.value.length);
  });
  useLayoutEffect(() => {
    if (stray) adopt(stray);
  }, [stray]);
}
