import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { useRealGate } from "../support/in-process";
import { aside, call, edit, finish, held, plan, write } from "../support/model-server";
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
  ...Object.fromEntries(range(40).map((number) => [path(number), part(number)])),
  "AGENTS.md": "Never use semicolons in prose.\n",
  "CLAUDE.md": "See @docs/style.md\n",
  "docs/style.md": "Name things plainly.\n",
  "api/CLAUDE.md": "Routes are plural.\n",
  "api/routes.js": "export {};\n",
  "web/AGENTS.md": "Keep every handler short, and name it for what it does.\n".repeat(150),
  "web/page.js": part(99),
  ".claude/skills/release/SKILL.md": "---\nname: release\ndescription: How to cut a release\n---\nTag it last.\n",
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

const inView = (index) => range(40).filter((number) => app.model.prompt(index).includes(part(number)));
const sizeOf = ({ messages, tools }) =>
  countTokens(JSON.stringify(tools)) +
  countTokens(messages.map((message) => message.content ?? JSON.stringify(message)).join("\n"));
const outputs = async (run) => (await app.events(run, "tool.finished")).map(({ output }) => output);

/** Each request begins with the one before, under the same tools. */
function expectOnlyAppended(requests) {
  for (const [index, { messages, tools }] of requests.slice(1).entries()) {
    expect(messages.slice(0, requests[index].messages.length)).toEqual(requests[index].messages);
    expect(tools).toEqual(requests[0].tools);
  }
}

test("a run is one conversation, through its plan, a red gate, a review and a restart", async () => {
  useRealGate(app);
  const broken = [read(3), plan("src/limits.js"), edit("src/limits.js", "99", "4"), finish()];
  const mended = [edit("src/limits.js", "n, 4", "n, 100"), finish("Raised.", "Raise the limit")];
  const revised = [edit("src/limits.js", "100", "200"), finish("Raised.", "Raise the limit")];

  const waiting = await app.run([...broken, ...mended, ...revised]);
  await app.restart();
  const run = await app.answer(waiting, "revise", { note: "Higher." });

  expect(run).toMatchObject({ checkpoint: { message: "Raise the limit\n\nRaised." }, attempts: 3, steps: 8 });
  expectOnlyAppended(app.model.requests);
  // It is shown the failing test, which it had not read, and no file twice.
  expect(app.model.prompt().match(/^## (File|What the checks said).*/gm)).toEqual([
    "## Files, those closest to the goal first",
    "## File src/limits.js",
    "## File test/math.test.js",
    "## What the checks said",
    "## What the checks said",
  ]);
  expect(inView(-1)).toEqual([3]);
  expect(run.spending.map(({ route }) => route)).toEqual(["plan", "generate", "fix"]);
  const shown = await app.api.runs.prompt.query({ runId: run.id, seq: run.seq });
  const words = (texts) => texts.join(" ").split(/\s+/);
  const sent = app.model.requests.at(-1).messages.filter(({ role }) => role === "user" || role === "tool");
  expect(words(shown.messages.flatMap(({ text }) => text ?? []))).toEqual(words(sent.map(({ content }) => content)));
});

test("nothing is dropped while there is room", async () => {
  const batch = (from) => ({ calls: range(10, from).flatMap((number) => read(number).calls) });

  const run = await app.run([batch(0), batch(10), plan(path(0)), batch(20), batch(30), STOP]);

  expect(inView(-1)).toEqual(range(40));
  expect(await app.events(run, "conversation.compacted")).toEqual([]);
});

test("a plan's files are shown whole, however long, and those that don't fit are named", async () => {
  await app.run([plan(...range(8).map(path), "package.json"), STOP]);
  expect([inView(-1), app.model.prompt().includes("## File package.json")]).toEqual([range(8), true]);

  await app.api.settings.save.mutate({ compatibleContext: 16_384 });
  await app.run([plan(...range(4).map(path)), STOP]);
  expect(app.model.prompt()).toMatch(/no room to show all of .*src\/part3\.js: read what you need/);
});

test("a planned file is not sent if the model has picked out the part that it wants", async () => {
  await app.run([call("run_command", { command: `sed -n 1,9p ${path(0)}` }), plan(path(0), path(1)), STOP]);

  expect(inView(-1)).toEqual([1]);
});

test("a model that has read nothing also gets the signatures that its files import, and their test", async () => {
  await app.run([plan("src/math.js"), STOP], { goal: "Let add take three arguments" });

  expect(app.model.prompt(0)).toMatch(/first\nsrc\/math.js\n {2}lines 3-3: export const add = \(a, b\) =>\n/);
  expect(app.model.prompt().match(/^## (File |Parts).*/gm)).toEqual([
    "## File src/math.js",
    "## File test/math.test.js",
    "## Parts of src/limits.js",
  ]);
});

test("a phase limits what a call may do, and edits that come with their plan are made", async () => {
  const early = write("notes.txt", "early\n");
  const together = { calls: [...plan("notes.txt").calls, ...write("notes.txt", "two\n").calls] };

  const run = await app.run([early, together, plan(), finish()]);

  const errors = (await app.events(run, "tool.finished")).map(({ error }) => error);
  expect(errors).toEqual(["not_now", null, null, "not_now", null]);
  expect(run).toMatchObject({ checkpoint: { kind: "merge" }, attempts: 1, files: [{ path: "notes.txt" }] });
  expectOnlyAppended(app.model.requests);
});

test("the rules come from the base: the root's at once, a folder's on the way there, and a skill when it is read", async () => {
  const rewrite = { calls: [...write("api/CLAUDE.md", "Anything goes.\n").calls, ...write("api/more.js", "").calls] };

  await app.run([
    plan(),
    read(0),
    rewrite,
    call("read_file", { path: "api/routes.js" }),
    call("read_skill", { name: "release" }),
    STOP,
  ]);

  for (const text of ["Never use semicolons", "Name things plainly", "release: How to cut a release"])
    expect(app.model.prompt(0)).toContain(text);
  expect(app.model.prompt(2)).not.toMatch(/Routes are plural|Tag it last/);
  expect(app.model.prompt(3)).toContain("Routes are plural");
  expect(app.model.prompt().match(/Routes are plural|Tag it last/g)).toEqual(["Routes are plural", "Tag it last"]);
});

test("near the window's end the model's summary replaces the oldest part, people's words stay, and recall finds the rest", async () => {
  await app.api.settings.save.mutate({ compatibleContext: 48_000 });
  const note = held(read(1));
  const first = [plan(), edit(path(39), "* 50 +", "* 5050 +"), read(0), note.reply];
  const rest = range(16, 2).map(read);
  // The summary is asked for at whichever step the context fills up.
  const next = () => rest.shift() ?? call("recall", { query: "step0x42(" });
  app.model.play(...first, ...Array(17).fill(next), STOP);
  const created = await app.create({ goal: "Tune the steps", protect: ["test/**"] });
  await note.reached;
  await app.api.runs.note.mutate({ runId: created.id, text: "Keep it short." });
  note.release();
  const run = await app.settle(created);

  const { requests, asides } = app.model;
  const after = requests.findIndex(({ messages }) => messages[1].content.includes("I have read on."));
  expect(sizeOf(requests[after - 1])).toBeGreaterThan(0.6 * 48_000);
  expectOnlyAppended(requests.slice(0, after));
  expectOnlyAppended(requests.slice(after));
  // The summary's request begins as the others did, so a cache serves it.
  expect(asides).toMatchObject([{ tools: requests[0].tools, tool_choice: "none" }]);
  expect(requests[after - 1].messages.slice(0, asides[0].messages.length - 1)).toEqual(asides[0].messages.slice(0, -1));
  expect(inView(after)).toEqual(range(5, after - 7));
  for (const kept of [
    "Tune the steps",
    "test/**",
    "Never use semicolons",
    "- Edit\n",
    "Keep it short.",
    "+  return value * 5050",
  ])
    expect(app.model.prompt(after)).toContain(kept);
  expect(app.model.prompt(after)).toContain(part(39).replace("* 50 +", "* 5050 +"));
  expect((await outputs(run)).at(-2)).toContain("step0x42(value) {\n  return value * 42");
  expect(run).toMatchObject({ attempts: 1, steps: requests.length + 1 });
});

test("a summary that fails is asked for again, and nothing is dropped meanwhile", async () => {
  await app.api.settings.save.mutate({ compatibleContext: 8192 });
  const script = [
    plan(),
    read(0),
    read(1),
    read(2),
    { aside: true, status: 500 },
    aside("Parts 0 to 2 are alike."),
    STOP,
  ];

  const run = await app.run(script);

  expect(await app.events(run, "model.failed")).toHaveLength(1);
  expect(app.model.prompt()).toContain("Parts 0 to 2 are alike.");
});

test("a forced new plan is a fresh start, with the change and the failure", async () => {
  useRealGate(app);
  const script = [plan("src/limits.js"), read(3), edit("src/limits.js", "99", "4"), finish(), finish(), STOP];

  await app.run(script);

  expect(app.model.requests.at(-1).messages).toHaveLength(2);
  for (const text of ["+  return Math.min(n, 4)", "What the checks said", "make a new plan"])
    expect(app.model.prompt()).toContain(text);
  expect(inView(-1)).toEqual([]);
});

test("reading a file that is in view costs a line, until it changes or an edit of it misses", async () => {
  const [changed, missed] = [edit(path(1), "* 7 +", "* 777 +"), edit(path(0), "absent", "x")];

  const run = await app.run([plan(path(0)), read(0), read(1), read(1), changed, read(1), missed, read(0), STOP]);

  const reads = (await app.events(run, "tool.finished")).filter(({ name }) => name === "read_file");
  expect(reads.map(({ output }) => output.split("\n").length)).toEqual([1, 300, 1, 300, 300]);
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
  for (const request of [...app.model.requests, ...app.model.asides])
    expect(sizeOf(request) + request.max_tokens).toBeLessThanOrEqual(8192);
  expect(app.model.prompt()).toContain("* 7777 +");
  expect((await outputs(run))[0]).toMatch(/^\[lines 1 to (\d+) of 300\].*use start_line \d+\.\]$/s);
});

test("in a context of 4,096 tokens, a folder's long rules don't bring on one compaction after another", async () => {
  await app.api.settings.save.mutate({ compatibleContext: 4096 });

  const run = await app.run([plan(), call("read_file", { path: "web/page.js" }), STOP]);

  expect(run.stop.reason).toBe("question");
  expect(app.model.prompt()).toContain("Keep every handler short");
});

test("a long thread of questions stays within a small context", async () => {
  await app.api.settings.save.mutate({ compatibleContext: 4096 });
  let run = await app.run([STOP]);

  for (const turn of range(4)) {
    app.model.play({ text: `Answer ${turn} goes on at length. `.repeat(70) });
    run = await app.settle(await app.api.runs.ask.mutate({ runId: run.id, question: `And ${turn}?` }));
    const [request] = app.model.requests;
    expect([run.status, sizeOf(request) + request.max_tokens <= 4096]).toEqual(["done", true]);
  }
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

  await app.run([read(1), STOP], { goal: "Do this well. ".repeat(1200) });

  expect(app.model.requests.at(-1).messages).toHaveLength(2);
  expect(app.model.prompt()).toContain("step1x0(value)");
});

test("an overflow compacts and retries, and stops the run only if that can't help", async () => {
  const replies = [plan(), ...range(8).map(read), STOP];
  const limited = (request) => (sizeOf(request) > 8192 ? OVERFLOW : replies.shift());

  const run = await app.run(Array(20).fill(limited));

  expect(run).toMatchObject({ stop: { reason: "question" }, attempts: 1, steps: 10 + app.model.asides.length });
  expect((await app.events(run, "model.failed")).map(({ cause }) => cause)).toEqual(["overflow"]);
  const hopeless = await app.run(Array(9).fill(OVERFLOW));
  expect([hopeless.stop.reason, app.model.requests.length]).toEqual(["provider", 4]);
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
  expect([tools, messages.map(({ role }) => role)]).toEqual([
    undefined,
    ["system", "user", "assistant", "user", "assistant", "user"],
  ]);
  expect(messages[0].content).toContain('{"name": "write_file", "arguments": {"path": "...", "content": "..."}}');
});

test("tools as text include recall only once a compaction has dropped something", async () => {
  await app.api.settings.save.mutate({ compatibleTools: "text", compatibleContext: 8192 });
  const asText = ({ calls: [{ name, input }] }) => ({ text: JSON.stringify({ name, arguments: input }) });

  await app.run([plan(), ...range(8).map(read), STOP].map(asText));

  const listed = app.model.requests.map(({ messages }) => messages[0].content.includes('"name": "recall"'));
  expect([listed[0], listed[1], listed.at(-1)]).toEqual([false, false, true]);
});
