import type { ReactNode } from "react";
import { dollars } from "@/server/core/base/text";
import { describeCost } from "@/server/core/model/spending";
import type { RunView } from "@/server/core/views/view";
import { compact, describeTokens, number, ROUTE_WORDS } from "../ui/format";
import { Card } from "../ui/layout";
import { Meter } from "../ui/meter";
import { Breakable } from "../ui/text";

const NEARLY_SPENT = 0.9;

export function CostCard({ run }: { run: RunView }): ReactNode {
  const { usage, limits, spending } = run;
  const budgets: [name: string, used: number, limit: number | null, format: (amount: number) => string][] = [
    ["Dollars", run.pricedUsd, limits.maxCost, dollars],
    ["Tokens", usage.inputTokens + usage.outputTokens, limits.maxTokens, compact],
    ["Minutes", run.time.working / 60_000, limits.maxMinutes, compact],
    ["Steps", run.steps, limits.maxSteps, number],
    ["Attempts", run.attempts, run.kind === "task" ? limits.maxAttempts : null, number],
  ];
  return (
    <Card title="Cost and budget" aside={run.scripted ? "A script costs nothing" : describeCost(run)}>
      {spending.length > 0 && !run.scripted && (
        <ul aria-label="Cost by route and model" className="flex flex-col gap-2">
          {spending.map((row, index) => (
            <li key={index} className="grid grid-cols-[minmax(0,1fr)_auto] gap-x-3 border-b pb-2 tabular-nums">
              <p>
                {run.kind === "question" ? "Answering" : ROUTE_WORDS[row.route]}{" "}
                <span className="font-mono text-xs wrap-anywhere text-muted">
                  <Breakable>{row.model}</Breakable>
                </span>
              </p>
              <p>{dollars(row.costUsd)}</p>
              <p className="col-span-2 text-xs text-muted">{describeTokens(row, compact)}</p>
            </li>
          ))}
        </ul>
      )}
      {!usage.complete && (
        <p className="text-muted">A request was cut off or reported no usage, so it may have used more than this.</p>
      )}
      <ul className="grid grid-cols-[auto_minmax(0,1fr)_auto] items-center gap-x-3 gap-y-1.5">
        {budgets.map(
          ([name, used, limit, format]) =>
            limit !== null && (
              <li key={name} className="col-span-3 grid grid-cols-subgrid items-center">
                <span className="text-muted">{name}</span>
                <Meter parts={[[used / limit, used / limit >= NEARLY_SPENT ? "bg-hold" : "bg-edge"]]} />
                <span className="text-right tabular-nums">
                  {format(used)} of {format(limit)}
                </span>
              </li>
            ),
        )}
      </ul>
    </Card>
  );
}
