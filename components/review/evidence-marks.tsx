import { Bug, CircleDashed, CircleSlash, FlaskConical } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { count } from "@/server/core/base/text";
import { describeSurvivor, type Survivor } from "@/server/core/model/evidence";
import { number } from "../ui/format";
import { Badge } from "../ui/status";
import { Code, Sentence } from "../ui/text";
import type { FileEvidence, LineMark } from "./use-evidence";

/** A file's gaps, for its header. */
export function GapBadges({ evidence: { unrun, survivors, unmeasured } }: { evidence: FileEvidence }): ReactNode {
  return (
    <div className="flex flex-wrap gap-x-2 gap-y-1 empty:hidden max-md:order-last max-md:basis-full max-md:pb-1">
      {unrun.length > 0 && (
        <Badge tone="hold">
          <CircleSlash className="size-3" />
          {count(unrun.length, "line")} not run
        </Badge>
      )}
      {survivors.length > 0 && (
        <Badge tone="hold">
          <Bug className="size-3" />
          {count(survivors.length, "fault")} not noticed
        </Badge>
      )}
      {unmeasured.length > 0 && (
        <Badge>
          <CircleDashed className="size-3" />
          Lines not measured
        </Badge>
      )}
    </div>
  );
}

// It can't be selected, so that code is copied without it.
const TAG = "float-right flex h-5 items-center gap-1 px-2 font-sans whitespace-nowrap select-none";

/** What a test file runs outside its tests is listed last, and is no test. */
function countTests({ tests, testCount }: Extract<LineMark, { kind: "run" }>): string {
  const named = tests.filter(({ name }) => name !== "").length;
  if (named === 0) return "On load";
  return named === tests.length && testCount > named ? `${named}+` : `${named}`;
}

/** At the end of a line of the diff. Where there is more to say, it is the button for that. */
export function LineTag({
  line,
  mark,
  ...button
}: { line: number; mark: LineMark } & ComponentProps<"button">): ReactNode {
  if (mark.kind === "unrun") {
    return (
      <span data-unrun title="No passing test runs this line" className={`${TAG} font-medium text-hold`}>
        <CircleSlash className="size-3" />
        Not run
      </span>
    );
  }
  const isRun = mark.kind === "run";
  const text = isRun ? countTests(mark) : "Not measured";
  const label = isRun ? `${text}: what runs line ${line}` : `${text}: why, for line ${line}`;
  return (
    <button
      type="button"
      data-tag
      aria-label={label}
      title={isRun ? "Which tests run this line" : "Why it was not measured"}
      {...button}
      className={`${TAG} rounded text-muted -outline-offset-2 hover:text-ink aria-expanded:text-ink`}
    >
      {isRun ? <FlaskConical className="size-3" /> : <CircleDashed className="size-3" />}
      {text}
    </button>
  );
}

/** Beneath a line, once its tag has been pressed. */
export function LineDetails({ line, mark }: { line: number; mark: LineMark }): ReactNode {
  if (mark.kind === "unrun") return null;
  if (mark.kind === "unmeasured") {
    return (
      <p className="px-1 text-muted wrap-anywhere">
        It is not known whether a test runs this line. <Sentence>{mark.why}</Sentence>
      </p>
    );
  }
  const more = mark.testCount - mark.tests.length;
  return (
    <ul aria-label={`Tests that run line ${line}`} className="flex flex-col gap-1 px-1 wrap-anywhere">
      {mark.tests.map(({ file, name }, index) => (
        <li key={index} className="flex gap-2">
          <FlaskConical className="mt-0.5 text-good" />
          <p className="min-w-0">
            {name || "Outside any test, as when the code is loaded"}{" "}
            <span className="text-muted">
              <Code>{file}</Code>
            </span>
          </p>
        </li>
      ))}
      {more > 0 && <li className="pl-6 text-muted">and {number(more)} more</li>}
    </ul>
  );
}

export function SurvivorNote({ survivor }: { survivor: Survivor }): ReactNode {
  return (
    <p className="flex gap-2 rounded-md bg-hold-soft px-3 py-1.5 text-hold">
      <Bug className="mt-0.5" />
      <span className="min-w-0 wrap-anywhere">
        <Sentence>{describeSurvivor(survivor)}</Sentence>
      </span>
    </p>
  );
}
