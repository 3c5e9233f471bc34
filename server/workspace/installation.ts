import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { z } from "zod";
import type { Clone } from "../project/clone";
import { isDependencyFile, isManifest } from "../run/dependency-files";
import { UserFacingError } from "../run/errors";
import type { Profile } from "../run/profile";
import { keepEnds } from "../run/text";
import type { Candidate } from "../run/verdict";
import type { CommandResult, Mount, RunOptions } from "../sandbox/command";
import { parseJson, readJsonFile, writeJsonFile } from "../settings/json-file";
import type { Checkout } from "./checkout";
import { WorkspaceFiles } from "./files";
import { commandsFor, LIST_SCRIPTED, managerEnvironment, runScriptsOf, scriptsOff } from "./package-managers";
import { registryAccess } from "./registry-access";
import { ensureToolchain, type Machine, type Toolchain } from "./toolchain";
import { withYarnRegistry } from "./yarn-registry";

const INSTALL_TIMEOUT_MS = 20 * 60_000;

/** Tools write here as they run, and vitest can't start otherwise. Each command finds them empty. */
const TOOL_CACHES = [".cache", ".tmp", ".vite", ".vite-temp", ".vitest"];

// yarn 1 corrupts its cache when two installs fill it at once.
const oneYarnAtATime = pLimit(1);

const Stamp = z.object({ key: z.string(), folders: z.array(z.string()), rebuilt: z.array(z.string()) });
type Stamp = z.infer<typeof Stamp>;
type Description = Omit<Stamp, "rebuilt">;

const Listed = z.array(z.object({ pkgid: z.string(), location: z.string() }));

/** The packages installed in one workspace. Only this class writes them: every other command gets them read-only. */
export class Installation {
  private readonly stampFile: string;
  private stamp: Stamp | null;
  /** The base's packages, as "name@version", whose install scripts have to run again after each download. */
  private rebuilt: string[];
  private readonly keys = new Map<string, Description>();
  toolchain: Toolchain | null = null;
  /** Goes up with every install, even one that ends with the same key: a running process still sees the old folders. */
  generation = 0;

  constructor(
    folder: string,
    private readonly machine: Machine,
    private readonly clone: Clone,
    private readonly checkout: Checkout,
  ) {
    this.stampFile = join(folder, "installed.json");
    // A stamp of another shape only means that the packages have to be installed again.
    this.stamp = readJsonFile(this.stampFile, Stamp.nullable().catch(null));
    this.rebuilt = this.stamp?.rebuilt ?? [];
  }

  /** Changes whenever the installed packages may have. */
  get key(): string | null {
    return this.stamp?.key ?? null;
  }

  /** The `node_modules` folders, from the workspace's root. */
  get folders(): string[] {
    return this.stamp?.folders ?? [];
  }

  get mounts(): Mount[] {
    return this.folders.flatMap((folder): Mount[] => {
      const path = join(this.checkout.root, folder);
      // A change may have put a link in a package's place, and a mount would follow it out of the workspace.
      if (!isRealFolder(path)) return [];
      return [
        { kind: "read", path },
        ...TOOL_CACHES.map((name): Mount => ({ kind: "temporary", path: join(path, name) })),
      ];
    });
  }

  forget(): void {
    this.stamp = null;
    this.generation++;
    rmSync(this.stampFile, { force: true });
  }

  /** Installs the packages that `wanted.tree` names, unless they are there. It may leave any files checked out. */
  async ensure(
    wanted: Candidate & { scripts?: readonly string[] },
    profile: Profile,
    signal?: AbortSignal,
  ): Promise<void> {
    const { scripts = [] } = wanted;
    this.toolchain = await ensureToolchain(this.machine, profile.packageManager, signal);
    if (await this.holds(wanted.tree, profile, scripts)) return;
    const base = { base: wanted.base, tree: wanted.base };
    if (!(await this.holds(base.tree, profile))) await this.installBase(base, profile, signal);
    if (await this.holds(wanted.tree, profile, scripts)) return;

    // On top of the base's install, so that only the base's packages have had their scripts run.
    await this.checkout.reset(wanted, this.folders);
    const result = await this.download(commandsFor(profile.packageManager).update, profile, profile.root, signal);
    if (result.exitCode !== 0) throw installFailed(result);
    // Like the base's scripts, these run with no network, and a failure shows in the checks if it matters.
    await this.runScripts(scripts, profile, signal);
    await this.remember(wanted.tree, profile, scripts);
  }

  /** Runs a package manager's command with the network and the user's registry settings. Call `remember` after it. */
  async download(
    argv: [string, ...string[]],
    profile: Profile,
    cwd: string,
    signal?: AbortSignal,
  ): Promise<CommandResult> {
    this.forget();
    const access = registryAccess(this.machine.env);
    const run = (command: typeof argv, extra: Record<string, string>, options?: RunOptions): Promise<CommandResult> => {
      const env = { ...access.env, ...scriptsOff(profile.packageManager), ...extra };
      return this.run(command, profile, { cwd, env, mounts: access.mounts, network: true }, { signal, ...options });
    };
    if (profile.packageManager.name !== "yarn") return run(argv, {});

    const asked = await run(["npm", "config", "get", "registry", "--workspaces=false"], {}, { captureStdout: true });
    const registry = asked.stdout.trim();
    const files = new WorkspaceFiles(this.checkout.root);
    const result = await oneYarnAtATime(() =>
      URL.canParse(registry)
        ? withYarnRegistry({ files, profile, access, registry }, (env) => run(argv, env))
        : run(argv, {}),
    );
    if (result.exitCode === 0) await this.runScripts(this.rebuilt, profile, signal);
    return result;
  }

  /** Notes that what is installed now is what `tree` names. */
  async remember(tree: string, profile: Profile, scripts: readonly string[] = []): Promise<void> {
    const described = await this.describe(tree, profile);
    const folders = described.folders.filter((folder) => isRealFolder(join(this.checkout.root, folder)));
    for (const folder of folders) {
      for (const name of TOOL_CACHES) {
        const path = join(this.checkout.root, folder, name);
        rmSync(path, { recursive: true, force: true });
        mkdirSync(path);
      }
    }
    this.stamp = { key: [described.key, ...scripts].join(" "), folders, rebuilt: this.rebuilt };
    writeJsonFile(this.stampFile, this.stamp);
  }

  private async holds(tree: string, profile: Profile, scripts: readonly string[] = []): Promise<boolean> {
    const intact = this.folders.every((folder) => isRealFolder(join(this.checkout.root, folder)));
    return intact && this.key === [(await this.describe(tree, profile)).key, ...scripts].join(" ");
  }

  private async installBase(base: Candidate, profile: Profile, signal?: AbortSignal): Promise<void> {
    this.forget();
    this.rebuilt = [];
    await this.checkout.reset(base, []);
    if ((await this.describe(base.tree, profile)).folders.length > 0) {
      const commands = commandsFor(profile.packageManager);
      const download = (argv: [string, ...string[]]): Promise<CommandResult> =>
        this.download(argv, profile, profile.root, signal);
      const usual = profile.packageManager.lockfile ? commands.frozen : commands.update;
      let result = await download(profile.install ? ["sh", "-c", profile.install] : usual);
      // Real repositories commit lockfiles that have drifted from their manifests, and their owners install anyway.
      if (result.exitCode !== 0 && !profile.install && usual !== commands.update)
        result = await download(commands.update);
      if (result.exitCode !== 0) throw installFailed(result);
      // A script that needs the network or a database fails here. If that matters, the checks will show it.
      for (const argv of commands.runScripts) await this.run(argv, profile, { cwd: profile.root }, { signal });
      if (commands.undoesScripts) this.rebuilt = await this.scriptedPackages(profile, signal);
    }
    await this.remember(base.tree, profile);
  }

  private async scriptedPackages(profile: Profile, signal?: AbortSignal): Promise<string[]> {
    const listing = await this.run(LIST_SCRIPTED, profile, { cwd: profile.root }, { signal, captureStdout: true });
    if (listing.exitCode !== 0) return [];
    return parseJson(Buffer.from(listing.stdout), Listed, "npm's list of packages")
      .filter(({ location }) => location.includes("node_modules/"))
      .map(({ pkgid }) => pkgid);
  }

  private async runScripts(packages: readonly string[], profile: Profile, signal?: AbortSignal): Promise<void> {
    if (packages.length > 0) await this.run(runScriptsOf(packages), profile, { cwd: profile.root }, { signal });
  }

  private run(
    argv: [string, ...string[]],
    profile: Profile,
    extra: { cwd: string; env?: Record<string, string>; mounts?: Mount[]; network?: boolean },
    options: RunOptions,
  ): Promise<CommandResult> {
    const cache = join(this.machine.home, "cache", profile.packageManager.name);
    mkdirSync(cache, { recursive: true });
    return this.machine.sandbox.run(
      {
        argv,
        cwd: join(this.checkout.root, extra.cwd),
        mounts: [
          ...this.checkout.mounts,
          // Other projects install from this cache too, so a package's script may not write to it.
          { kind: extra.network ? "write" : "read", path: cache },
          ...(this.toolchain ? [{ kind: "read" as const, path: this.toolchain.folder }] : []),
          ...(extra.mounts ?? []),
        ],
        path: this.toolchain ? [this.toolchain.bin] : [],
        env: {
          CI: "true",
          ...managerEnvironment(profile.packageManager),
          ...commandsFor(profile.packageManager).env(cache),
          ...extra.env,
        },
        network: extra.network,
      },
      { timeoutMs: INSTALL_TIMEOUT_MS, ...options },
    );
  }

  /** Everything that decides what an install of `tree` gives, and where it would put it. */
  private async describe(tree: string, profile: Profile): Promise<Description> {
    const settings = JSON.stringify([process.version, profile.root, profile.packageManager, profile.install]);
    const known = this.keys.get(tree + settings);
    if (known) return known;
    const files = [...(await this.clone.listFiles(tree))].filter(([path]) => isDependencyFile(path));
    const described = {
      key: createHash("sha256").update(settings).update(JSON.stringify(files)).digest("hex"),
      folders: files.filter(([path]) => isManifest(path)).map(([path]) => join(dirname(path), "node_modules")),
    };
    if (this.keys.size > 100) this.keys.clear();
    this.keys.set(tree + settings, described);
    return described;
  }
}

function isRealFolder(path: string): boolean {
  try {
    return lstatSync(path).isDirectory() && realpathSync(path) === path;
  } catch {
    return false;
  }
}

function installFailed({ output, timedOut }: CommandResult): UserFacingError {
  const cause = timedOut ? "timed out" : "failed";
  return new UserFacingError(
    "environment",
    `Installing the dependencies ${cause}: check the project's package manager and your registry settings.\n${keepEnds(output.trim(), 2000)}`,
  );
}
