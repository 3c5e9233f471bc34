import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import QuickLRU from "quick-lru";
import { keepEnds } from "../core/base/text";
import { isDependencyFile, isManifest, isPatch } from "../core/model/dependency-files";
import type { Profile } from "../core/model/profile";
import type { Candidate } from "../core/model/verdict";
import type { Clone } from "../repository/clone";
import { detectPackageManager } from "../repository/profile/package-manager";
import { readPackages } from "../repository/profile/packages";
import { withSubmodules } from "../repository/submodules";
import type { Command, CommandResult, Mount, RunOptions } from "../sandbox/command";
import { awakeNow } from "../system/awake-clock";
import type { StageLog } from "../system/stage-log";
import type { Waiter } from "../system/turns";
import type { Checkout } from "./checkout";
import { WorkspaceFiles } from "./files";
import { installFailed, isCorrupt } from "./install-failure";
import { InstalledPackages, isReal } from "./installed";
import type { SharedMachine } from "./machine";
import { OWN_NODE, reachOf, type NodeBuild } from "./node/build";
import { commandsFor, managerEnvironment, otherSources, scriptsOff } from "./package-managers";
import { prismaClientFolders, prismaEngines } from "./prisma";
import { blankTokens, projectTokens, registryAccess } from "./registry-access";
import { emptyFolder } from "./remove-folder";
import { downloadHosts } from "./scripts/download-settings";
import { InstallScripts } from "./scripts/install-scripts";
import { describeScripts, noScripts, type ScriptFailure, type ScriptResults } from "./scripts/results";
import { allows, readScriptRules } from "./scripts/rules";
import { fingerprintOf } from "./scripts/scripted-packages";
import { SharedBuilds } from "./scripts/shared-builds";
import { ensureToolchain, type Toolchain } from "./toolchain";
import { withYarnRegistry } from "./yarn-registry";

const INSTALL_TIMEOUT_MS = 20 * 60_000;

interface Description {
  key: string;
  folders: string[];
}

/** Installs one workspace's packages. Only this class writes them. */
export class Installation extends InstalledPackages {
  readonly builds: SharedBuilds;
  private baseScripts: ScriptResults;
  private scriptsAt: number;
  private readonly descriptions = new QuickLRU<string, Description>({ maxSize: 100 });
  /** The variables from which the base's own settings files take a registry's token. */
  private tokens: string[] = [];
  toolchain: Toolchain | null = null;
  node: NodeBuild = OWN_NODE;

  constructor(
    folder: string,
    private readonly machine: SharedMachine,
    private readonly clone: Clone,
    private readonly checkout: Checkout,
    private readonly waiter: () => Waiter,
  ) {
    super(folder, checkout.root);
    this.builds = new SharedBuilds(clone.folder);
    this.baseScripts = this.stamp?.scripts ?? noScripts();
    this.scriptsAt = this.stamp?.scriptsAt ?? 0;
  }

  get scriptFailures(): ScriptFailure[] {
    return this.baseScripts.failures;
  }

  get scriptResults(): ScriptResults {
    return this.baseScripts;
  }

  /** The project's package manager and its Node, as every command needs them. */
  get programs(): { mounts: Mount[]; path: string[] } {
    const { toolchain } = this;
    const node = reachOf(this.node);
    if (!toolchain) return node;
    return { mounts: [{ kind: "read", path: toolchain.folder }, ...node.mounts], path: [toolchain.bin, ...node.path] };
  }

  /** The variables and mounts of every command but a download. */
  get offline(): { env: Record<string, string>; mounts: Mount[] } {
    const { env, mounts } = prismaEngines(this.machine);
    return { env: { ...blankTokens(this.tokens), ...env }, mounts };
  }

  /** Installs the packages that `wanted.tree` names, unless they are there. It may leave any files checked out. */
  async ensure(
    wanted: Candidate & { scripts?: readonly string[] },
    profile: Profile,
    node: NodeBuild,
    stages: StageLog,
    signal?: AbortSignal,
  ): Promise<void> {
    const { base, scripts = [] } = wanted;
    const started = awakeNow();
    this.node = node;
    this.toolchain = await ensureToolchain(this.machine, profile.packageManager, node, signal);
    this.tokens = await projectTokens(this.clone, base, profile.root);
    if (this.scriptFailures.length > 0 && this.scriptsAt < this.builds.retryAskedAt) this.forget();
    if (await this.holds(wanted.tree, profile, scripts)) return;
    const patching = wanted.tree !== base && (await this.patchesAfterInstall(base, profile));
    // A patch that has changed applies only to a package that the old one has not touched.
    const foundation = patching ? await this.withoutPatches(base) : base;
    if (!(await this.holds(foundation, profile))) {
      const refusal = await this.downloadBase({ base, tree: foundation }, profile, signal);
      stages.end({ name: "install", passed: true, found: "Installed", durationMs: awakeNow() - started });
      await this.runBaseScripts(base, profile, stages, signal);
      await this.remember(foundation, profile, [], refusal);
    }
    if (await this.holds(wanted.tree, profile, scripts)) return;

    // Install on top of the base's packages, so that only the base's packages have had their scripts run.
    await this.checkout.reset(wanted, this.folders);
    const locked = await this.withLockfileOf(wanted.tree, profile);
    const { verify, update } = commandsFor(locked.packageManager);
    const isLocked = locked.packageManager.lockfile !== null && !profile.install;
    const verified = isLocked ? await this.download(verify, locked, profile.root, signal) : null;
    if (verified && isCorrupt(verified)) throw installFailed(verified);
    const refusal = verified && lockfileRefusalIn(verified);
    const result = await this.download(update, locked, profile.root, signal);
    if (result.exitCode !== 0) throw installFailed(result);
    // As with the base's scripts, a failure shows in the checks if it matters.
    await this.finishChange(wanted.tree, profile, scripts, signal);
    if (patching) {
      const argv: [string, string] = ["node_modules/.bin/patch-package", "--error-on-fail"];
      const patched = await this.run({ argv, cwd: join(this.checkout.root, profile.root) }, profile, { signal });
      if (patched.exitCode !== 0) throw installFailed(patched, "a patch doesn't apply");
    }
    await this.remember(wanted.tree, profile, scripts, refusal);
  }

  /** Whether patch-package applies the patches, so that a download alone doesn't give what a tree names. */
  async patchesAfterInstall(base: string, { root }: Profile): Promise<boolean> {
    const owner = (await readPackages(this.clone, base)).byFolder.get(root);
    return /\bpatch-package\b/.test(owner?.scripts.postinstall ?? "");
  }

  /** Runs a package manager's command with the network and the user's registry settings. Call `finishChange` and `remember` after it. */
  async download(
    argv: [string, ...string[]],
    profile: Profile,
    cwd: string,
    signal?: AbortSignal,
  ): Promise<CommandResult> {
    this.forget();
    const access = registryAccess(this.machine.env, this.tokens);
    const npmrc = new WorkspaceFiles(this.checkout.root).readText(join(profile.root, ".npmrc")) ?? "";
    const sources = otherSources(profile.packageManager, `${access.settings}\n${npmrc}`);
    const run = (command: typeof argv, extra: Record<string, string>, options?: RunOptions): Promise<CommandResult> => {
      const env = { ...access.env, ...sources, ...scriptsOff(profile.packageManager), ...extra };
      const mounts = [...this.checkout.mounts, ...access.mounts];
      const whole = { argv: command, cwd: join(this.checkout.root, cwd), env, mounts, network: true };
      return this.run(whole, profile, { signal, ...options });
    };
    if (profile.packageManager.name !== "yarn") return run(argv, {});

    const asked = await run(["npm", "config", "get", "registry", "--workspaces=false"], {}, { captureStdout: true });
    const registry = asked.stdout.trim();
    const files = new WorkspaceFiles(this.checkout.root);
    return this.machine.yarnTurns.take(this.waiter(), signal, () =>
      URL.canParse(registry)
        ? withYarnRegistry({ files, profile, access, registry }, (env) => run(argv, env))
        : run(argv, {}),
    );
  }

  /** After a change's downloads, builds again what those have undone of the base's packages, and then those `ticked`. */
  async finishChange(
    tree: string,
    profile: Profile,
    ticked: readonly string[],
    signal?: AbortSignal,
  ): Promise<ScriptResults> {
    const { built, fingerprints } = this.baseScripts;
    if (built.length + ticked.length === 0) return noScripts();
    const { key, folders } = await this.describe(tree, profile);
    // A client that was generated into the packages would show them the project's schema.
    for (const folder of prismaClientFolders(this.checkout.root, folders))
      if (isReal(join(this.checkout.root, folder), "folder")) await emptyFolder(join(this.checkout.root, folder));
    await this.scripts(folders, profile, signal).runOfPackages(
      async (each) => built.includes(each.id) && fingerprints.includes(await fingerprintOf(each.folder)),
      key,
    );
    const scripts = this.scripts(folders, profile, signal);
    if (ticked.length > 0) await scripts.runOfPackages(({ name }) => ticked.includes(name), [key, ...ticked].join(" "));
    return { ...scripts.results, skipped: [] };
  }

  /** Notes that what is installed now is what `tree` names. */
  async remember(
    tree: string,
    profile: Profile,
    scripts: readonly string[] = [],
    lockfileRefusal: string | null = null,
  ): Promise<void> {
    const { key, folders } = await this.describe(tree, profile);
    this.seal({
      key: [key, ...scripts].join(" "),
      folders,
      scripts: this.baseScripts,
      scriptsAt: this.scriptsAt,
      lockfileRefusal,
    });
  }

  private async holds(tree: string, profile: Profile, scripts: readonly string[] = []): Promise<boolean> {
    return this.has([(await this.describe(tree, profile)).key, ...scripts].join(" "));
  }

  /** A change may bring a project its first lockfile, whose versions then count. */
  private async withLockfileOf(tree: string, profile: Profile): Promise<Profile> {
    const { packageManager: manager, root } = profile;
    if (manager.lockfile) return profile;
    const packages = await readPackages(this.clone, tree, root);
    const { lockfile } = await detectPackageManager(this.clone, tree, packages, manager.name);
    return { ...profile, packageManager: { ...manager, lockfile } };
  }

  private async withoutPatches(base: string): Promise<string> {
    const patches = [...(await this.clone.listFiles(base)).keys()].filter(isPatch);
    return this.clone.writeTree(base, new Map(patches.map((path) => [path, null])));
  }

  /** Gives what the package manager said of a lockfile that it refused. */
  private async downloadBase(base: Candidate, profile: Profile, signal?: AbortSignal): Promise<string | null> {
    this.forget();
    this.baseScripts = noScripts();
    await this.checkout.reset(base, []);
    if ((await this.describe(base.tree, profile)).folders.length === 0) return null;
    const commands = commandsFor(profile.packageManager);
    const download = (argv: [string, ...string[]]): Promise<CommandResult> =>
      this.download(argv, profile, profile.root, signal);
    const usual = profile.packageManager.lockfile ? commands.frozen : commands.update;
    let result = await download(profile.install ? ["sh", "-c", profile.install] : usual);
    let refusal: string | null = null;
    // Real repositories commit lockfiles that have drifted from their manifests, and their owners install anyway.
    // But an install that may change the lockfile could take a download that failed its checksum.
    if (result.exitCode !== 0 && !profile.install && usual !== commands.update && !isCorrupt(result)) {
      refusal = lockfileRefusalIn(result);
      result = await download(commands.update);
    }
    if (result.exitCode !== 0) throw installFailed(result);
    return refusal;
  }

  private async runBaseScripts(base: string, profile: Profile, stages: StageLog, signal?: AbortSignal): Promise<void> {
    const { folders } = await this.describe(base, profile);
    if (folders.length === 0) return;
    const started = awakeNow();
    this.scriptsAt = Math.max(Date.now(), this.builds.retryAskedAt);
    stages.begin("scripts");
    const cwd = join(this.checkout.root, profile.root);
    const rules = await readScriptRules(profile.packageManager, {
      read: (path) => new WorkspaceFiles(this.checkout.root).readText(join(profile.root, path)),
      trustedByBun: async () => {
        const options = { signal, captureStdout: true };
        const { stdout } = await this.run({ argv: ["bun", "pm", "default-trusted"], cwd }, profile, options);
        return [...stripVTControlCharacters(stdout).matchAll(/^\s*- (\S+)/gm)].flatMap(([, name]) => name ?? []);
      },
    });
    const scripts = this.scripts(folders, profile, signal);
    await scripts.runOfPackages((each) => allows(rules, each) || (profile.allowScripts ?? []).includes(each.name));
    if (!rules.areOff) await scripts.runOwn(await readPackages(this.clone, base, profile.root));
    this.baseScripts = scripts.results;
    const described = describeScripts(scripts.results);
    stages.end(...(described ? [{ name: "scripts", ...described, durationMs: awakeNow() - started }] : []));
  }

  private scripts(folders: string[], profile: Profile, signal?: AbortSignal): InstallScripts {
    const { machine, builds, node, checkout } = this;
    return new InstallScripts({
      ...{ machine, builds, node, root: checkout.root, folders, profile, signal },
      run: (command) => this.run(command, profile, { signal }),
    });
  }

  private run(
    command: Omit<Command, "mounts" | "path"> & { mounts?: Mount[] },
    { packageManager: manager }: Profile,
    options: RunOptions,
  ): Promise<CommandResult> {
    const cache = join(this.machine.home, "cache", manager.name);
    mkdirSync(cache, { recursive: true });
    const { programs } = this;
    const offline = command.network ? { env: {}, mounts: [] } : this.offline;
    // Other projects install from this cache too. So no script may write to it, and none that can download may read it.
    const shared: Mount[] = command.egress ? [] : [{ kind: command.network ? "write" : "read", path: cache }];
    return this.machine.sandbox.run(
      {
        ...command,
        mounts: [...(command.mounts ?? this.checkout.mounts), ...shared, ...programs.mounts, ...offline.mounts],
        path: programs.path,
        env: {
          CI: "true",
          ...managerEnvironment(manager),
          ...(command.egress ? {} : commandsFor(manager).env(cache)),
          ...offline.env,
          ...command.env,
        },
      },
      { timeoutMs: INSTALL_TIMEOUT_MS, ...options },
    );
  }

  /** Everything that decides what an install of `tree` gives, and where it would put it. */
  private async describe(tree: string, profile: Profile): Promise<Description> {
    const settings = JSON.stringify([
      [this.node.version, profile.root, profile.packageManager, profile.install],
      [downloadHosts(this.machine.env, profile), profile.allowScripts ?? []],
    ]);
    const whole = await withSubmodules(this.clone, tree);
    const known = this.descriptions.get(whole + settings);
    if (known) return known;
    const files = [...(await this.clone.listFiles(whole))].filter(([path]) => isDependencyFile(path));
    const described = {
      key: createHash("sha256").update(settings).update(JSON.stringify(files)).digest("hex"),
      folders: files.filter(([path]) => isManifest(path)).map(([path]) => join(dirname(path), "node_modules")),
    };
    this.descriptions.set(whole + settings, described);
    return described;
  }
}

/** Every package manager names the lockfile when it refuses one. Any other failure, such as the network's, is no refusal. */
function lockfileRefusalIn({ exitCode, output }: CommandResult): string | null {
  const said = stripVTControlCharacters(output).split(/^npm error Clean install a project/m)[0] ?? "";
  return exitCode !== 0 && /lock ?file|package-lock|shrinkwrap/i.test(said) ? keepEnds(said.trim(), 2000) : null;
}
