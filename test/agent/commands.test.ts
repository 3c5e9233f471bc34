import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { useRealGate } from "../support/in-process";
import { canTestContainment, temporaryFolder } from "../support/machine";
import { call, command, edit, finish, plan, write } from "../support/model-server";
import { eventually } from "../support/processes";
import { QUICK, STOP } from "../support/scripts";
import { useTools } from "../support/tools";

const FILES = { ...QUICK, "package.json": { ...QUICK["package.json"], devDependencies: { jiti: "^2" } } };
const DISCARDED = /^\[What this wrote in the repository was discarded/;

const read = (path) => call("read_file", { path });
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });

describe.runIf(canTestContainment())("in a sandbox", () => {
  let app;
  beforeAll(async () => (app = await startHoldpoint({ files: FILES, parts: cheapParts() })));
  beforeEach(() => app.reset());
  afterAll(() => app.close());

  const outputsOf = async (run) =>
    (await app.events(run, "tool.finished"))
      .filter(({ name }) => !["submit_plan", "finish", "ask_human"].includes(name))
      .map(({ output }) => output);
  const outputs = async (...replies) => outputsOf((await useTools(app, replies)).run);

  test("what a model types every day runs unasked, and what is forbidden is still refused", async () => {
    const serve = `node -e 'http.createServer((_, out) => out.end("served")).listen(4000, () => fs.writeFileSync("/tmp/up", ""))'`;
    const get = `node -e 'fetch("http://localhost:4000").then((got) => got.text()).then(console.log, () => console.log("gone"))'`;

    expect(
      await outputs(
        command("date +%Y | wc -c"),
        command("cat > /tmp/x.ts <<'EOF'\nconst n: number = 2;\nconsole.log(`it's ${n}`);\nEOF"),
        command("npm_config_pm_on_fail=ignore npx jiti /tmp/x.ts"),
        command(
          `echo 'import { createJiti } from "jiti"; console.log(typeof createJiti)' > /tmp/y.mjs; node /tmp/y.mjs`,
        ),
        command("for n in {1..2}; do [[ $n == 2 ]] && diff <(echo $n) <(echo 2) && echo same >&2; done; echo last"),
        command(`${serve} & until [ -e /tmp/up ]; do sleep 0.05; done; ${get}`),
        command(get),
        command("git -C src --no-pager log --format=%s && git stash list && git tag -l"),
        command("npx pretty-ms 2>&1 | tail -4"),
        command("date && git push"),
      ),
    ).toEqual([
      "5\nExit code 0.",
      "Exit code 0.",
      "it's 2\nExit code 0.",
      "function\nExit code 0.",
      "same\nlast\nExit code 0.",
      "served\nExit code 0.",
      "gone\nExit code 0.",
      "Start\nExit code 0.",
      expect.stringMatching(/npx runs only what is installed.*"npm install -D NAME".*\nExit code 0.$/),
      expect.stringMatching(/^refused: Holdpoint alone commits/),
    ]);
  });

  test("the project's own policy brings the question back", async () => {
    const setPolicy = (policy) => app.api.projects.update.mutate({ projectId: app.project.id, settings: { policy } });

    await setPolicy({ reviewCommands: true });
    const asked = await app.run([command("ls src"), command("seq 1"), STOP]).finally(() => setPolicy({}));

    expect(asked.checkpoint).toMatchObject({ kind: "command", command: "seq 1" });
    expect(await outputsOf(await app.answer(asked, "approve"))).toEqual(["math.js\nExit code 0.", "1\nExit code 0."]);
  });

  test("while it plans, what a command writes in the repository is discarded, and nothing is installed", async () => {
    const writes = ["echo two >> notes.txt", "echo x > new.txt", "echo x > a.log", "rm src/math.js", "mkdir empty"];
    const look = command("cat notes.txt; git status --short --ignored; ls -d */");
    const untouched = "one\n!! node_modules/\nnode_modules/\nsrc/\ntest/\nExit code 0.";

    const run = await app.run([
      together(...writes.map(command), look, command("npm install pretty-ms"), call("run_tests")),
      together(write("notes.txt", "two\n"), write("/tmp/kept.txt", "kept"), command("echo x > a.log")),
      plan(),
      together(look, command("cat /tmp/kept.txt"), STOP),
    ]);

    expect(await outputsOf(run)).toEqual([
      ...writes.map(() => expect.stringMatching(DISCARDED)),
      untouched,
      expect.stringMatching(/^refused: .* Name the package in your plan\.$/),
      "Nothing is changed yet. Passed.",
      expect.stringMatching(/^not_now: /),
      "Created /tmp/kept.txt.",
      expect.stringMatching(DISCARDED),
      untouched,
      "kept\nExit code 0.",
    ]);
    expect([run.files, await app.events(run, "files.changed")]).toEqual([[], []]);
  });

  test("the file tools reach /tmp, and no further by a link that a command leaves there", async () => {
    const outside = temporaryFolder("outside");
    writeFileSync(join(outside, "secret.txt"), "the secret");
    const ways = ["/tmp/out/secret.txt", "/tmp/file", "/tmp/nowhere", "/tmp/../etc/none"];

    const { run, results } = await useTools(app, [
      ...[write("/tmp/a/b.txt", "one\n"), edit("/tmp/a/b.txt", "one", "two"), command("cp /tmp/a/b.txt /tmp/a/c.txt")],
      ...[read("/tmp/a/c.txt"), call("list_directory", { path: "/tmp/a" })],
      command(
        `cd /tmp; ln -s ${outside} out; ln -s ${outside}/secret.txt file; ln -s ${outside}/new nowhere; mkfifo pipe`,
      ),
      call("grep_search", { pattern: "two|secret", path: "/tmp" }),
      read("/tmp/pipe"),
      ...ways.flatMap((path) => [read(path), write(path, "mine"), edit(path, "the", "my")]),
    ]);

    expect(results.slice(3).map(({ error, output }) => error ?? output)).toEqual([
      ...["two", "b.txt\nc.txt", "Exit code 0.", "/tmp/a/b.txt:1:two\n/tmp/a/c.txt:1:two", "not_a_file"],
      ...Array(12).fill("outside_workspace"),
    ]);
    expect([run.files, readdirSync(outside)]).toEqual([[], ["secret.txt"]]);
  });

  test("a command finds the generated code that the checks do, and is told what it changed", async () => {
    useRealGate(app);
    app.repository.commit({ "holdpoint.json": { prepare: ["cp notes.txt generated.log"] } });
    const show = command(`node -p 'fs.readFileSync("generated.log", "utf8")'`);

    const run = await app.run([show, plan(), command("echo '  two' > notes.txt"), show, call("run_tests"), STOP]);

    expect(await outputsOf(run)).toEqual([
      "one\nExit code 0.",
      "[This changed notes.txt.]\nExit code 0.",
      "  two\nExit code 0.",
      expect.stringContaining("It ran test/math.test.js."),
    ]);
    expect(run.files).toMatchObject([{ path: "notes.txt" }]);
  });

  test("/tmp outlasts a checkpoint and a restart, is no other run's, and goes when the run is cancelled", async () => {
    const show = command("cat /tmp/mine");
    const waiting = await app.run([command("echo first > /tmp/mine"), plan()], { reviewPlan: true });
    expect(await outputs(show)).toEqual([expect.stringContaining("No such file")]);

    await app.restart();
    const { pool } = app.server.services;
    // As if a run had ended just before a crash.
    mkdirSync(pool.scratch.of("forgotten").folder);
    await pool.reclaim();
    app.model.play(show, write("notes.txt", "two\n"), finish());
    const run = await app.answer(waiting, "approve");

    expect((await outputsOf(run))[1]).toBe("first\nExit code 0.");
    const isKept = (id) => existsSync(pool.scratch.of(id).folder);
    expect([isKept(run.id), isKept("forgotten")]).toEqual([true, false]);
    await app.api.runs.cancel.mutate({ runId: run.id });
    await eventually(() => expect(isKept(run.id)).toBe(false));
  });

  test("a package can be listed, read and searched, and a search of the root leaves it out", async () => {
    const search = (path) => call("grep_search", { pattern: '"name": "jiti"', path });

    expect(
      await outputs(
        call("list_directory", { path: "node_modules/jiti" }),
        read("node_modules/jiti/package.json"),
        search("node_modules"),
        search(),
      ),
    ).toEqual([
      expect.stringContaining("dist/"),
      expect.stringContaining('"name": "jiti"'),
      'node_modules/jiti/package.json:2:  "name": "jiti",',
      "No line matches.",
    ]);
  });
});

test.runIf(canTestContainment())(
  "a plan can be made with the base's errors in view, and no check sees /tmp",
  async ({ onTestFinished }) => {
    const app = await startHoldpoint({
      files: {
        "package.json": {
          scripts: { test: "test ! -e /tmp/mine", typecheck: "tsc --noEmit" },
          devDependencies: { typescript: "~6.0.0" },
        },
        "tsconfig.json": { compilerOptions: { lib: ["es5"], types: [], skipLibCheck: true } },
        "a.ts": 'export const count: number = "one";\n',
      },
    });
    onTestFinished(() => app.close());

    const run = await app.run([
      together(command("touch /tmp/mine"), call("run_type_check"), call("run_tests")),
      plan("a.ts"),
      together(edit("a.ts", '"one"', "1"), finish()),
    ]);

    const [, types, tests] = await app.events(run, "tool.finished");
    expect(types).toMatchObject({
      output: expect.stringMatching(/^Nothing is changed yet. The repository has 1 type error\.\n.*a\.ts.*TS2322/s),
      typeErrors: [],
    });
    expect(tests.output).toBe("Nothing is changed yet. The test command exited with code 0.");
    expect(run.verdict.passed).toBe(true);
  },
);
