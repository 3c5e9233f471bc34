import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import semver from "semver";
import { z } from "zod";
import { HIDDEN } from "../config/secrets";
import type { PackageChange, PackageFacts } from "../core/model/packages";
import type { Machine } from "./machine";
import { registryAccess } from "./registry-access";
import type { RegistrySettings } from "./registry-settings";

export const MOST_LOOKUPS = 20;
const PATIENCE_MS = 15_000;
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall"];
/** Shorter values are everywhere in ordinary text. */
const SHORTEST_TOKEN = 8;

const Published = z.object({
  version: z.string(),
  scripts: z.record(z.string(), z.string()).catch({}),
  deprecated: z.string().nullable().catch(null),
  engines: z.object({ node: z.string() }).catch({ node: "*" }),
});

/** What "npm view" prints, or the code of its error. */
type View = (
  spec: string,
  format: { fields?: string[]; json: boolean },
) => Promise<{ text: string } | { code: string }>;

/** Lets `work` ask the registry, from a sandbox that has the network and the registry's settings, and no workspace. */
export async function inRegistrySandbox<T>(
  machine: Machine,
  { npmrc, tokens, translated = [] }: RegistrySettings,
  signal: AbortSignal,
  work: (view: View) => Promise<T>,
): Promise<T> {
  await mkdir(join(machine.home, "cache"), { recursive: true });
  const folder = await mkdtemp(join(machine.home, "cache", "lookup-"));
  const access = registryAccess(machine.env, tokens);
  const expand = (text: string): string =>
    text.replace(/\$\{(\w+)(?::?-([^}]*))?\}|\$(\w+)/g, (_, name?: string, usual?: string, bare?: string) => {
      return access.env[name ?? bare ?? ""] || (usual ?? "");
    });
  const lines = translated.map(([name, value]) => `${expand(name)}=${JSON.stringify(expand(value))}`);
  const settings = [Buffer.from(npmrc ?? []).toString(), ...lines].join("\n");
  // A variable would win over the file.
  const isReplaced = (variable: string): boolean =>
    translated.some(([name]) => variable.toLowerCase() === `npm_config_${name}`);
  const env = Object.fromEntries(Object.entries(access.env).filter(([variable]) => !isReplaced(variable)));
  const secrets = tokensIn(`${settings}\n${access.settings}`, env, tokens);

  const inTurn = pLimit(4);
  const view: View = async (spec, { fields = [], json }) => {
    const flags = [`--json=${json}`, "--fetch-retries=0", "--no-update-notifier", "--no-color"];
    const { exitCode, timedOut, stdout, output } = await machine.sandbox.run(
      {
        argv: ["npm", "view", ...flags, "--", spec, ...fields],
        cwd: folder,
        mounts: [{ kind: "write", path: folder }, ...access.mounts],
        env: { ...env, npm_config_cache: join(folder, "cache") },
        network: true,
      },
      { timeoutMs: PATIENCE_MS, captureStdout: true, signal },
    );
    if (exitCode === 0) return { text: secrets.reduce((text, secret) => text.replaceAll(secret, HIDDEN), stdout) };
    return { code: timedOut ? "ETIMEDOUT" : (/^npm \S+ code (\w+)$/m.exec(output)?.[1] ?? "EUNKNOWN") };
  };

  try {
    await writeFile(join(folder, "package.json"), "{}");
    await writeFile(join(folder, ".npmrc"), settings);
    return await work((...question) => inTurn(view, ...question));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Some registries put the caller's token in the address of each download. */
function tokensIn(settings: string, env: Record<string, string>, variables: readonly string[]): string[] {
  const written = [...settings.matchAll(/(?:_auth(?:Token)?|_password)\s*=\s*["']?([^"'\s]+)/g)];
  const inAddresses = [...[settings, ...Object.values(env)].join("\n").matchAll(/\/\/[^\s:@/]*:([^\s@/]+)@/g)];
  const passed = Object.entries(env).filter(([name]) => variables.includes(name) || /token|auth|pass|key/i.test(name));
  return [...written, ...inAddresses, ...passed]
    .map(([, value = ""]) => value)
    .filter((value) => value.length >= SHORTEST_TOKEN && !URL.canParse(value));
}

/**
 * Asks the user's registry about packages before a person is asked, downloading none of them. Packages that it doesn't
 * know, or that come from elsewhere, are left out: nothing is known of those, which is not the same as "no scripts".
 */
export async function lookUpPackages(
  machine: Machine,
  changes: readonly PackageChange[],
  settings: RegistrySettings,
  signal: AbortSignal,
): Promise<PackageFacts[]> {
  const wanted = new Map(changes.flatMap(({ name, to, source }) => (to === null || source ? [] : [[name, to]])));
  if (wanted.size === 0) return [];
  return inRegistrySandbox(machine, settings, signal, async (view) => {
    const facts = [...wanted].slice(0, MOST_LOOKUPS).map(async ([name, range]) => {
      const answer = await view(`${name}@${range}`, { json: true });
      return "text" in answer && answer.text.trim() ? factsOfNewest(name, answer.text) : [];
    });
    return (await Promise.all(facts)).flat();
  });
}

function factsOfNewest(name: string, json: string): PackageFacts[] {
  // npm prints one version as an object, and several as a list.
  const versions = z.array(Published).safeParse([JSON.parse(json) as unknown].flat()).data ?? [];
  const [newest] = versions.sort((a, b) => semver.rcompare(a.version, b.version, { loose: true }));
  if (!newest) return [];
  const scripts = Object.entries(newest.scripts).filter(([script]) => INSTALL_SCRIPTS.includes(script));
  const { version, deprecated, engines } = newest;
  const isUnmet = semver.validRange(engines.node) !== null && !semver.satisfies(process.versions.node, engines.node);
  return [
    {
      name,
      version,
      installScripts: Object.fromEntries(scripts),
      deprecated,
      ...(isUnmet && { needsNode: engines.node }),
    },
  ];
}
