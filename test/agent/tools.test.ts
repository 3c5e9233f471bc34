import { chmodSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { call, command, edit, finish, plan, write } from "../support/model-server";
import { CALCULATOR } from "../support/repository";
import { MATH } from "../support/scripts";
import { useTools } from "../support/tools";

// No tool here needs the project's packages. Those that run its checks are in test/runs/main-job.test.ts.
const FILES = { ...CALCULATOR, "package.json": { ...CALCULATOR["package.json"], devDependencies: undefined } };

let app, repository;
beforeAll(async () => ({ repository } = app = await startHoldpoint({ files: FILES, parts: cheapParts() })));
beforeEach(() => app.reset());
afterAll(() => app.close());

const use = (replies, task) => useTools(app, replies, task);

test("in a CRLF file, one with a byte-order mark and an executable, only the edited lines change", async () => {
  const files = {
    "crlf.txt": "one\r\ntwo\r\nthree\r\nfour",
    "bom.txt": "\uFEFFone\ntwo\nthree\n",
    "run.sh": "one\ntwo\nthree\n",
    "whole.txt": "\uFEFFone\r\ntwo\r\nthree\r\n",
  };
  repository.write(files);
  chmodSync(join(repository.path, "run.sh"), 0o755);
  repository.commit();
  const edits = ["crlf.txt", "bom.txt", "run.sh"].map((path) => edit(path, "one\ntwo\n", "one\n2\n"));

  const waiting = await app.run([
    plan(...Object.keys(files)),
    ...edits,
    write("whole.txt", "one\n2\nthree\n"),
    finish(),
  ]);
  await app.answer(waiting, "approve");

  for (const [path, text] of Object.entries(files)) expect(repository.read(path)).toBe(text.replace("two", "2"));
  expect(waiting.files.map(({ added, removed }) => [added, removed])).toEqual(Array(4).fill([1, 1]));
  expect(repository.git("ls-files", "--stage", "run.sh")).toMatch(/^100755/);
});

test("no path leads out of the workspace or into git's folder, and each refusal has a code", async () => {
  const outside = temporaryFolder("outside");
  writeFileSync(join(outside, "secret.txt"), "the secret");
  symlinkSync(outside, join(repository.path, "folder-link"));
  symlinkSync(join(outside, "secret.txt"), join(repository.path, "file-link"));
  symlinkSync(join(outside, "absent.txt"), join(repository.path, "dangling-link"));
  repository.commit();
  const ways = [
    "../secret.txt",
    "src/../../x",
    // To the agent, a path in /tmp is one in the run's own folder.
    join(outside.replace(/^\/tmp\//, "/proc/self/root/tmp/"), "secret.txt"),
    "folder-link/secret.txt",
    "file-link",
    "dangling-link",
  ];
  const tools = (path) => [
    call("read_file", { path }),
    write(path, "mine"),
    edit(path, "the", "my"),
    call("list_directory", { path }),
    call("grep_search", { pattern: "secret", path }),
    call("rename", { path: MATH, to: path }),
  ];

  const { run, results } = await use([...ways, ".git/config", "src/.GIT/hooks/x"].flatMap(tools));

  expect(results.map(({ error }) => error)).toEqual([
    ...Array(36).fill("outside_workspace"),
    ...Array(12).fill("forbidden_path"),
  ]);
  expect(JSON.stringify(app.model.requests)).not.toContain("the secret");
  expect([run.files, readdirSync(outside)]).toEqual([[], ["secret.txt"]]);
});

test("a call that can't work says why, and changes nothing", async () => {
  const { run, results } = await use(
    [
      call("read_file", { path: "src/absent.ts" }),
      edit(MATH, "subtract", "x"),
      edit(MATH, "number", "x"),
      write("test/math.test.ts", ""),
      write("package-lock.json", "{}"),
      call("grep_search", { pattern: "(" }),
      call("read_file", {}),
      call("read_file", '{"path": '),
      call("submit_plan", { summary: "Again.", files: [] }),
      edit(MATH, "a + b", "a + b"),
    ],
    { protect: ["test/**"] },
  );

  expect(results.map(({ error }) => error)).toEqual([
    ...["not_found", "no_match", "ambiguous", "protected_path", "forbidden_path", "bad_pattern"],
    ...["invalid_input", "invalid_input", "not_now", "no_change"],
  ]);
  expect(results[6].output).toBe('invalid_input: You left out "path". Call read_file with {"path": "..."}');
  expect(run.files).toEqual([]);
});

test("a symbol and a file are renamed with their importers", async () => {
  const renames = [
    call("rename", { path: MATH, symbol: "add", to: "sum" }),
    call("rename", { path: MATH, to: "src/lib/sums.ts" }),
  ];

  const waiting = await app.run([plan(), ...renames, finish()]);
  await app.answer(waiting, "approve");

  expect(repository.git("ls-files", "src")).toBe("src/lib/sums.ts");
  expect(repository.read("test/math.test.ts")).toMatch(
    /import \{ sum \} from "\.\.\/src\/lib\/sums\.js";.*sum\(2, 3\)/s,
  );
});

test("an edit that misses shows the nearest text, and one that breaks the syntax says so", async () => {
  const { results } = await use([
    edit(MATH, "return a+b;", "x"),
    edit(MATH, "a + b;", "(a + b;"),
    edit(MATH, "(a + b;", "a + b;"),
    edit(MATH, "return (a + b;", "return a + b;"),
  ]);

  expect(results.map(({ output }) => output)).toEqual([
    expect.stringMatching(/^no_match: .*line 2:\n {2}return a \+ b;$/),
    expect.stringMatching(/^Edited .* syntax error at line 2.*TS1005: '\)' expected.\n> return \(a \+ b;$/),
    `Edited ${MATH} at line 2.`,
    expect.stringMatching(/^no_change: .* holds new_content already, at line 2/),
  ]);
});

test("a search sees new files and no ignored ones, and a pattern that never ends is stopped", async () => {
  const search = (pattern, path) => call("grep_search", { pattern, path });

  const { results } = await use([
    command("node -e 'fs.writeFileSync(`ignored.log`, `createProgram`)'"),
    write("docs/né [1].md", `Needle 42\r\n${"a".repeat(60)}!\r\n`),
    ...[search("(?i)^needle [[:digit:]]+$"), search("Needle", "src"), search("createProgram"), search("^(a+)+$")],
    search("docs/.*md"),
  ]);

  expect(results.slice(2).map(({ error, output }) => error ?? output)).toEqual([
    "docs/né [1].md:1:Needle 42",
    "No line matches.",
    "No line matches.",
    "timeout",
    "No line matches. To see docs/né [1].md, use read_file.",
  ]);
});

test("three unusable replies in a row stop the run", async () => {
  const run = await app.run([{ text: "Thinking." }, call("no_such_tool"), { ...plan(), truncated: true }]);

  expect(run).toMatchObject({ stop: { reason: "format" }, plan: null });
});
