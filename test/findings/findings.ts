import { readChange } from "../../server/findings/change";
import { findInChange } from "../../server/findings/find";
import { differingPaths } from "../../server/repository/clone";
import { cloneInMemory, commitIn, emptyClone } from "../support/clones";

// A change is some files, and what becomes of them. Both are given as to `createRepository`.

async function inMemory(files, changes) {
  const clone = cloneInMemory();
  const candidate = { base: clone.add(files), tree: clone.add({ ...files, ...changes }) };
  const before = await clone.listFiles(candidate.base);
  const after = await clone.listFiles(candidate.tree);
  const changed = differingPaths(before, after)
    .sort()
    .map((path) => {
      const status = !before.has(path) ? "added" : after.has(path) ? "modified" : "deleted";
      return { path, oldPath: path, status };
    });
  return { clone, candidate, files: changed };
}

let opening;

async function inGit(files, changes) {
  const clone = await (opening ??= emptyClone());
  const { commit: base } = commitIn(clone, files);
  const { tree } = commitIn(clone, changes, base);
  return { clone, candidate: { base, tree }, files: await clone.changedFiles(base, tree, { renames: true }) };
}

/** All the findings of a change. It needs git only if a file may have been renamed, which is for git to tell. */
export async function findingsOf(files, changes, plannedFiles = null) {
  let change = await inMemory(files, changes);
  if (change.files.length === 0) throw new Error("This change changes nothing.");
  const statuses = change.files.map(({ status }) => status);
  if (statuses.includes("added") && statuses.includes("deleted")) change = await inGit(files, changes);
  return findInChange({ ...change, plannedFiles });
}

const asText = ({ file, line, message }) => `${line === null ? file : `${file}:${line}`} ${message}`;

/** As `findingsOf`, but only for some kinds, each finding as "file:line message". */
export function lookingFor(...kinds) {
  return async (...change) => (await findingsOf(...change)).filter(({ kind }) => kinds.includes(kind)).map(asText);
}

/** Applies one rule alone. Each finding is "file:line message". */
export function applying(rule) {
  return async (files, changes) => {
    const change = await inMemory(files, changes);
    const found = await rule(await readChange(change.clone, change.candidate, change.files));
    return found.sort((a, b) => a.line - b.line).map(asText);
  };
}
