import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { Card } from "../ui/layout";
import { RemarkItem, Words } from "./items";
import { useReplies } from "./replies";

/** What approving would post, beside each comment that the agent was handed. One that it has passed over stands out. */
export function RepliesCard({ run }: { run: RunView }): ReactNode {
  const replies = useReplies(run);
  const remarks = run.pull?.remarks.filter(({ isInRound }) => isInRound) ?? [];
  if (remarks.length === 0) return null;
  return (
    <Card title="Replies to post" aside={replies.length > 0 && "You can edit them as you approve"}>
      <ul className="flex flex-col gap-4">
        {remarks.map((remark) => {
          const text = replies.find(({ to }) => to === remark.id)?.text.trim();
          return (
            <li key={remark.id} className="grid gap-x-4 gap-y-2 md:grid-cols-2">
              <RemarkItem remark={remark} />
              {text ? (
                <div className="flex min-w-0 flex-col gap-1">
                  <p className="font-medium">The reply</p>
                  <Words>{text}</Words>
                </div>
              ) : (
                <p className="text-hold">This gets no reply. To have one written, request changes.</p>
              )}
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
