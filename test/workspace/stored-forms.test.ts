import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { NOTHING_TO_INSTALL } from "../support/gate";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { call, command, edit, finish, plan, write } from "../support/model-server";
import { writing } from "../support/scripts";

const latin1 = (text) => Buffer.from(text, "latin1");
const utf16 = (text) => Buffer.from(text, "utf16le");

const FILES = {
  ...NOTHING_TO_INSTALL,
  ".gitattributes": `secrets/** filter=crypt
*.cmd text eol=crlf
*.id ident
*.rc text eol=crlf working-tree-encoding=UTF-16LE
*.properties working-tree-encoding=ISO-8859-1
`,
  "start.cmd": "one\r\ntwo\r\n",
  "app.rc": utf16("Menú\r\n"),
  "es.properties": latin1("title=Menú\n"),
  "legacy.txt": latin1("Menú\ntoday\n"),
  // One character in Shift JIS.
  "japanese.txt": latin1("\x83A\n"),
  "windows.md": "one\r\n",
};

let app, repository;
beforeAll(async () => {
  ({ repository } = app = await startHoldpoint({ files: FILES, parts: cheapParts() }));
  for (const key of ["clean", "smudge"]) repository.git("config", `filter.crypt.${key}`, "tr a-z n-za-m");
  repository.git("config", "filter.crypt.required", "true");
});
beforeEach(async () => {
  repository.git("config", "core.autocrlf", "false");
  rmSync(join(repository.path, ".git/info/attributes"), { force: true });
  await app.reset();
});
afterAll(() => app.close());

const onDisk = (path) => readFileSync(join(repository.path, path));
const stored = (path) => execFileSync("git", ["-C", repository.path, "cat-file", "blob", `HEAD:${path}`]).toString();
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });
const results = async (run) => (await app.events(run, "tool.finished")).slice(1, -1);

/** With new times on the files, git has to read each of them. */
function status() {
  for (const path of repository.git("ls-files", "-z").split("\0"))
    if (!path.includes("\uFFFD")) utimesSync(join(repository.path, path), 1, 1);
  return repository.git("status", "--porcelain");
}

test("no tool puts plain text under a filter, and the rest of the change lands", async () => {
  repository.commit({ "secrets/old": "secret\n" });
  const attempts = together(
    write("secrets/new", "plain\n"),
    edit("secrets/old", "frperg", "plain"),
    command("echo plain > secrets/new"),
    call("rename", { path: "src/math.mjs", to: "secrets/math.mjs" }),
    call("read_file", { path: "secrets/old" }),
  );

  const run = await app.run([plan("notes.txt"), attempts, write("notes.txt", "two\n"), finish()], { yes: true });

  const answers = await results(run);
  expect(answers.map(({ error }) => error)).toEqual([...Array(5).fill("filtered_path"), null]);
  expect(answers[0].output).toContain('"crypt" filter applies to secrets/new');
  expect(repository.git("show", "--format=", "--name-only")).toBe("notes.txt");
});

test("a file that comes under a filter while its run waits is neither merged nor put on a branch", async () => {
  const waiting = await app.run(writing({ "api.key": "plain\n", "notes.txt": "two\n" }));
  const before = repository.git("rev-list", "--all");
  repository.write({ ".git/info/attributes": "*.key filter=crypt\n" });

  await expect(app.api.changes.takeOver.mutate({ runId: waiting.id })).rejects.toThrow("applies to api.key");
  const blocked = await app.answer(waiting, "approve");

  expect(blocked.stop.message).toContain('"crypt" filter applies to api.key');
  expect(repository.git("rev-list", "--all")).toBe(before);
});

test("what a person encrypts and hands back lands whole, and its undo is encrypted too", async () => {
  const lines = (first, last) => `${first}\n${"same\n".repeat(9)}${last}\n`;
  repository.commit({ "secrets/old": lines("a", "b") });
  const { id: runId } = await app.run(writing({ "notes.txt": "two\n" }));
  const { branch } = await app.api.changes.takeOver.mutate({ runId });
  repository.git("switch", "--quiet", branch);
  repository.commit({ "secrets/old": lines("c", "d") });
  repository.git("switch", "--quiet", "main");
  const waiting = await app.settle(await app.api.changes.handBack.mutate({ runId }));

  const hunk = { runId, checkpointId: waiting.checkpoint.id, path: "secrets/old", hunk: 0 };
  await expect(app.api.changes.drop.mutate(hunk)).rejects.toThrow('"crypt" filter applies to secrets/old');
  await app.answer(waiting, "approve");
  expect([repository.read("secrets/old"), stored("secrets/old")[0]]).toEqual([lines("c", "d"), "p"]);

  await app.answer(await app.settle(await app.api.runs.undo.mutate({ runId })), "approve");
  expect([repository.read("secrets/old"), stored("secrets/old")[0]]).toEqual([lines("a", "b"), "n"]);
  expect(status()).toBe("");
});

test("a file in Git LFS has its contents if the repository has them, and may be moved but not rewritten", async () => {
  const hash = createHash("sha256").update("large\n").digest("hex");
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${hash}\nsize 6\n`;
  repository.write({ [`.git/lfs/objects/${hash.slice(0, 2)}/${hash.slice(2, 4)}/${hash}`]: "large\n" });
  repository.commit({ "data/.gitattributes": "*.bin filter=lfs -text\n", "data/a.bin": pointer });
  const calls = together(
    call("read_file", { path: "data/a.bin" }),
    command("echo more >> data/a.bin"),
    command("mv data/a.bin data/b.bin; cat data/b.bin"),
  );

  const run = await app.answer(await app.run([plan("data/b.bin"), calls, finish()]), "approve");

  expect(await results(run)).toMatchObject([
    { output: "large" },
    { error: "filtered_path" },
    { output: "[This changed data/a.bin, data/b.bin.]\nlarge\nExit code 0." },
  ]);
  expect(stored("data/b.bin")).toBe(pointer);
});

test("files are edited as a checkout holds them, and land as git add stores them", async () => {
  const edits = together(
    write("build.cmd", "new\n"),
    edit("start.cmd", "two", "2"),
    command(String.raw`printf 'made\r\n' >> start.cmd; echo '$Id: stale $' > version.id`),
    edit("app.rc", "Menú", "Menú 日本"),
    edit("es.properties", "Menú", "Menú de mañana"),
  );
  const paths = ["build.cmd", "start.cmd", "version.id", "app.rc", "es.properties"];

  const run = await app.answer(await app.run([plan(...paths), edits, finish()]), "approve");

  expect(run.status).toBe("done");
  expect(paths.map(stored)).toEqual(["new\n", "one\n2\nmade\n", "$Id$\n", "Menú 日本\n", "title=Menú de mañana\n"]);
  expect(onDisk("app.rc")).toEqual(utf16("Menú 日本\r\n"));
  expect(onDisk("es.properties")).toEqual(latin1("title=Menú de mañana\n"));
  expect(status()).toBe("");
});

test("core.autocrlf and .git/info/attributes count, and so does a rule that the change brings", async () => {
  repository.git("config", "core.autocrlf", "true");
  repository.write({ ".git/info/attributes": "*.raw -text\n" });
  const edits = together(
    command(String.raw`printf 'a\r\n' > a.raw; cp a.raw a.txt; cat -v notes.txt; git status --short`),
    write("src/.gitattributes", "*.mjs eol=lf\n"),
    command("cat -v src/math.mjs"),
  );

  const run = await app.answer(await app.run([plan("a.txt"), edits, finish()]), "approve");

  const [first, , last] = (await results(run)).map(({ output }) => output);
  expect(first).toContain("one^M\n?? a.raw\n?? a.txt");
  expect(last).toMatch(/a \+ b;$/m);
  expect(["a.raw", "a.txt"].map(stored)).toEqual(["a\r\n", "a\n"]);
  expect(repository.git("show", "--format=", "--name-only")).toBe("a.raw\na.txt\nsrc/.gitattributes");
  expect(status()).toBe("");
});

test("files that a new rule would leave changed in every checkout are stored anew", async () => {
  const rules = "*.md text eol=crlf\nlegacy.txt working-tree-encoding=ISO-8859-1\n";
  const declare = edit(".gitattributes", "*.id", `${rules}*.id`);

  const waiting = await app.run([plan(".gitattributes"), declare, finish()]);
  await app.answer(waiting, "approve");

  expect(["windows.md", "legacy.txt"].map(stored)).toEqual(["one\n", "Menú\ntoday\n"]);
  expect(onDisk("legacy.txt")).toEqual(FILES["legacy.txt"]);
  expect(status()).toBe("");
  const { version } = waiting.files.find(({ path }) => path === "legacy.txt");
  const { patch } = await app.api.changes.diff.query({ runId: waiting.id, path: "legacy.txt", version });
  expect(patch).toContain("-Men\\xfa\n+Menú");
});

test("what lands is the change as the project's formatter left it", async () => {
  repository.commit({ "holdpoint.json": { ...FILES["holdpoint.json"], format: "sed -i s/untidy/tidy/" } });

  const waiting = await app.run(writing({ "notes.txt": "untidy\n" }));
  await app.answer(waiting, "approve");

  expect(stored("notes.txt")).toBe("tidy\n");
  expect(repository.head("main^{tree}")).toBe(waiting.verdict.tree);
});

test("a merge runs no filter among the files that it has written, unless they need it", async () => {
  const mark = join(temporaryFolder(), "ran");
  repository.git("config", "filter.reads.clean", `grep -q two n*.txt && touch ${mark}; cat`);
  repository.commit({ "data/.gitattributes": "*.csv filter=reads\n", "data/a.csv": "a\n" });
  // Git doubts a file that is as new as its index, and cleans it again whenever it writes that.
  const later = new Date(Date.now() + 600_000);
  utimesSync(join(repository.path, "data/a.csv"), later, later);

  const run = await app.run(writing({ "notes.txt": "two\n" }), { yes: true });

  expect([run.status, existsSync(mark)]).toEqual(["done", false]);
  expect(repository.git("status", "--porcelain")).toBe("");
});

test.runIf(process.platform === "linux")(
  "bytes and names are kept, or the edit is refused with the cause",
  async () => {
    writeFileSync(Buffer.concat([Buffer.from(repository.path), latin1("/menú.txt")]), "kept\n");
    repository.commit();
    const odd = '-:(top)a "b"\n[日本]*\\.txt';
    const refused = [
      edit("legacy.txt", "today", "mañana"),
      write("legacy.txt", "Men\uFFFD\ntomorrow\n"),
      command(`node -e "fs.writeFileSync('legacy.txt', fs.readFileSync('legacy.txt', 'utf8'))"`),
      edit("es.properties", "Menú", "日本"),
      command("echo mañana >> legacy.txt"),
      command("echo next=mañana >> es.properties"),
      edit("japanese.txt", "A", "B"),
      command(String.raw`echo x > "$(printf 'caf\351.txt')"`),
      command("rm men*.txt"),
      write("half\uD800.txt", ""),
      command("touch GIT~1"),
    ];
    const kept = [edit("legacy.txt", "today", "tomorrow"), write(odd, "odd\n")];

    const run = await app.run([plan("legacy.txt", odd), together(...refused, ...kept), finish()], { yes: true });

    const answers = await results(run);
    const errors = [...Array(7).fill("wrong_encoding"), ...Array(3).fill("wrong_name"), "forbidden_path", null, null];
    expect(answers.map(({ error }) => error)).toEqual(errors);
    expect(answers[7].output).toContain("The name of caf\\xe9.txt is not UTF-8");
    expect(onDisk("legacy.txt")).toEqual(latin1("Menú\ntomorrow\n"));
    expect(repository.git("show", "--format=", "--name-only", "-z")).toBe(`${odd}\0legacy.txt\0`);
  },
);
