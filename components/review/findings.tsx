import type { ReactNode } from "react";
import { FINDING_KINDS, isAvoidable, isUnchecked, isWeakening } from "@/server/core/model/finding-kinds";
import type { Finding } from "@/server/core/model/verdict";
import { Checkbox, Fold } from "../ui/form";
import { groupBy, number } from "../ui/format";
import { Card } from "../ui/layout";
import { Link } from "../ui/link";
import { Paged } from "../ui/states";
import { Badge } from "../ui/status";
import { Sentence } from "../ui/text";
import type { Acknowledgements } from "./use-review";

/** When one kind has more findings than this, they fold into one line. */
const FEW = 3;

export function Findings({
  projectId,
  findings,
  acknowledgements,
  onShow,
}: {
  projectId: string;
  findings: readonly Finding[];
  /** Null when no merge is being asked about. */
  acknowledgements: Acknowledgements | null;
  /** Null for a file that is no part of the change. */
  onShow: (path: string, line: number | null) => (() => void) | null;
}): ReactNode {
  const numbered = findings.map((finding, index) => ({ ...finding, id: `finding:${index}` }));
  const weakenings = numbered.filter(isWeakening);

  const row = (finding: (typeof numbered)[number]): ReactNode => {
    const { id, kind, file, line, message } = finding;
    const place = line === null ? file : `${file}:${line}`;
    const show = onShow(file, line);
    return (
      <div key={id} className="flex flex-wrap items-start gap-x-2 gap-y-1">
        <Badge tone={isWeakening(finding) ? "hold" : "neutral"}>{FINDING_KINDS[kind].label}</Badge>
        <p className="min-w-0 flex-1 basis-72 wrap-anywhere">
          {show ? (
            <button type="button" className="link text-left font-mono text-xs" onClick={show}>
              {place}
            </button>
          ) : (
            <span className="font-mono text-xs">{place}</span>
          )}{" "}
          <span className="block">
            <Sentence>{message}</Sentence>{" "}
            {isUnchecked(finding) && (
              <Link href={`/projects/${projectId}`} className="link">
                Open the project’s settings
              </Link>
            )}
          </span>
        </p>
        {acknowledgements && isWeakening(finding) && (
          <Checkbox
            label={
              <>
                Acknowledge<span className="sr-only"> {`${FINDING_KINDS[kind].label} at ${place}`}</span>
              </>
            }
            checked={acknowledgements.given.has(id)}
            onChange={(checked) => acknowledgements.set(id, checked)}
          />
        )}
      </div>
    );
  };
  const rows = (list: typeof numbered): ReactNode => (
    <div className="flex flex-col gap-2.5">
      <Paged items={list}>{(shown) => shown.map(row)}</Paged>
    </div>
  );

  return (
    <Card
      id="findings"
      title="Findings"
      aside={findings.some(isAvoidable) && "A weakening makes the checks prove less than they did"}
      className={weakenings.length > 0 ? "border-hold/50" : undefined}
    >
      <div className="flex flex-col gap-2.5">
        {weakenings.length > 0 && rows(weakenings)}
        {groupBy(
          numbered.filter((finding) => !isWeakening(finding)),
          ({ kind }) => FINDING_KINDS[kind].label,
        ).map(([words, alike]) =>
          alike.length <= FEW ? (
            alike.map(row)
          ) : (
            <Fold key={words} title={`${words} (${number(alike.length)})`}>
              {rows(alike)}
            </Fold>
          ),
        )}
      </div>
    </Card>
  );
}
