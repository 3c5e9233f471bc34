import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { useEffect, useMemo, useRef, useState, type ReactNode } from "react";
import type { TokenNode } from "react-diff-view";
import { count } from "@/server/core/base/text";
import type { Citation } from "@/server/core/views/citations";
import { api } from "../data/api";
import { highlight } from "../review/parse-patch";
import { Button } from "../ui/button";
import { Modal } from "../ui/dialogs";
import { Empty, Loaded, Notice } from "../ui/states";

/** So many lines are drawn on each side of the first cited one, until a person asks for more. */
const AROUND = 400;

export function FileModal({
  runId,
  path,
  lines,
  onClose,
}: Citation & { runId: string; onClose: () => void }): ReactNode {
  const query = useQuery(api.files.read.queryOptions({ runId, path }, { gcTime: 0 }));
  return (
    <Modal wide title={lines ? `${path}:${lines}` : path} description="As this run saw it." onClose={onClose}>
      <Loaded query={query}>
        {(file) =>
          file.kind === "text" ? (
            <Source text={file.text} path={path} lines={lines} />
          ) : (
            <Empty title={file.kind === "binary" ? "This file is not text" : "This file is too large to show"} />
          )
        }
      </Loaded>
    </Modal>
  );
}

function coloured(node: TokenNode, key: number): ReactNode {
  if (node.type === "text") return node.value as string;
  const { className } = (node.properties ?? {}) as { className?: string[] };
  return (
    <span key={key} className={clsx(className)}>
      {node.children?.map(coloured)}
    </span>
  );
}

function Source({ text, path, lines = "" }: Citation & { text: string }): ReactNode {
  const [from = 0, to = from] = lines.split("-").map(Number);
  const all = useMemo(() => text.replace(/\r?\n$/, "").split(/\r?\n/), [text]);
  // The diff's highlighter takes a whole file as one hunk of added lines.
  const tokens = useMemo(() => {
    const changes = all.map(
      (content, at) => ({ type: "insert", isInsert: true, lineNumber: at + 1, content }) as const,
    );
    return highlight([{ content: "", oldStart: 0, oldLines: 0, newStart: 1, newLines: all.length, changes }], path)
      ?.new;
  }, [all, path]);
  const [around, setAround] = useState(AROUND);
  const centre = Math.min(from, all.length);
  const start = Math.max(0, centre - around);
  const shown = all.slice(start, centre + around);

  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const cited = box.current?.querySelector<HTMLElement>("[aria-current]");
    if (cited) box.current?.scrollTo({ top: cited.offsetTop - box.current.clientHeight / 4 });
  }, [around]);

  return (
    <>
      {from > all.length && <Notice tone="hold">This file has only {count(all.length, "line")}.</Notice>}
      <div
        ref={box}
        role="group"
        aria-label="Its lines"
        tabIndex={0}
        className="relative max-h-[65dvh] overflow-y-auto rounded-md border py-1 font-mono text-xs leading-5 [tab-size:2]"
      >
        {shown.map((line, index) => {
          const number = start + index + 1;
          return (
            <div
              key={number}
              aria-current={(number >= from && number <= Math.max(from, to)) || undefined}
              className="flex gap-3 pr-2 aria-[current]:bg-hold-soft"
            >
              <span className="w-11 shrink-0 text-right text-muted select-none">{number}</span>
              <span className="min-w-0 wrap-anywhere whitespace-pre-wrap">
                {tokens?.[number - 1]?.map(coloured) ?? line}
              </span>
            </div>
          );
        })}
      </div>
      {shown.length < all.length && (
        <Button small look="quiet" onClick={() => setAround(around * 3)}>
          Show more ({count(all.length - shown.length, "line")} left)
        </Button>
      )}
    </>
  );
}
