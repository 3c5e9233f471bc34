import { expect, test } from "vitest";
import { withTextCalls } from "../../server/agents/models/text-calls";
import { callInput, toolCalls } from "../../server/core/model/conversation";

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

const WRITE_FILE = {
  name: "write_file",
  inputSchema: { properties: { path: { type: "string" }, content: { type: "string" }, line: { type: "integer" } } },
};
const partsOf = (text, ...more) =>
  withTextCalls([{ type: "text", text }, ...more], ["read_file", "write_file", "finish"], [WRITE_FILE]);
const qwen = (name, input) =>
  `<function=${name}>\n${Object.entries(input)
    .map(([key, value]) => `<parameter=${key}>\n${value}\n</parameter>\n`)
    .join("")}</function>`;

test.each([
  qwen("read_file", { path: "a" }),
  `<tool_call>\n${qwen("read_file", { path: "a" })}\n</tool_call>`,
  `<seed:tool_call><function=read_file><parameter=path>a</parameter></function></seed:tool_call>`,
  '<function=read_file>{"path":"a"}</function>',
  '<minimax:tool_call>\n<invoke name="read_file">\n<parameter name="path">a</parameter>\n</invoke>\n</minimax:tool_call>',
  '<｜DSML｜function_calls><｜DSML｜invoke name="read_file"><｜DSML｜parameter name="path" string="true">a</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜function_calls>',
  "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>",
  '[TOOL_CALLS]read_file[ARGS]{"path":"a"}',
  '<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path":"a"}<|tool_call_end|><|tool_calls_section_end|>',
  '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{"path":"a"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>',
  '<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{"path":"a"}<|call|>',
  '<|python_tag|>{"name": "read_file", "parameters": {"path":"a"}}',
])("the markup %j is a call", (text) => {
  expect(parse(`Next.\n${text}`)).toEqual(["Next.", 'read_file {"path":"a"}']);
});

test("arguments in markup have the schema's types, and keep every character", () => {
  const content = `  <b>"</parameter>" &amp; </think></b>\n${READ}\n`;
  const calls = partsOf(`${qwen("write_file", { path: "12", content, line: 3 })}\n${qwen("finish", {})}`);

  expect(calls.map(({ name, input }) => [name, JSON.parse(input)])).toEqual([
    ["write_file", { path: "12", content, line: 3 }],
    ["finish", {}],
  ]);
});

test.each([
  `<function=write_file>\n<parameter=content>\n${READ}`,
  `<function=write_file>\n<parameter=path>\na\n<parameter=content>\nb\n</parameter>\n</function>\n${qwen("finish", {})}`,
  "<tool_call>\n{'name': 'write_file', 'arguments': {'path': 'a'}}\n</tool_call>",
  '<tool_call>{"name": "write_file", "path": "a"}</tool_call>',
  "<|tool_call>call:write_file{path:a}<tool_call|>",
  "<write_file>\n<path>a</path>\n</write_file>",
  '[write_file(path="a")]',
  '```tool_code\nprint(default_api.write_file(path="a"))\n```',
  'Action: write_file\nAction Input: {"path": "a"}',
])("%j goes back as a broken call, and never passes for the last word", (text) => {
  const [said, call, ...rest] = partsOf(`Next.\n${text}`);

  expect([said.text, call.name, callInput(call), rest]).toEqual(["Next.", "write_file", undefined, []]);
});

test("markup beside a real call is run too, unless it is the server's copy of that call", () => {
  const real = (name) => ({ type: "tool-call", callId: "1", name, input: "{}" });
  const names = (name) => toolCalls(partsOf(qwen("write_file", { path: "a" }), real(name))).map((call) => call.name);

  expect([names("finish"), names("write_file")]).toEqual([["write_file", "finish"], ["write_file"]]);
});

test.each([
  "Qwen writes `<function=read_file>` after `<tool_call>`, and ends its thoughts with `</think>`.",
  "It strips the <think> tag, and then calls finish(summary).",
  "Such as:\n```\n<think>Hm.</think>\n```\nThat is all.",
])("%j only speaks of markup", (text) => {
  expect(partsOf(text)).toEqual([{ type: "text", text }]);
});

test.each([
  ["", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["<|channel>thought", "<channel|>"],
  ["<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"],
])("a call between %j and %j is only a thought", (open, close) => {
  for (const call of [READ, qwen("read_file", { path: "a" }), "<function=read_file>", `\`\`\`json\n${READ}`]) {
    expect(partsOf(`${open}Perhaps ${call}\nNo.${close}\n\nNo need.`)).toEqual([
      { type: "reasoning", text: `Perhaps ${call}\nNo.` },
      { type: "text", text: "No need." },
    ]);
  }
});

test("thoughts may come anywhere, and may never end", () => {
  const parts = partsOf(`Well.<think>One.</think>So.\n<think>Perhaps ${READ}`);

  expect(parts.map(({ type }) => type)).toEqual(["text", "reasoning", "text", "reasoning"]);
});

test("the call after a thought is run, even if it holds a closing tag", () => {
  const input = JSON.stringify({ path: "a", content: "</think>" });

  expect(parse(`Not ${READ}</think>{"name": "write_file", "arguments": ${input}}`)).toEqual([
    `Not ${READ}`,
    `write_file ${input}`,
  ]);
});
