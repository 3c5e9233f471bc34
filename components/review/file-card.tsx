import { ChevronRight, Trash2 } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState, type ReactNode } from "react";
import { Checkbox } from "../ui/form";
import { Menu } from "../ui/menu";
import { Badge } from "../ui/status";
import { Breakable, LineCounts } from "../ui/text";
import { GapBadges } from "./evidence-marks";
import { FileBody } from "./file-body";
import type { FileProps, Target } from "./use-review";

export function FileCard(props: FileProps): ReactNode {
  const { file, review, evidence, isUnseen, target } = props;
  const viewed = review?.isViewed(file) ?? false;
  // Marking a file folds it, until a person unfolds it again.
  const [choice, setChoice] = useState<{ open: boolean; viewed: boolean } | null>(null);
  const [reached, setReached] = useState<Target>();
  if (target !== reached) {
    setReached(target);
    if (target?.line) setChoice({ open: true, viewed });
  }
  const open = choice?.viewed === viewed ? choice.open : !viewed;

  // A diff is fetched only when it is about to be seen.
  const card = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setNear(true),
      {
        rootMargin: "1200px",
      },
    );
    if (card.current) observer.observe(card.current);
    return () => observer.disconnect();
  }, []);
  // This comes before the diff's own effect, which goes on to the line.
  useLayoutEffect(() => {
    if (!target) return;
    card.current?.querySelector("button")?.focus({ preventScroll: true });
    card.current?.scrollIntoView();
  }, [target]);

  return (
    <div
      ref={card}
      data-file={file.path}
      role="group"
      aria-label={file.path}
      className="overflow-clip rounded-lg border bg-surface"
    >
      <div className="sticky top-0 z-10 flex min-h-10 flex-wrap items-center gap-x-3 bg-surface py-1 pr-2 pl-2 shadow-[0_1px_0_var(--color-line)]">
        <button
          type="button"
          aria-expanded={open}
          onClick={() => setChoice({ open: !open, viewed })}
          className="group flex min-h-8 min-w-0 flex-1 basis-40 items-center gap-1.5 rounded text-left font-mono text-xs font-medium wrap-anywhere"
        >
          <ChevronRight className="text-muted transition-transform group-aria-expanded:rotate-90" />
          <span className="min-w-0">
            <Breakable>{file.path}</Breakable>
          </span>
        </button>
        {evidence && <GapBadges evidence={evidence} />}
        <div className="ml-auto flex items-center gap-3">
          {file.deleted && <Badge tone="bad">Deleted</Badge>}
          {isUnseen && <Badge tone="busy">Changed since review</Badge>}
          <LineCounts {...file} />
          {review && (
            <>
              <Checkbox label="Viewed" checked={viewed} onChange={(checked) => review.markViewed([file], checked)} />
              {review.drop && (
                <Menu
                  small
                  label={`Actions for ${file.path}`}
                  items={[{ icon: Trash2, label: "Drop this file", onSelect: () => review.drop?.(file) }]}
                />
              )}
            </>
          )}
        </div>
      </div>
      {open && (near ? <FileBody {...props} /> : <div className="h-24" />)}
    </div>
  );
}
