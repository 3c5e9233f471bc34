import { createHash } from "node:crypto";
import { UserFacingError } from "../../server/core/base/errors";
import { contentKey } from "../../server/core/model/change";
import { requiredConfirmations } from "../../server/core/model/confirmations";
import { checkAgain, whyCheckAgain } from "../../server/core/run/checking";
import { answerCheckpoint, cancelRun, resumeRun } from "../../server/core/run/decisions";
import { evolve, fold } from "../../server/core/run/evolve";
import { nextStep, restsOnChecks } from "../../server/core/run/next-step";
import { chooseSide, settle } from "../../server/core/run/settling";
import { isRunnable } from "../../server/core/run/state";
import { replaceChange, rewind, sendNote } from "../../server/core/run/steering";

// The real core, in a made-up world. Each move takes a number, from which it draws whatever could go either way.

const sha = (text, algorithm = "sha1") => createHash(algorithm).update(text).digest("hex");
export const treeOf = (base, files) => sha([base, ...files.map(contentKey).sort()].join());
const pick = (choices, number) => choices[number % choices.length];
const file = (number) => ({
  path: `src/${number % 5}.ts`,
  added: 1,
  removed: 0,
  content: { mode: "100644", blob: sha(`${number % 3}`, "sha256") },
});

export const USAGE = { inputTokens: 900, cachedInputTokens: 0, cacheWriteTokens: 0, outputTokens: 100 };
export const PRICE = 0.25;
export const PROFILE = {
  ...{ root: ".", packageManager: { name: "npm", version: null, lockfile: null }, install: null, prepare: [] },
  ...{ typecheck: "tsc", test: null, checks: {}, protect: [] },
};

function verdictOn({ base, files }, number) {
  const passed = number % 3 > 0;
  const kinds = pick([[], [], [], ["any"], ["any", "suppression"], ["export_removed"], []], number >> 2);
  return {
    type: "gate.finished",
    verdict: {
      ...{ passed, base, tree: treeOf(base, files), checks: [], files: [] },
      typeErrors: { introduced: [], fixed: 0, preexisting: 0 },
      tests: { ran: 1, failed: [], preexisting: 0, flaky: 0, proven: [] },
      findings: kinds.map((kind) => ({ kind, file: "src/0.ts", line: 1, message: "" })),
    },
    failure: passed ? null : { stage: "types", count: number % 7, signature: `${number % 7}` },
    ...{ feedback: "", fixedErrors: [], preexistingErrors: [], outputs: [] },
  };
}

function replyTo(run, number) {
  if (number % 9 === 0) {
    const cause = pick(["rate_limit", "transient", "overflow", "fatal"], number >> 4);
    return { type: "model.failed", cause, message: "", retryAfterMs: null, partial: false };
  }
  const editing = ["write_file", ...(run.change.files.length > 0 ? ["finish", "finish"] : []), "run_command"];
  if (run.gate.kind === "judged") editing.push("answer");
  if (run.gate.kind === "conflicted") editing.push("settle_conflict", "settle_conflict");
  const name = run.phase === "plan" ? "submit_plan" : pick(editing, number >> 1);
  const parts = [{ type: "tool-call", callId: `call${run.seq}`, name, input: JSON.stringify({ number }) }];
  return { type: "model.replied", parts, truncated: false, usage: USAGE, cost: { usd: PRICE, rates: {} } };
}

const SIDES = ["target", "change"];

function rebased({ run, tip }, number) {
  const { files } = run.change;
  const carried = pick([files, files, files, [...files.slice(1), file(number)], []], number);
  const unique = [...new Map(carried.map((change) => [change.path, change])).values()];
  const details = (number % 7 === 0 ? files : []).map((own) => ({ kind: "binary", paths: [own.path], own: [own] }));
  const conflicts = details.flatMap(({ paths }) => paths);
  return { type: "change.rebased", base: tip, files: unique, conflicts, details };
}

/** A step as its intent, which is recorded at once, and its result, which is recorded later or never. */
function perform(world, step, number) {
  const { run, tip } = world;
  const { base, files } = run.change;
  if (!run.setup && step.kind !== "prepare") throw new Error(`The step ${step.kind} has no workspace.`);
  const opening = { system: "", prompt: "" };
  switch (step.kind) {
    case "prepare": {
      if (base && base !== tip && ["verify", "commit"].includes(run.phase)) return [[], [rebased(world, number)]];
      const rest = { profile: world.profile, baseline: "", instructions: null, outline: "" };
      return [[], [{ type: "workspace.prepared", base: base ?? tip, ...rest }]];
    }
    case "retrieve":
      return [[], [{ type: "context.retrieved", files: [] }]];
    case "brief":
      return run.agent.conversation
        ? [[], [{ type: "conversation.continued", route: step.route, turn: run.phase, text: "" }]]
        : [[], [{ type: "conversation.opened", route: step.route, ...opening }]];
    case "summarize":
      return [[], [{ type: "summary.failed", message: "", partial: false }]];
    case "askModel":
      if (run.agent.conversation.refused)
        return [[], [{ type: "conversation.compacted", kept: 0, keptMessages: 0, ...opening }]];
      return [[{ type: "model.requested", model: "compatible:any" }], [replyTo(run, number)]];
    case "runTool": {
      const { callId, name } = step.call;
      if (name === "run_command" && run.work.allowedCall !== callId)
        return [[], [{ type: "checkpoint.opened", subject: { kind: "command", callId, command: "x", reason: "" } }]];
      const finished = { type: "tool.finished", callId, name, target: "", error: null, output: "" };
      if (name === "settle_conflict")
        return [
          [],
          [finished, ...chooseSide(run, pick(run.gate.conflicts, number).paths[0], pick(SIDES, number >> 3))],
        ];
      const outcome = {
        submit_plan: { type: "plan.submitted", plan: { summary: "", files: [], steps: [] } },
        finish: { type: "edit.finished", summary: "" },
        answer: { type: "answer.given", text: "Because." },
      }[name] ?? { type: "files.changed", changed: [file(number)], restored: [] };
      return [name === "run_command" ? [{ type: "tool.started", callId }] : [], [finished, outcome]];
    }
    case "checkConflicts":
      return [[], settle(run, number % 5 ? [] : files.map(({ path }) => path))];
    case "runGate":
      return [[{ type: "gate.started", base, tree: treeOf(base, files) }], [verdictOn(run.change, number)]];
    case "merge": {
      if (base !== tip) return [[], [rebased(world, number)]];
      // The worker takes these from the verdict too, so a core that let a stale one through would show here.
      const { base: judged, tree } = run.landing ?? run.gate.result.verdict;
      const person = { name: "", email: "" };
      const place = { commit: sha(tree), branch: "main" };
      const started = { type: "merge.started", base: judged, tree, ...place, message: "", date: "" };
      return [
        run.landing ? [] : [{ ...started, author: person, committer: person }],
        [{ type: "merge.finished", ...place }],
      ];
    }
  }
  throw new Error(`The simulation knows no step ${step.kind}.`);
}

function answer({ run, asked }, decision, number) {
  // At times from a page that is out of date, or with a confirmation left out.
  const checkpointId = (number % 4 === 0 ? pick(asked, number >> 2) : run.checkpoint?.id) ?? "none-1";
  const verdict = run.gate.result?.verdict;
  const required = verdict ? Object.values(requiredConfirmations(verdict, run.change.files)).flat() : [];
  return answerCheckpoint(run, { checkpointId, decision, note: "No.", confirmed: required.slice(number % 3 ? 0 : 1) });
}

const COMMANDS = {
  approve: (world, number) => answer(world, "approve", number),
  revise: (world, number) => answer(world, "revise", number),
  reject: (world, number) => answer(world, "reject", number),
  cancel: ({ run }) => cancelRun(run),
  note: ({ run }) => sendNote(run, "Mind this."),
  rewind: ({ run }, number) => rewind(run, 1 + (number % 2), ""),
  replace: ({ run }, number) => replaceChange(run, { by: "hand_back", files: [file(number)], told: "", reason: "" }),
  resume: ({ run }, number) => {
    const { maxSteps, maxAttempts } = run.limits;
    const limits = number % 2 ? {} : { maxSteps: maxSteps + 3, maxAttempts: maxAttempts + 1 };
    return resumeRun(run, { note: "", limits, done: number % 5 ? undefined : { kind: "refactor" } });
  },
};

export class World {
  tip = sha("first");
  profile = PROFILE;
  /** Every transaction, with the run as it was before. */
  writes = [];
  asked = [];
  #worker = null;

  constructor(task) {
    const event = { type: "run.created", projectId: "project", taskId: "task", task, review: null };
    this.run = fold([{ runId: "run", seq: 1, at: 0, actor: "person", cause: null, event }]);
    this.writes.push({ before: null, actor: "person", events: [event] });
  }

  play([move, number]) {
    if (move in COMMANDS) return this.#command(() => COMMANDS[move](this, number));
    if (move === "commitElsewhere") this.tip = sha(this.tip);
    else if (move === "changeSettings") this.profile = { ...PROFILE, test: `test ${number % 2}` };
    else if (move === "crash") this.#worker = null;
    else if (move === "shutDown") this.#asWorker([{ type: "run.interrupted" }]);
    else if (move === "loseWorker") this.#asWorker([{ type: "run.requeued", reason: "worker_lost" }], 20_000);
    else if (move === "sleep") this.#asWorker([{ type: "machine.slept", ms: 3_600_000 }], 3_600_000);
    else if (move === "fault") {
      const reason = this.run.landing && number % 2 ? "merge" : "environment";
      this.#asWorker([{ type: "run.blocked", reason, message: "" }]);
    } else
      for (let steps = 0; steps <= number % 8; steps++)
        this.#work(Number.parseInt(sha(`${number} ${steps}`).slice(0, 7), 16));
  }

  #work(number) {
    if (!isRunnable(this.run.status)) return;
    if (!this.#holds) {
      this.#append([{ type: "run.started", sandboxProblem: null, sandboxWaived: false, allowedCommands: [] }]);
      this.#worker = { seq: this.run.seq, result: null };
    } else if (this.#worker.result) {
      this.#append(this.#worker.result);
      this.#worker.result = null;
    } else {
      const next = nextStep(this.run);
      const asks = this.run.setup && (restsOnChecks(this.run, next) || next.kind === "merge");
      const why = asks && whyCheckAgain(this.run.setup, { profile: this.profile });
      const step = why ? { kind: "record", events: checkAgain(why) } : next;
      const [intent, result] = step.kind === "record" ? [step.events, null] : perform(this, step, number);
      this.#append(intent);
      this.#worker.result = result;
    }
  }

  get #holds() {
    return this.run.status === "working" && this.run.worker.seq === this.#worker?.seq;
  }

  #asWorker(events, afterMs) {
    if (this.#holds) this.#append(events, "harness", afterMs);
  }

  #command(decide) {
    try {
      this.#append(decide(), "person");
    } catch (error) {
      if (!(error instanceof UserFacingError)) throw error;
    }
  }

  #append(events, actor = "harness", afterMs = 1000) {
    if (events.length === 0) return;
    this.writes.push({ before: this.run, actor, events });
    const at = this.run.updatedAt + afterMs;
    for (const event of events) {
      this.run = evolve(this.run, { runId: "run", seq: this.run.seq + 1, at, actor, cause: null, event });
      if (event.type === "checkpoint.opened") this.asked.push(this.run.checkpoint.id);
    }
  }
}
