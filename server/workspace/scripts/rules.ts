import semver from "semver";
import { parseDocument } from "yaml";
import { z } from "zod";
import type { PackageManager } from "../../core/model/profile";
import { readManifest } from "../../repository/package-changes";
import { isYarnBerry, majorVersion } from "../package-managers";
import { readNpmrc } from "../npmrc";

/** These can't be loaded unless they are built, and a package manager that has to be told so is easily not told. */
const WELL_KNOWN = ["better-sqlite3", "sqlite3", "bcrypt", "argon2", "sharp", "canvas"];

/** What a repository tells its package manager about install scripts. */
export interface ScriptRules {
  /** No script runs, not even the repository's own. */
  areOff: boolean;
  /** Names, or names with versions. */
  allowed: string[];
  denied: string[];
  /** Whether the scripts of a package on neither list run. */
  others: boolean;
}

export interface RuleSources {
  /** Reads a file of the top package. */
  read: (path: string) => string | null;
  /** The packages that bun trusts in a project that names none. */
  trustedByBun: () => Promise<string[]>;
}

const List = z.array(z.string()).optional().catch(undefined);
const Choices = z.record(z.string(), z.unknown()).catch({});
const Flag = z.union([z.boolean(), z.stringbool()]).optional().catch(undefined);

const PnpmSettings = z.object({
  allowBuilds: Choices,
  onlyBuiltDependencies: List,
  onlyBuiltDependenciesFile: z.string().optional().catch(undefined),
  neverBuiltDependencies: List,
  ignoredBuiltDependencies: List,
  dangerouslyAllowAllBuilds: Flag,
  ignoreScripts: Flag,
});

export function allows(rules: ScriptRules, { name, version }: { name: string; version: string }): boolean {
  const covers = (entry: string): boolean => {
    if (!entry.startsWith(`${name}@`)) return entry === name;
    // What follows is an address, for a package that comes from no registry.
    const range = semver.validRange(entry.slice(name.length + 1));
    return range === null || semver.satisfies(version, range, { includePrerelease: true });
  };
  if (rules.areOff || rules.denied.some(covers)) return false;
  return rules.others || rules.allowed.some(covers) || WELL_KNOWN.includes(name);
}

export async function readScriptRules(manager: PackageManager, sources: RuleSources): Promise<ScriptRules> {
  const { read } = sources;
  const manifest = readManifest(Buffer.from(read("package.json") ?? "{}")) ?? {};
  const npmrc = readNpmrc(read(".npmrc") ?? "");
  const isSet = (name: string): boolean => npmrc.get(name) === "true";
  const areOff = isSet("ignore-scripts");
  const major = majorVersion(manager);

  switch (manager.name) {
    case "npm": {
      const { allowed, denied } = splitChoices(Choices.parse(manifest.allowScripts));
      if (allowed.length + denied.length === 0) allowed.push(...(npmrc.get("allow-scripts")?.match(/[^\s,]+/g) ?? []));
      // The repository says which npm it is written for. Which one came with this machine's Node is an accident.
      const onlyListed = allowed.length > 0 || (major ?? 0) >= 12;
      if (isSet("dangerously-allow-all-scripts")) return { areOff, allowed, denied: [], others: true };
      return { areOff, allowed, denied, others: !onlyListed };
    }
    case "pnpm": {
      const given = { ...Choices.parse(manifest.pnpm), ...Choices.parse(parseYaml(read("pnpm-workspace.yaml"))) };
      const settings = PnpmSettings.parse(given);
      const { onlyBuiltDependenciesFile: file, neverBuiltDependencies: never } = settings;
      const inNpmrc = npmrc.get("only-built-dependencies")?.split(",");
      const only = [settings.onlyBuiltDependencies, inNpmrc, file && List.parse(parseYaml(read(file)))];
      const { allowed, denied } = splitChoices(settings.allowBuilds);
      const hasList = allowed.length > 0 || only.some(Boolean);
      const all = settings.dangerouslyAllowAllBuilds ?? isSet("dangerously-allow-all-builds");
      return {
        areOff: settings.ignoreScripts ?? areOff,
        allowed: [...allowed, ...only.flatMap((list) => list || [])],
        denied: all ? [] : [...denied, ...(never ?? []), ...(settings.ignoredBuiltDependencies ?? [])],
        others: all || (!hasList && ((major ?? 10) < 10 || never !== undefined)),
      };
    }
    case "yarn": {
      if (!isYarnBerry(manager)) {
        const inYarnrc = /^"?(--(install\.)?)?ignore-scripts"? +"?true/m.test(read(".yarnrc") ?? "");
        return { areOff: areOff || inYarnrc, allowed: [], denied: [], others: true };
      }
      const built = Object.entries(Choices.parse(manifest.dependenciesMeta)).map(
        ([name, meta]) => [name, Choices.parse(meta).built] as const,
      );
      const enabled = Flag.parse(Choices.parse(parseYaml(read(".yarnrc.yml"))).enableScripts);
      // yarn turned them off by default with the lockfile's ninth format, and leaves them on for an older one.
      const format = /^__metadata:\s+version: (\d+)/m.exec(read("yarn.lock") ?? "")?.[1];
      const usually = format ? Number(format) < 9 : !semver.ltr("4.13.99", manager.version ?? "*");
      return { areOff: false, ...splitChoices(Object.fromEntries(built)), others: enabled ?? usually };
    }
    case "bun": {
      const allowed = List.parse(manifest.trustedDependencies) ?? (await sources.trustedByBun());
      const inBunfig = /^\s*ignoreScripts\s*=\s*true/m.test(read("bunfig.toml") ?? "");
      return { areOff: areOff || inBunfig, allowed, denied: [], others: false };
    }
  }
}

function splitChoices(choices: Record<string, unknown>): Pick<ScriptRules, "allowed" | "denied"> {
  const those = (choice: boolean): string[] => Object.keys(choices).filter((name) => choices[name] === choice);
  return { allowed: those(true), denied: those(false) };
}

/** The package manager has read the file before this does, and would have refused a broken one. */
function parseYaml(text: string | null): unknown {
  return text && parseDocument(text).toJS();
}
