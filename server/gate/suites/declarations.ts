import { declaredTests, type DeclaredTest } from "../../findings/declared-tests";
import { isTestFile } from "../../findings/test-files";
import type { TreeUnderTest } from "../tree-under-test";

export interface WrittenTest extends DeclaredTest {
  /** The file's path in the candidate, or on the base if the file is gone. */
  file: string;
}

const SCRIPT = /\.[cm]?[jt]sx?$/;

/** The tests written in the changed test files and in `others`, as the base and the candidate have them. */
export async function readDeclarations(
  underTest: TreeUnderTest,
  others: readonly string[] = [],
): Promise<{ before: WrittenTest[]; after: WrittenTest[] }> {
  const { clone } = underTest.workspace;
  const oldPaths = new Map(underTest.changes.map(({ path, oldPath }) => [path, oldPath]));
  const changed = underTest.changes.filter(({ path, oldPath }) => isTestFile(path) || isTestFile(oldPath));
  const files = [...new Set([...changed.map(({ path }) => path), ...others])];
  const read = async (treeish: string, paths: string[], nameNow: (path: string) => string): Promise<WrittenTest[]> =>
    [
      ...(await clone.readFiles(
        treeish,
        paths.filter((path) => SCRIPT.test(path)),
      )),
    ].flatMap(([path, bytes]) =>
      declaredTests(path, new TextDecoder().decode(bytes)).map((test) => ({ ...test, file: nameNow(path) })),
    );
  const [before, after] = await Promise.all([
    read(
      underTest.snapshot.base,
      files.map((path) => oldPaths.get(path) ?? path),
      (path) => underTest.pathOf(path),
    ),
    read(underTest.snapshot.tree, files, (path) => path),
  ]);
  return { before, after };
}

/** Whether a declared name, with its placeholders, could have given a reported one. */
export function couldName(declared: string, reported: string): boolean {
  const [first = "", ...rest] = declared.split(/\$\{[^}]*\}|%[sdifjop#$]|\$[\w.#]+/);
  if (rest.length === 0 || !reported.startsWith(first)) return declared === reported;
  let at = first.length;
  for (const part of rest) {
    at = reported.indexOf(part, at);
    if (at === -1) return false;
    at += part.length;
  }
  return reported.endsWith(rest.at(-1) ?? "");
}
