import { spawnSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { addAndCheck } from "../support/base-check";
import { holdpoint } from "../support/cli";
import { nodeTests, NOTHING_TO_INSTALL } from "../support/gate";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { call, command, finish, plan, write } from "../support/model-server";
import { createRepository } from "../support/repository";
import { writing } from "../support/scripts";

const SECRET = "key-7f3a9c2e5b8d4160-kept-out-of-sight-whatever-its-length";
const NOTE = writing({ "notes.txt": "two\n" });

let app;
beforeAll(async () => {
  app = await startHoldpoint({ files: { ...NOTHING_TO_INSTALL, ".gitignore": "*.log\n.env*\ndist/\n" } });
});
beforeEach(async () => {
  await app.reset();
  await configure({});
});
afterAll(() => app.close());

const configure = (profile) => app.api.projects.update.mutate({ projectId: app.project.id, settings: { profile } });
const needing = (module) =>
  Object.fromEntries(
    ["a", "b"].map((name) => [`test/${name}.test.mjs`, nodeTests(`import "${module}";\ntest("${name}", () => {});`)]),
  );

describe("ignored files", () => {
  const READS_KEY = {
    "src/key.mjs": `import { existsSync } from "node:fs";
if (existsSync(".env")) throw new Error("The checkout's own .env is here");
process.loadEnvFile(".env.test");
export const key = process.env.API_KEY;
`,
    ...needing("../src/key.mjs"),
  };
  beforeEach(() => {
    app.repository.commit(READS_KEY);
    app.repository.write({ ".env": "OTHER=1\n", ".env.test": `API_KEY="${SECRET}"\r\n` });
  });

  test("reach the tests only once Settings name them, and never the model, the log or the commit", async () => {
    const blocked = await app.run([]);
    expect(blocked.stop.reason).toBe("environment");
    expect(blocked.stop.message).toMatch(/2 of 3 test files can't even load[^]*\.env\.test/);
    expect(app.model.requests).toEqual([]);

    await configure({ copy: ["./.env.test"] });
    const leaking = (expected) =>
      write(
        "test/key.test.mjs",
        nodeTests(`import { key } from "../src/key.mjs";
test("has " + key, () => { console.log(key.slice(0, 20)); assert.equal(${expected}); });`),
      );
    app.model.play(
      plan("test/key.test.mjs", ".gitignore"),
      write(".gitignore", "*.log\n"),
      leaking('key, "other"'),
      call("run_tests"),
      call("read_file", { path: ".env.test" }),
      command("cat .env.test"),
      finish(),
      leaking(`key.length, ${SECRET.length}`),
      finish(),
    );
    const waiting = await app.resume(blocked);
    expect(waiting.verdict).toMatchObject({ passed: true, tests: { ran: 4 } });
    expect((await app.answer(waiting, "approve")).status).toBe("done");

    const told = JSON.stringify(app.model.requests);
    expect(told).toContain("has [hidden]");
    expect(app.repository.git("show", "--name-only", "--format=")).toBe(".gitignore\ntest/key.test.mjs");
    for (const text of [told, JSON.stringify(await app.events(waiting))])
      expect(text).not.toContain(SECRET.slice(0, 12));
    expect(spawnSync("grep", ["-rl", SECRET.slice(0, 12), app.home], { encoding: "utf8" })).toMatchObject({
      status: 1,
      stdout: "",
    });
  });

  test("are not written through a link that a command left in their place", async () => {
    await configure({ copy: [".env.test"] });
    const script = [
      plan("notes.txt"),
      command(`node -e "fs.symlinkSync('leak.log', '.env.test')"`),
      call("run_tests"),
      command("cat leak.log"),
      ...NOTE.slice(1),
    ];

    const run = await app.run(script, { yes: true });

    expect(run.status).toBe("done");
    expect(app.model.prompt()).toContain("leak.log: No such file");
  });

  test.each([
    ["../.env", "from the repository's root"],
    ["/etc/hostname", "from the repository's root"],
    [".git/config", "can't be copied in"],
    [".env.missing", "has no file .env.missing"],
    ["notes.txt", "Git doesn't ignore notes.txt"],
  ])("%s is refused", async (path, message) => {
    await expect(configure({ copy: [path] })).rejects.toThrow(message);
  });

  test("can't be asked for by the repository itself", async () => {
    app.repository.commit({ "holdpoint.json": { copy: [".env"] } });

    await expect(app.create()).rejects.toThrow(/holdpoint.json needs mending.*copy/);
  });
});

describe("set-up and tear-down", () => {
  const DATABASE = {
    "database.cjs": `const fs = require("fs");
const server = require("http").createServer((_, response) => response.end(fs.readFileSync("seed.txt")));
server.listen(0, "127.0.0.1", () => fs.writeFileSync("port.tmp", String(server.address().port)));`,
    "seed.txt": "rows",
    "test/rows.test.mjs": nodeTests(
      'test("reads", async () => assert.equal(await (await fetch(process.env.DATABASE_URL)).text(), "rows"));',
    ),
  };
  const setUp = [
    "node database.cjs &",
    "until [ -s port.tmp ]; do sleep 0.05; done",
    "export DATABASE_URL=http://127.0.0.1:$(cat port.tmp)",
    "test -f seed.txt || { echo nothing to seed from; false; }",
  ];

  test("a server that set-up starts serves the tests, and a change that breaks set-up fails the gate", async () => {
    app.repository.commit(DATABASE);
    // Without the tear-down, a second run of the tests would read the old port.
    await configure({ setUp, tearDown: ["rm port.tmp"], checks: { again: "node --test test/rows.test.mjs" } });

    const run = await app.run(
      [plan("notes.txt"), command("rm seed.txt"), finish(), write("seed.txt", "rows"), ...NOTE.slice(1)],
      { yes: true },
    );

    expect((await app.events(run, "workspace.prepared"))[0].baseline).toBe(
      "The base has no type check and 2 tests (0 failing).",
    );
    expect(app.model.prompt()).toMatch(/nothing to seed from\nA set-up command/);
    expect(run).toMatchObject({ status: "done", attempts: 2, verdict: { tests: { ran: 2 } } });
  });

  test("a set-up that fails on the base stops the run before any model is called", async () => {
    await configure({ setUp: ["echo initdb is missing; exit 3"] });

    const run = await app.run([]);

    expect(run.stop.reason).toBe("environment");
    expect(run.stop.message).toContain("initdb is missing");
    expect(app.model.requests).toEqual([]);
  });
});

describe("a base that proves little", () => {
  test("is shown when the project is added, with what each check found up to its cause", async () => {
    const sized = {
      ...NOTHING_TO_INSTALL,
      "holdpoint.json": { ...NOTHING_TO_INSTALL["holdpoint.json"], checks: { size: "false" } },
    };
    const { report } = await addAndCheck(app, createRepository({ ...sized, ...needing("../dist/built.mjs") }).path);
    const fit = await addAndCheck(app, createRepository(sized).path);

    expect(report.rows).toMatchObject([
      { name: "tests", passed: false, found: "1 test in 3 files, can't load test/a.test.mjs, test/b.test.mjs" },
    ]);
    expect(fit.report.rows.at(-1)).toMatchObject({ name: "size", passed: false, found: "1 of 1 command failed" });
    expect(report.rows[0].durationMs).toBeGreaterThan(0);
    expect(report.unfit).toContain("2 of 3 test files can't even load");
  });

  test("stops a run until a person says to go on regardless", async () => {
    app.repository.commit(needing("../dist/built.mjs"));
    const blocked = await app.resume(await app.run([]));
    expect(blocked.stop.message).toContain("--accept-base");
    expect(app.model.requests).toEqual([]);

    app.model.play(...NOTE);
    const { exitCode, stdout } = await holdpoint(["resume", blocked.id, "--accept-base", "--json"], app.env);

    expect(exitCode).toBe(3);
    expect(JSON.parse(stdout).verdict).toMatchObject({ passed: true, tests: { ran: 1, preexisting: 2 } });
    expect((await app.events(blocked, "workspace.prepared"))[0].baseline).toContain("a person has accepted");
  });
});

describe("submodules, and parts that a workspace lacks", () => {
  const submodule = (repository, ...args) => repository.git("-c", "protocol.file.allow=always", "submodule", ...args);
  /** One that holds another, as `inner`. */
  function addSubmodule(files) {
    const library = createRepository({ "index.mjs": 'export * from "./inner/index.mjs";\n' });
    const inner = createRepository({ "index.mjs": `export const from = "${basename(library.path)}";\n` });
    submodule(library, "add", "--quiet", inner.path, "inner");
    library.commit({});
    const folder = `vendor/${basename(library.path)}`;
    submodule(app.repository, "add", "--force", "--quiet", library.path, folder);
    submodule(app.repository, "update", "--quiet", "--init", "--recursive", folder);
    app.repository.commit(files(folder));
    return folder;
  }

  test("a submodule that the checkout lacks is named as the cause, and once it is there the tests have it", async () => {
    const folder = addSubmodule((path) => needing(`../${path}/index.mjs`));
    submodule(app.repository, "deinit", "--quiet", "--force", folder);

    const blocked = await app.run([], { yes: true });

    expect(blocked.stop.reason).toBe("environment");
    expect(blocked.stop.message).toContain(`lacks the submodule at ${folder}. Run \`git submodule update`);

    submodule(app.repository, "update", "--quiet", "--init", "--recursive", folder);
    const before = app.repository.git("ls-tree", "HEAD", folder);
    writeFileSync(join(app.repository.path, folder, "index.mjs"), "Uncommitted, and no JavaScript.");
    app.model.play(
      plan("src/math.mjs"),
      write(`${folder}/index.mjs`, "export {};\n"),
      command(`rm -r ${folder}/inner`),
      command(`git status --short; cat ${folder}/inner/index.mjs`),
      write("src/math.mjs", "export const add = (a, b) => b + a;\n"),
      finish(),
    );
    const run = await app.resume(blocked);

    expect((await app.events(run, "tool.finished")).slice(1, 4)).toMatchObject([
      { error: "filtered_path", output: expect.stringContaining(`${folder} is a submodule`) },
      { error: "filtered_path" },
      { output: expect.stringMatching(/^export const from/) },
    ]);
    expect(run).toMatchObject({ status: "done", attempts: 1, files: [{ path: "src/math.mjs" }] });
    expect(app.repository.git("ls-tree", "HEAD", folder)).toBe(before);
  });

  test("beside an absent submodule and LFS with no program a change merges, but not through a file left there", async () => {
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 5\n`;
    const folder = addSubmodule(() => ({
      ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n",
      "a.bin": pointer,
    }));
    submodule(app.repository, "deinit", "--quiet", "--force", folder);
    const kept = () => app.repository.git("ls-tree", "HEAD", folder, "a.bin");
    const before = kept();

    const run = await app.run(
      [
        plan("src/math.mjs"),
        command(`cp src/math.mjs ${folder}/hidden.mjs`),
        write("src/math.mjs", `export { add } from "../${folder}/hidden.mjs";\n`),
        finish(),
        write("src/math.mjs", "export const add = (a, b) => b + a;\n"),
        finish(),
      ],
      { yes: true },
    );

    expect(run).toMatchObject({ status: "done", attempts: 2 });
    expect(kept()).toBe(before);
  });

  test.each([
    ["an empty repository", () => createRepository().path, "has no commits yet"],
    ["a plain folder", () => temporaryFolder(), "is not a git repository"],
  ])("%s is refused, and nothing is put in it", async (_, make, message) => {
    const path = make();
    const before = readdirSync(path);

    await expect(app.api.projects.add.mutate({ path, check: true })).rejects.toThrow(message);
    expect(readdirSync(path)).toEqual(before);
  });
});
