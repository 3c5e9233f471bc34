import { existsSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Profile } from "../../core/model/profile";
import type { Packages } from "../../repository/profile/packages";
import type { Command, CommandResult, Mount } from "../../sandbox/command";
import { onlyHosts, withEgress } from "../../sandbox/egress";
import { WorkspaceFiles } from "../files";
import { isReal } from "../installed";
import type { Machine } from "../machine";
import type { NodeBuild } from "../node/build";
import { isYarnBerry, type Argv } from "../package-managers";
import { downloadHosts, downloadSettings } from "./download-settings";
import { failureOf, noScripts } from "./results";
import { BUILT_MARK, findScripted, fingerprintOf, INSTALL_EVENTS, type ScriptedPackage } from "./scripted-packages";
import { isNative, type SharedBuilds } from "./shared-builds";

// With --force, npm goes ahead though a manifest's devEngines name another package manager.
const NPM_RUN = ["npm", "run", "--force", "--loglevel=error"] as const;

const QUIET = {
  npm_config_update_notifier: "false",
  npm_config_offline: "true",
  CHECKPOINT_DISABLE: "1",
  SCARF_ANALYTICS: "false",
  // Git's hooks can't be written, and what goes into the home folder is lost when the script ends.
  HUSKY: "0",
  SKIP_INSTALL_SIMPLE_GIT_HOOKS: "1",
  CYPRESS_INSTALL_BINARY: "0",
  PUPPETEER_SKIP_DOWNLOAD: "1",
  PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD: "1",
};

/** The workspace whose scripts are to run. */
export interface ScriptSite {
  machine: Machine;
  builds: SharedBuilds;
  root: string;
  /** Where packages may be, from the root. */
  folders: readonly string[];
  profile: Profile;
  node: NodeBuild;
  signal?: AbortSignal;
  /** Runs a command with the project's programs. It sees the whole checkout, unless it is given other `mounts`. */
  run: (command: Pick<Command, "argv" | "cwd" | "env" | "egress"> & { mounts?: Mount[] }) => Promise<CommandResult>;
}

/**
 * Runs the install scripts that a download left out, one at a time, so that a failure has a name and stops no other. A
 * package's script may download, and so sees no source. The repository's own sees the source, and so has no network.
 */
export class InstallScripts {
  readonly results = noScripts();

  constructor(private readonly site: ScriptSite) {}

  /** What is built beside a change's packages may have been touched by them, so it is kept under `apart`, from the base. */
  async runOfPackages(isAllowed: (each: ScriptedPackage) => boolean | Promise<boolean>, apart = ""): Promise<void> {
    const { results } = this;
    const { machine, root, profile, node, builds, signal } = this.site;
    const npmrc = new WorkspaceFiles(root).readText(join(profile.root, ".npmrc"));
    const settings = downloadSettings(machine.env, npmrc ?? "");
    for (const each of findScripted(this.modules())) {
      // A script may have put a link in a package's place, and this process must not go where that leads.
      const isInPlace = (): boolean => isReal(each.folder, "folder");
      if (each.isBuilt || !isInPlace()) continue;
      if (!(await isAllowed(each))) {
        addTo(results.skipped, each.id);
        continue;
      }
      const fingerprint = await fingerprintOf(each.folder);
      const build = async (): Promise<boolean> => (await this.build(each, settings)) && isInPlace();
      const ofBase = [fingerprint, node.version, node.bin, settings.env];
      const setting = !apart || (await builds.has(each, ofBase)) ? ofBase : [...ofBase, apart];
      const outcome = isNative(each) ? await builds.reuseOr(each, setting, signal, build) : (await build()) && "built";
      if (outcome !== "built" && outcome !== "reused") continue;
      rmSync(join(each.folder, BUILT_MARK), { recursive: true, force: true });
      writeFileSync(join(each.folder, BUILT_MARK), "");
      addTo(results.built, each.id);
      addTo(results.fingerprints, fingerprint);
      if (outcome === "reused") addTo(results.reused, each.id);
    }
  }

  /** A project's own script may patch its packages, or generate code into them. Nothing else of its work is kept. */
  async runOwn({ top, members }: Packages): Promise<void> {
    const { root, profile, node, run } = this.site;
    const manager = profile.packageManager;
    const program = manager.name === "pnpm" || isYarnBerry(manager) ? ([manager.name, "run"] as const) : NPM_RUN;
    for (const { folder, scripts } of [...members, top]) {
      for (const event of [...INSTALL_EVENTS, "prepare"]) {
        const text = scripts[event];
        if (!text || /^\S+ (-\S+ |dlx )*only-allow\S* \w+$/.test(text)) continue;
        // Most often `prepare` only builds the package or installs git's hooks.
        if (event === "prepare" && manager.name !== "pnpm" && !text.includes("patch")) continue;
        // npm runs these two along with `install`.
        if (program === NPM_RUN && scripts.install && /^(pre|post)install$/.test(event)) continue;
        const name = folder === top.folder ? `the repository's ${event}` : `the ${event} of ${folder}`;
        const result = await run({ argv: [...program, event], cwd: join(root, folder), env: this.variables() });
        if (result.exitCode === 0) this.results.own.push(name);
        else this.results.failures.push(failureOf(name, result, node.version));
      }
    }
  }

  private build(each: ScriptedPackage, settings: ReturnType<typeof downloadSettings>): Promise<boolean> {
    const { machine, root, profile, node, run } = this.site;
    return withEgress(machine.env, onlyHosts(downloadHosts(machine.env, profile)), async (egress) => {
      let failed: CommandResult | null = null;
      for (const argv of commandsOf(each)) {
        const mounts = [...this.withoutSource(), ...settings.mounts];
        const env = { ...this.variables(), ...settings.env };
        const result = await run({ argv, cwd: join(root, profile.root), mounts, env, egress });
        if (result.exitCode === 0) continue;
        failed = result;
        break;
      }
      const { results } = this;
      for (const host of egress.refused) addTo(results.refused, host);
      if (failed && !results.failures.some(({ name }) => name === each.id))
        results.failures.push(failureOf(each.id, failed, node.version, [...egress.refused]));
      return !failed;
    });
  }

  private modules(): string[] {
    return this.site.folders.map((folder) => join(this.site.root, folder)).filter((path) => isReal(path, "folder"));
  }

  /** The settings files are left out too, since one may hold a token. */
  private withoutSource(): Mount[] {
    const { root, folders } = this.site;
    const manifests = folders.map((folder) => join(root, dirname(folder), "package.json"));
    return [
      ...manifests.filter((path) => isReal(path, "file")).map((path): Mount => ({ kind: "read", path })),
      ...this.modules().map((path): Mount => ({ kind: "write", path })),
    ];
  }

  /** Told where Node's headers are, node-gyp downloads none. */
  private variables(): Record<string, string> {
    const prefix = dirname(this.site.node.bin);
    const hasHeaders = existsSync(join(prefix, "include", "node", "common.gypi"));
    return { ...QUIET, JOBS: "max", ...(hasHeaders && { npm_config_nodedir: prefix }) };
  }
}

function addTo(list: string[], entry: string): void {
  if (!list.includes(entry)) list.push(entry);
}

/** npm does this under every package manager, since it brings node-gyp and sets the variables that scripts expect. */
function commandsOf({ folder, scripts, needsGyp }: ScriptedPackage): Argv[] {
  const run = (...words: string[]): Argv => [...NPM_RUN, "--prefix", folder, ...words];
  if (scripts.install) return [run("install")];
  // `env` is a script that every package has.
  const gyp = needsGyp ? [run("env", "--", "node-gyp", "rebuild")] : [];
  return [...gyp, ...Object.keys(scripts).map((event) => run(event))];
}
