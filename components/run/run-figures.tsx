import { CircleX, Timer } from "lucide-react";
import type { ReactNode } from "react";
import { count } from "@/server/core/base/text";
import { describeCost } from "@/server/core/model/spending";
import { hasEnded, type TypeCheck } from "@/server/core/run/state";
import type { RunView } from "@/server/core/views/view";
import { compact, duration } from "../ui/format";
import { Elapsed, LineCounts } from "../ui/text";

const countErrors = ({ count: errors, isCut }: TypeCheck): string =>
  `${isCut ? "≥ " : ""}${count(errors, "type error")}`;

export function FileTotals({ files }: Pick<RunView, "files">): ReactNode {
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + file[key], 0);
  return (
    <span>
      {count(files.length, "file")} <LineCounts added={sum("added")} removed={sum("removed")} />
    </span>
  );
}

function Figure({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <li title={title} className="flex items-center gap-1 whitespace-nowrap sm:not-first:border-l sm:not-first:pl-3">
      {children}
    </li>
  );
}

/** What the run has used and made so far. It stays in view whichever tab or step is open. */
export function RunFigures({ run }: { run: RunView }): ReactNode {
  const { usage, typeCheck, files } = run;
  const tokens = usage.inputTokens + usage.outputTokens;
  const caveat = usage.complete ? "" : ", or more: a request was cut off or reported no usage";
  return (
    <ul aria-label="Figures" className="flex flex-wrap gap-x-3 gap-y-1 font-medium text-ink">
      <Figure title="Since it was created">
        <Timer className="text-muted" />
        {hasEnded(run.status) ? duration(run.updatedAt - run.createdAt) : <Elapsed since={run.createdAt} />}
      </Figure>
      {run.attempts > 0 && (
        <Figure title="An attempt is one round of edits and checks">
          Attempt {run.attempts} of {run.limits.maxAttempts}
        </Figure>
      )}
      {!run.review && (
        <>
          <Figure title={count(tokens, "token") + caveat}>
            {!usage.complete && "≥ "}
            {compact(tokens)} tokens
          </Figure>
          <Figure title={run.scripted ? "A script costs nothing" : "What the model has cost"}>
            {run.scripted ? "$0.00" : describeCost(run)}
          </Figure>
        </>
      )}
      {typeCheck && typeCheck.count > 0 && (
        <Figure title="At the latest check">
          <CircleX className={typeCheck.isCurrent ? "text-bad" : "text-muted"} />
          {countErrors(typeCheck)}
          {!typeCheck.isCurrent && <span className="font-normal text-muted">before the last edit</span>}
        </Figure>
      )}
      {files.length > 0 && (
        <Figure title="Files changed, with the lines added and removed">
          <FileTotals files={files} />
        </Figure>
      )}
    </ul>
  );
}
