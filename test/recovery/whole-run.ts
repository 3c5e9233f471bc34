import { expect } from "vitest";
import { call, command, edit, finish, plan, write } from "../support/model-server";
import { QUICK } from "../support/scripts";

// One run with everything in it: a reviewed plan, a failed attempt, a dependency, an unusual command and the merge.

export const FILES = {
  ...QUICK,
  ".gitignore": "node_modules\n",
  "holdpoint.json": { policy: { reviewCommands: true } },
  "package-lock.json": { name: "quick", lockfileVersion: 3, packages: { "": { name: "quick" } } },
};

export const TASK = { reviewPlan: true };

export const REPLIES = [
  call("read_file", { path: "src/math.js" }),
  plan("src/math.js", "notes.txt", "package.json"),
  edit("src/math.js", "a + b", "a - b"),
  // Done twice, these would show in the tree.
  command("echo two >> notes.txt"),
  finish(),
  command("npm install builds-one"),
  command("seq 3 3 >> notes.txt"),
  write("src/math.js", "export const add = (a, b) => b + a;\n"),
  finish("Swapped the operands."),
];

const QUESTIONS = ["plan", "dependency", "command", "merge"];

/** Events that only announce a step. A step that is taken again announces itself again. */
export const INTENTS = [
  "run.started",
  "model.requested",
  "summary.requested",
  "tool.started",
  "install.started",
  "gate.started",
];

/** The model answers by how many replies the log holds, so a recorded one that was asked for again would derail it. */
export function playByTheLog(app, run, beforeReply = () => {}) {
  const asked = REPLIES.map(() => []);
  const reply = async (request) => {
    const index = (await app.events(run(), "model.replied")).length;
    asked[index].push(request);
    await beforeReply(index);
    return REPLIES[index];
  };
  // The server may die while it is being asked.
  app.model.play(...Array(100).fill((request) => reply(request).catch(() => ({ drop: true }))));
  return asked;
}

/** `approved` holds the checkpoints that the person said yes to, each once. */
export async function expectWholeRun(app, run, approved) {
  const log = await app.api.runs.events.query({ runId: run.id, limit: 1000 });
  const ofType = (type) => log.filter(({ event }) => event.type === type);
  const { repository } = app;

  expect(ofType("checkpoint.answered").map(({ actor, event }) => [actor, event.checkpointId])).toEqual(
    approved.map(({ id }) => ["person", id]),
  );
  // A command that was cut short is asked about again, since nobody can say how far it got. Nothing else is.
  const kinds = approved.map(({ kind }) => kind);
  expect(kinds.filter((kind, index) => kind !== "command" || kinds[index - 1] !== kind)).toEqual(QUESTIONS);
  expect(ofType("model.replied")).toHaveLength(REPLIES.length);
  expect(ofType("gate.finished").map(({ event }) => event.verdict.passed)).toEqual([false, true]);
  expect(ofType("merge.finished").map(({ event }) => event.commit)).toEqual([repository.head()]);

  expect(repository.git("log", "--format=%s")).toMatch(/^[^\n]+\nStart$/);
  expect(repository.git("status", "--porcelain")).toBe("");
  expect(repository.head("HEAD^{tree}")).toBe(approved.at(-1).tree);
  expect(repository.git("diff", "--name-only", "HEAD^").split("\n")).toEqual([
    "notes.txt",
    "package-lock.json",
    "package.json",
    "src/math.js",
  ]);
  expect(repository.read("notes.txt")).toBe("one\ntwo\n3\n");
  expect(repository.read("src/math.js")).toBe("export const add = (a, b) => b + a;\n");
  expect(Object.keys(JSON.parse(repository.read("package.json")).dependencies)).toEqual(["builds-one"]);
  return log;
}
