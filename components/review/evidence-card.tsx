import { Bug, CircleDashed, CircleSlash, LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { count, listSome } from "@/server/core/base/text";
import {
  describeStretch,
  describeSurvivor,
  hasGaps,
  shortfalls,
  stretchesOf,
  type Stretch,
} from "@/server/core/model/evidence";
import { describeEvidence, type EvidenceReport } from "@/server/core/views/evidence";
import type { RunView } from "@/server/core/views/view";
import { Button } from "../ui/button";
import { Card } from "../ui/layout";
import { Notice, Paged, Refusal } from "../ui/states";
import { Badge } from "../ui/status";
import { Sentence } from "../ui/text";
import { AskForTests } from "./ask-for-tests";
import { gapsIn, type ChangeEvidence, type FileEvidence } from "./use-evidence";
import type { Review, Target } from "./use-review";

const FIRST_ROWS = 5;
const FIRST_LINKS = 12;

/** One line of the card: some places in one file, and what is the matter there. */
interface Row {
  Icon: LucideIcon;
  isGap: boolean;
  file: string;
  stretches: Stretch[];
  text: string;
}

function rowsOf(file: string, { unrun, survivors, unmeasured }: FileEvidence): Row[] {
  const gap = (Icon: LucideIcon, lines: number[], text: string): Row => {
    return { Icon, isGap: true, file, stretches: stretchesOf(lines.map((line) => ({ file, line }))), text };
  };
  return [
    ...(unrun.length > 0 ? [gap(CircleSlash, unrun, "Not run by any test.")] : []),
    ...survivors.map((survivor) => gap(Bug, [survivor.line], describeSurvivor(survivor))),
    ...unmeasured.map(({ stretches, why }) => {
      return { Icon: CircleDashed, isGap: false, file, stretches, text: `Not measured. ${why}` };
    }),
  ];
}

/** Only evidence that is whole and clean is green. */
function Standing({ standing: { state }, evidence }: EvidenceReport): ReactNode {
  if (state === "waiting") return <Badge>Waiting</Badge>;
  if (state === "working") {
    return (
      <Badge tone="busy">
        <LoaderCircle className="size-3.5 motion-safe:animate-spin" />
        {evidence ? "Trying faults" : "Measuring"}
      </Badge>
    );
  }
  const hasCode = evidence?.lines !== 0;
  if (hasGaps(evidence)) return <Badge tone="hold">The tests have gaps</Badge>;
  if (state === "stopped") return <Badge>Cut short</Badge>;
  if (!evidence) return <Badge tone="hold">Not measured</Badge>;
  if (state === "failed" || shortfalls(evidence).length > 0) return <Badge tone="hold">Measured in part</Badge>;
  return hasCode ? <Badge tone="good">No gaps found</Badge> : <Badge>No code to test</Badge>;
}

/** How well the tests hold the change. It fills in while the reviewer reads. */
export function EvidenceCard({
  run,
  review,
  evidence: { report, byFile, error },
  onShow,
}: {
  run: RunView;
  review: Review | null;
  evidence: ChangeEvidence;
  onShow: (place: Target) => void;
}): ReactNode {
  if (!report) return null;
  const rows = [...byFile].flatMap(([file, evidence]) => rowsOf(file, evidence));
  const row = ({ Icon, isGap, file, stretches, text }: Row, index: number): ReactNode => (
    <li key={index} className="flex gap-2">
      <Icon className={`mt-0.5 ${isGap ? "text-hold" : "text-muted"}`} />
      <p className="min-w-0 wrap-anywhere">
        <span className="mr-1 font-mono text-xs">
          {stretches.slice(0, FIRST_LINKS).map((stretch, place) => (
            <span key={stretch.from}>
              {place > 0 && ", "}
              <button
                type="button"
                aria-label={`${file}:${describeStretch(stretch)}`}
                className="link text-left"
                onClick={() => onShow({ path: file, line: stretch.from })}
              >
                {place === 0 && `${file}:`}
                {describeStretch(stretch)}
              </button>
            </span>
          ))}
          {stretches.length > FIRST_LINKS && ` and ${stretches.length - FIRST_LINKS} more`}
        </span>{" "}
        <Sentence>{text}</Sentence>
      </p>
    </li>
  );
  return (
    <Card id="evidence" title="Evidence" aside={<Standing {...report} />}>
      <div className="flex flex-col gap-2.5">
        <p role="status" className="wrap-anywhere whitespace-pre-wrap">
          <Sentence>{describeEvidence(report).join(" ")}</Sentence>
        </p>
        {rows.length > 0 && (
          <Paged items={rows} size={FIRST_ROWS}>
            {(shown) => (
              <ul aria-label="Gaps" className="flex flex-col gap-1.5">
                {shown.map(row)}
              </ul>
            )}
          </Paged>
        )}
        <Refusal error={error} />
        {review?.comments && hasGaps(report.evidence) && (
          <AskForTests run={run} review={review} evidence={report.evidence} />
        )}
      </div>
    </Card>
  );
}

/** Tests that were added since the last review are about lines which that view leaves out, so it says how those stand. */
export function GapsOfWholeChange({
  evidence: { report, byFile },
  onShowAll,
}: {
  evidence: ChangeEvidence;
  onShowAll: () => void;
}): ReactNode {
  if (!report) return null;
  const withGaps = [...byFile].filter(([, evidence]) => gapsIn(evidence) > 0);
  if (withGaps.length === 0) {
    const isClean = report.standing.state === "finished" && shortfalls(report.evidence).length === 0;
    return (
      <Notice tone={isClean && report.evidence?.lines ? "good" : "neutral"}>
        <Sentence>{`In the whole change: ${describeEvidence(report).join(" ")}`}</Sentence>
      </Notice>
    );
  }
  const gaps = withGaps.reduce((sum, [, evidence]) => sum + gapsIn(evidence), 0);
  const action = (
    <Button small className="text-ink" onClick={onShowAll}>
      Show all changes
    </Button>
  );
  return (
    <Notice tone="hold" action={action}>
      The tests of the whole change have {count(gaps, "gap")}, in {listSome(withGaps.map(([file]) => file))}.
    </Notice>
  );
}
