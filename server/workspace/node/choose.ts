import { join } from "node:path";
import semver from "semver";
import { messageOf } from "../../core/base/errors";
import { firstLine } from "../../core/base/text";
import type { Stage } from "../../core/model/stages";
import type { Machine } from "../machine";
import { OWN_NODE, reachOf, type NodeBuild } from "./build";
import { downloadNode, listReleases, type Release } from "./download";
import { installedNodes } from "./installed";

/** The lines of long-term support, from Node 4 on. The list of releases names any later one. */
const CODENAMES = "argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton".split(" ");

export interface ProjectNode extends NodeBuild {
  /** Set if this only stands in for the Node that was asked for. `isClose` means that their major versions agree. */
  unmet: { why: string; isClose: boolean } | null;
}

/**
 * Holdpoint's own Node if that meets the wish, or else one that is installed, or else the official build. When none can
 * be had, the nearest one on the machine stands in, and the gate says so.
 */
export async function chooseNode(machine: Machine, wanted: string, signal?: AbortSignal): Promise<ProjectNode> {
  let range = knownRange(wanted);
  if (range && semver.satisfies(OWN_NODE.version, range, { includePrerelease: true }))
    return { ...OWN_NODE, unmet: null };
  const here = [OWN_NODE, ...installedNodes(machine)];
  const firstThatRuns = async (builds: NodeBuild[]): Promise<NodeBuild | null> => {
    for (const build of builds) if (!(await whyNotRunning(machine, build, signal))) return build;
    return null;
  };

  try {
    range ??= rangeOfAlias(wanted, await listReleases(machine, signal));
    const installed = await firstThatRuns(bestFirst(here, range));
    if (installed) return { ...installed, unmet: null };

    const exact = semver.valid(range);
    const [release] = exact ? [{ version: `v${exact}` }] : bestFirst(await listReleases(machine, signal), range);
    if (!release) throw new Error("no release of Node matches it");
    const downloaded = await downloadNode(machine, release.version, signal);
    const fault = await whyNotRunning(machine, downloaded, signal);
    if (fault) throw new Error(`the official build of ${release.version} does not run on this machine: ${fault}`);
    return { ...downloaded, unmet: null };
  } catch (error) {
    signal?.throwIfAborted();
    const major = (range && semver.minVersion(range)?.major) || Infinity;
    const standIn = (await firstThatRuns(nearestFirst(here, major))) ?? OWN_NODE;
    return { ...standIn, unmet: { why: messageOf(error), isClose: semver.major(standIn.version) === major } };
  }
}

export function describeNode({ version, origin, unmet }: ProjectNode): Pick<Stage, "passed" | "found"> {
  const found = `${version.slice(1)}, ${origin}`;
  if (!unmet) return { passed: true, found };
  return { passed: false, found: `${found}. The version that the project asks for could not be had: ${unmet.why}` };
}

/** Null if it takes the list of releases to tell. */
export function knownRange(wanted: string): string | null {
  const line = CODENAMES.findIndex((name) => wanted === `lts/${name}`);
  if (line !== -1) return `${4 + 2 * line}`;
  return semver.validRange(wanted) ? wanted : null;
}

function rangeOfAlias(alias: string, releases: readonly Release[]): string {
  const named = releases.filter(
    ({ lts }) => alias === "latest" || (lts && ["lts/*", `lts/${String(lts).toLowerCase()}`].includes(alias)),
  );
  if (named.length === 0) throw new Error("no release of Node has that name");
  return `${Math.max(...named.map(({ version }) => semver.major(version)))}`;
}

/**
 * A range such as ">=22" was written when its lowest version was current, and the project's locked packages may know
 * nothing of a much later one. So the line nearest to Holdpoint's own comes first, though a short-lived odd one last.
 */
function bestFirst<T extends { version: string }>(builds: readonly T[], range: string): T[] {
  const isOdd = ({ version }: T): number => semver.major(version) % 2;
  const fitting = builds.filter(({ version }) => semver.satisfies(version, range));
  return nearestFirst(fitting, semver.major(OWN_NODE.version)).sort((a, b) => isOdd(a) - isOdd(b));
}

/** Of those that are equally far from `major`, the newest comes first. */
function nearestFirst<T extends { version: string }>(builds: readonly T[], major: number): T[] {
  const distance = ({ version }: T): number => Math.abs(semver.major(version) - major);
  return builds.toSorted((a, b) => distance(a) - distance(b) || semver.rcompare(a.version, b.version));
}

/** A folder may be half installed, or made for another processor or C library. */
async function whyNotRunning({ sandbox }: Machine, build: NodeBuild, signal?: AbortSignal): Promise<string | null> {
  if (build === OWN_NODE) return null;
  const argv = [join(build.bin, "node"), "--version"] as const;
  const { output, stdout } = await sandbox.run({ argv, cwd: "/", ...reachOf(build) }, { signal, captureStdout: true });
  return stdout.trim() === build.version ? null : firstLine(output.trim() || `it says "${stdout.trim()}"`, 200);
}
