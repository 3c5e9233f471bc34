import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../server/core/model/task";
import { RunEvent } from "../../server/core/run/events";
import { fold } from "../../server/core/run/evolve";

const task = {
  ...{ goal: "Read on", done: { kind: "refactor" }, target: "main", protect: [], priority: 0, limits: DEFAULT_LIMITS },
  ...{ model: null, routes: {}, reviewPlan: false, yes: false, noSandbox: false },
};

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

  const { conversation } = fold(
    events.map((event, index) => ({ runId: "r", seq: index + 1, at: 0, event: RunEvent.parse(event) })),
  ).agent;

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
