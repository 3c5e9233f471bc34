import { join } from "node:path";
import type { Profile } from "../core/model/profile";
import type { Candidate } from "../core/model/verdict";
import type { Clone } from "../repository/clone";
import type { Command, CommandResult, Mount, RunOptions } from "../sandbox/command";
import type { SandboxProcess } from "../sandbox/sandbox";
import { StageLog } from "../system/stage-log";
import type { Waiter } from "../system/turns";
import { Browsers } from "./browsers/browsers";
import { Checkout } from "./checkout";
import { WorkspaceFiles } from "./files";
import { Installation } from "./installation";
import type { LastingProcess, SharedMachine } from "./machine";
import { chooseNode, describeNode, type ProjectNode } from "./node/choose";
import { managerEnvironment } from "./package-managers";
import { emptyFolder } from "./remove-folder";
import { describeScripts } from "./scripts/results";
import { endStaging } from "./staging";

/** All that it takes to make a workspace again, on any machine that has the objects. */
export interface Snapshot extends Candidate {
  /** The commit or tree whose manifests and lockfile are installed: the base, or what a person approved since. */
  dependencies: string;
  /** Packages beyond the base's whose install scripts a person has allowed. */
  scripts?: readonly string[];
  profile: Profile;
}

export interface ExecOptions extends RunOptions {
  /** From the workspace's root. By default the profile's root. */
  cwd?: string;
  env?: Record<string, string>;
  mounts?: readonly Mount[];
  /** Folders to search for programs first. */
  path?: readonly string[];
  network?: boolean;
  /** Words to put before the command's own, of a program that starts it inside the sandbox. */
  within?: readonly string[];
  /** The folder to have as `/tmp`, in place of an empty one. A script there can import the root's packages. */
  tmp?: string;
  /** A second path for the root, where the command starts. It is the same whichever workspace a run is lent. */
  shownAt?: string;
  gateway?: Command["gateway"];
}

// These programs otherwise try the network before they do their work.
const OFFLINE = {
  npm_config_update_notifier: "false",
  npm_config_offline: "true",
  NEXT_TELEMETRY_DISABLED: "1",
  CHECKPOINT_DISABLE: "1",
};

/** A folder where one run at a time edits and checks. It is only a cache: `load` can always make it again. */
export class Workspace {
  readonly root: string;
  readonly files: WorkspaceFiles;
  readonly checkout: Checkout;
  readonly installation: Installation;
  /** The warm compiler, once a type check has asked for one. */
  compiler: LastingProcess | null = null;
  /** What the project's `prepare` commands last read and left here, so that a probe can tell whether it is still good. */
  prepared: { inputs: string; outputs: string[] } | null = null;
  /** Counts the loads and the commands so far. While it stays the same, only `files.write` has changed any file. */
  uses = 0;
  /** Whoever it is lent to. */
  waiter: Waiter = {};
  private readonly browsers: Browsers;
  private readonly nodes = new Map<string, ProjectNode>();
  private profileRoot = ".";
  private managerEnvironment: Record<string, string> = {};

  constructor(
    /** Holds the checkout and what Holdpoint keeps beside it. Commands can't see it. */
    readonly folder: string,
    readonly clone: Clone,
    readonly machine: SharedMachine,
  ) {
    this.checkout = new Checkout(folder, clone, machine.sandbox);
    this.root = this.checkout.root;
    this.files = new WorkspaceFiles(this.root);
    this.installation = new Installation(folder, machine, clone, this.checkout, () => this.waiter);
    this.browsers = new Browsers({ folder, root: this.root, clone, machine, installation: this.installation });
  }

  /** Leaves exactly the snapshot's files and packages: no ignored file, cache or output of an earlier command. */
  async load(snapshot: Snapshot, signal?: AbortSignal, stages = new StageLog()): Promise<void> {
    this.uses++;
    this.checkout.reopen();
    if (!this.checkout.exists) {
      this.dispose();
      this.installation.forget();
      await this.checkout.create();
    }
    await endStaging(this);
    this.profileRoot = snapshot.profile.root;
    this.managerEnvironment = managerEnvironment(snapshot.profile.packageManager);
    const { base, dependencies: tree, scripts } = snapshot;
    const node = await stages.time("Node", () => this.nodeFor(snapshot.profile, signal), describeNode);
    await stages.time(
      "install",
      () => this.installation.ensure({ base, tree, scripts }, snapshot.profile, node, stages, signal),
      () => ({ passed: true, found: "Installed" }),
    );
    const ranEarlier = describeScripts(this.installation.scriptResults);
    if (ranEarlier) stages.end({ name: "scripts", ...ranEarlier, durationMs: 0 });
    await this.browsers.ensure(tree, snapshot.profile, stages, signal);
    await this.checkout.reset(snapshot, this.installation.folders);
    try {
      this.installation.clearGenerated();
    } catch {
      // A command may have left folders there that not even their owner can enter.
      for (const folder of this.installation.generated) await emptyFolder(join(this.root, folder));
      this.installation.clearGenerated();
    }
  }

  /** Runs shell text, or a program with its arguments, in the sandbox: read-only packages and, unless asked, no network. */
  async exec(command: string | Command["argv"], options: ExecOptions = {}): Promise<CommandResult> {
    this.uses++;
    const result = await this.machine.sandbox.run(this.command(command, options), options);
    this.checkout.reopen();
    if (result.exitCode !== 0) this.checkout.requireWhole();
    return result;
  }

  /** Like `exec`, for a process that stays. It must be restarted when `installation.generation` changes. */
  spawn(command: Command["argv"], options: ExecOptions = {}): SandboxProcess {
    return this.machine.sandbox.spawn(this.command(command, options));
  }

  /** The version of Node that commands get under this profile, such as "v24.1.0". */
  async nodeVersion(profile: Profile, signal?: AbortSignal): Promise<string> {
    return (await this.nodeFor(profile, signal)).version;
  }

  /** The choice holds until `chooseAnew`, so that a base and its change are checked on one Node. */
  async nodeFor({ node: wish }: Profile, signal?: AbortSignal): Promise<ProjectNode> {
    const wanted = wish?.wanted ?? "*";
    const node = this.nodes.get(wanted) ?? (await chooseNode(this.machine, wanted, signal));
    this.nodes.set(wanted, node);
    return node;
  }

  /** A Node that could not be had before may be there by now. */
  chooseAnew(): void {
    this.nodes.clear();
  }

  /** Ends what runs here between checks. The files and packages stay. */
  dispose(): void {
    this.compiler?.stop();
  }

  private command(command: string | Command["argv"], options: ExecOptions): Command {
    const cwd = join(this.root, options.cwd ?? this.profileRoot);
    const { programs, offline } = this.installation;
    const own = typeof command === "string" ? ["sh", "-c", command] : command;
    const [program = "", ...args] = [...(options.within ?? []), ...own];
    const browsers = this.browsers.reach;
    const binFolders = [cwd, join(this.root, this.profileRoot)].map((folder) => join(folder, "node_modules", ".bin"));
    const shown = (path: string): string =>
      options.shownAt && `${path}/`.startsWith(`${this.root}/`) ? options.shownAt + path.slice(this.root.length) : path;
    const tree = [...this.checkout.mounts, ...this.installation.mounts];
    return {
      argv: [program, ...args],
      cwd: shown(cwd),
      mounts: [
        ...tree,
        ...tree.flatMap((mount) => (shown(mount.path) === mount.path ? [] : { ...mount, at: shown(mount.path) })),
        ...offline.mounts,
        ...programs.mounts,
        ...browsers.mounts,
        ...(options.mounts ?? []),
      ],
      // The relative folder is for a command that changes into a package, as in "(cd packages/a && vitest run)".
      path: [...(options.path ?? []), ...programs.path, "node_modules/.bin", ...new Set(binFolders.map(shown))],
      env: { CI: "true", ...OFFLINE, ...offline.env, ...browsers.env, ...this.managerEnvironment, ...options.env },
      network: options.network,
      tmp: options.tmp,
      packages: options.tmp && shown(join(this.root, "node_modules")),
      gateway: options.gateway,
    };
  }
}
