import { chmodSync, existsSync } from "node:fs";
import { copyFile, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Clone } from "../project/clone";
import { git, QUIET_CONFIG, splitNul } from "../project/git";
import { UserFacingError } from "../run/errors";
import type { Candidate } from "../run/verdict";
import type { Mount } from "../sandbox/command";
import type { Sandbox } from "../sandbox/sandbox";
import { removeFolder } from "./remove-folder";

// Files hold exactly their blobs' bytes, so what is checked is what is merged, and no filter program runs.
const NO_CONVERSION = "* -text -eol -filter -ident -working-tree-encoding\n";

/** A workspace's files as git sees them. It has its own git directory, and borrows the clone's objects read-only. */
export class Checkout {
  readonly root: string;
  readonly gitDir: string;

  constructor(
    folder: string,
    private readonly clone: Clone,
    private readonly sandbox: Sandbox,
  ) {
    this.root = join(folder, "tree");
    this.gitDir = join(folder, "git");
  }

  get exists(): boolean {
    return existsSync(join(this.root, ".git")) && existsSync(join(this.gitDir, "info", "exclude"));
  }

  /** A command can shut the root to its owner, and then no other could start there to open it again. */
  reopen(): void {
    if (existsSync(this.root)) chmodSync(this.root, 0o755);
  }

  /** For after a failure: one that came of the folder's loss must count against nobody's change. */
  requireWhole(): void {
    if (this.exists) return;
    throw new UserFacingError(
      "environment",
      `The workspace ${this.root} was deleted while in use. No work is lost: try again, and it is rebuilt.`,
    );
  }

  /** What a command needs to change the files, and to read but not change their history. */
  get mounts(): Mount[] {
    return [
      { kind: "write", path: this.root },
      ...[join(this.root, ".git"), this.gitDir, join(this.clone.gitDir, "objects")].map((path): Mount => ({
        kind: "read",
        path,
      })),
    ];
  }

  async create(): Promise<void> {
    for (const path of [this.root, this.gitDir]) await removeFolder(path);
    await mkdir(this.root, { recursive: true });
    const format = await git(this.clone.gitDir, ["rev-parse", "--show-object-format"]);
    // The folder is empty, so this one git command is safe on the host.
    await git(this.root, ["init", "--template=", `--object-format=${format}`, `--separate-git-dir=${this.gitDir}`]);
    await mkdir(join(this.gitDir, "info"), { recursive: true });
    await writeFile(join(this.gitDir, "objects", "info", "alternates"), `${join(this.clone.gitDir, "objects")}\n`);
    await writeFile(join(this.gitDir, "info", "attributes"), NO_CONVERSION);
    await writeFile(join(this.gitDir, "info", "exclude"), "node_modules/\n");
  }

  /**
   * Makes the files exactly `tree`, shown as uncommitted changes on `base`. Everything else goes, ignored files and
   * nested repositories too, except the paths in `keep`. Files that are already right keep their times.
   */
  async reset({ base, tree }: Candidate, keep: readonly string[]): Promise<void> {
    // Only this process uses the folder, so a lock can only be left from a git that was killed.
    await rm(join(this.gitDir, "index.lock"), { force: true });
    await writeFile(join(this.gitDir, "HEAD"), `${base}\n`);
    const shallow = join(this.clone.gitDir, "shallow");
    if (existsSync(shallow)) await copyFile(shallow, join(this.gitDir, "shallow"));

    // Staging `tree` and refreshing tells git which files are right already, so that it rewrites only the others.
    // A command may have left folders that not even their owner can enter.
    const script = `
      base=$1 tree=$2; shift 2
      reset() {
        git read-tree --reset "$tree" && git update-index -q --refresh
        git clean -ffdxq "$@" && git read-tree --reset -u "$tree" && git read-tree --reset "$base"
      }
      reset "$@" || { chmod -Rf u+rwX .; reset "$@"; }`;
    const exclusions = keep.map((path) => `--exclude=/${path.replace(/[\\*?[\] ]/g, "\\$&")}`);
    await this.run(["sh", "-c", script, "sh", base, tree, ...exclusions]);
    if (existsSync(join(this.root, ".gitmodules"))) await this.emptySubmodules(tree);
  }

  /** Git neither cleans nor reports what a command has left in these folders. */
  private async emptySubmodules(tree: string): Promise<void> {
    const folders = [...(await this.clone.listFiles(tree))].filter(([, { mode }]) => mode === "160000");
    if (folders.length > 0)
      await this.run(["sh", "-c", 'rm -rf -- "$@" && mkdir -p -- "$@"', "sh", ...folders.map(([path]) => path)]);
  }

  /** The paths that differ from the base, leaving out what git ignores and nested repositories. */
  async changedPaths(): Promise<string[]> {
    const options = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"];
    const rows = splitNul(await this.run(["git", "status", ...options]));
    return [...new Set(rows.map((row) => row.slice(3)))].filter((path) => !path.endsWith("/"));
  }

  /** The untracked and ignored paths, with a wholly untracked folder as one path. */
  async untrackedPaths(): Promise<string[]> {
    const paths = splitNul(await this.run(["git", "ls-files", "-z", "--others", "--directory"]));
    return paths.map((path) => path.replace(/\/$/, ""));
  }

  private async run(argv: [string, ...string[]]): Promise<string> {
    const config = QUIET_CONFIG.flatMap((setting, index): [string, string][] => {
      const [key = "", value = ""] = setting.split("=");
      return [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ];
    });
    const { exitCode, stdout, output } = await this.sandbox.run(
      {
        argv,
        cwd: this.root,
        mounts: [...this.mounts, { kind: "write", path: this.gitDir }],
        env: {
          GIT_DIR: this.gitDir,
          GIT_WORK_TREE: this.root,
          GIT_CONFIG_COUNT: `${QUIET_CONFIG.length}`,
          ...Object.fromEntries(config),
        },
      },
      { captureStdout: true },
    );
    if (exitCode === 0) return stdout;
    this.requireWhole();
    throw new UserFacingError("environment", `git failed in the workspace: ${output.trim()}`);
  }
}
