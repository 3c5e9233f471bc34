import type { ReactNode } from "react";
import { z } from "zod";
import { count, dollars } from "@/server/core/base/text";
import type { MetricsReport } from "@/server/store/rollups";
import { useAddress } from "../data/use-address";
import { Segments } from "../ui/form";
import { number, oneDecimal, percent } from "../ui/format";
import { Link } from "../ui/link";
import { Legend } from "../ui/meter";
import { addDays, dayLabel, daysBetween } from "./days";
import { NO_DATA } from "./figures";

const MOST_COLUMNS = 31;

/** `top` fixes the scale, which otherwise ends at the highest column. */
const RATIOS = {
  success: { name: "Success", format: percent, top: 1 },
  greenFirst: { name: "Green first", format: percent, top: 1 },
  attemptsToGreen: { name: "Attempts", format: oneDecimal, top: 0 },
  costPerMerge: { name: "Cost", format: dollars, top: 0 },
};
const Measure = z.enum(["tasks", "success", "greenFirst", "attemptsToGreen", "costPerMerge"]).catch("tasks");
type Measure = z.infer<typeof Measure>;
const MEASURES = Measure.unwrap().options.map((key) => [key, key === "tasks" ? "Tasks" : RATIOS[key].name] as const);

type Days = MetricsReport["days"];

interface Column {
  text: string;
  /** From the top down. */
  bars: [height: number, color: string][];
}

/** Null where there is no data, which is not a column of zero. */
function columnOf(days: Days, measure: Measure): Column | null {
  const key = measure === "tasks" ? "success" : measure;
  const part = days.reduce((sum, day) => sum + day[key].part, 0);
  const whole = days.reduce((sum, day) => sum + day[key].whole, 0);
  if (whole === 0) return null;
  if (measure !== "tasks") {
    const atLeast = measure === "costPerMerge" && days.some(({ costAtLeast }) => costAtLeast > 0) ? "≥ " : "";
    return {
      text: `${atLeast}${RATIOS[measure].format(part / whole)} over ${count(whole, "task")}`,
      bars: [[part / whole, "min-h-0.5 bg-edge"]],
    };
  }
  const delivered = days.reduce((sum, day) => sum + day.delivered, 0);
  return {
    text: `${count(whole, "task")}, ${number(part - delivered)} merged, ${number(delivered)} delivered`,
    bars: [
      [whole - part, "bg-edge"],
      [delivered, "bg-busy"],
      [part - delivered, "bg-good"],
    ],
  };
}

/** One figure over time: a column for each day, or for several in a long period. */
export function TrendChart({
  days,
  from,
  to,
  href,
}: {
  days: Days;
  from: string;
  to: string;
  href: (period: { from: string; to: string }) => string;
}): ReactNode {
  const [params, setParams] = useAddress();
  const measure = Measure.parse(params.chart);
  const { format, top } = measure === "tasks" ? { format: number, top: 0 } : RATIOS[measure];
  const span = daysBetween(from, to) + 1;
  const width = Math.ceil(span / MOST_COLUMNS);
  const columns = Array.from({ length: Math.ceil(span / width) }, (_, index) => {
    const period = { from: addDays(from, index * width), to: addDays(from, Math.min(span, (index + 1) * width) - 1) };
    const within = days.filter(({ day }) => day >= period.from && day <= period.to);
    return { period, column: columnOf(within, measure) };
  });
  const heights = columns.map(({ column }) => column?.bars.reduce((sum, [height]) => sum + height, 0) ?? 0);
  const most = Math.max(top, ...heights) || 1;
  return (
    <div className="grid grid-cols-[auto_minmax(0,1fr)] gap-2">
      <div className="col-span-2 mb-2">
        <Segments label="Figure" value={measure} choices={MEASURES} onChange={(chart) => setParams({ chart })} />
      </div>
      <div
        aria-hidden
        className="flex flex-col justify-between text-right text-xs leading-none text-muted tabular-nums"
      >
        <span>{format(most)}</span>
        <span>0</span>
      </div>
      <div className="flex h-36 gap-0.5 border-y [border-top-style:dashed] sm:gap-1">
        {columns.every(({ column }) => !column) ? (
          <p className="m-auto text-muted">{NO_DATA}</p>
        ) : (
          columns.map(({ period, column }) => {
            if (!column) return <div key={period.from} className="flex-1" />;
            const label = `${[...new Set([period.from, period.to])].map((day) => dayLabel(day, to)).join(" to ")}: ${column.text}`;
            return (
              <Link
                key={period.from}
                href={href(period)}
                aria-label={label}
                title={label}
                className="flex flex-1 flex-col justify-end hover:bg-page"
              >
                {column.bars.map(([height, color]) => (
                  <span key={color} className={color} style={{ height: `${(height / most) * 100}%` }} />
                ))}
              </Link>
            );
          })
        )}
      </div>
      <div className="col-start-2 flex justify-between gap-3 text-xs whitespace-nowrap text-muted">
        <span>{dayLabel(from, to)}</span>
        <span>{dayLabel(to, to)}</span>
      </div>
      <div className="col-start-2 flex justify-center">
        {measure === "tasks" && (
          <Legend
            items={[
              ["Merged", "bg-good"],
              ["Delivered", "bg-busy"],
              ["Not landed, or undone", "bg-edge"],
            ]}
          />
        )}
      </div>
    </div>
  );
}
