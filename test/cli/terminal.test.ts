import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { quoteWord } from "../../server/core/base/shell";
import { BIN, holdpoint } from "../support/cli";
import { startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { testEnvironment } from "../support/machine";
import { edit, finish, held } from "../support/model-server";
import { eventually } from "../support/processes";
import { QUICK, STOP, writing } from "../support/scripts";

const TASK = ["run", "Update the notes", "--refactor", "--no-sandbox"];
const PROMPT = "or Enter to decide later";
const FAILS_ONCE = [
  ...writing({ "notes.txt": "two\n", "src/math.js": "export const add = (a, b) => a - b;\n" }),
  edit("src/math.js", "a - b", "a + b"),
  finish(),
];

let app, model, repository;
beforeAll(async () => ({ model, repository } = app = await startHoldpoint({ files: QUICK })));
beforeEach(() => app.reset());
afterAll(() => app.close());

/** The command in a real pseudo-terminal. By default the server does its work, since that is running already. */
function inTerminal(args, env = app.env) {
  const line = `stty cols 120; exec ${[process.execPath, BIN, ...args].map(quoteWord).join(" ")}`;
  const child = execa("script", ["-qec", line, "/dev/null"], {
    env: { ...env, TERM: "xterm-256color" },
    extendEnv: false,
    cwd: repository.path,
    reject: false,
  });
  let [screen, read] = ["", 0];
  child.stdout.on("data", (chunk) => (screen += chunk));
  const answer = async (question, keys) => {
    await eventually(() => expect(screen.slice(read)).toContain(question));
    read = screen.length;
    child.stdin.write(keys);
  };
  return { answer, ended: child.then((result) => result) };
}

describe.runIf(process.platform === "linux")("in a terminal", () => {
  test("progress is live and coloured, and a person reads the diff, asks for a change and approves", async () => {
    const many = Object.fromEntries([..."abcdef"].map((name) => [`${name}.txt`, name]));
    model.play(...FAILS_ONCE, ...writing(many).slice(1));
    const { answer, ended } = inTerminal(TASK, testEnvironment(model.env));

    await answer(PROMPT, "re\r");
    await answer(PROMPT, "d\r");
    await answer(PROMPT, "revise\r");
    await answer("What should change?", "Add six files.\r");
    await answer(PROMPT, "a\r");
    await answer("This confirms 2 batches of files", "y\r");

    const { exitCode, stdout } = await ended;
    expect([exitCode, repository.read("f.txt")]).toEqual([0, "f"]);
    expect(model.prompt()).toContain("Add six files.");
    expect(stdout).toContain("\u001b[31mThe gate failed on tests");
    expect(stdout).toContain("\r\u001b[K· verify · Running the checks");
    expect(stripVTControlCharacters(stdout)).toMatch(/test\/math.test.js adds.*notes.txt \+1 −1.*-one\r\n\+two/s);
  });

  test("deleting asks first, and only a yes deletes", async () => {
    const { id } = await app.run([STOP]);

    for (const [keys, exitCode, left] of [
      ["\r", 5, 1],
      ["y\r", 0, 0],
    ]) {
      const { answer, ended } = inTerminal(["delete", id]);
      await answer("Delete it for good?", keys);
      expect((await ended).exitCode).toBe(exitCode);
      expect((await app.api.history.search.query({ q: id })).rows).toHaveLength(left);
    }
  });

  test("what is typed while the run works doesn't answer the next checkpoint", async () => {
    const next = held(finish());
    model.play(...writing({ "notes.txt": "two\n" }).with(-1, next.reply));
    const { answer, ended } = inTerminal([...TASK, "--review-plan"]);

    await answer(PROMPT, "a\r");
    await next.reached;
    await answer("", "approve\r");
    await answer("approve\r\n", "");
    next.release();
    await answer(PROMPT, "\r");

    expect([(await ended).exitCode, repository.read("notes.txt")]).toEqual([3, "one\n"]);
  });

  test.each([
    ["Enter", "\r"],
    ["Ctrl-C", "\u0003"],
  ])("%s at the prompt leaves the run waiting", async (_, keys) => {
    model.play(...writing({ "notes.txt": "two\n" }));
    const { answer, ended } = inTerminal([...TASK, "--review-plan"]);

    await answer(PROMPT, keys);

    expect((await ended).exitCode).toBe(3);
    expect(JSON.parse((await holdpointHere(["list", "--json"], app.env)).stdout)[0].status).toBe("waiting_approval");
  });
});

test("through a pipe there are plain lines and no question", async () => {
  model.play(...FAILS_ONCE);

  const { exitCode, all } = await holdpoint(TASK, app.env, { cwd: repository.path, all: true });

  expect([exitCode, all]).toEqual([3, stripVTControlCharacters(all)]);
  expect(all).toContain("\n  The gate failed on tests\n    ✗ test/math.test.js adds\n");
  expect(all).not.toMatch(/\r|decide later/);
});

test("each command's help has an example, and a mistyped flag gets the nearest name", async () => {
  const env = testEnvironment();
  const { stdout } = await holdpointHere(["--help"], env);
  const names = [.../Commands:(.*)Examples/s.exec(stdout)[1].matchAll(/^ {2}(?!help)([a-z]+)/gm)].map(
    ([, name]) => name,
  );

  expect(names).toContain("replay");
  for (const name of names)
    expect((await holdpointHere([name, "--help"], env)).stdout).toContain(`Examples:\n  holdpoint ${name}`);
  expect((await holdpointHere(["run", "x", "--refacter"], env)).stderr).toContain("Did you mean --refactor?");
  expect((await holdpoint(["--version"], env)).stdout).toMatch(/^\d+\.\d+\.\d+$/);
});
