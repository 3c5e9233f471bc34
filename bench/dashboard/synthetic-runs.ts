import { DEFAULT_LIMITS } from "../../server/core/model/task";
import type { Verdict } from "../../server/core/model/verdict";
import type { Actor, BlockReason, LoggedEvent, RunEvent } from "../../server/core/run/events";

export const MODELS = ["anthropic:claude-sonnet-4-5", "openai:gpt-5", "compatible:qwen3-coder:30b"];

const VERBS = ["Validate", "Cache", "Paginate", "Rename", "Retry", "Log", "Sort", "Trim", "Export", "Deduplicate"];
const THINGS = ["invoices", "customer names", "search results", "webhooks", "sessions", "uploads", "tax rates"];
const PLACES = ["the checkout", "the admin pages", "the importer", "the public API", "the nightly report"];
const CODES = ["TS2322", "TS2345", "TS2339", "TS2304", "TS7006", "TS2532", "TS18048", "TS2307", "TS2554", "TS2769"];
const TOOL_ERRORS = [
  ["edit_file", "no_match"],
  ["edit_file", "ambiguous"],
  ["read_file", "not_found"],
  ["run_command", "refused"],
] as const;
const STOPS: BlockReason[] = ["stuck", "attempts", "budget", "question", "provider", "environment"];
const SHA = "1c0ffee".repeat(6).slice(0, 40);

export type Random = () => number;

/** The same numbers on every machine. */
export function seeded(seed: number): Random {
  let state = seed;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

export function pick<Item>(random: Random, items: readonly Item[], skew = 1): Item {
  return items[Math.floor(random() ** skew * items.length)] as Item;
}

export function created(projectId: string, goal: string): Extract<RunEvent, { type: "run.created" }> {
  const choices = { model: null, routes: {}, reviewPlan: false, yes: false, noSandbox: false };
  const task = {
    goal,
    done: { kind: "refactor" as const },
    target: "main",
    protect: [],
    priority: 0,
    limits: DEFAULT_LIMITS,
  };
  return { type: "run.created", projectId, taskId: "task", task: { ...task, ...choices }, review: null };
}

export function toolResult(name: string, error: string | null = null): RunEvent {
  return {
    type: "tool.finished",
    callId: "1",
    name,
    target: "src/invoices.ts",
    error,
    output: "const total = 1;\n".repeat(60),
  };
}

function verdictWith(codes: string[]): Verdict {
  const introduced = codes.map((code) => ({ file: "src/a.ts", line: 1, column: 1, code, message: "", context: "" }));
  const tests = { ran: 40, failed: [], preexisting: 0, flaky: 0, proven: [] };
  const typeErrors = { introduced, fixed: 0, preexisting: 0 };
  return { passed: codes.length === 0, base: SHA, tree: SHA, checks: [], files: [], findings: [], typeErrors, tests };
}

/** The log of a task that has ended, with a plausible mix of attempts, errors and outcomes. */
export function syntheticLog(random: Random, runId: string, projectId: string, start: number): LoggedEvent[] {
  const log: LoggedEvent[] = [];
  let at = start;
  const add = (seconds: number, actor: Actor, ...events: RunEvent[]): void => {
    at += Math.round(seconds * 1000 * (0.5 + random()));
    for (const event of events) log.push({ runId, seq: log.length + 1, at, actor, cause: null, event });
  };
  const model = pick(random, MODELS, 1.5);
  add(0, "person", created(projectId, `${pick(random, VERBS)} ${pick(random, THINGS)} in ${pick(random, PLACES)}`));
  add(0, "harness", { type: "run.started", sandboxProblem: null, sandboxWaived: false, allowedCommands: [] });

  let green = false;
  for (let attempt = 1; attempt <= 3 && !green; attempt++) {
    green = random() < 0.65 - 0.15 * MODELS.indexOf(model);
    const inputTokens = Math.round(40_000 + random() * 200_000);
    const usage = {
      inputTokens,
      cachedInputTokens: Math.round(inputTokens * 0.8),
      cacheWriteTokens: 0,
      outputTokens: 4000,
    };
    const cost = model.startsWith("compatible") ? null : { usd: inputTokens / 8e5, rates: {} };
    const change = {
      path: "src/a.ts",
      added: Math.ceil(random() * 90),
      removed: Math.floor(random() * 40),
      content: null,
    };
    add(0, "harness", { type: "phase.entered", phase: "edit", reason: "" });
    add(
      0,
      "harness",
      { type: "conversation.opened", route: "generate", system: "", prompt: "" },
      { type: "model.requested", model },
    );
    add(90, "model", { type: "model.replied", parts: [], truncated: false, usage, cost });
    const [tool, error] = pick(random, TOOL_ERRORS, 2);
    if (random() < 0.3) add(0, "harness", toolResult(tool, error));
    add(0, "harness", { type: "files.changed", changed: [change], restored: [] });
    const details = { failure: null, feedback: "", fixedErrors: [], preexistingErrors: [], outputs: [] };
    add(40, "harness", {
      type: "gate.finished",
      verdict: verdictWith(green ? [] : [pick(random, CODES, 2)]),
      ...details,
    });
  }
  if (!green) {
    add(0, "harness", { type: "run.blocked", reason: pick(random, STOPS, 2), message: "It stopped." });
    add(200, "person", { type: "run.cancelled" });
    return log;
  }
  const decision = random() < 0.88 ? "approve" : "reject";
  add(0, "harness", {
    type: "checkpoint.opened",
    subject: { kind: "merge", base: SHA, tree: SHA, target: "main", message: "" },
  });
  add(300, "person", { type: "checkpoint.answered", checkpointId: "", decision, note: "", confirmed: [] });
  if (decision === "approve") add(0, "harness", { type: "merge.finished", commit: SHA, branch: "main" });
  else add(0, "person", { type: "run.failed", reason: "rejected", message: "A reviewer rejected the change." });
  return log;
}
