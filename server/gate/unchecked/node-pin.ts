import semver from "semver";
import type { Finding } from "../../core/model/verdict";
import { findNodeWish, mayNameNode } from "../../repository/profile/node-wish";
import { readPackages } from "../../repository/profile/packages";
import { knownRange } from "../../workspace/node/choose";
import { notRun, type Outcome } from "../outcome";
import { isForPeople } from "../paths";
import type { TreeUnderTest } from "../tree-under-test";

/** The clause that says so, if the project asks for another Node than the one that runs its checks. */
export async function unmetNodePin({ workspace, snapshot: { profile } }: TreeUnderTest): Promise<string | null> {
  const { version, unmet } = await workspace.nodeFor(profile);
  if (!unmet || !profile.node) return null;
  const ran = unmet.isClose ? version.slice(1) : semver.major(version);
  return `${profile.node.source} asks for Node ${profile.node.wanted}, and this ran on ${ran}`;
}

/**
 * Says where the checks ran on another Node than the one that was asked for. Another major version leaves the change
 * unchecked. Another release of the same one gets a line among the checks.
 */
export async function reportNode(
  checked: readonly TreeUnderTest[],
  isGreen: boolean,
): Promise<{ findings: Finding[]; lines: Outcome[] }> {
  const findings = new Map<string, Finding>();
  const lines = new Set<string>();
  for (const underTest of checked) {
    const { unmet } = await underTest.workspace.nodeFor(underTest.snapshot.profile);
    const file = underTest.touchedPaths.find((path) => !isForPeople(path));
    if (unmet) {
      const message = `${await unmetNodePin(underTest)}. That version could not be had: ${unmet.why}. Install it with a version manager, or set NODEJS_ORG_MIRROR.`;
      if (isGreen && file && !unmet.isClose) findings.set(message, { kind: "unchecked", file, line: null, message });
      else lines.add(message);
    }
    const moved = isGreen && (await findMovedPin(underTest));
    if (moved) findings.set(moved.message, moved);
  }
  return { findings: [...findings.values()], lines: lines.size > 0 ? [notRun("node", [...lines].join(" "))] : [] };
}

/** The base chooses the Node, so a change that asks for another has not been tried on it. */
async function findMovedPin({ workspace, snapshot, touchedPaths }: TreeUnderTest): Promise<Finding | null> {
  const touched = touchedPaths.filter(mayNameNode);
  if (touched.length === 0) return null;
  const { clone } = workspace;
  const packages = await readPackages(clone, snapshot.tree, snapshot.profile.root).catch(() => null);
  const wish = packages && (await findNodeWish(clone, snapshot.tree, packages));
  if (!wish || wish.wanted === snapshot.profile.node?.wanted) return null;
  const version = await workspace.nodeVersion(snapshot.profile);
  const range = knownRange(wish.wanted);
  if (range && semver.satisfies(version, range)) return null;
  return {
    kind: "unchecked",
    file: touched.find((path) => wish.source.includes(path)) ?? touched[0] ?? "",
    line: null,
    message: `${wish.source} now asks for Node ${wish.wanted}, and the checks ran on the base's, ${version.slice(1)}. They use the new one once this is merged.`,
  };
}
