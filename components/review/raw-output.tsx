import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { RunView } from "@/server/core/views/view";
import { api } from "../data/api";
import { Modal } from "../ui/dialogs";
import { Loaded } from "../ui/states";
import { Pre } from "../ui/text";

export type Output = RunView["outputs"][number];

export function RawOutput({ name, blob, onClose }: Output & { onClose: () => void }): ReactNode {
  const query = useQuery(api.runs.output.queryOptions({ blob }, { staleTime: Infinity }));
  return (
    <Modal
      wide
      title={`Raw output of ${name}`}
      description="As the command printed it. Of a flood, only the head and the tail are kept."
      onClose={onClose}
    >
      <Loaded query={query}>
        {(text) => (
          <Pre label="Raw output" className="max-h-[65dvh]!">
            {text || "It printed nothing."}
          </Pre>
        )}
      </Loaded>
    </Modal>
  );
}
