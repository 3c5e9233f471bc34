import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import type { Live } from "../data/use-timeline";
import { Markdown } from "../ui/markdown";
import { Elapsed } from "../ui/text";
import { Behind } from "./behind";

/** What a run is doing at this moment. A reply grows here, in the place and the type that it will keep. */
export function LiveLine({ run, live }: { run: RunView; live: Live | null }): ReactNode {
  if (!run.activity) return null;
  return (
    <div className="flex gap-2.5 px-2 py-1">
      <LoaderCircle className="mt-0.5 text-busy motion-safe:animate-spin" />
      <div className="min-w-0 flex-1">
        {live?.isReply ? (
          <Markdown>{live.text}</Markdown>
        ) : (
          <p className="wrap-anywhere whitespace-pre-wrap text-muted">
            {run.waits ? (
              <>
                {run.activity}
                <Behind of={run.id} />…
              </>
            ) : (
              (live?.text ?? `${run.activity}…`)
            )}
          </p>
        )}
      </div>
      {!live?.isReply && (
        <span title="Since the last step" className="mt-0.5 text-xs whitespace-nowrap text-muted tabular-nums">
          <Elapsed since={run.updatedAt} />
        </span>
      )}
    </div>
  );
}
