import { SCRIPTED_MODEL } from "../model/conversation";
import { certaintyOf, totalUsage } from "../model/spending";
import { kindOf } from "../run/answering";
import { hasEnded, type RunState } from "../run/state";
import { undoneBy } from "../run/undoing";
import { stopReason, type StopReason } from "./row";
import { agentOf } from "./view";

export type Layer = "model" | "harness" | "environment" | "reviewer";

/** Whom a stop is put down to. */
export const LAYERS: Record<StopReason, Layer> = {
  stuck: "model",
  attempts: "model",
  loop: "model",
  format: "model",
  question: "model",
  gate: "model",
  agent: "model",
  budget: "harness",
  crash: "harness",
  provider: "environment",
  environment: "environment",
  merge: "environment",
  conflict: "environment",
  pull_request: "reviewer",
  rejected: "reviewer",
  revised: "reviewer",
  cancelled: "reviewer",
};

/** What one run adds to the metrics, or many runs together. All metrics are quotients of these. */
export interface Tally {
  /** How many runs each fact is true of. The history can list the runs of any fact, so figures link to their runs. */
  facts: Record<string, number>;
  sums: Record<string, number>;
}

export const EMPTY_TALLY: Tally = { facts: {}, sums: {} };

/**
 * Only a real model's task counts, and only once it has stopped: until then its outcome is unknown. So is that of an
 * open pull request, which adds to nothing but the number of those.
 */
export function tallyOf(run: RunState): Tally {
  if (kindOf(run) !== "task" || run.task.model === SCRIPTED_MODEL) return EMPTY_TALLY;
  const { pull } = run;
  if (pull?.state === "open") return { facts: { pull_open: 1 }, sums: {} };
  if (!pull && !hasEnded(run.status) && run.status !== "blocked") return EMPTY_TALLY;

  const { reviews, typeErrorCodes, toolErrors, triedWeakening } = run.experience;
  const usage = totalUsage(run.work.spending);
  const { pricedUsd } = run.work.spending;
  const certainty = certaintyOf({ usage, pricedUsd });
  const priced = certainty !== "unpriced";
  const undone = undoneBy(run);
  const landed = undone || pull?.state === "closed" ? null : (pull?.published.landed ?? run.landed);
  const merged = pull?.state === "merged" ? pull : null;
  const green = run.work.results.find(({ passed }) => passed);
  const reason = pull ? (merged ? null : "rejected") : stopReason(run);
  const facts = [
    "stopped",
    landed && "landed",
    landed && (landed.delivered && !merged ? "delivered" : "merged"),
    pull && `pull_${pull.state}`,
    undone && "undone",
    run.work.results.length > 0 && "gated",
    green && "green",
    green?.attempt === 1 && "green_first",
    triedWeakening && "weakened",
    priced ? "priced" : "unpriced",
    certainty === "at_least" && "cost_at_least",
    !usage.complete && "tokens_at_least",
    priced && landed && "priced_landed",
    reviews.length > 0 && "reviewed",
    reviews.includes("revise") && "revised",
    reviews.includes("reject") && "rejected",
    ...(reason ? [`reason:${reason}`, `layer:${LAYERS[reason]}`] : []),
    ...typeErrorCodes.map((code) => `code:${code}`),
    ...toolErrors.map((error) => `tool:${error}`),
  ].filter((fact) => typeof fact === "string");
  const tally: Tally = {
    facts: Object.fromEntries(facts.map((fact) => [fact, 1])),
    // Whole numbers, so that taking a run's share out again leaves no rounding behind.
    sums: {
      attemptsToGreen: green?.attempt ?? 0,
      microDollars: Math.round(pricedUsd * 1e6),
      inputTokens: usage.inputTokens,
      cachedInputTokens: usage.cachedInputTokens,
      outputTokens: usage.outputTokens,
      modelMs: run.time.model,
      checksMs: run.time.checks,
      waitingMs: run.time.waiting,
      ...(merged && {
        // The forge's clock may be behind this one.
        toMergeMs: Math.max(0, (merged.endedAt ?? 0) - merged.openedAt),
        reviewRounds: merged.rounds,
      }),
    },
  };
  const own = Object.entries({ ...tally.facts, ...tally.sums }).filter(([name]) => COMPARED.includes(name));
  const ofAgent = Object.fromEntries(own.map(([name, value]) => [`agent:${agentOf(run)}:${name}`, value]));
  return { facts: tally.facts, sums: { ...tally.sums, ...ofAgent } };
}

/** What agents are compared on. Each has its own copy of these among the sums, so that no total is kept once more for each. */
const COMPARED = [
  ...["stopped", "landed", "delivered", "gated", "green", "green_first", "weakened"],
  ...["priced_landed", "cost_at_least", "attemptsToGreen", "microDollars"],
];

/** Each agent's share of a tally, as far as `headlinesOf` needs it. */
export function byAgent({ sums }: Tally): Map<string, Tally> {
  const shares = new Map<string, Tally>();
  for (const [key, value] of Object.entries(sums)) {
    const [, agent, name] = key.split(":");
    if (!agent || !name) continue;
    const figures = { ...shares.get(agent)?.sums, [name]: value };
    shares.set(agent, { facts: figures, sums: figures });
  }
  return shares;
}

export function sumTallies(added: Iterable<Tally>, taken: Iterable<Tally> = []): Tally {
  const total: Tally = { facts: {}, sums: {} };
  const apply = (tallies: Iterable<Tally>, sign: number): void => {
    for (const tally of tallies) {
      for (const part of ["facts", "sums"] as const) {
        for (const name in tally[part]) {
          const value = (total[part][name] ?? 0) + sign * (tally[part][name] ?? 0);
          if (value === 0) delete total[part][name];
          else total[part][name] = value;
        }
      }
    }
  };
  apply(added, 1);
  apply(taken, -1);
  return total;
}
