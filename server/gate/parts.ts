import { join, posix } from "node:path";
import { digest } from "../compiler/syntax/nodes";
import { UserFacingError } from "../core/base/errors";
import { firstLine } from "../core/base/text";
import { isManifest } from "../core/model/dependency-files";
import type { Profile } from "../core/model/profile";
import { protectedBy } from "../core/model/protected-paths";
import { MIGRATIONS_CHECK } from "../core/model/services";
import { isFixture } from "../findings/test-files";
import { readPackages, type Package, type Packages } from "../repository/profile/packages";
import { profileOfMember, resolveProfile } from "../repository/profile/resolve";
import type { ShellStep } from "../repository/profile/scripts";
import { Workspace } from "../workspace/workspace";
import { knowBase } from "./baseline";
import { flawlessBase, type Baseline } from "./baseline-cache";
import type { GateContext } from "./context";
import { innermost, isInert, isSideShow, isWithin } from "./paths";
import { runStages, type Examination } from "./stages";
import { TreeUnderTest } from "./tree-under-test";
import { RUNS_ELSEWHERE } from "./unchecked/gap";

/** One package, or a whole workspace of them, and what its checks found. */
export interface Examined extends Examination {
  folder: string;
  underTest: TreeUnderTest;
  baseline: Baseline;
}

/** What the project's own commands cover. */
export interface Main {
  underTest: TreeUnderTest;
  steps: Examination["steps"];
  /** The files that the type check covered. Null if it doesn't say. */
  compiled: readonly string[] | null;
  testFiles: readonly string[];
}

/** The packages that a change bears on, and that the project's own commands leave out. */
export class Parts {
  /** Why a package could not be checked, by its folder. */
  readonly refusals = new Map<string, string>();
  private readonly workspaces: Workspace[] = [];
  private readonly folders: string[];

  private constructor(
    private readonly main: Main,
    private readonly before: Packages,
    private readonly after: Packages,
  ) {
    const members = new Set([before.top, ...before.members, ...after.members].map(({ folder }) => folder));
    const real = [...before.byFolder.values(), ...after.byFolder.values()].filter(
      (owner) => members.has(owner.folder) || standsAlone(owner),
    );
    this.folders = [...new Set([main.underTest.snapshot.profile.root, ...real.map(({ folder }) => folder)])];
  }

  static async beside(main: Main): Promise<Parts> {
    const { workspace, snapshot, touchedPaths } = main.underTest;
    const before = await readPackages(workspace.clone, snapshot.base);
    // A manifest that the change has broken is for the checks to complain of.
    const after = touchedPaths.some(isManifest)
      ? await readPackages(workspace.clone, snapshot.tree).catch(() => before)
      : before;
    return new Parts(main, before, after);
  }

  /** The folder of the package that a path belongs to. */
  readonly ownerOf = (path: string): string | undefined => innermost(this.folders, path);

  /** The folders of the other packages that hold these paths, or import them. */
  async affectedBy(paths: readonly string[]): Promise<string[]> {
    const { underTest } = this.main;
    const others = this.folders.filter(
      (folder) => folder !== underTest.snapshot.profile.root && this.after.byFolder.has(folder),
    );
    if (others.length === 0) return [];
    const changed = paths.filter((path) => !isInert(path));
    const importers = [...(await underTest.importGraph()).above(changed)].filter((path) => !isSideShow(path));
    const affected = new Set([...changed, ...importers].map(this.ownerOf));
    return others.filter((folder) => affected.has(folder));
  }

  /** Runs each affected one's own checks, up to the first red one. */
  async examine(ofMain: Baseline): Promise<Examined[]> {
    const { underTest } = this.main;
    const examined: Examined[] = [];
    for (const folder of await this.affectedBy(underTest.touchedPaths)) {
      try {
        examined.push(...(await this.examineOne(folder, ofMain)));
      } catch (error) {
        if (!(error instanceof UserFacingError) || underTest.context.signal?.aborted) throw error;
        this.refusals.set(folder, `${firstLine(error.message, 200)} Mend that, or, ${RUNS_ELSEWHERE}.`);
      }
      if (examined.at(-1)?.outcomes.some(({ fault }) => fault)) break;
    }
    return examined;
  }

  /** Where, and by which commands, to check a package. Null if nothing is left to run there, or nothing can be. */
  async open(folder: string): Promise<{ context: GateContext; isNew: boolean } | null> {
    const { context, snapshot } = this.main.underTest;
    if (protectedBy(snapshot.profile.elsewhere ?? [])(posix.join(folder, "package.json"))) {
      this.refusals.set(folder, "It is checked elsewhere.");
      return null;
    }
    const isNew = !this.before.byFolder.has(folder);
    const isMember = (isNew ? this.after : this.before).members.some((member) => member.folder === folder);
    const own = await this.profileOf(folder, isMember, isNew ? snapshot.tree : snapshot.base);
    // A change can't alter the commands that judge it, but it can bring a package its first tests.
    const test =
      own.test ?? (this.after === this.before ? null : (await this.profileOf(folder, isMember, snapshot.tree)).test);
    const profile = this.withoutCovered({ ...own, test }, folder);
    if (!profile.typecheck && !profile.test) return null;
    if (isNew && !isMember) {
      this.refusals.set(folder, "It is new, so nothing installs its packages yet: run its checks yourself, this once.");
      return null;
    }
    const workspace = isMember ? context.workspace : this.workspaceFor(folder);
    const onProgress = (text: string): void => context.onProgress?.(`${folder}: ${text}`);
    return { context: { ...context, workspace, onProgress, snapshot: { ...snapshot, profile } }, isNew };
  }

  /** Ends what the other packages' checks keep running. Their packages stay installed for the next time. */
  dispose(): void {
    for (const workspace of this.workspaces) workspace.dispose();
  }

  private async examineOne(folder: string, { prepare, regenerated, lockfileRefusal }: Baseline): Promise<Examined[]> {
    const part = await this.open(folder);
    if (!part) return [];
    const underTest = await TreeUnderTest.open(part.context);
    const baseline = part.isNew
      ? { ...flawlessBase(underTest.snapshot.profile), prepare, regenerated, lockfileRefusal }
      : (await knowBase(underTest.context, { whole: true })).baseline;
    const { workspace, snapshot } = this.main.underTest;
    const skipsMigrations = underTest.workspace === workspace || MIGRATIONS_CHECK in snapshot.profile.checks;
    // A base that can't serve stops no run from here. What it leaves unchecked is a finding.
    return [
      {
        ...(await runStages(underTest, { baseline, unfit: null }, { done: null, skipsMigrations })),
        folder,
        underTest,
        baseline,
      },
    ];
  }

  private async profileOf(folder: string, isMember: boolean, commit: string): Promise<Profile> {
    const { workspace, snapshot } = this.main.underTest;
    if (isMember) return profileOfMember(workspace.clone, commit, snapshot.profile, folder);
    const { copy, network, variables, downloadHosts, allowScripts, elsewhere } = snapshot.profile;
    const shared = { copy, network, variables, downloadHosts, allowScripts, elsewhere };
    return resolveProfile(workspace.clone, commit, shared, folder);
  }

  private withoutCovered(profile: Profile, folder: string): Profile {
    const { underTest, steps, compiled, testFiles } = this.main;
    const isOwn = (path: string): boolean => this.ownerOf(path) === folder;
    const runsThere = (list: readonly ShellStep[]): boolean => list.some(({ cwd }) => isOwn(`${cwd}/`));
    const isAbove = ({ cwd }: ShellStep): boolean =>
      profile.root === underTest.snapshot.profile.root && isWithin(cwd, folder);
    const isCompiled = compiled ? compiled.some(isOwn) : steps.types.some(isAbove);
    const isTested = testFiles.some(isOwn);
    // A member's command is missing from the project's only if a person has turned that check off.
    const isOff = (key: "typecheck" | "test"): boolean =>
      profile.root === underTest.snapshot.profile.root && !underTest.snapshot.profile[key];
    return {
      ...profile,
      typecheck: isCompiled || runsThere(steps.types) || isOff("typecheck") ? null : profile.typecheck,
      test: isTested || runsThere(steps.tests) || isOff("test") ? null : profile.test,
      checks: runsThere(steps.checks) ? {} : profile.checks,
    };
  }

  /** A package with its own lockfile gets its own checkout, so that neither install replaces the other. */
  private workspaceFor(folder: string): Workspace {
    const parent = this.main.underTest.workspace;
    const workspace = new Workspace(join(parent.folder, "packages", digest(folder)), parent.clone, parent.machine);
    workspace.waiter = parent.waiter;
    this.workspaces.push(workspace);
    return workspace;
  }
}

/** Whether this is a real package: not a sample that tests read, nor a manifest that only marks a folder's module type. */
function standsAlone({ folder, scripts, dependencies, devDependencies }: Package): boolean {
  const isSample = isFixture(`${folder}/`) || /(^|\/)(tests?|__tests__)\/./.test(folder);
  return !isSample && Object.keys({ ...scripts, ...dependencies, ...devDependencies }).length > 0;
}
