import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../server/core/model/task";
import { sizeOf } from "../../server/core/run/builtin/context-budget";
import { RunEvent } from "../../server/core/run/events";
import { fold } from "../../server/core/run/evolve";

const task = {
  ...{ goal: "Read on", done: { kind: "refactor" }, target: "main", protect: [], priority: 0, limits: DEFAULT_LIMITS },
  ...{ model: null, routes: {}, reviewPlan: false, yes: false, noSandbox: false },
};

const conversationAfter = (events) =>
  fold(events.map((event, index) => ({ runId: "r", seq: index + 1, at: 0, event: RunEvent.parse(event) }))).agent
    .conversation;

const OPENING = { system: "Work.", prompt: "Goal" };
const requested = (binding) => ({ type: "model.requested", model: "anthropic:any", binding });
const signed = { providerOptions: { anthropic: { signature: "s" } } };
const CALL = { type: "tool-call", callId: "c", name: "git_diff", input: "{}" };
const THOUGHT = [
  { type: "reasoning", text: "Hm.", ...signed },
  { ...CALL, ...signed },
];
const oneStep = (inputTokens = 0) => [
  { type: "run.created", projectId: "p", taskId: "t", task, review: null },
  { type: "conversation.opened", route: "plan", ...OPENING, toolTokens: 1000 },
  requested("first"),
  {
    type: "model.replied",
    parts: THOUGHT,
    truncated: false,
    cost: null,
    usage: { inputTokens, cachedInputTokens: 0, cacheWriteTokens: 0, outputTokens: 0 },
  },
  { type: "tool.finished", callId: "c", name: "git_diff", target: "", error: null, output: "None." },
];

test.each([
  ["stays through a new phase", [{ type: "phase.entered", phase: "edit", reason: "" }, requested("first")], THOUGHT],
  ["goes with another model or other tools", [requested("second")], [CALL]],
  ["doesn't come back with the first model", [requested("second"), requested("first")], [CALL]],
  [
    "goes with a compaction",
    [{ type: "conversation.compacted", ...OPENING, kept: 1, keptMessages: 2 }, requested("first")],
    [CALL],
  ],
])("signed reasoning %s", (_, events, parts) => {
  expect(conversationAfter([...oneStep(), ...events]).messages[1]).toEqual({ role: "assistant", parts });
});

test("a provider's count corrects the estimate of the prompt, unless it is far too low", () => {
  const [unmeasured, cut, lower, higher] = [0, 100, 904, 2004].map((counted) =>
    sizeOf(conversationAfter(oneStep(counted))),
  );

  expect([cut, lower, higher].map((size) => size - unmeasured)).toEqual([0, -99, 1001]);
});

// The first version knew no compaction, no pointer to a file in view, no loop and no call written as text.
test("a conversation that the first version stored folds to the very messages that were sent", () => {
  const output = "A long line of a long file.\n".repeat(1000);
  const calls = Array.from({ length: 8 }, (_, index) => {
    return { type: "tool-call", callId: `c${index}`, name: "read_file", input: '{"path":"a.ts"}' };
  });
  const text = [{ type: "text", text: '{"name": "git_diff"}' }];
  const replied = (parts) => [
    { type: "model.requested", model: "openai:gpt-5" },
    { type: "model.replied", parts, truncated: false, usage: null, cost: null },
  ];
  const events = [
    { type: "run.created", projectId: "p", taskId: "t", task, review: null },
    { type: "conversation.opened", route: "plan", system: "Plan.", prompt: "## Goal\nRead on" },
    ...calls.flatMap((call) => [
      ...replied([call]),
      { type: "tool.finished", callId: call.callId, name: call.name, target: "a.ts", error: null, output },
    ]),
    ...replied(text),
  ];

  const conversation = conversationAfter(events);

  expect(conversation.messages).toEqual([
    { role: "user", text: "## Goal\nRead on" },
    ...calls.flatMap((call) => [
      { role: "assistant", parts: [call] },
      { role: "tool", callId: call.callId, name: "read_file", text: output, failed: false },
    ]),
    { role: "assistant", parts: text },
    { role: "user", text: "Call submit_plan to go on." },
  ]);
});
