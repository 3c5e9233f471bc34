import ts from "typescript";
import { findAll, lineOf, parseScript } from "../compiler/syntax/nodes";
import type { Finding } from "../core/model/verdict";
import type { Change, ChangeSide } from "./change";
import { declaredTests } from "./declared-tests";
import { pairUp } from "./pairing";
import { isSnapshot } from "./test-files";

interface Snapshot {
  file: string;
  /** The test's name, without the counter after it. */
  test: string;
  value: string;
  line: number | null;
}

/** Stored snapshots with a new value, and those that were deleted from a test that remains. */
export async function findChangedSnapshots({ before, after, files }: Change): Promise<Finding[]> {
  const changed = files.filter(({ path }) => isSnapshot(path));
  const { pairs, removed } = pairUp(
    changed.flatMap(({ path, oldPath }) =>
      snapshotsIn(before, oldPath).map((snapshot) => ({ ...snapshot, file: path })),
    ),
    changed.flatMap(({ path }) => snapshotsIn(after, path)),
    [({ file, test, value }) => [file, test, value], ({ file, test }) => [file, test], ({ value }) => value],
  );
  await after.load(removed.map(({ file }) => suiteOf(file)));
  const plain = (name: string): string => name.replaceAll(" > ", " ");
  const stillDeclared = ({ file, test }: Snapshot): boolean =>
    test !== "" &&
    declaredTests(suiteOf(file), after.text(suiteOf(file))).some(({ name }) => plain(name) === plain(test));
  const finding = ({ file, line, test }: Snapshot, fate: string): Finding => ({
    kind: "test_changed",
    file,
    line,
    message: `The snapshot${test && ` of "${test}"`} ${fate}.`,
  });
  return [
    ...pairs.filter(([was, is]) => was.value !== is.value).map(([, is]) => finding(is, "has changed")),
    ...removed
      .filter(stillDeclared)
      .map((was) => finding({ ...was, line: null }, "was deleted, though the test remains")),
  ];
}

function suiteOf(snapshotFile: string): string {
  return snapshotFile.replace("__snapshots__/", "").replace(/\.(snap|snapshot)$/, "");
}

/** Vitest, jest and node:test all write `exports[name] = value`. Any other file is one snapshot. */
function snapshotsIn(side: ChangeSide, file: string): Snapshot[] {
  const oid = side.files.get(file);
  if (!oid) return [];
  const text = side.text(file);
  if (!/^exports\[|^\/\/ \w+ Snapshot/m.test(text)) return [{ file, test: "", value: text || oid, line: null }];
  return findAll(parseScript("snapshot.js", text), ts.isBinaryExpression).flatMap(({ left, right }) =>
    ts.isElementAccessExpression(left) &&
    ts.isStringLiteralLike(left.argumentExpression) &&
    ts.isStringLiteralLike(right)
      ? [{ file, test: left.argumentExpression.text.replace(/ \d+$/, ""), value: right.text, line: lineOf(left) }]
      : [],
  );
}
