import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import QuickLRU from "quick-lru";
import { UserFacingError } from "../core/base/errors";
import { keepEnds } from "../core/base/text";
import { isDependencyFile, isManifest, isPatch } from "../core/model/dependency-files";
import type { Profile } from "../core/model/profile";
import type { Candidate } from "../core/model/verdict";
import type { Clone } from "../repository/clone";
import { detectPackageManager } from "../repository/profile/package-manager";
import { readPackages } from "../repository/profile/packages";
import type { CommandResult, Mount, RunOptions } from "../sandbox/command";
import type { Checkout } from "./checkout";
import { WorkspaceFiles } from "./files";
import { InstallScripts, type ScriptResults } from "./install-scripts";
import { InstalledPackages, type ScriptFailure } from "./installed";
import type { SharedMachine } from "./machine";
import { OWN_NODE, reachOf, type NodeBuild } from "./node/build";
import { commandsFor, managerEnvironment, scriptsOff } from "./package-managers";
import { prismaEngines } from "./prisma";
import { blankTokens, projectTokens, registryAccess } from "./registry-access";
import { ensureToolchain, type Toolchain } from "./toolchain";
import { withYarnRegistry } from "./yarn-registry";

const INSTALL_TIMEOUT_MS = 20 * 60_000;

interface Description {
  key: string;
  folders: string[];
}

/** Installs one workspace's packages. Only this class writes them. */
export class Installation extends InstalledPackages {
  private baseScripts: ScriptResults;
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
  ) {
    super(folder, checkout.root);
    this.baseScripts = { rebuilt: this.stamp?.rebuilt ?? [], failures: this.stamp?.failures ?? [] };
  }

  get scriptFailures(): ScriptFailure[] {
    return this.baseScripts.failures;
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
    signal?: AbortSignal,
  ): Promise<void> {
    const { base, scripts = [] } = wanted;
    this.node = node;
    this.toolchain = await ensureToolchain(this.machine, profile.packageManager, node, signal);
    this.tokens = await projectTokens(this.clone, base, profile.root);
    if (await this.holds(wanted.tree, profile, scripts)) return;
    const patching = wanted.tree !== base && (await this.patchesAfterInstall(base, profile));
    // A patch that has changed applies only to a package that the old one has not touched.
    const foundation = patching ? await this.withoutPatches(base) : base;
    if (!(await this.holds(foundation, profile))) await this.installBase({ base, tree: foundation }, profile, signal);
    if (await this.holds(wanted.tree, profile, scripts)) return;

    // Install on top of the base's packages, so that only the base's packages have had their scripts run.
    await this.checkout.reset(wanted, this.folders);
    const locked = await this.withLockfileOf(wanted.tree, profile);
    const { verify, update } = commandsFor(locked.packageManager);
    const isLocked = locked.packageManager.lockfile !== null && !profile.install;
    const refusal = isLocked ? lockfileRefusalIn(await this.download(verify, locked, profile.root, signal)) : null;
    const result = await this.download(update, locked, profile.root, signal);
    if (result.exitCode !== 0) throw installFailed(result);
    // Like the base's scripts, these run with no network, and a failure shows in the checks if it matters.
    await this.scripts(profile, signal).runOf(scripts);
    if (patching) {
      const argv: [string, string] = ["node_modules/.bin/patch-package", "--error-on-fail"];
      const patched = await this.run(argv, profile, { cwd: profile.root }, { signal });
      if (patched.exitCode !== 0) throw installFailed(patched, "a patch doesn't apply");
    }
    await this.remember(wanted.tree, profile, scripts, refusal);
  }

  /** Whether patch-package applies the patches, so that a download alone doesn't give what a tree names. */
  async patchesAfterInstall(base: string, { root }: Profile): Promise<boolean> {
    const owner = (await readPackages(this.clone, base)).byFolder.get(root);
    return /\bpatch-package\b/.test(owner?.scripts.postinstall ?? "");
  }

  /** Runs a package manager's command with the network and the user's registry settings. Call `remember` after it. */
  async download(
    argv: [string, ...string[]],
    profile: Profile,
    cwd: string,
    signal?: AbortSignal,
  ): Promise<CommandResult> {
    this.forget();
    const access = registryAccess(this.machine.env, this.tokens);
    const run = (command: typeof argv, extra: Record<string, string>, options?: RunOptions): Promise<CommandResult> => {
      const env = { ...access.env, ...scriptsOff(profile.packageManager), ...extra };
      return this.run(command, profile, { cwd, env, mounts: access.mounts, network: true }, { signal, ...options });
    };
    if (profile.packageManager.name !== "yarn") return run(argv, {});

    const asked = await run(["npm", "config", "get", "registry", "--workspaces=false"], {}, { captureStdout: true });
    const registry = asked.stdout.trim();
    const files = new WorkspaceFiles(this.checkout.root);
    const result = await this.machine.oneYarnAtATime(() =>
      URL.canParse(registry)
        ? withYarnRegistry({ files, profile, access, registry }, (env) => run(argv, env))
        : run(argv, {}),
    );
    if (result.exitCode === 0) await this.scripts(profile, signal).runOf(this.baseScripts.rebuilt);
    return result;
  }

  /** Notes that what is installed now is what `tree` names. */
  async remember(
    tree: string,
    profile: Profile,
    scripts: readonly string[] = [],
    lockfileRefusal: string | null = null,
  ): Promise<void> {
    const { key, folders } = await this.describe(tree, profile);
    this.seal({ key: [key, ...scripts].join(" "), folders, ...this.baseScripts, lockfileRefusal });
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

  private async installBase(base: Candidate, profile: Profile, signal?: AbortSignal): Promise<void> {
    this.forget();
    this.baseScripts = { rebuilt: [], failures: [] };
    await this.checkout.reset(base, []);
    let refusal: string | null = null;
    if ((await this.describe(base.tree, profile)).folders.length > 0) {
      const commands = commandsFor(profile.packageManager);
      const download = (argv: [string, ...string[]]): Promise<CommandResult> =>
        this.download(argv, profile, profile.root, signal);
      const usual = profile.packageManager.lockfile ? commands.frozen : commands.update;
      let result = await download(profile.install ? ["sh", "-c", profile.install] : usual);
      // Real repositories commit lockfiles that have drifted from their manifests, and their owners install anyway.
      if (result.exitCode !== 0 && !profile.install && usual !== commands.update) {
        refusal = lockfileRefusalIn(result);
        result = await download(commands.update);
      }
      if (result.exitCode !== 0) throw installFailed(result);
      this.baseScripts = await this.scripts(profile, signal).runAllowed(profile.packageManager);
    }
    await this.remember(base.tree, profile, [], refusal);
  }

  private scripts(profile: Profile, signal?: AbortSignal): InstallScripts {
    return new InstallScripts(
      (argv, options) => this.run(argv, profile, { cwd: profile.root }, { signal, ...options }),
      (path) => new WorkspaceFiles(this.checkout.root).readText(join(profile.root, path)),
    );
  }

  private run(
    argv: [string, ...string[]],
    profile: Profile,
    extra: { cwd: string; env?: Record<string, string>; mounts?: Mount[]; network?: boolean },
    options: RunOptions,
  ): Promise<CommandResult> {
    const cache = join(this.machine.home, "cache", profile.packageManager.name);
    mkdirSync(cache, { recursive: true });
    const { offline, programs } = this;
    return this.machine.sandbox.run(
      {
        argv,
        cwd: join(this.checkout.root, extra.cwd),
        mounts: [
          ...this.checkout.mounts,
          // Other projects install from this cache too, so a package's script may not write to it.
          { kind: extra.network ? "write" : "read", path: cache },
          ...programs.mounts,
          ...(extra.mounts ?? offline.mounts),
        ],
        path: programs.path,
        env: {
          CI: "true",
          ...managerEnvironment(profile.packageManager),
          ...commandsFor(profile.packageManager).env(cache),
          ...(extra.env ?? offline.env),
        },
        network: extra.network,
      },
      { timeoutMs: INSTALL_TIMEOUT_MS, ...options },
    );
  }

  /** Everything that decides what an install of `tree` gives, and where it would put it. */
  private async describe(tree: string, profile: Profile): Promise<Description> {
    const settings = JSON.stringify([this.node.version, profile.root, profile.packageManager, profile.install]);
    const known = this.descriptions.get(tree + settings);
    if (known) return known;
    const files = [...(await this.clone.listFiles(tree))].filter(([path]) => isDependencyFile(path));
    const described = {
      key: createHash("sha256").update(settings).update(JSON.stringify(files)).digest("hex"),
      folders: files.filter(([path]) => isManifest(path)).map(([path]) => join(dirname(path), "node_modules")),
    };
    this.descriptions.set(tree + settings, described);
    return described;
  }
}

/** Every package manager names the lockfile when it refuses one. Any other failure, such as the network's, is no refusal. */
function lockfileRefusalIn({ exitCode, output }: CommandResult): string | null {
  const said = stripVTControlCharacters(output).split(/^npm error Clean install a project/m)[0] ?? "";
  return exitCode !== 0 && /lock ?file|package-lock|shrinkwrap/i.test(said) ? keepEnds(said.trim(), 2000) : null;
}

function installFailed(
  { output, timedOut }: CommandResult,
  hint = "check the project's package manager and your registry settings",
): UserFacingError {
  const cause = timedOut ? "timed out" : "failed";
  return new UserFacingError(
    "environment",
    `Installing the dependencies ${cause}: ${hint}.\n${keepEnds(output.trim(), 2000)}`,
  );
}
