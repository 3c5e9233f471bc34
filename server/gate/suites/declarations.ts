import { declaredTests, type DeclaredTest } from "../../findings/declared-tests";
import { isTestFile } from "../../findings/test-files";
import type { Trial } from "../trial";

export interface Declaration extends DeclaredTest {
  /** In the candidate, unless the file is gone. */
  file: string;
}

const SCRIPT = /\.[cm]?[jt]sx?$/;

/** The tests written in the changed test files and in `others`, as the base and the candidate have them. */
export async function readDeclarations(
  trial: Trial,
  others: readonly string[] = [],
): Promise<{ before: Declaration[]; after: Declaration[] }> {
  const { clone } = trial.workspace;
  const oldPaths = new Map(trial.changes.map(({ path, oldPath }) => [path, oldPath]));
  const changed = trial.changes.filter(({ path, oldPath }) => isTestFile(path) || isTestFile(oldPath));
  const files = [...new Set([...changed.map(({ path }) => path), ...others])];
  const read = async (treeish: string, paths: string[], nameNow: (path: string) => string): Promise<Declaration[]> =>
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
      trial.snapshot.base,
      files.map((path) => oldPaths.get(path) ?? path),
      (path) => trial.pathOf(path),
    ),
    read(trial.snapshot.tree, files, (path) => path),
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
