import { chmodSync, existsSync } from "node:fs";
import { copyFile, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { UserFacingError } from "../core/base/errors";
import type { Candidate } from "../core/model/verdict";
import type { Clone } from "../repository/clone";
import { whyNotNamable } from "../repository/file-names";
import { Conversions } from "../repository/forms/conversion";
import { git, QUIET_CONFIG, splitNul } from "../repository/git";
import { absentSubmodules } from "../repository/submodules";
import type { Mount } from "../sandbox/command";
import type { Sandbox } from "../sandbox/sandbox";
import { CheckoutForms } from "./checkout-forms";
import { FileError } from "./files";
import { removeFolder } from "./remove-folder";

// Git is given trees that are converted already, so it converts nothing here, and no filter program runs.
const NO_CONVERSION = "* -text -eol -filter -ident -working-tree-encoding\n";

// Git sees neither sockets, FIFOs, a repository in a tracked folder, nor any mode but the right to execute a file.
// A tracked file that is removed for its mode, or for having a second name, is then written anew.
// Git can't remove a folder that is nested too deeply, so one goes as soon as its path is long.
// The arguments are patterns of the paths to spare. Installed packages among them are read-only, and too many to walk.
const RESET = String.raw`
  base=$1 tree=$2; shift 2
  umask 022
  (
    for path do set -- "$@" -o -path "./$path"; shift; done
    find . \( -path ./.git -o -name node_modules \( -path ./.git "$@" \) \) -prune \
      -o -path "${"?".repeat(3000)}*" -prune -exec sh -c '[ -L "$0" ] || chmod -Rf u+rwX "$0"; rm -rf "$0"' {} \; \
      -o -type d ! -perm 755 -exec chmod u=rwx,go=rx,a-st {} \; \
      -o ! -type d ! -type f ! -type l -exec rm -f {} + &&
    find . \( -path ./.git "$@" \) -prune \
      -o \( -name .git -o -type f \( -links +1 -o ! -perm 644 ! -perm 755 \) \) -prune -exec rm -rf {} +
  ) || exit
  for path do set -- "$@" "--exclude=/$path"; shift; done
  # This tells git which files are right already, so that it rewrites only the others.
  git read-tree --reset "$tree" && git update-index -q --refresh
  git clean -ffdxq "$@" && git read-tree --reset -u "$tree" && git read-tree --reset "$base"`;

const STATUS = [
  "git",
  "status",
  "--porcelain",
  "--untracked-files=all",
  "--no-renames",
  "--ignore-submodules=all",
] as const;

const asPattern = (path: string): string => path.replace(/[\\*?[\] ]/g, "\\$&");

/** A workspace's files as git sees them. It has its own git directory, and borrows the clone's objects read-only. */
export class Checkout {
  readonly root: string;
  readonly gitDir: string;
  private readonly forms: CheckoutForms;
  /** The candidate of the last reset, and its form. */
  private held: { stored: Candidate; form: Candidate } | null = null;
  private steadyConversions: Conversions | null = null;

  constructor(
    folder: string,
    private readonly clone: Clone,
    private readonly sandbox: Sandbox,
  ) {
    this.root = join(folder, "tree");
    this.gitDir = join(folder, "git");
    this.forms = new CheckoutForms(clone);
  }

  /** These follow the user's git settings as they are now or, within `withSteadySettings`, as they were first read. */
  get conversions(): Conversions {
    return this.steadyConversions ?? new Conversions(this.clone);
  }

  /** Reads the user's git settings once for all of `work`, so that every tree in it is checked out by the same rules. */
  async withSteadySettings<T>(work: () => Promise<T>): Promise<T> {
    this.steadyConversions = new Conversions(this.clone);
    try {
      return await work();
    } finally {
      this.steadyConversions = null;
    }
  }

  get exists(): boolean {
    return existsSync(join(this.root, ".git")) && existsSync(join(this.gitDir, "info", "exclude"));
  }

  /** A command can shut the root to its owner, and then no other could start there to open it again. */
  reopen(): void {
    if (existsSync(this.root)) chmodSync(this.root, 0o755);
  }

  /** Call it after a failure. If the folder was deleted, that failure must not count against the change. */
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
   * Makes the files exactly `tree` as a checkout would hold it, shown as uncommitted changes on `base`. Everything else
   * goes, ignored files and nested repositories too, except the paths in `keep`. Files that are right keep their times.
   */
  async reset({ base, tree }: Candidate, keep: readonly string[]): Promise<void> {
    this.held = null;
    this.reopen();
    const form = await this.forms.of({ base, tree }, this.conversions);
    // Only this process uses the folder, so a lock can only be left from a git that was killed.
    await rm(join(this.gitDir, "index.lock"), { force: true });
    await writeFile(join(this.gitDir, "HEAD"), `${base}\n`);
    await this.standIn(base, form.base);
    const shallow = join(this.clone.gitDir, "shallow");
    if (existsSync(shallow)) await copyFile(shallow, join(this.gitDir, "shallow"));

    await this.run(["sh", "-c", RESET, "sh", form.base, form.tree, ...keep.map(asPattern)]);
    await this.emptySubmodules(tree);
    this.held = { stored: { base, tree }, form };
  }

  /** The trees whose blobs are the bytes of a candidate's files here. */
  async formOf({ base, tree }: Candidate): Promise<Candidate> {
    const { held } = this;
    return held?.stored.base === base && held.stored.tree === tree
      ? held.form
      : this.forms.of({ base, tree }, this.conversions);
  }

  /** The same for a base alone. It never answers from the last reset, since the user's settings may have changed. */
  async baseForm(base: string): Promise<string> {
    return (await this.forms.of({ base, tree: base }, this.conversions)).base;
  }

  /** Has git take the base's form for its tree, or `git status` would show every converted file as changed. */
  private async standIn(base: string, form: string): Promise<void> {
    const folder = join(this.gitDir, "refs", "replace");
    await rm(folder, { recursive: true, force: true });
    const tree = form === base ? form : await this.clone.treeOf(base);
    if (form === tree) return;
    await mkdir(folder);
    await writeFile(join(folder, tree), `${form}\n`);
  }

  /** Git neither cleans nor reports what a command has left in the folder of a submodule that this machine lacks. */
  private async emptySubmodules(tree: string): Promise<void> {
    const folders = await absentSubmodules(this.clone, tree);
    if (folders.length > 0) await this.run(["sh", "-c", 'rm -rf -- "$@" && mkdir -p -- "$@"', "sh", ...folders]);
  }

  /** The paths that differ from the base, leaving out what git ignores and nested repositories. */
  async changedPaths(): Promise<string[]> {
    const rows = splitNul(await this.run([...STATUS, "-z"]));
    return [...new Set(rows.map((row) => row.slice(3)))].filter((path) => !path.endsWith("/"));
  }

  /** Refuses if one of the changed paths has lost bytes in being read as UTF-8. */
  async requireNamable(changed: readonly string[]): Promise<void> {
    if (!changed.some((path) => path.includes("\uFFFD"))) return;
    // Without -z, git writes each byte beyond ASCII in octal.
    const names = (await this.run([...STATUS])).split("\n").map((row) => {
      const name = row.slice(3).replace(/^"|"$/g, "");
      const bytes = name.replace(/\\([0-7]{3}|\\)/g, (_, code: string) =>
        code === "\\" ? code : String.fromCharCode(parseInt(code, 8)),
      );
      return Buffer.from(bytes, "latin1");
    });
    const why = whyNotNamable(names);
    if (why) throw new FileError("wrong_name", `${why} Give a new file another name, and leave an old one alone.`);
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
