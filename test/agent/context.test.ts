import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { useRealGate } from "../support/in-process";
import { call, edit, finish, held, plan, write } from "../support/model-server";
import { QUICK, STOP } from "../support/scripts";

const range = (length, from = 0) => Array.from({ length }, (_, index) => from + index);
const path = (number) => `src/part${number}.js`;
/** About 2,000 tokens. */
const part = (number) =>
  range(100)
    .map((index) => `export function step${number}x${index}(value) {\n  return value * ${index} + ${number}000;\n}`)
    .join("\n");
const read = (number) => call("read_file", { path: path(number) });
const OVERFLOW = { status: 400, message: "This model's maximum context length is 8192 tokens." };

const FILES = {
  ...QUICK,
  ...Object.fromEntries(range(16).map((number) => [path(number), part(number)])),
  "AGENTS.md": "Never use semicolons in prose.\n",
  "src/math.js": 'import { clamp } from "./limits.js";\n\nexport const add = (a, b) => clamp(a + b);\n',
  "src/limits.js": "export function clamp(n) {\n  return Math.min(n, 99);\n}\n\nexport const unrelated = 7;\n",
};

let app;
beforeAll(async () => (app = await startHoldpoint({ files: FILES, parts: cheapParts() })));
beforeEach(async () => {
  await app.reset();
  await app.api.settings.save.mutate({ compatibleContext: null, compatibleTools: "native" });
});
afterAll(() => app.close());

const inView = (index) => range(16).filter((number) => app.model.prompt(index).includes(part(number)));
const sizeOf = ({ messages, tools }) =>
  countTokens(JSON.stringify(tools)) +
  countTokens(messages.map((message) => message.content ?? JSON.stringify(message)).join("\n"));
const outputs = async (run) => (await app.events(run, "tool.finished")).map(({ output }) => output);

test("the working set holds the planned file, the signatures that it imports and its test, and no more", async () => {
  await app.run([plan("src/math.js"), STOP], { goal: "Let add take three arguments" });

  expect(app.model.prompt(0)).toMatch(/first\nsrc\/math.js\n {2}line 3: export const add = \(a, b\) =>\n/);
  expect(app.model.prompt().match(/^## (File|Parts).*/gm)).toEqual([
    "## File src/math.js",
    "## File test/math.test.js",
    "## Parts of src/limits.js",
  ]);
  expect(app.model.prompt()).toMatch(/limits.js\nexport function clamp\(n\)$/);
  for (const { messages, tools } of app.model.requests)
    expect(sizeOf({ messages: [messages[0]], tools })).toBeLessThan(2200);
});

test("a compaction keeps the goal, the edit under way and four results, and recall finds the rest", async () => {
  const note = held(read(1));
  const script = [plan(), edit(path(15), "* 50 +", "* 5050 +"), read(0), note.reply, ...range(9, 2).map(read)];
  app.model.play(...script, call("recall", { query: "step0x42(" }), STOP);
  const created = await app.create({ goal: "Tune the steps", protect: ["test/**"] });
  await note.reached;
  await app.api.runs.note.mutate({ runId: created.id, text: "Keep it short." });
  note.release();
  const run = await app.settle(created);

  const after = app.model.requests.findLastIndex(({ messages }) => messages.length === 2);
  const prompt = app.model.prompt(after);
  expect(await app.events(run, "conversation.compacted")).toMatchObject([{ kept: 4 }]);
  expect(inView(after)).toEqual(range(4, after - 6));
  for (const kept of [
    "Tune the steps",
    "test/**",
    "Never use semicolons",
    "- Edit\n",
    "Keep it short.",
    "+  return value * 5050",
  ])
    expect(prompt).toContain(kept);
  expect(prompt).toContain(part(15).replace("* 50 +", "* 5050 +"));
  expect(prompt).toContain(`- read_file ${path(0)}: 300 lines`);
  expect((await outputs(run)).at(-2)).toContain("step0x42(value) {\n  return value * 42");
  expect(run.attempts).toBe(1);
  // Within a conversation, each request begins with the one before.
  for (const [index, { messages }] of app.model.requests.entries()) {
    const earlier = app.model.requests[index - 1]?.messages;
    if (messages.length > 2) expect(messages.slice(0, earlier.length)).toEqual(earlier);
  }
  expect((await app.api.runs.prompt.query({ runId: run.id, seq: run.seq })).messages[0].text).toBe(
    app.model.requests.at(-1).messages[1].content,
  );
});

test("reading a file that is in view costs a line, until it changes or an edit of it misses", async () => {
  const [changed, missed] = [edit(path(1), "* 7 +", "* 777 +"), edit(path(0), "absent", "x")];

  const run = await app.run([plan(path(0)), read(0), read(1), read(1), changed, read(1), missed, read(0), STOP]);

  const reads = (await app.events(run, "tool.finished")).filter(({ name }) => name === "read_file");
  expect(reads.map(({ output }) => output.split("\n").length)).toEqual([1, 300, 1, 300, 300]);
});

test("the budget grows when the agent keeps reading what was dropped", async () => {
  const run = await app.run([plan(), ...range(48).map((turn) => read(turn % 12)), STOP]);

  expect((await app.events(run, "conversation.compacted")).length).toBeLessThan(4);
  expect(inView(-1)).toEqual(range(12));
});

test("with a context of 8,192 tokens, every request and its reply fit", async () => {
  await app.api.settings.save.mutate({ compatibleContext: 8192 });
  const many = { calls: range(6, 8).flatMap((number) => read(number).calls) };
  const script = [
    read(1),
    plan(...range(5).map(path)),
    ...range(4).map(read),
    many,
    edit(path(2), "* 77 +", "* 7777 +"),
  ];

  const run = await app.run([...script, read(5), read(6), call("grep_search", { pattern: "value" }), STOP]);

  expect(run.stop.reason).toBe("question");
  for (const request of app.model.requests) expect(sizeOf(request) + request.max_tokens).toBeLessThanOrEqual(8192);
  expect(app.model.prompt()).toContain("* 7777 +");
  expect((await outputs(run))[0]).toMatch(/^\[lines 1 to (\d+) of 300\].*use start_line \d+\.\]$/s);
});

test("a goal that can't fit is not cut: the run stops, and goes on in a larger context", async () => {
  await app.api.settings.save.mutate({ compatibleContext: 4096 });
  const goal = `${"Do this well. ".repeat(1500)}The end.`;

  const blocked = await app.run([STOP], { goal });

  expect([blocked.stop.message, app.model.requests]).toEqual([expect.stringContaining("more than the context"), []]);
  await app.api.settings.save.mutate({ compatibleContext: 32_768 });
  await app.resume(blocked);
  expect(app.model.prompt()).toContain(goal);
});

test("a goal that nearly fills the context still leaves room for the newest result", async () => {
  await app.api.settings.save.mutate({ compatibleContext: 8192 });

  await app.run([read(1), STOP], { goal: "Do this well. ".repeat(1400) });

  expect(app.model.requests.at(-1).messages).toHaveLength(2);
  expect(app.model.prompt()).toContain("step1x0(value)");
});

test("an overflow compacts and retries, and stops the run only if that can't help", async () => {
  const replies = [plan(), ...range(8).map(read), STOP];
  const limited = (request) => (sizeOf(request) > 8192 ? OVERFLOW : replies.shift());

  const run = await app.run(Array(20).fill(limited));

  expect(run).toMatchObject({ stop: { reason: "question" }, attempts: 1, steps: 10 });
  expect((await app.events(run, "model.failed")).map(({ cause }) => cause)).toEqual(["overflow"]);
  const hopeless = await app.run(Array(9).fill(OVERFLOW));
  expect([hopeless.stop.reason, app.model.requests.length]).toEqual(["provider", 4]);
});

test("after a failure, the agent sees its diff, the failing file and the code that it uses; a summary is asked for once it is green", async () => {
  useRealGate(app);
  const routes = { summarize: "compatible:scribe" };
  const broken = [plan("src/limits.js"), read(3), edit("src/limits.js", "99", "4"), finish()];
  const mended = [edit("src/limits.js", "n, 4", "n, 100"), finish("Mine.")];

  const run = await app.run([...broken, ...mended, { text: "Raise the limit to 100." }], { routes });

  const prompt = app.model.prompt(broken.length);
  expect(prompt.match(/^## (File|Parts).*/gm)).toEqual([
    "## File test/math.test.js",
    "## File src/limits.js",
    "## Parts of src/math.js",
  ]);
  for (const text of ["+  return Math.min(n, 4)", "clamp(a + b)", "What the checks said"])
    expect(prompt).toContain(text);
  expect(prompt).not.toContain("step3x0");
  expect(app.model.requests.at(-1).model).toBe("scribe");
  expect(app.model.prompt()).toContain("+  return Math.min(n, 100)");
  expect(run.checkpoint.message).toContain("Raise the limit to 100.");
  expect(run.spending.map(({ route }) => route)).toEqual(["plan", "generate", "fix", "summarize"]);
});

test("a summary that fails leaves the agent's own", async () => {
  const routes = { summarize: "compatible:scribe" };

  const run = await app.run([plan("notes.txt"), write("notes.txt", "two\n"), finish("Mine."), { status: 500 }], {
    routes,
  });

  expect([run.checkpoint.kind, run.summary, app.model.requests.length]).toEqual(["merge", "Mine.", 4]);
});

test.each([
  ["the same read 30 times", Array(30).fill(read(0)), 5],
  ["a cycle of two calls", range(30).map((turn) => read(turn % 2)), 10],
])("%s gets a hint, then stops the run, which can be resumed", async (_, replies, steps) => {
  const blocked = await app.run([plan(), ...replies]);

  expect(blocked).toMatchObject({ stop: { reason: "loop" }, steps: 1 + steps });
  expect(app.model.prompt().match(/You have made the same.*call finish/g)).toHaveLength(1);
  app.model.play(read(0), read(0), STOP);
  expect((await app.resume(blocked)).stop.reason).toBe("question");
});

test("an agent that takes the hint goes on", async () => {
  const run = await app.run([plan(), ...Array(4).fill(read(0)), read(1), read(0), read(0), STOP]);

  expect(run.stop.reason).toBe("question");
});

test("a server that can't pass tools gets them as text, and a call written as text runs", async () => {
  await app.api.settings.save.mutate({ compatibleTools: "text" });
  const asText = ({ calls: [{ name, input }] }) => ({
    text: `<tool_call>${JSON.stringify({ name, arguments: input })}</tool_call>`,
  });

  const run = await app.run([plan(), write("notes.txt", "two\n"), STOP].map(asText));

  expect(run.files).toMatchObject([{ path: "notes.txt", added: 1, removed: 1 }]);
  const { tools, messages } = app.model.requests.at(-1);
  expect([tools, messages.map(({ role }) => role)]).toEqual([undefined, ["system", "user", "assistant", "user"]]);
  expect(messages[0].content).toContain('{"name": "write_file", "arguments": {"path": "...", "content": "..."}}');
});

test("tools as text include recall only once a compaction has dropped something", async () => {
  await app.api.settings.save.mutate({ compatibleTools: "text", compatibleContext: 8192 });
  const asText = ({ calls: [{ name, input }] }) => ({ text: JSON.stringify({ name, arguments: input }) });

  await app.run([plan(), ...range(8).map(read), STOP].map(asText));

  const listed = app.model.requests.map(({ messages }) => messages[0].content.includes('"name": "recall"'));
  expect([listed[0], listed[1], listed.at(-1)]).toEqual([false, false, true]);
});
