import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import semver from "semver";
import { z } from "zod";
import type { PackageChange, PackageFacts } from "../core/model/packages";
import type { Machine } from "./machine";
import { registryAccess } from "./registry-access";

const MOST_LOOKUPS = 20;
const PATIENCE_MS = 15_000;
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall"];

const Published = z.object({
  version: z.string(),
  scripts: z.record(z.string(), z.string()).catch({}),
  deprecated: z.string().nullable().catch(null),
});

/**
 * Asks the user's registry about packages before a person is asked, downloading none of them. Packages that it doesn't
 * know, or that come from elsewhere, are left out: nothing is known of those, which is not the same as "no scripts".
 */
export async function lookUpPackages(
  machine: Machine,
  changes: readonly PackageChange[],
  { npmrc, tokens }: { npmrc: Uint8Array | null; tokens: readonly string[] },
  signal: AbortSignal,
): Promise<PackageFacts[]> {
  const wanted = new Map(changes.flatMap(({ name, to, source }) => (to === null || source ? [] : [[name, to]])));
  if (wanted.size === 0) return [];
  await mkdir(join(machine.home, "cache"), { recursive: true });
  const folder = await mkdtemp(join(machine.home, "cache", "lookup-"));
  const access = registryAccess(machine.env, tokens);

  async function lookUp([name, range]: [string, string]): Promise<PackageFacts[]> {
    const { exitCode, stdout } = await machine.sandbox.run(
      {
        argv: ["npm", "view", "--json", "--fetch-retries=0", "--no-update-notifier", "--", `${name}@${range}`],
        cwd: folder,
        mounts: [{ kind: "write", path: folder }, ...access.mounts],
        env: { ...access.env, npm_config_cache: join(folder, "cache") },
        network: true,
      },
      { timeoutMs: PATIENCE_MS, captureStdout: true, signal },
    );
    if (exitCode !== 0 || !stdout.trim()) return [];
    // npm prints one version as an object, and several as a list.
    const versions = z.array(Published).safeParse([JSON.parse(stdout) as unknown].flat()).data ?? [];
    const [newest] = versions.sort((a, b) => semver.rcompare(a.version, b.version, { loose: true }));
    if (!newest) return [];
    const scripts = Object.entries(newest.scripts).filter(([script]) => INSTALL_SCRIPTS.includes(script));
    return [
      { name, version: newest.version, installScripts: Object.fromEntries(scripts), deprecated: newest.deprecated },
    ];
  }

  try {
    await writeFile(join(folder, "package.json"), "{}");
    if (npmrc) await writeFile(join(folder, ".npmrc"), npmrc);
    const inTurn = pLimit(4);
    return (await Promise.all([...wanted].slice(0, MOST_LOOKUPS).map((entry) => inTurn(lookUp, entry)))).flat();
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
