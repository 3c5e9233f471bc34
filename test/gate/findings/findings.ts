import { execFileSync } from "node:child_process";
import { ChangeSide } from "../../../server/findings/change";
import { findInChange } from "../../../server/findings/find";
import { Clone } from "../../../server/repository/clone";
import { temporaryFolder } from "../../support/machine";
import { createRepository } from "../../support/repository";

let opening;

/** Stores files as a commit, with one process. They are given as to `createRepository`. */
function commit(clone, files) {
  const data = (content) => [`data ${Buffer.byteLength(content)}\n`, content, "\n"];
  const entries = Object.entries(files)
    .filter(([, content]) => content !== null)
    .flatMap(([path, content]) => {
      const raw = typeof content === "string" || Buffer.isBuffer(content);
      return [`M 100644 inline ${JSON.stringify(path)}\n`, ...data(raw ? content : JSON.stringify(content, null, 2))];
    });
  const header = ["commit refs/heads/main\nmark :1\ncommitter Test <user@example.com> 0 +0000\n", ...data("Files")];
  const input = Buffer.concat([...header, ...entries, "\nget-mark :1\n"].map((part) => Buffer.from(part)));
  return execFileSync("git", ["-C", clone.gitDir, "fast-import", "--quiet", "--force"], { input }).toString().trim();
}

/** The findings of a change to some files, between two real git trees. */
export async function findingsOf(files, changes, plannedFiles = null) {
  const clone = await (opening ??= Clone.open(temporaryFolder("data"), createRepository().path));
  const [base, tree] = [commit(clone, files), commit(clone, { ...files, ...changes })];
  const changed = await clone.changedFiles(base, tree, { renames: true });
  if (changed.length === 0) throw new Error("This change changes nothing.");
  return findInChange({ clone, candidate: { base, tree }, files: changed, plannedFiles });
}

/** As `findingsOf`, but only for some kinds, each finding as "file:line message". */
export function lookingFor(...kinds) {
  return async (...change) =>
    (await findingsOf(...change))
      .filter(({ kind }) => kinds.includes(kind))
      .map(({ file, line, message }) => `${line === null ? file : `${file}:${line}`} ${message}`);
}

/** Applies one rule to a change that is held in memory, with no git. Each finding is "file:line message". */
export function applying(rule) {
  const side = async (files) => {
    const texts = Object.entries(files).filter(([, content]) => content !== null);
    const bytes = new Map(texts.map(([path, text]) => [path, Buffer.from(text)]));
    const opened = new ChangeSide(
      async (paths) => new Map(paths.map((path) => [path, bytes.get(path)])),
      new Map(texts),
    );
    await opened.load([...bytes.keys()]);
    return opened;
  };
  return async (files, changes) => {
    const [before, after] = [await side(files), await side({ ...files, ...changes })];
    const found = await rule({ before, after, files: Object.keys(changes).map((path) => ({ path, oldPath: path })) });
    return found
      .sort((a, b) => a.line - b.line)
      .map(({ file, line, message }) => `${line === null ? file : `${file}:${line}`} ${message}`);
  };
}
