import type { ReactNode } from "react";
import type { Reply } from "@/server/core/model/forge";
import type { RunView } from "@/server/core/views/view";
import { keepDraft, useKeptDraft } from "../data/use-stored";
import { storedNames } from "../review/use-review";
import { Button } from "../ui/button";
import { TextArea } from "../ui/form";
import { RemarkItem } from "./items";

export interface EditedReply extends Reply {
  proposed: string;
  set: (text: string) => void;
}

/** The replies that the merge checkpoint proposes, as this person has edited them. An emptied one stays empty. */
export function useReplies(run: RunView): EditedReply[] {
  const draft = storedNames(run).replies;
  const edits = (useKeptDraft(draft) ?? {}) as Record<string, string | undefined>;
  const replies = (run.checkpoint?.kind === "merge" && run.checkpoint.replies) || [];
  return replies.map(({ to, text: proposed }) => ({
    to,
    proposed,
    text: edits[to] ?? proposed,
    set: (text) => keepDraft(draft, { ...edits, [to]: text === proposed ? undefined : text }, "browser"),
  }));
}

/** Each reply beside the comment that it answers. */
export function Replies({ run, replies }: { run: RunView; replies: readonly EditedReply[] }): ReactNode {
  return (
    <ul aria-label="Replies" className="flex flex-col gap-4 empty:hidden">
      {replies.map(({ to, text, proposed, set }) => {
        const remark = run.pull?.remarks.find(({ id }) => id === to);
        if (!remark) {
          return (
            <li key={to} className="text-muted">
              A comment has been deleted since, so the reply to it is not posted.
            </li>
          );
        }
        return (
          <li key={to} className="grid gap-x-4 gap-y-2 border-t pt-4 md:grid-cols-2">
            <RemarkItem remark={remark} />
            <div className="flex min-w-0 flex-col gap-1">
              <TextArea
                label={`Reply to ${remark.author}`}
                hint={text.trim() ? "Empty it to post nothing." : "It is empty, so nothing is posted."}
                value={text}
                onChange={({ target }) => set(target.value)}
              />
              {text !== proposed && (
                <Button small look="quiet" className="self-start" onClick={() => set(proposed)}>
                  Go back to the proposed reply
                </Button>
              )}
            </div>
          </li>
        );
      })}
    </ul>
  );
}
