import Link from "next/link";
import type { ReactNode } from "react";
import { count } from "@/server/run/text";
import type { MetricsReport } from "@/server/store/rollups";
import { number } from "../ui/format";
import { Legend } from "../ui/meter";
import { addDays, dayLabel, daysBetween } from "./days";

const MOST_COLUMNS = 31;

/** Tasks over time, a column for each day, or for several in a long period. */
export function RunsChart({
  days,
  from,
  to,
  href,
}: {
  days: MetricsReport["days"];
  from: string;
  to: string;
  href: (period: { from: string; to: string }) => string;
}): ReactNode {
  const span = daysBetween(from, to) + 1;
  const width = Math.ceil(span / MOST_COLUMNS);
  const columns = Array.from({ length: Math.ceil(span / width) }, (_, index) => {
    const period = { from: addDays(from, index * width), to: addDays(from, Math.min(span, (index + 1) * width) - 1) };
    const within = days.filter(({ day }) => day >= period.from && day <= period.to);
    const runs = within.reduce((sum, day) => sum + day.runs, 0);
    return { period, runs, merged: within.reduce((sum, { success }) => sum + success.part, 0) };
  });
  const most = Math.max(1, ...columns.map(({ runs }) => runs));
  return (
    <div className="flex flex-col gap-2">
      <div className="flex gap-2">
        <div
          aria-hidden
          className="flex flex-col justify-between text-right text-xs leading-none text-muted tabular-nums"
        >
          <span>{number(most)}</span>
          <span>0</span>
        </div>
        <div className="flex h-36 flex-1 gap-0.5 border-y [border-top-style:dashed] sm:gap-1">
          {columns.map(({ period, runs, merged }) => {
            const when = [...new Set([period.from, period.to])].map(dayLabel).join(" to ");
            const label = `${when}: ${count(runs, "task")}, ${number(merged)} merged`;
            return runs === 0 ? (
              <div key={period.from} className="flex-1" />
            ) : (
              <Link
                key={period.from}
                href={href(period)}
                prefetch={false}
                aria-label={label}
                title={label}
                className="flex flex-1 flex-col justify-end hover:bg-page"
              >
                <span className="bg-edge" style={{ height: `${((runs - merged) / most) * 100}%` }} />
                <span className="bg-good" style={{ height: `${(merged / most) * 100}%` }} />
              </Link>
            );
          })}
        </div>
      </div>
      <div className="flex justify-between gap-3 pl-4 text-xs text-muted">
        <span>{dayLabel(from)}</span>
        <Legend
          items={[
            ["Merged", "bg-good"],
            ["Not merged", "bg-edge"],
          ]}
        />
        <span>{dayLabel(to)}</span>
      </div>
    </div>
  );
}
