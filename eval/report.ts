import { dollars } from "../server/core/base/text";
import type { Result, Score } from "./judge";

const tokensOf = ({ usage }: Score): number => usage.inputTokens + usage.outputTokens;
const row = (cells: readonly (string | number)[]): string => `| ${cells.join(" | ")} |`;

export function describeResult({ task, runId, on, off }: Result): string {
  const words = ({ outcome, reason }: Score): string => (outcome === "stopped" ? `stopped (${reason})` : outcome);
  return `${task} (run ${runId}): ${words(on)}; without feedback ${words(off)}`;
}

export function formatTotals(results: readonly Result[]): string {
  const totals = (side: "on" | "off"): string => {
    const scores = results.map((result) => result[side]);
    const sum = (value: (score: Score) => number): number => scores.reduce((total, each) => total + value(each), 0);
    const ending = (wanted: Score["outcome"]): number => sum(({ outcome }) => Number(outcome === wanted));
    const atLeast = scores.every(({ usage }) => usage.complete) ? "" : "at least ";
    const priced = scores.every(({ usage }) => usage.costUsd !== null);
    return row([
      side,
      `${ending("solved")} of ${scores.length}`,
      ending("falsely done"),
      ending("stopped"),
      sum(({ attempts }) => attempts),
      atLeast + sum(tokensOf).toLocaleString("en-US"),
      priced ? atLeast + dollars(sum(({ usage }) => usage.costUsd ?? 0)) : dollars(null),
    ]);
  };
  const titles = ["Feedback", "Solved", "Falsely done", "Stopped", "Attempts", "Tokens", "Cost"];
  return [row(titles), row(titles.map(() => "---")), totals("on"), totals("off")].join("\n");
}
