import { expect, test } from "vitest";
import { Transcript } from "../../server/agents/acp/transcript";

function eventsOf(call, result = {}) {
  const events = [];
  const transcript = new Transcript({ onEvents: (more) => events.push(...more), onText() {}, onWrite() {} });
  transcript.hear({ sessionUpdate: "tool_call", toolCallId: "1", ...call });
  transcript.hear({ sessionUpdate: "tool_call_update", toolCallId: "1", status: "completed", ...result });
  return events;
}

const diff = { type: "diff", path: "/workspace/a.ts", oldText: "one\n", newText: "two\n" };
const todos = ["completed", "cancelled"].map((status) => ({ content: "Test it", status }));

test.each([
  [
    "a patch that names no file",
    [{ kind: "edit", title: "Editing files", content: [diff] }],
    [{ name: "edit", target: "a.ts", input: expect.stringContaining("+two") }],
  ],
  ["a search", [{ kind: "search", title: "grep", rawInput: { pattern: "add" } }], [{ name: "search", target: "add" }]],
  [
    "a title with its own verb",
    [{ kind: "read", title: "List files in src" }],
    [{ name: "List files in src", target: "" }],
  ],
  [
    "a command that completes with an exit code",
    [
      { kind: "execute", title: "bash", rawInput: { command: "ls no" } },
      { rawOutput: { output: "No", metadata: { exit: 2 } } },
    ],
    [{ target: "ls no", error: "failed", output: "No" }],
  ],
  ["a list of things to do", [{ title: "todowrite", rawInput: { todos } }], [{ entries: [{ status: "completed" }] }]],
  ["a call of Holdpoint's own tool", [{ title: "mcp__holdpoint__run_tests" }], []],
  ["a command that looks like one", [{ kind: "execute", title: "holdpoint_run" }], [{ target: "holdpoint_run" }]],
])("%s", (_, updates, events) => {
  expect(eventsOf(...updates)).toMatchObject(events);
});
