import type { StopReason } from "@/server/core/views/row";
import { REASON_WORDS } from "../history/filters";

const FACTS = new Map(
  Object.entries({
    stopped: "Tasks that have ended or are blocked",
    landed: "Tasks that were merged or delivered, and not undone",
    undone: "Tasks that landed and were undone",
    merged: "Tasks merged into their target",
    delivered: "Tasks delivered on a branch",
    pull_open: "Tasks whose pull request is open",
    pull_merged: "Tasks whose pull request was merged",
    pull_closed: "Tasks whose pull request was closed without a merge",
    green: "Tasks that passed the gate",
    green_first: "Tasks that passed the gate at the first attempt",
    weakened: "Tasks in which the agent handed over a weakening of the checks",
    priced: "Tasks with a known cost",
    unpriced: "Tasks with no known cost",
    cost_at_least: "Tasks whose cost is known only in part",
    tokens_at_least: "Tasks with a request that was cut off or reported no usage",
    rejected: "Tasks that a reviewer rejected",
    revised: "Tasks where a reviewer requested changes",
  }),
);

export function reasonWords(reason: string): string {
  return Object.hasOwn(REASON_WORDS, reason) ? REASON_WORDS[reason as StopReason] : reason;
}

/** A heading for the runs behind a figure. */
export function describeFact(fact: string): string {
  const [kind, name = ""] = fact.split(":");
  if (kind === "reason") return `Tasks that stopped: ${reasonWords(name)}`;
  if (kind === "layer") return `Tasks whose stop is put down to the ${name}`;
  if (kind === "code") return `Tasks that introduced ${name}`;
  if (kind === "tool") return `Tasks with the tool error ${name}`;
  return FACTS.get(fact) ?? fact;
}
