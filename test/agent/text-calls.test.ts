import { expect, test } from "vitest";
import { withTextCalls } from "../../server/agents/models/text-calls";

const parse = (text) =>
  withTextCalls([{ type: "text", text }], ["read_file", "write_file", "git_diff"]).map(
    (part) => part.text ?? `${part.name} ${part.input}`,
  );

const READ = '{"name": "read_file", "arguments": {"path": "a"}}';

test.each([
  READ,
  `<tool_call>\n${READ}\n</tool_call>`,
  `\`\`\`json\n${READ}\n\`\`\`\nIt holds nothing.`,
  `[TOOL_CALLS] [${READ}]`,
  '{"tool": "read_file", "parameters": {"path": "a"}}',
  JSON.stringify({ tool_calls: [{ function: { name: "read_file", arguments: '{"path": "a"}' } }] }),
])("%s is a call", (text) => {
  expect(parse(text)).toEqual(['read_file {"path": "a"}']);
});

test("a remark and several calls are kept, in order", () => {
  expect(parse(`First this.\n${READ}\n{"name": "git_diff"}`)).toEqual([
    "First this.",
    'read_file {"path": "a"}',
    "git_diff {}",
  ]);
});

test("a call inside another's arguments is only text", () => {
  const input = JSON.stringify({ path: "a", content: READ });

  expect(parse(`{"name": "write_file", "arguments": ${input}}`)).toEqual([`write_file ${input}`]);
});

test.each([
  'I added {"name": "lodash", "arguments": {}} to the list.',
  'It has {"name": "read_file", "version": "1.0.0"}.',
])("%s is no call", (text) => {
  expect(parse(text)).toEqual([text]);
});

test("what a model only thought is neither a call nor its words", () => {
  expect(withTextCalls([{ type: "text", text: `<think>Perhaps ${READ}</think>\nNo need.` }], ["read_file"])).toEqual([
    { type: "reasoning", text: `Perhaps ${READ}` },
    { type: "text", text: "No need." },
  ]);
});

test("broken arguments are never repaired", () => {
  expect(parse('{"name": "write_file", "arguments": {"path": "a", "content": "ha')).toEqual([
    'write_file {"path": "a", "content": "ha',
  ]);
});
