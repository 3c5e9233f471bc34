import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState, type ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { api } from "../data/api";
import { useDraft } from "../data/use-stored";
import { storedNames } from "../review/use-review";
import { Loaded, Notice, Refusal } from "../ui/states";
import { Block } from "../ui/text";

const PAUSE_MS = 400;
/** A query travels in the address, and the server takes 16 kB of headers in all. */
const MOST_IN_ADDRESS = 10_000;

/** The title and the description that approving would write. They follow the commit message as it is edited. */
export function DraftPreview({ run }: { run: RunView }): ReactNode {
  const [typed] = useDraft(storedNames(run).message);
  const [message, setMessage] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setMessage(typed), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const enabled = encodeURIComponent(JSON.stringify(message)).length <= MOST_IN_ADDRESS;
  const query = useQuery(
    api.pulls.draft.queryOptions({ runId: run.id, message }, { enabled, gcTime: 0, placeholderData: keepPreviousData }),
  );
  if (!enabled) {
    return (
      <Notice tone="neutral">
        This message is too long to preview. Its first line becomes the title, and the rest goes into the description.
      </Notice>
    );
  }
  return (
    <Loaded query={query}>
      {({ title, body }) => (
        <div className="flex min-w-0 flex-col gap-3">
          <Block title="Title of the pull request">{title}</Block>
          <Block title="Its description, in Markdown">{body}</Block>
          <p className="text-xs text-muted">The commit and the approver’s name are filled in when it is written.</p>
          <Refusal error={query.error} />
        </div>
      )}
    </Loaded>
  );
}
