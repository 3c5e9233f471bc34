import { count, firstLine, listSome } from "../core/base/text";
import { protectedBy } from "../core/model/protected-paths";
import { readChangedTexts } from "../findings/changed-texts";
import { findConflictMarkers } from "../findings/conflict-markers";
import { failed, type Fault, type Outcome } from "./outcome";
import type { TreeUnderTest } from "./tree-under-test";

/** The faults that show without running anything: an empty change, a protected path, or a new conflict marker. */
export async function checkChange(underTest: TreeUnderTest, protect: readonly string[]): Promise<Outcome | null> {
  return checkPaths(underTest, protect) ?? (await checkMarkers(underTest));
}

function checkPaths({ touchedPaths, snapshot }: TreeUnderTest, protect: readonly string[]): Outcome | null {
  if (touchedPaths.length === 0) {
    return failed("change", "Nothing has changed, so there is nothing to pass.", {
      stage: "change",
      identities: ["empty"],
      details: ["Make the change with the edit tools. Files that git ignores are no part of it."],
    });
  }
  const isProtected = protectedBy(snapshot.profile.protect, protect);
  const touched = touchedPaths.filter(isProtected);
  if (touched.length === 0) return null;
  return failed("change", `The change touches ${count(touched.length, "protected path")}: ${listSome(touched)}.`, {
    stage: "change",
    identities: touched,
    details: [
      "Put these back as they were. If the task can't be done without them, say so with ask_human.",
      ...touched,
    ],
  });
}

async function checkMarkers({ workspace, snapshot, changes }: TreeUnderTest): Promise<Outcome | null> {
  const markers = findConflictMarkers(await readChangedTexts(workspace.clone, snapshot, changes));
  if (markers.length === 0) return null;
  const files = [...new Set(markers.map(({ file }) => file))];
  return failed("change", `The change leaves conflict markers in ${count(files.length, "file")}: ${listSome(files)}.`, {
    stage: "change",
    identities: markers.map(({ file, text }) => `${file} ${text}`),
    details: [
      "Settle each conflict and take its markers out. If one is meant as an example, indent it.",
      ...markers.map(({ file, line, text }) => `${file}:${line} ${firstLine(text)}`),
    ],
  });
}

/** A check that rewrites the candidate has tried other files than those that would be merged. */
export function rewriteOutcome(name: string, paths: string[], stage: Fault["stage"], output: string): Outcome {
  const details = [
    "A check must leave tracked files as they are. If they are generated or are snapshots, make their new contents part of the change. Otherwise stop the code from writing to them.",
    ...paths,
  ];
  const message = `Running it changed ${count(paths.length, "tracked file")}: ${listSome(paths)}.`;
  return failed(name, message, { stage, identities: paths.map((path) => `rewrote ${path}`), details }, output);
}
