import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { keepEnds } from "../core/base/text";
import type { PackageManager } from "../core/model/profile";
import { readManifest } from "../repository/package-changes";
import type { CommandResult, RunOptions } from "../sandbox/command";
import { parseJson } from "../system/json-file";
import type { ScriptFailure } from "./installed";
import { isYarnBerry, type Argv } from "./package-managers";

// With --force, npm goes ahead though the project's devEngines name another package manager.
const REBUILD: Argv = ["npm", "rebuild", "--force"];
// A project's own script may patch its packages, or generate code into them.
const POSTINSTALL: Argv = ["npm", "run", "postinstall", "--if-present", "--force"];
const OWN = "the repository's postinstall";
const HAS_SCRIPTS = ["preinstall", "install", "postinstall"].map((name) => `:attr(scripts, [${name}])`).join(", ");

const Listed = z.array(z.object({ name: z.string(), pkgid: z.string(), location: z.string() }));
const PnpmState = z.object({ pendingBuilds: z.array(z.string()) }).catch({ pendingBuilds: [] });

export interface ScriptResults {
  failures: ScriptFailure[];
  /** Packages whose scripts the next download will undo, and that ran well. */
  rebuilt: string[];
}

/**
 * Runs the install scripts that a download left out, with no network and no registry settings. One that needs those, or
 * a database, fails: that is noted, and keeps no other from running.
 */
export class InstallScripts {
  constructor(
    private readonly run: (argv: Argv, options?: RunOptions) => Promise<CommandResult>,
    /** Reads a file of the top package. */
    private readonly read: (path: string) => string | null,
  ) {}

  /** Runs the packages' scripts that the repository allows, and the repository's own. */
  async runAllowed(manager: PackageManager): Promise<ScriptResults> {
    if (manager.name === "pnpm") return { failures: await this.byPnpm(), rebuilt: [] };
    if (isYarnBerry(manager)) return { failures: await this.attempt("yarn rebuild", ["yarn", "rebuild"]), rebuilt: [] };

    const trusted = manager.name === "bun" ? await this.trustedByBun() : null;
    const allAtOnce = trusted ? null : await this.attempt("npm rebuild", REBUILD);
    const isUndone = manager.name === "yarn";
    // That has run the repository's own scripts too.
    if (allAtOnce?.length === 0) return { failures: [], rebuilt: isUndone ? await this.scriptedPackages(null) : [] };

    const packages = await this.scriptedPackages(trusted);
    const failures = [...(await this.runOf(packages)), ...(await this.attempt(OWN, POSTINSTALL))];
    const built = packages.filter((id) => !failures.some(({ name }) => name === id));
    return { failures: failures.length > 0 ? failures : (allAtOnce ?? []), rebuilt: isUndone ? built : [] };
  }

  /** npm does this for every package manager: pnpm and yarn would refuse what the project's own allow-list lacks. */
  async runOf(packages: readonly string[]): Promise<ScriptFailure[]> {
    if (packages.length === 0) return [];
    if (packages.length > 1 && (await this.run([...REBUILD, "--", ...packages])).exitCode === 0) return [];
    return this.oneByOne(packages, (id) => [...REBUILD, "--", id]);
  }

  private async byPnpm(): Promise<ScriptFailure[]> {
    const { parse } = await import("yaml");
    const { pendingBuilds } = PnpmState.parse(parse(this.read("node_modules/.modules.yaml") ?? ""));
    const allAtOnce = await this.attempt("pnpm rebuild", ["pnpm", "rebuild", "--recursive", "--pending"]);
    if (allAtOnce.length === 0) return [];
    // The list holds the workspace's own folders too, which have no version.
    const names = pendingBuilds.flatMap((entry) => /^\/?(@?[^@]+)@/.exec(entry)?.[1] ?? []);
    const failures = await this.oneByOne([...new Set(names)], (name) => ["pnpm", "rebuild", "--recursive", name]);
    const own: Argv = ["pnpm", "--recursive", "--include-workspace-root", "--no-bail", "--if-present", "postinstall"];
    failures.push(...(await this.attempt(OWN, own)));
    return failures.length > 0 ? failures : allAtOnce;
  }

  private async trustedByBun(): Promise<string[]> {
    const manifest = readManifest(Buffer.from(this.read("package.json") ?? "{}"));
    const own = z.array(z.string()).safeParse(manifest?.trustedDependencies).data;
    if (own) return own;
    const { stdout } = await this.run(["bun", "pm", "default-trusted"], { captureStdout: true });
    return [...stripVTControlCharacters(stdout).matchAll(/^\s*- (\S+)/gm)].flatMap(([, name]) => name ?? []);
  }

  private async scriptedPackages(among: readonly string[] | null): Promise<string[]> {
    const { exitCode, stdout } = await this.run(["npm", "query", "--force", HAS_SCRIPTS], { captureStdout: true });
    if (exitCode !== 0) return [];
    const ids = parseJson(Buffer.from(stdout), Listed, "npm's list of packages")
      .filter(({ name, location }) => location.includes("node_modules/") && (among?.includes(name) ?? true))
      .map(({ pkgid }) => pkgid);
    return [...new Set(ids)];
  }

  private async oneByOne(names: readonly string[], command: (name: string) => Argv): Promise<ScriptFailure[]> {
    const failures: ScriptFailure[] = [];
    for (const name of names) failures.push(...(await this.attempt(name, command(name))));
    return failures;
  }

  private async attempt(name: string, argv: Argv): Promise<ScriptFailure[]> {
    const { exitCode, output } = await this.run(argv);
    return exitCode === 0 ? [] : [{ name, output: keepEnds(stripVTControlCharacters(output).trim(), 1500) }];
  }
}
