import { protectedBy } from "../run/protected-paths";
import { count, listSome } from "../run/text";
import { failed, type Fault, type Outcome } from "./outcome";
import type { Trial } from "./trial";

/** The faults that show without running anything: an empty change, or one that touches a protected path. */
export function checkChange({ touchedPaths, snapshot }: Trial, protect: readonly string[]): Outcome | null {
  if (touchedPaths.length === 0) {
    return failed("change", "Nothing has changed, so there is nothing to pass.", {
      stage: "change",
      identities: ["empty"],
      details: ["Make the change with the edit tools. Files that git ignores are no part of it."],
    });
  }
  const isProtected = protectedBy([...snapshot.profile.protect, ...protect]);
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

/** A check that rewrites the candidate has tried other files than those that would be merged. */
export function rewriteOutcome(name: string, paths: string[], stage: Fault["stage"], output: string): Outcome {
  const details = [
    "A check must leave tracked files as they are. If they are generated or are snapshots, make their new contents part of the change. Otherwise stop the code from writing to them.",
    ...paths,
  ];
  const message = `Running it changed ${count(paths.length, "tracked file")}: ${listSome(paths)}.`;
  return failed(name, message, { stage, identities: paths.map((path) => `rewrote ${path}`), details }, output);
}
