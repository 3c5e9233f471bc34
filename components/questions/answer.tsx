import { useQuery } from "@tanstack/react-query";
import { useMemo, useState, type MouseEvent, type ReactNode } from "react";
import type { Citation } from "@/server/core/views/citations";
import type { RunView } from "@/server/core/views/view";
import { api } from "../data/api";
import { useModule } from "../ui/on-demand";
import { parserWithLinks } from "./linking-parser";

/** The agent's answer. Where it cites a file that the run had, that opens over the page. */
export function Answer({ run: { id: runId, answer, checkpoint } }: { run: RunView }): ReactNode {
  // A task can answer again, at another checkpoint.
  const { data: paths } = useQuery(
    api.files.cited.queryOptions({ runId, at: checkpoint?.id }, { staleTime: Infinity }),
  );
  const html = useMemo(() => parserWithLinks(runId, paths ?? []).render(answer ?? ""), [runId, paths, answer]);
  const [opened, setOpened] = useState<Citation | null>(null);
  const FileModal = useModule("file-modal", () => import("./file-modal")).data?.FileModal;

  const open = (event: MouseEvent): void => {
    const link = (event.target as Element).closest("a");
    if (!link?.search || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const params = new URLSearchParams(link.search);
    setOpened({ path: params.get("source") ?? "", lines: params.get("lines") ?? undefined });
  };
  return (
    <>
      <div className="markdown leading-6" onClick={open} dangerouslySetInnerHTML={{ __html: html }} />
      {opened && FileModal && <FileModal runId={runId} {...opened} onClose={() => setOpened(null)} />}
    </>
  );
}
