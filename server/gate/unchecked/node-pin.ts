import { posix } from "node:path";
import semver from "semver";
import { readPackages } from "../../repository/profile/packages";
import type { TreeUnderTest } from "../tree-under-test";

const BARE_VERSION = /^\s*v?(\d[\w.]*)/m;
const PINS: [file: string, version: RegExp][] = [
  [".nvmrc", BARE_VERSION],
  [".node-version", BARE_VERSION],
  [".tool-versions", /^node(?:js)?\s+(\d[\w.]*)/m],
  ["mise.toml", /^node\s*=\s*["'](\d[\w.]*)/m],
  [".mise.toml", /^node\s*=\s*["'](\d[\w.]*)/m],
];

/** The clause that says so, if the project asks for another Node than the one that runs its checks. */
export async function unmetNodePin({ workspace: { clone }, snapshot }: TreeUnderTest): Promise<string | null> {
  const { byFolder } = await readPackages(clone, snapshot.base);
  const wishes: { source: string; range: string | undefined }[] = [];
  for (const folder of new Set([snapshot.profile.root, "."])) {
    for (const [name, version] of PINS) {
      const path = posix.join(folder, name);
      const major = version.exec(String((await clone.readFile(snapshot.base, path)) ?? ""))?.[1]?.split(".")[0];
      wishes.push({ source: `\`${path}\``, range: major });
    }
    const manifest = posix.join(folder, "package.json");
    const { volta, engines } = byFolder.get(folder) ?? {};
    wishes.push(
      { source: `\`volta\` in ${manifest}`, range: volta?.node?.split(".")[0] },
      { source: `\`engines\` in ${manifest}`, range: engines?.node },
    );
  }
  const unmet = wishes.find(
    ({ range }) => range && semver.validRange(range) && !semver.satisfies(process.version, range),
  );
  if (!unmet) return null;
  const major = String(semver.major(process.version));
  const ran = unmet.range?.includes(`${major}.`) ? process.versions.node : major;
  return `${unmet.source} asks for Node ${unmet.range}, and this ran on ${ran}`;
}
