import { posix } from "node:path";
import { isLockfile } from "../../core/model/dependency-files";
import type { Baseline } from "../baseline-cache";
import { failed, preexisting, type Outcome } from "../outcome";
import { cleanLines, excerpt, FEEDBACK_LINES } from "../output";
import type { TreeUnderTest } from "../tree-under-test";

/** Gives no outcome unless the package manager refuses to install the lockfile as it is. The tree must be loaded. */
export function checkLockfile({ workspace, snapshot, changes }: TreeUnderTest, baseline: Baseline): Outcome[] {
  const refusal = workspace.installation.lockfileRefusal;
  const { root, packageManager } = snapshot.profile;
  const added = changes.find(
    ({ path, status }) => status === "added" && isLockfile(path) && posix.dirname(path) === root,
  );
  // A second lockfile is a move to another package manager, which the base's can't judge.
  if (!refusal || (added && packageManager.lockfile)) return [];
  const refuses = `${packageManager.name} refuses ${added?.path ?? posix.join(root, packageManager.lockfile ?? "")}`;
  if (baseline.lockfileRefusal) {
    const message = `${refuses}, as on the base, so the checks ran on versions that it doesn't name. Run \`${packageManager.name} install\`, and commit the lockfile.`;
    return [preexisting("lockfile", message, refusal, false)];
  }
  const details = excerpt(cleanLines(refusal, workspace.root), FEEDBACK_LINES - 2);
  const message = `With this change, ${refuses}: the lockfile and the manifests must change together.`;
  return [failed("lockfile", message, { stage: "change", identities: ["lockfile"], details }, refusal)];
}
