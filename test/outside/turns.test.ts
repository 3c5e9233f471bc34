import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { formatRun } from "../../server/cli/print-run";
import { canTestContainment } from "../support/machine";
import { aside, call, held, MODEL_KEY } from "../support/model-server";
import { eventually, noProcessIn } from "../support/processes";
import { QUICK } from "../support/scripts";
import { itself, own, says, shell, withStandIn } from "./stand-in";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const GOOD = shell("mkdir -p src; echo good > src/new.txt");
const DONE = says("It is done.");

describe.runIf(canTestContainment())("an outside agent", () => {
  let app;
  beforeAll(async () => {
    app = await withStandIn({ files: { ...QUICK, "AGENTS.md": "Never use tabs.\n" }, patience: { idleMs: 60_000 } });
  });
  beforeEach(() => app.reset());
  afterAll(() => app.close());
  const conversations = async (run) => (await app.events(run, "agent.prompted")).map((event) => event.conversation);

  test("is sent back in its own conversation, and a follow-up knows of the merge", async () => {
    const todo = call("todo", { entries: [{ content: "Write it", status: "pending", priority: "high" }] });
    const bad = shell("mkdir -p src; echo bad > src/new.txt", "First a draft.");
    const attachments = [{ name: "sketch.png", base64: PIXEL }];
    const run = await app.run([todo, bad, DONE, GOOD, says("Fixed."), aside("Add a file\n\nIt is good.")], {
      attachments,
    });

    expect(run).toMatchObject({
      agent: "mine",
      attempts: 2,
      steps: 6,
      remark: "Fixed.",
      files: [{ path: "src/new.txt" }],
    });
    expect(run.checkpoint.message).toBe("Add a file\n\nIt is good.");
    expect(run.usage).toMatchObject({ inputTokens: 6000, outputTokens: 600, complete: true });
    expect(app.model.prompt(0)).toMatch(new RegExp(`Never use tabs[^]*image/png ${PIXEL.slice(0, 20)}`));
    expect(app.model.prompt()).toMatch(/First a draft[^]*new.txt is bad/);
    expect(await conversations(run)).toEqual(["new", "saved"]);
    const said = (await app.events(run, "agent.said")).map(({ text }) => text);
    expect(said).toEqual(["First a draft.", "It is done.", "Fixed."]);
    expect(await app.events(run, "agent.planned")).toMatchObject([{ entries: [{ text: "Write it" }] }]);

    app.model.play(says("Because it was asked for."));
    const comments = [{ path: "src/new.txt", side: "new", line: 1, quote: "good", text: "Why this?" }];
    const answered = await app.answer(run, "revise", { comments });
    expect(app.model.prompt()).toMatch(/At src\/new.txt:1\n> good\nWhy this\?/);
    expect(formatRun(answered, { color: false })).toMatch(/· agent mine\n[^]*changed nothing:\n│ Because it was asked/);
    expect(answered).toMatchObject({ attempts: 2, answer: "Because it was asked for.", checkpoint: { kind: "merge" } });
    expect(await app.answer(answered, "approve")).toMatchObject({ status: "done" });

    const next = await app.run([says("It says good.")], { follow: run.id, goal: "What does it say?", done: undefined });
    expect(app.model.prompt()).toMatch(/An earlier task: Improve the calculator[^]*\+good/);
    expect(next).toMatchObject({ status: "done", kind: "question", agent: "mine", answer: "It says good." });
  });

  test("its counts show while it works, it reads a note before its next request, and a cancel leaves no process", async () => {
    const [first, second] = [held(GOOD), held(shell("sleep 600"))];
    app.model.play(first.reply, second.reply, shell("sleep 600"));
    const { id: runId } = await app.create();
    await first.reached;
    await app.api.runs.note.mutate({ runId, text: "Keep it short." });
    first.release();
    await second.reached;
    expect(app.model.prompt()).toContain("A person says: Keep it short.");
    second.release();

    const view = () => app.api.runs.get.query({ runId });
    await eventually(async () =>
      expect(await view()).toMatchObject({ activity: "Running sleep 600", files: [{ added: 1 }] }),
    );
    const cancelled = await app.api.runs.cancel.mutate({ runId });
    expect(cancelled).toMatchObject({ attempts: 1 });
    expect(await app.events(cancelled, "tool.stopped")).toMatchObject([{ target: "sleep 600" }]);
    await noProcessIn(join(app.home, "scratch", runId));
  });

  test("it reaches neither the key, Holdpoint nor the repository, and its shell's requests count", async () => {
    const asksModel = `fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers: { authorization: "Bearer " + process.env.OPENAI_API_KEY }, body: JSON.stringify({ model: "dear", stream: true, messages: [] }) }).then((reply) => reply.text())`;
    const run = await app.run([
      shell(`env; cat /proc/*/environ /proc/*/cmdline /holdpoint/*.json; ls -A ${app.home}; ls ${app.repository.path}`),
      itself(`fetch("${app.server.url}/api/health").then(() => "reached", (error) => error.cause.code)`),
      shell("git -c user.name=A -c user.email=a@example.com commit --allow-empty -m Mine"),
      own(null),
      shell(`node -e '${asksModel}'`),
      says("To the shell."),
      own("ask_human", { question: "May I?" }),
    ]);

    expect(run).toMatchObject({ stop: { reason: "question", message: "May I?" }, usage: { inputTokens: 7000 } });
    expect(app.model.requests[5].model).toBe("scripted");
    const seen = app.model.prompt();
    expect(seen).toContain("OPENAI_API_KEY=holdpoint-");
    for (const secret of [MODEL_KEY, "holdpoint.db", "AGENTS.md\n"])
      expect(seen.split("Result:")[1]).not.toContain(secret);
    expect(seen).toMatch(/Result: ECONNREFUSED[^]*Read-only file system/);
    expect(seen).toContain("Result: run_type_check,run_tests,request_packages,ask_human,submit_plan,settle_conflict");

    // As on another worker of a team.
    rmSync(join(app.home, "scratch", run.id), { recursive: true });
    app.model.play(GOOD, DONE);
    const resumed = await app.resume(run, { note: "Yes." });
    expect(app.model.prompt(0)).toMatch(/## Goal[^]*- ask_human[^]*You asked: May I\?\nA person answered: Yes\./);
    expect([resumed.checkpoint.kind, await conversations(run)]).toEqual(["merge", ["new", "summary"]]);
  });

  test("a file that can't be recorded is undone, and it is told why", async () => {
    const run = await app.run([GOOD, own("run_tests"), shell("truncate -s 2G huge.bin"), DONE, DONE]);

    expect(app.model.prompt()).toMatch(/huge\.bin[^]*latest edits were undone/);
    expect(run).toMatchObject({ checkpoint: { kind: "merge" }, files: [{ path: "src/new.txt" }] });
  });

  test("a conflict with the target goes back to it", async () => {
    const run = await app.run([shell("echo mine > AGENTS.md; echo good > src/new.txt"), DONE]);
    app.repository.commit({ "AGENTS.md": null });

    app.model.play(own("settle_conflict", { path: "/workspace/AGENTS.md", keep: "target" }), DONE);
    const settled = await app.answer(run, "approve");

    expect(app.model.prompt()).toMatch(/## Conflicts[^]*The target's side is kept/);
    expect(settled).toMatchObject({ checkpoint: { kind: "merge" }, files: [{ path: "src/new.txt" }] });
  });

  test("one that repeats itself gets a hint, and is then stopped", async () => {
    const run = await app.run(Array(12).fill(shell("ls")));

    expect([run.stop.reason, app.model.prompt()]).toEqual(["loop", expect.stringContaining("the same call 3 times")]);
  });

  test("a limit stops it before the request that would pass it", async () => {
    const run = await app.run([GOOD, shell("true"), shell("pwd")], { limits: { maxTokens: 3000 } });

    expect(run).toMatchObject({ stop: { reason: "budget" }, usage: { inputTokens: 2000 }, files: [{ added: 1 }] });
    expect(app.model.requests).toHaveLength(2);
  });

  test("a provider's error is no finished turn, and one that passes is waited out", async () => {
    const run = await app.run([GOOD, { status: 503 }, { status: 400, message: "No credit" }]);

    expect(run).toMatchObject({ stop: { reason: "provider", message: expect.stringContaining("No credit") } });
    expect([run.verdict, run.attempts, app.parts.clock.slept]).toEqual([null, 1, [1000]]);

    app.model.play({ status: 503 }, DONE);
    await app.resume(run, { note: "There is credit now." });
    expect(app.model.requests[1].messages.at(-1).content).toContain("There is credit now.");
  });

  test("nor is a request that the gateway refuses", async () => {
    const stored = `messages.push({ role: "user", content: [{ type: "image_url", image_url: { url: "https://example.com/a.png" } }] })`;
    const run = await app.run([itself(stored)], { done: undefined });

    expect(run.stop).toMatchObject({ reason: "provider", message: expect.stringContaining("gateway refuses") });
  });

  test.each([
    ["crashes", 'console.error("Out of luck"); process.exit(3)', /mine ended with exit code 3[^]*Out of luck/],
    ["prints rubbish", 'console.log("rubbish\\n".repeat(50))', /no part of the protocol[^]*rubbish/],
    ["throws", 'throw new Error("No idea")', /reported an error \(No idea\)/],
  ])("one that %s blocks the run with its last words, and its work is kept", async (_, code, words) => {
    const run = await app.run([GOOD, itself(code), () => new Promise((resolve) => setTimeout(resolve, 100, DONE))]);

    expect(run).toMatchObject({
      stop: { reason: "agent", message: expect.stringMatching(words) },
      files: [{ added: 1 }],
    });
  });

  test("one that hangs is stopped", async () => {
    const hangs = () => {
      app.patience.idleMs = 200;
      return { ...itself("new Promise(() => {})"), text: "Let me think." };
    };
    const run = await app.run([hangs]).finally(() => (app.patience.idleMs = 60_000));

    expect(run.stop).toMatchObject({ reason: "agent", message: expect.stringMatching(/did nothing[^]*Let me think/) });
  });

  test("a project's reviews of plans hold, and what it writes while it plans is discarded", async () => {
    const plan = own("submit_plan", { summary: "Add a file.", files: ["src/new.txt"], expect: "It is there" });
    const run = await app.run([shell("echo early > early.txt"), plan], { reviewPlan: true, done: undefined });
    expect(run).toMatchObject({ checkpoint: { kind: "plan" }, files: [], task: { done: { text: "It is there" } } });

    app.model.play(own("submit_plan", { summary: "Less.", files: [] }), GOOD, own("run_type_check"), DONE);
    const done = await app.answer(run, "approve");
    expect(app.model.prompt()).toMatch(/Planning is over[^]*Result: No errors/);
    expect(done).toMatchObject({ files: [{ path: "src/new.txt" }], task: { done: { text: "It is there" } } });
  });

  test("a pair that can't work is refused before the run starts", async () => {
    await expect(app.create({ agent: "claude" })).rejects.toThrow("Claude works only with Anthropic's models");
    await expect(app.create({ agent: "cursor" })).rejects.toThrow(
      "There is no agent cursor: choose among builtin, claude",
    );
    await expect(app.create({ effort: "high" })).rejects.toThrow("mine can't be told an effort");
    await expect(app.api.settings.save.mutate({ agents: { codex: { command: "x" } } })).rejects.toThrow("another name");
    const policy = (reviewCommands) =>
      app.api.projects.update.mutate({ projectId: app.project.id, settings: { policy: { reviewCommands } } });
    await policy(true);
    await expect(app.create()).rejects.toThrow("doesn't ask before it runs one");
    await policy(false);
    expect(await app.api.history.open.query()).toEqual([]);
  });
});
