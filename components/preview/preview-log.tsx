import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../data/api";
import { Modal } from "../ui/dialogs";
import { Loaded } from "../ui/states";
import { useFollowing } from "../ui/use-following";

const ASK_EVERY_MS = 1000;

export function PreviewLog({ runId, onClose }: { runId: string; onClose: () => void }): ReactNode {
  const query = useQuery(api.previews.log.queryOptions({ runId }, { gcTime: 0, refetchInterval: ASK_EVERY_MS }));
  const following = useFollowing();
  return (
    <Modal
      wide
      title="Log of the preview"
      description="As the application printed it. Of a long one, only the end is kept."
      onClose={onClose}
    >
      <Loaded query={query}>
        {(text) => (
          <div
            ref={following}
            role="group"
            aria-label="Log"
            tabIndex={0}
            className="max-h-[65dvh] overflow-auto rounded-md bg-raised p-3"
          >
            <pre className="font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap">
              {text || "It has printed nothing."}
            </pre>
          </div>
        )}
      </Loaded>
    </Modal>
  );
}
