import { createHash } from "node:crypto";
import { Answer } from "../../server/core/model/checkpoint";
import { DEFAULT_LIMITS } from "../../server/core/model/task";
import { answerCheckpoint, resumeRun } from "../../server/core/run/decisions";
import { evolve, fold } from "../../server/core/run/evolve";
import { nextStep } from "../../server/core/run/next-step";
import { isRunnable } from "../../server/core/run/state";
import { viewOf } from "../../server/core/views/view";

// A run on the pure core alone. Where the runner would ask the model, a tool, the gate or git, a story says what came
// of it. The model's replies are written as for the scripted model: see test/support/model-server.ts.

const sha = (text, algorithm = "sha1") => createHash(algorithm).update(text).digest("hex");
const BASE = sha("base");
const TASK = {
  ...{ goal: "Do it", done: { kind: "refactor" }, target: "main", protect: [], priority: 0 },
  ...{ model: null, routes: {}, reviewPlan: false, yes: false, noSandbox: false },
};
const PROFILE = {
  ...{ root: ".", packageManager: { name: "npm", version: null, lockfile: null }, install: null, prepare: [] },
  ...{ typecheck: "tsc", test: null, checks: {}, protect: [] },
};

/** The commit message, whenever one has to be asked for. */
export const WRITTEN = { subject: "Written for the diff", summary: "All of it." };

/** What the gate says next: that the change passes, with findings of these kinds. */
export const green = (...kinds) => ({ gate: { kinds, failure: null } });
/** Or that it has this many type errors. */
export const red = (count = 1) => ({ gate: { kinds: [], failure: { stage: "types", count, signature: `${count}` } } });

/** What is gathered next, where the run waits for that: one changed line, run by this many tests, and its mutants. */
export const gathered = ({ tests = 1, unmeasured = [], ...mutants } = {}) => ({
  evidence: {
    coverage: {
      tests: [],
      lines: [{ file: "a", line: 1, tests: [], testCount: tests }],
      unmeasured,
      hasBrowserTests: false,
    },
    mutants: { tried: 1, untried: 0, survived: [], ...mutants },
  },
});

/** A person acts just before the gate's next verdict: `decide` is one of the core's decisions. */
export const acts = (decide, ...args) => ({ act: (run) => decide(run, ...args) });

function replied({ text, calls = [], truncated = false }, seq) {
  const parts = calls.map(({ name, input }, index) => {
    return { type: "tool-call", callId: `call${seq}-${index}`, name, input: JSON.stringify(input) };
  });
  if (text) parts.unshift({ type: "text", text });
  return { type: "model.replied", parts, truncated, usage: null, cost: null };
}

const EFFECTS = {
  submit_plan: ({ expect, ...plan }) => ({
    type: "plan.submitted",
    plan,
    done: expect && { kind: "expect", text: expect },
  }),
  finish: (account) => ({ type: "edit.finished", ...account }),
  ask_human: ({ question }) => ({ type: "run.blocked", reason: "question", message: question }),
  answer: ({ text }) => ({ type: "answer.given", text }),
  write_file: ({ path, content }) => ({
    type: "files.changed",
    changed: [{ path, added: 1, removed: 0, content: { mode: "100644", blob: sha(content, "sha256") } }],
    restored: [],
  }),
};

function called({ callId, name, input }) {
  const effect = EFFECTS[name]?.(JSON.parse(input));
  const finished = { type: "tool.finished", callId, name, target: "", output: "" };
  return effect ? [{ ...finished, error: null }, effect] : [{ ...finished, error: "unknown_tool" }];
}

function judged({ kinds, failure }, { files }) {
  const candidate = { base: BASE, tree: sha(JSON.stringify(files)) };
  const verdict = {
    ...{ passed: !failure, ...candidate, checks: [], files },
    typeErrors: { introduced: [], fixed: 0, preexisting: 0 },
    tests: { ran: 1, failed: [], preexisting: 0, flaky: 0, proven: [] },
    findings: kinds.map((kind) => ({ kind, file: files[0].path, line: 1, message: "" })),
  };
  return [
    { type: "gate.started", ...candidate },
    { type: "gate.finished", verdict, failure, feedback: "", fixedErrors: [], preexistingErrors: [], outputs: [] },
  ];
}

/**
 * Starts a run of this task, and plays the script: the model's replies and the gate's verdicts, in the order in which
 * the run must ask for them. After that and after each act of a person, the run goes on until it ends or waits.
 */
export function given(task, script, delivery?) {
  const left = [...script];
  const limits = { ...DEFAULT_LIMITS, ...task.limits };
  const event = {
    type: "run.created",
    projectId: "p",
    taskId: "t",
    task: { ...TASK, ...task, limits },
    review: null,
    delivery,
  };
  let seq = 1;
  let run = fold([{ runId: "run", seq, at: 0, actor: "person", cause: null, event }]);

  function append(events, actor) {
    for (const event of events) run = evolve(run, { runId: "run", seq: ++seq, at: seq, actor, cause: null, event });
  }

  function take(fromGate) {
    if (!left[0] || Boolean(left[0].gate) !== fromGate)
      throw new Error(`The run asks the ${fromGate ? "gate" : "model"}, which the script doesn't expect here.`);
    return left.shift();
  }

  function outcomeOf(step) {
    switch (step.kind) {
      case "wait":
        return [{ type: "run.started", sandboxProblem: null, sandboxWaived: false, allowedCommands: [] }];
      case "record":
        return step.events;
      case "prepare":
        return [
          { type: "workspace.prepared", base: BASE, profile: PROFILE, baseline: "", instructions: null, outline: "" },
        ];
      case "retrieve":
        return [{ type: "context.retrieved", files: [] }];
      case "brief":
        return run.agent.conversation
          ? [{ type: "conversation.continued", route: step.route, turn: run.phase, text: "" }]
          : [{ type: "conversation.opened", route: step.route, system: "", prompt: "" }];
      case "summarize":
        return [{ type: "summary.written", model: "any", ...WRITTEN, usage: null, cost: null }];
      case "askModel":
        return [{ type: "model.requested", model: "compatible:any" }, replied(take(false), seq)];
      case "runTool":
        return called(step.call);
      case "runGate":
        while (left[0]?.act) append(left.shift().act(run), "person");
        return judged(take(true).gate, viewOf(run));
      case "gatherEvidence":
        if (!left[0]?.evidence) throw new Error("The run waits for evidence, which the script doesn't expect here.");
        return [
          { type: "evidence.measured", ...left.shift().evidence },
          { type: "errand.ended", errand: "evidence", problem: null },
        ];
      case "syncPull":
        return [
          { type: "pull.synced", head: run.pull.head, paths: run.change.files.map(({ path }) => path) },
          { type: "phase.entered", phase: "edit", reason: "" },
        ];
      case "merge": {
        const pull = { number: 1, did: run.pull ? "added" : "opened" };
        const delivered = delivery?.pull && { remote: null, url: "https://forge.test/a/b/pulls/1", pull };
        return [{ type: "merge.finished", commit: sha(`merged${run.pull?.rounds ?? ""}`), branch: "main", delivered }];
      }
      default:
        throw new Error(`A story knows no step ${step.kind}.`);
    }
  }

  /** A person acts: `decide` is one of the core's decisions. Gives the view of the run once it has come to rest. */
  function when(decide, ...args) {
    append(decide(run, ...args), "person");
    while (isRunnable(viewOf(run).status)) append(outcomeOf(nextStep(run)), "harness");
    return viewOf(run);
  }

  when(() => []);
  return {
    when,
    view: () => viewOf(run),
    state: () => run,
    answer: (decision, rest) =>
      when(answerCheckpoint, {
        ...rest,
        ...Answer.parse({ checkpointId: viewOf(run).checkpoint.id, decision, ...rest }),
      }),
    resume: (rest) => when(resumeRun, { note: "", limits: {}, ...rest }),
  };
}
