import { posix } from "node:path";
import { isFixture, isTestFile } from "../findings/test-files";

const CODE = /\.([cm]?[jt]sx?|vue|svelte|astro)$/;
const TOOLING =
  /(^|\/)(\.[^/]+|[^/]+\.config(\.\w+)?\.\w+|gulpfile\.\w+)(\/|$)|(?<!(^|\/)src(\/.*)?)(^|\/)(scripts|tools|bench(marks?)?)\//;
const SIDE_SHOW = /(?<!(^|\/)src(\/.*)?)(^|\/)(docs?|examples?|samples?|demos?|templates?|playgrounds?|website)\//;
const PROSE =
  /\.(md|rst|adoc)$|(^|\/)(LICEN[CS]E|NOTICE|AUTHORS|CODEOWNERS)[\w-]*(\.(txt|mit|apache\d*|bsd))?$|^docs?\/.*\.(png|jpe?g|gif|svg|webp)$/i;
const DOTFILE = /(^|\/)\.(?!env|(babel|swc|mocha)rc)[^/]+(\/|$)/;
const TEST_SETTINGS =
  /(^|\/)((vite|vitest|jest|ava|babel|playwright|cypress)([.-][\w.-]+)?\.(config|workspace|setup)(\.\w+)+|\.(babel|swc|mocha)rc[\w.]*|bunfig\.toml|(global[.-]?|tests?[.-])?setup([.-]?(tests?|jest|vitest|files?))?\.[cm]?[jt]sx?)$/i;

/** Whether `path` is `folder` or lies in it. Both are from the repository's root, and `folder` may be as typed. */
export function isWithin(folder: string, path: string): boolean {
  const tidy = posix.join(".", folder, ".");
  return tidy === "." || `${path}/`.startsWith(`${tidy}/`);
}

/** The innermost of `folders` that holds a path. */
export function innermost(folders: Iterable<string>, path: string): string | undefined {
  const depth = (folder: string): number => (folder === "." ? 0 : folder.length);
  return [...folders].filter((folder) => isWithin(folder, path)).sort((a, b) => depth(b) - depth(a))[0];
}

export const isCode = (path: string): boolean => CODE.test(path);

/** Examples and manuals, which a project doesn't ship. */
export const isSideShow = (path: string): boolean => SIDE_SHOW.test(path);

/** A runner's configuration or set-up file. It acts on tests that never import it. */
export function isTestSettings(path: string): boolean {
  // Among the sources, a bare setup.ts is as likely to be the product's own.
  return (
    TEST_SETTINGS.test(path) && !isFixture(path) && (isTestFile(path) || !/(^|\/)src\/(.*\/)?setup\.\w+$/.test(path))
  );
}

/** The product's own code, as opposed to its tests and the tools around it. */
export function isSource(path: string): boolean {
  return isCode(path) && ![isTestFile, isFixture, isTestSettings].some((is) => is(path)) && !TOOLING.test(path);
}

/** Prose, and the settings of editors, git and CI. No test is taken to depend on one that it doesn't import. */
export function isInert(path: string): boolean {
  return (PROSE.test(path) || DOTFILE.test(path)) && !isTestFile(path) && !isFixture(path);
}

/** Whether a file is inert, and only people read it. */
export const isForPeople = (path: string): boolean => PROSE.test(path) && isInert(path);
