import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { quoteWord } from "../core/base/shell";
import { isDependencyFile, isManifest } from "../core/model/dependency-files";
import type { FileContent } from "../repository/clone";
import { Conversion } from "../repository/forms/conversion";
import { blobOid } from "../repository/known-objects";
import { describeStep, howItEnded } from "./checks/command";
import type { GateContext } from "./context";
import { cleanLines, excerpt } from "./output";
import { isWithin } from "./paths";
import { TreeUnderTest } from "./tree-under-test";

/** A shell command may be 128 KB long. */
const FILES_AT_ONCE = 300;
const TIMEOUT_MS = 5 * 60_000;

export interface Formatting {
  /** The files that came out different. */
  files: Map<string, FileContent>;
  /** What the formatter said if it failed. A syntax error does that, and is the gate's to judge. */
  problem: string | null;
}

/** What the project's formatter makes of the changed files. It may leave any files checked out. */
export async function formatChange(context: GateContext): Promise<Formatting> {
  const underTest = await TreeUnderTest.open(context);
  const changes = underTest.changes.filter(
    // Another byte in a lockfile or in an install's settings would need another approval.
    ({ path }) => underTest.files.get(path)?.mode.startsWith("100") && (isManifest(path) || !isDependencyFile(path)),
  );
  underTest.announce("Formatting the changed files");
  const formatting = await format(
    underTest,
    changes.map(({ path }) => path),
  );

  // The team doesn't hold a file to the formatter if it was unformatted before, and its whole text would bury the change.
  const old = changes.filter(({ path, status }) => status !== "added" && formatting.files.has(path));
  if (old.length > 0) {
    const base = await TreeUnderTest.open({
      ...context,
      snapshot: { ...context.snapshot, tree: context.snapshot.base },
    });
    const untidy = await format(
      base,
      old.map(({ oldPath }) => oldPath),
    );
    for (const { oldPath, path } of old) if (untidy.files.has(oldPath)) formatting.files.delete(path);
  }
  return formatting;
}

async function format(underTest: TreeUnderTest, wanted: readonly string[]): Promise<Formatting> {
  const { workspace, snapshot, context } = underTest;
  let problem: string | null = null;
  await underTest.load();
  const conversion = await Conversion.of(workspace.clone, snapshot.tree, wanted);
  // A formatter takes every file for UTF-8, and would destroy what is not.
  const paths = wanted.filter(
    (path) => !conversion.filterOf(path) && !conversion.encodingOf(path) && isUtf8File(underTest, path),
  );
  for (const step of await underTest.steps(snapshot.profile.format ?? null)) {
    // With "./", no name can pass for a flag.
    const names = paths.filter((path) => isWithin(step.cwd, path)).map((path) => `./${posix.relative(step.cwd, path)}`);
    while (names.length > 0) {
      // A command that is not one plain call takes no file names, and runs once.
      const takesNames = step.words.length > 0;
      const batch = names.splice(0, takesNames ? FILES_AT_ONCE : names.length);
      const files = takesNames ? batch : [];
      const options = { cwd: step.cwd, signal: context.signal, timeoutMs: TIMEOUT_MS };
      const result = await workspace.exec([step.text, ...files.map(quoteWord)].join(" "), options);
      if (result.exitCode === 0) continue;
      const output = excerpt(cleanLines(result.output, workspace.root), 10);
      problem ??= [`${describeStep(step)} ${howItEnded(result)}.`, ...output].join("\n");
    }
  }
  // A command may format the whole repository. Only the changed files are taken back.
  const rewritten = (await underTest.rewrittenFiles()).filter((path) => paths.includes(path));
  const files = rewritten.flatMap((path): [string, FileContent][] => {
    const content = workspace.files.content(path);
    return content ? [[path, content]] : [];
  });
  // Line endings that git would take out again are no difference.
  const stored = [...(await conversion.stored(snapshot.base, new Map(files)))].filter(
    ([path, { bytes }]) => blobOid(bytes, snapshot.base) !== underTest.files.get(path)?.oid,
  );
  return { files: new Map(stored), problem };
}

function isUtf8File({ workspace }: TreeUnderTest, path: string): boolean {
  const bytes = workspace.files.content(path)?.bytes;
  return bytes !== undefined && isUtf8(bytes) && !bytes.includes(0);
}
