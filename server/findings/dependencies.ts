import { isLockfile, isManifest } from "../core/model/dependency-files";
import type { Finding } from "../core/model/verdict";
import type { Change, ChangeSide } from "./change";
import { named, settingsIn, type Setting } from "./config/settings";
import { pairUp } from "./pairing";
import { isFixture } from "./test-files";

const DEPENDENCY =
  /^((dev|peer|optional)?[dD]ependencies|overrides|resolutions|catalogs?|patchedDependencies|pnpm\.(overrides|patchedDependencies))\.|^packageManager$/;

/** Each package that a manifest added, removed or bumped, and any other change to a manifest or a lockfile. */
export function findDependencyChanges({ before, after, files }: Change): Finding[] {
  return files.flatMap(({ path, oldPath, status }): Finding[] => {
    const finding = (line: number | null, message: string): Finding => ({
      kind: "dependency",
      file: path,
      line,
      message,
    });
    if (isFixture(path) || before.files.get(oldPath) === after.files.get(path)) return [];
    if (isLockfile(path)) return [finding(null, `The lockfile was ${status === "modified" ? "changed" : status}.`)];
    if (!isManifest(path) && !/(^|\/)pnpm-workspace\.yaml$/.test(path)) return [];
    if (status === "deleted") return [finding(null, "The manifest was deleted.")];

    const read = (side: ChangeSide, file: string): Setting[] => named(settingsIn(side, file), DEPENDENCY);
    const was = read(before, oldPath);
    const is = read(after, path);
    const { pairs, added, removed } = pairUp(was, is, [({ name }) => name]);
    const label = ({ keys }: Setting): string => (keys.length > 1 ? `${keys.at(-1)} (${keys[0]})` : keys.join());
    const findings = [
      ...added.map((item) => finding(item.line, `Added ${label(item)} at ${item.value}.`)),
      ...removed.map((item) => finding(null, `Removed ${label(item)}.`)),
      ...pairs
        .filter(([old, now]) => old.value !== now.value)
        .map(([old, now]) => finding(now.line, `Changed ${label(now)} from ${old.value} to ${now.value}.`)),
    ];
    if (findings.length > 0) return findings;
    const reordered = is.find(({ name }, index) => name !== was[index]?.name);
    return [
      reordered
        ? finding(reordered.line, "The packages were only reordered.")
        : finding(null, "The manifest changed, but none of its packages did."),
    ];
  });
}
