import { posix } from "node:path";
import { isDependencyFile, isManifest, isPatch } from "../core/model/dependency-files";
import { isFixture, isTestFile } from "../findings/test-files";
import { readPackages } from "../repository/profile/packages";
import type { ImportGraph } from "./import-graph";
import { innermost, isCode, isInert, isTestSettings, isWithin } from "./paths";
import type { TreeUnderTest } from "./tree-under-test";

/** A test that imports one of these may run any of the code, in another process. */
const STARTS_PROGRAMS =
  /^(node:)?(child_process|worker_threads|cluster)$|^(execa|zx|tinyexec|nano-spawn|cross-spawn|puppeteer(-core)?|selenium-webdriver|(@nuxt\/test-utils|@wdio)\b.*)$/;
export const DRIVES_BROWSER = /^(@playwright\/.*|playwright(-core|\/test)?|cypress)$/;
const CALLS_SERVER = /\b(fetch|axios|supertest|undici|WebSocket|localhost|127\.0\.0\.1|node:(https?|net))\b/;
const IMPORTS_BY_VALUE = /\b(import|require)\(\s*(?!["'][^"']*["']\s*[,)])|import\.meta\.glob|autoload/;
const SHAPES_DATA = /\.(prisma|sql|graphql|gql)$|(^|\/)(\.env[^/]*|migrations?\/.*|[tj]sconfig[^/]*\.json)$/;

/** Which changed files a test could tell something about. Where imports can't say, that is all of them. */
export class Reach {
  private readonly texts = new Map<string, string>();
  private readonly settings: string[];

  private constructor(
    readonly underTest: TreeUnderTest,
    readonly graph: ImportGraph,
    private readonly folders: readonly string[],
    private readonly touchedPaths: readonly string[],
  ) {
    this.settings = [...underTest.files.keys()].filter(isTestSettings);
  }

  /** `touchedPaths` are the files to take as changed. */
  static async of(underTest: TreeUnderTest, touchedPaths = underTest.touchedPaths): Promise<Reach> {
    const { byFolder } = await readPackages(underTest.workspace.clone, underTest.snapshot.base);
    const folders = [...byFolder.keys()].filter((folder) => !isFixture(`${folder}/`));
    return new Reach(underTest, await underTest.importGraph(), folders, touchedPaths);
  }

  /** The changed files that anything which runs in `folder` may depend on. */
  fromFolder(folder: string): string[] {
    const { files } = this.underTest;
    const imported = this.graph.below([...files.keys()].filter((path) => isCode(path) && isWithin(folder, path)));
    return this.touchedPaths.filter((path) => imported.has(path) || (isWithin(folder, path) && !isInert(path)));
  }

  /** The changed files that a test file runs or reads, itself among them. */
  async fromTest(file: string): Promise<string[]> {
    const { graph, underTest } = this;
    const home = this.homeOf(file);
    const own = graph.below([file]);
    const all = graph.below([...own, ...this.settings.filter((path) => isWithin(this.homeOf(path), file))]);
    const texts = await this.read(all);
    const isProduct = (path: string): boolean => !isTestFile(path) && !isInert(path);

    const testSide = [...own].filter((path) => path === file || isTestFile(path));
    const says = (paths: Iterable<string>, words: RegExp): boolean =>
      [...paths].some((path) => words.test(texts.get(path) ?? ""));
    const imports = (names: RegExp): boolean =>
      testSide.some((path) => graph.specifiersOf(path).some((name) => names.test(name)));
    const drivesApp =
      imports(DRIVES_BROWSER) || /\.cy\.\w+$/.test(file) || (own.size === testSide.length && says(own, CALLS_SERVER));
    const isBlind =
      imports(STARTS_PROGRAMS) ||
      says(own, IMPORTS_BY_VALUE) ||
      testSide.some((path) =>
        graph.missingImportsOf(path).some((name) => /(^|\/)(dist|build|lib|out)(\/|$)/.test(name)),
      );
    const unseen = new Set(drivesApp ? this.touchedPaths : isBlind ? this.fromFolder(home) : []);

    const isNamed = (path: string): boolean => {
      const folder = posix.basename(posix.dirname(path));
      // A folder's name counts only as a whole part of a path: any code has the letters of `db` in it somewhere.
      const ends = /^(\.|src|tests?)$/.test(folder) ? [] : ["/", '"', "'", "`"];
      const words = [posix.basename(path), ...ends.flatMap((start) => ends.map((end) => start + folder + end))];
      return [...texts.values()].some((text) => words.some((word) => text.includes(word)));
    };
    // With a lockfile, a manifest that changes alone has changed no package.
    const isInstalled = (path: string): boolean =>
      isDependencyFile(path) &&
      isWithin(isPatch(path) ? this.homeOf(path) : posix.dirname(path), file) &&
      !(isManifest(path) && underTest.snapshot.profile.packageManager.lockfile);
    const isRead = (path: string): boolean =>
      !isInert(path) &&
      (SHAPES_DATA.test(path) ? this.homeOf(path) === home : (!isCode(path) || isFixture(path)) && isNamed(path));
    return this.touchedPaths.filter(
      (path) => all.has(path) || (unseen.has(path) && isProduct(path)) || isInstalled(path) || isRead(path),
    );
  }

  /** The candidate's text of those paths that are code. */
  async read(paths: Iterable<string>): Promise<Map<string, string>> {
    const { workspace, snapshot } = this.underTest;
    const wanted = [...paths].filter(isCode);
    const unread = wanted.filter((path) => !this.texts.has(path));
    const blobs = await workspace.clone.readFiles(snapshot.tree, unread);
    for (const path of unread) this.texts.set(path, blobs.get(path)?.toString() ?? "");
    return new Map(wanted.map((path) => [path, this.texts.get(path) ?? ""]));
  }

  /** The folder of the package that holds a path. */
  homeOf(path: string): string {
    return innermost(this.folders, path) ?? ".";
  }
}
