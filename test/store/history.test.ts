import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { DEFAULT_LIMITS } from "../../server/core/model/task";
import { modelsUsed, searchHistory } from "../../server/store/history";
import { ensureProject } from "../../server/store/projects";
import { readMetrics } from "../../server/store/rollups";
import { openStore } from "../support/store";

const SHA = "a".repeat(40);
const [BIG, SMALL] = ["anthropic:big", "compatible:small"];

// A story is a list of steps, each the seconds that pass, who acts, and the events.
const started = [
  1,
  "harness",
  { type: "run.started", sandboxProblem: null, sandboxWaived: false, allowedCommands: [] },
];
const reply = (model, inputTokens, cachedInputTokens, usd) => [
  [
    0,
    "harness",
    { type: "phase.entered", phase: "edit", reason: "" },
    { type: "conversation.opened", route: "generate", system: "", prompt: "" },
    { type: "model.requested", model },
  ],
  [
    10,
    "model",
    {
      type: "model.replied",
      parts: [{ type: "text", text: "Tidied up." }],
      truncated: false,
      usage: { inputTokens, cachedInputTokens, cacheWriteTokens: 0, outputTokens: 100 },
      cost: usd && { usd, rates: {} },
    },
  ],
];
const toolError = (name, error) => [
  0,
  "harness",
  { type: "tool.finished", callId: "1", name, target: "", error, output: "" },
];
const gate = (...codes) => {
  const introduced = codes.map((code) => ({ file: "a.ts", line: 1, column: 1, code, message: "", context: "" }));
  const verdict = {
    passed: codes.length === 0,
    base: SHA,
    tree: SHA,
    checks: [],
    files: [],
    findings: [],
    typeErrors: { introduced, fixed: 0, preexisting: 0 },
    tests: { ran: 1, failed: [], preexisting: 0, flaky: 0, proven: [] },
  };
  return [
    5,
    "harness",
    {
      type: "gate.finished",
      verdict,
      failure: null,
      feedback: "",
      fixedErrors: [],
      preexistingErrors: [],
      outputs: [],
    },
  ];
};
const asked = [
  0,
  "harness",
  { type: "checkpoint.opened", subject: { kind: "merge", base: SHA, tree: SHA, target: "main", message: "" } },
];
const answer = (decision, seconds = 60, actor = "person") => [
  seconds,
  actor,
  { type: "checkpoint.answered", checkpointId: "", decision, note: "", confirmed: [] },
];
const merged = [started, [0, "harness", { type: "merge.finished", commit: SHA, branch: "main" }]];
const delivered = [
  started,
  [0, "harness", { type: "merge.finished", commit: SHA, branch: "b", delivered: { remote: null, url: null } }],
];
const blocked = (reason) => [0, "harness", { type: "run.blocked", reason, message: "" }];
const rejected = [0, "person", { type: "run.failed", reason: "rejected", message: "" }];
const resumed = [20, "person", { type: "run.resumed", limits: DEFAULT_LIMITS }];
const cancelled = [40, "person", { type: "run.cancelled" }];

/*
 * Worked out on paper. Times are in seconds. G, H and I count in no metric.
 *
 *    day project model  ends            green at  in    cached  out  dollars   model checks people  reviewer
 * A  1   web     big    merged          1         1000  0       100  0.10      10    5      60      approved
 * B  1   web     big    delivered       2         9000  5000    300  0.90      30    15     140     revised, approved
 * C  2   api     big    rejected        1         2000  1000    100  0.20      10    5      60      rejected
 * D  2   api     small  stuck, dropped  never     4000  0       200  unpriced  20    10     40
 * E  3   web     small  merged by yes   1         4000  0       100  unpriced  10    5      0
 * F  3   api     big    blocked         no gate   0     0       0    0.00      0     0      0
 */
const STORIES = [
  ["A: Trim names", 1, "web", {}, [started, ...reply(BIG, 1000, 0, 0.1), gate(), asked, answer("approve"), ...merged]],
  [
    "B: Größe der Übersicht ändern",
    1,
    "web",
    {},
    [
      started,
      ...reply(BIG, 2000, 0, 0.2),
      toolError("edit_file", "no_match"),
      gate("TS2322", "TS2322", "TS2304"),
      blocked("budget"),
      resumed,
      started,
    ]
      .concat([...reply(BIG, 3000, 2000, 0.3), gate(), asked, answer("revise"), started])
      .concat([...reply(BIG, 4000, 3000, 0.4), gate(), asked, answer("approve"), ...delivered]),
  ],
  [
    "C: 修复登录页面",
    2,
    "api",
    {},
    [started, ...reply(BIG, 2000, 1000, 0.2), gate(), asked, answer("reject"), rejected],
  ],
  [
    'D: Trim "100%" of names',
    2,
    "api",
    {},
    [
      started,
      ...reply(SMALL, 2000, 0, null),
      toolError("edit_file", "no_match"),
      toolError("edit_file", "no_match"),
      gate("TS2322"),
    ].concat([
      ...reply(SMALL, 2000, 0, null),
      toolError("read_file", "not_found"),
      gate("TS2322"),
      blocked("stuck"),
      cancelled,
    ]),
  ],
  [
    "E: Sort imports",
    3,
    "web",
    {},
    [started, ...reply(SMALL, 4000, 0, null), gate(), asked, answer("approve", 0, "harness"), ...merged],
  ],
  ["F: Upgrade", 3, "api", { model: BIG }, [started, blocked("environment")]],
  ["G: Still waiting", 3, "web", {}, [started, ...reply(BIG, 7000, 0, 7), gate(), asked]],
  ["H: The example", 3, "web", { model: "scripted:example" }, [started, gate(), asked, answer("approve"), ...merged]],
  [
    "I: Review a branch",
    3,
    "web",
    { review: { branch: "b", commit: SHA, message: "", author: { name: "", email: "" } } },
    [started, gate(), asked, answer("reject"), rejected],
  ],
];

const taskOf = (goal, model = null) => ({
  goal,
  done: { kind: "refactor" },
  target: "main",
  protect: [],
  priority: 0,
  limits: DEFAULT_LIMITS,
  model,
  routes: {},
  reviewPlan: false,
  yes: false,
  noSandbox: false,
});

let store, database;
const projects = {};
beforeAll(async () => {
  ({ database } = store = await openStore());
  const log = store.newLog();
  for (const name of ["web", "api"]) projects[name] = (await ensureProject(database, `/${name}`, "main")).id;
  vi.useFakeTimers({ toFake: ["Date"] });
  for (const [goal, day, project, { model = null, review = null }, steps] of STORIES) {
    vi.setSystemTime(new Date(2026, 2, day, 12));
    const task = taskOf(goal, model);
    const { id } = await log.create({ type: "run.created", projectId: projects[project], taskId: goal, task, review });
    for (const [seconds, actor, ...events] of steps) {
      vi.setSystemTime(Date.now() + seconds * 1000);
      await log.append(id, () => events, { actor });
    }
  }
  vi.useRealTimers();
});
afterAll(() => store.close());

const ratio = (part, whole) => ({ part: expect.closeTo(part, 9), whole, value: expect.closeTo(part / whole, 9) });
const ranked = (counts) => Object.entries(counts).map(([name, runs]) => ({ name, runs }));
const found = async (filter) =>
  (await searchHistory(database, filter, { limit: 20 })).rows.map(({ title }) => title[0]).join("");

describe("metrics", () => {
  test("the totals are those worked out on paper", async () => {
    expect((await readMetrics(database, {})).total).toEqual({
      runs: 6,
      success: ratio(3, 6),
      delivered: 1,
      greenFirst: ratio(3, 5),
      attemptsToGreen: ratio(5, 4),
      weakened: ratio(0, 5),
      costPerMerge: ratio(1.2, 2),
      costAtLeast: 0,
      undone: 0,
      pulls: {
        open: 0,
        merged: 0,
        closed: 0,
        rounds: { value: null, part: 0, whole: 0 },
        toMergeMs: { value: null, part: 0, whole: 0 },
      },
      unpriced: 2,
      tokensAtLeast: 0,
      inputTokens: 20_000,
      outputTokens: 800,
      cacheShare: ratio(6000, 20_000),
      time: { model: 80_000, checks: 40_000, waiting: 300_000 },
      rejected: ratio(1, 3),
      revised: ratio(1, 3),
      reasons: ranked({ environment: 1, rejected: 1, stuck: 1 }),
      layers: ranked({ environment: 1, model: 1, reviewer: 1 }),
      codes: ranked({ TS2322: 2, TS2304: 1 }),
      toolErrors: ranked({ "edit_file no_match": 2, "read_file not_found": 1 }),
    });
  });

  test("they split by day, project and model", async () => {
    const { days, models, projects: byProject } = await readMetrics(database, {});

    expect(days.map(({ day, success }) => [day, success.value])).toEqual([
      ["2026-03-01", 1],
      ["2026-03-02", 0],
      ["2026-03-03", 0.5],
    ]);
    expect(models).toMatchObject([
      { model: BIG, success: ratio(2, 4) },
      { model: SMALL, success: ratio(1, 2), costPerMerge: { value: null } },
    ]);
    expect(byProject.find(({ projectId }) => projectId === projects.web).success).toEqual(ratio(3, 3));
    expect(
      (await readMetrics(database, { project: projects.api, model: BIG, from: "2026-03-02", to: "2026-03-02" })).total,
    ).toMatchObject({ runs: 1, inputTokens: 2000 });
  });

  test("no data is not zero", async () => {
    expect((await readMetrics(database, { from: "2026-04-01" })).total).toMatchObject({
      runs: 0,
      success: { value: null },
      cacheShare: { value: null },
    });
  });

  test("projecting the log again changes nothing", async () => {
    const before = [await readMetrics(database, {}), await searchHistory(database, { q: "trim" }, { limit: 9 })];
    await database.run.updateMany({ data: { projection: 0, row: "{}" } });

    await store.newLog().refreshProjections();

    expect([await readMetrics(database, {}), await searchHistory(database, { q: "trim" }, { limit: 9 })]).toEqual(
      before,
    );
  });
});

describe("history", () => {
  test.each([
    [{}, "IHGFEDCBA"],
    [{ q: "NAMES trim" }, "DA"],
    [{ q: "übersicht" }, "B"],
    [{ q: "登录" }, "C"],
    [{ q: "页" }, "C"],
    [{ q: "ß üb" }, "B"],
    [{ q: "ßß" }, ""],
    [{ q: "stopped" }, ""],
    // B has "der" and "ers", and not this.
    [{ q: "ders" }, ""],
    [{ q: '"100%" of' }, "D"],
    [{ q: "text:* NEAR(" }, ""],
    [{ q: "tidied", status: "done" }, "EBA"],
    [{ q: "tidied", status: "merged" }, "EA"],
    [{ status: "delivered" }, "B"],
    [{ status: "answered" }, ""],
    [{ reason: "rejected" }, "IC"],
    [{ model: SMALL }, "ED"],
    [{ status: "waiting_approval", model: BIG }, "G"],
    [{ status: "queued" }, ""],
    [{ status: "done", reason: "stuck" }, ""],
    [{ status: "cancelled", reason: "stuck", model: SMALL, fact: "code:TS2322", q: "m" }, "D"],
    [{ fact: "priced", model: SMALL }, ""],
    [{ q: "trim", from: "2026-04-01" }, ""],
    [{ q: "trim", to: "2026-02-01" }, ""],
    [{ from: "2026-03-02", to: "2026-03-02" }, "DC"],
    [{ from: "2026-03-02", q: "trim" }, "D"],
    [{ from: "2026-04-01" }, ""],
    [{ fact: "landed" }, "EBA"],
    [{ fact: "merged" }, "EA"],
    [{ fact: "delivered" }, "B"],
    [{ fact: "green" }, "ECBA"],
    [{ fact: "green_first" }, "ECA"],
    [{ fact: "code:TS2322" }, "DB"],
    [{ fact: "layer:model" }, "D"],
    [{ fact: "reason:budget" }, ""],
    [{ fact: "CODE:ts2322" }, "DB"],
    [{ fact: "code:TS232" }, ""],
    [{ fact: "attemptsToGreen" }, ""],
    [{ q: "%" }, "D"],
    [{ q: "_" }, ""],
    [{ q: "tr\0im" }, "DA"],
    [{ model: "\0" }, ""],
    [{ fact: "\0" }, ""],
  ])("%j finds %s", async (filter, letters) => {
    expect(await found(filter)).toBe(letters);
  });

  test("pages follow each other with no gap", async () => {
    const first = await searchHistory(database, { project: projects.web }, { limit: 3 });
    const second = await searchHistory(database, { project: projects.web }, { limit: 3, before: first.next });

    expect([...first.rows, ...second.rows].map(({ title }) => title[0]).join("")).toBe("IHGEBA");
    expect(second.next).toBeNull();
    expect(await modelsUsed(database)).toEqual([BIG, SMALL, "scripted:example"]);
  });
});

test("a word of any length is found exactly where a case-insensitive regular expression finds it", async () => {
  const own = await openStore();
  onTestFinished(() => own.close());
  const log = own.newLog();
  const { id: projectId } = await ensureProject(own.database, "/web", "main");
  const letters = fc.constantFrom(...'aAüÜßẞσςΣıİiIдД数😀"* \n');
  const runs = [];
  for (const goal of fc.sample(fc.string({ unit: letters, minLength: 8, maxLength: 30 }), { numRuns: 40, seed: 1 }))
    runs.unshift(
      await log.create({ type: "run.created", projectId, taskId: "task", task: taskOf(goal), review: null }),
    );
  const words = runs
    .flatMap(({ task }) => task.goal.split(/\s/))
    .flatMap((word, index) => [1, 2, 3, 5].map((length) => [...word].slice(index % 2, (index % 2) + length).join("")))
    .flatMap((word) => [word, word.toUpperCase(), word.toLowerCase()])
    .filter(Boolean);

  for (const word of new Set(words)) {
    const { rows } = await searchHistory(own.database, { q: word }, { limit: runs.length });

    const pattern = new RegExp(word.replaceAll("*", "\\*"), "iu");
    const expected = runs.filter(({ id, task }) => pattern.test(`${task.goal} ${id}`));
    expect(
      rows.map(({ id }) => id),
      word,
    ).toEqual(expected.map(({ id }) => id));
  }
});
