import { chmodSync, existsSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { resolveCandidate } from "../../server/cli/check/candidate";
import { Clone } from "../../server/repository/clone";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";

const FILES = { ".gitignore": "*.log\n", "a.ts": "a\n", "b.ts": "b\n", "c/d.ts": "d\n", "run.sh": "true\n" };

async function candidateOf(path, refs = { base: "main" }, home = temporaryFolder("data")) {
  const clone = await Clone.open(home, path);
  const candidate = await resolveCandidate(clone, refs);
  const changed = (await clone.changedFiles(candidate.base, candidate.tree)).map((file) => file.path);
  return { ...candidate, changed, clone };
}

/** The branch `work`, which is checked out, and `main` have each added a file since they parted. */
function diverged() {
  const repository = createRepository(FILES);
  const start = repository.head();
  repository.commit({ "a.ts": "newer\n" });
  repository.git("switch", "--quiet", "--create", "work", start);
  repository.commit({ "mine.ts": "" });
  return { repository, start };
}

function cloneOf(repository, ...options) {
  const path = temporaryFolder("clone");
  repository.git("clone", "--quiet", ...options, `file://${repository.path}`, path);
  return path;
}

describe("the working tree", () => {
  test("is exactly what `git add --all` would stage", async () => {
    const repository = createRepository(FILES);
    repository.git("config", "core.autocrlf", "input");
    repository.write({ "a.ts": "staged\n", "gone.ts": "", "forced.log": "" });
    repository.git("add", "--force", "a.ts", "gone.ts", "forced.log");
    repository.write({ "a.ts": "unstaged\r\n", "b.ts": null, "gone.ts": null, c: null, "ignored.log": "" });
    repository.write({ "b.ts/now a folder.ts": "", c: "now a file", '新しい "x"\n.ts': "" });
    chmodSync(join(repository.path, "run.sh"), 0o755);
    symlinkSync("a.ts", join(repository.path, "link"));

    const { tree } = await candidateOf(repository.path);

    repository.git("add", "--all");
    expect(tree).toBe(repository.git("write-tree"));
  });

  test("leaves out installed packages, nested repositories and the data folder, though none is ignored", async () => {
    const repository = createRepository(FILES);
    repository.write({ "new.ts": "", "web/node_modules/a/index.js": "" });
    createRepository(FILES, join(repository.path, "tools"));
    const { changed } = await candidateOf(repository.path, { base: "main" }, join(repository.path, ".cache"));
    expect(changed).toEqual(["new.ts"]);
  });

  test("is read without running the repository's filters, so a filtered file counts only once it is staged", async () => {
    const repository = createRepository({ ...FILES, ".gitattributes": "*.ts filter=mark\n" });
    const mark = join(temporaryFolder(), "ran");
    repository.git("config", "filter.mark.clean", `touch ${mark}; tr a-z A-Z`);
    repository.git("config", "filter.mark.required", "true");
    repository.write({ "a.ts": "changed\n" });
    await expect(candidateOf(repository.path)).rejects.toThrow(/"mark" filter applies to a\.ts.*"git add"/);
    expect(existsSync(mark)).toBe(false);

    repository.git("add", "a.ts");
    const staged = repository.git("write-tree");
    rmSync(mark);

    expect(await candidateOf(repository.path)).toMatchObject({ changed: ["a.ts"], tree: staged });
    repository.write({ "a.ts": "altered\n" });
    await expect(candidateOf(repository.path)).rejects.toThrow('"git add"');
    expect(existsSync(mark)).toBe(false);
  });

  test("goes through git-crypt, unless that program is one of the repository's files", async () => {
    const repository = createRepository({ ...FILES, ".gitattributes": "*.key filter=git-crypt\n" });
    const install = (folder) => {
      writeFileSync(join(folder, "git-crypt"), "#!/bin/sh\ntr a-z A-Z\n", { mode: 0o755 });
      repository.git("config", "filter.git-crypt.clean", `"${folder}/git-crypt" clean`);
    };
    repository.write({ "new.key": "secret\n" });

    install(temporaryFolder("bin"));
    const { tree, clone } = await candidateOf(repository.path);
    expect(String(await clone.readFile(tree, "new.key"))).toBe("SECRET\n");

    install(repository.path);
    await expect(candidateOf(repository.path)).rejects.toThrow("runs none of the change's code");
  });

  test.runIf(process.platform === "linux")("is refused if it changes a file whose name is not UTF-8", async () => {
    const repository = createRepository(FILES);
    const file = Buffer.concat([Buffer.from(repository.path), Buffer.from("/menú.ts", "latin1")]);
    const refusal = "The name of men\\xfa.ts is not UTF-8";
    writeFileSync(file, "");
    await expect(candidateOf(repository.path)).rejects.toThrow(refusal);

    repository.commit();
    utimesSync(file, 1, 1);
    expect((await candidateOf(repository.path)).changed).toEqual([]);
    writeFileSync(file, "edited");
    await expect(candidateOf(repository.path)).rejects.toThrow(refusal);
    rmSync(file);
    await expect(candidateOf(repository.path)).rejects.toThrow(refusal);
  });

  test("may be a linked one, or a sparse one", async () => {
    const { repository } = diverged();
    const linked = temporaryFolder("linked");
    repository.git("worktree", "add", "--quiet", "--detach", linked);
    repository.git("-C", linked, "sparse-checkout", "set", "elsewhere");
    repository.write({ "not in the linked one.ts": "" });
    expect((await candidateOf(linked)).changed).toEqual(["mine.ts"]);
  });
});

describe("the base", () => {
  test("is where the two sides parted, and a named head leaves out uncommitted work", async () => {
    const { repository, start } = diverged();
    repository.write({ "draft.ts": "" });
    expect(await candidateOf(repository.path)).toMatchObject({ base: start, changed: ["draft.ts", "mine.ts"] });
    expect(await candidateOf(repository.path, { base: "main", head: "work" })).toMatchObject({ changed: ["mine.ts"] });
  });

  test("takes in a merge that is under way", async () => {
    const { repository } = diverged();
    repository.git("merge", "--no-commit", "main");
    expect(await candidateOf(repository.path)).toMatchObject({ base: repository.head("main"), changed: ["mine.ts"] });
  });

  test("may lie at the edge of a shallow checkout", async () => {
    const path = cloneOf(diverged().repository, "--branch=main", "--depth=2");
    expect((await candidateOf(path, { base: "HEAD~1" })).changed).toEqual(["a.ts"]);
  });
});

describe("what can't be compared is told with its remedy", () => {
  const { repository } = diverged();
  repository.git("config", "uploadpack.allowFilter", "true");

  test.each([
    [[], { base: "main" }, 'use "origin/main"'],
    [[], { base: "origin/main", head: "wrok" }, "name one of its branches (work)"],
    [[], { base: "--output=x" }, "names no commit"],
    [[], { base: "^origin/main" }, "names no commit"],
    [[], { base: " " }, "--base is empty"],
    [["--bare"], { base: "main" }, "name a branch with --head"],
    [["--depth=1"], { base: "origin/main" }, "fetch-depth: 0"],
    [["--depth=1", "--no-single-branch"], { base: "origin/main" }, "lacks the commit where"],
    [["--filter=blob:none"], { base: "origin/main", head: "origin/main" }, "is a partial clone"],
  ])("in a clone made with %j, given %j", async (options, refs, remedy) => {
    const path = cloneOf(repository, ...options);
    // With nowhere to fetch the missing files from, whatever the version of git.
    repository.git("-C", path, "remote", "set-url", "origin", temporaryFolder());
    await expect(candidateOf(path, refs)).rejects.toThrow(remedy);
  });

  test("unrelated histories", async () => {
    const other = createRepository(FILES);
    other.git("switch", "--quiet", "--orphan", "other");
    other.commit({ "z.ts": "" });
    await expect(candidateOf(other.path)).rejects.toThrow('"main" and "HEAD" share no history');
  });
});
