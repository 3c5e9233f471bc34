import { isScript } from "../../compiler/syntax/nodes";
import type { Finding } from "../../core/model/verdict";
import type { Change, ChangeSide } from "../change";
import { pairUp } from "../pairing";
import { isFixture, isTestFile } from "../test-files";
import { isComponent, isTypeScriptComponent, scriptsInComponent } from "./components";
import type { Escape } from "./escape";
import { looseTypes, nonNullAssertions, untypedModules } from "./loose-types";
import { hasTsCheck, suppressions } from "./suppressions";
import { testDetections } from "./test-detection";

/** New suppressions, loose types and questions about being under test. One that only moved, to any file, is not new. */
export function findEscapes(change: Change): Finding[] {
  const { before, after, files } = change;
  const { added } = pairUp(
    files.flatMap(({ path, oldPath }) => escapesIn(before, oldPath).map((escape) => ({ ...escape, file: path }))),
    files.flatMap(({ path }) => escapesIn(after, path).map((escape) => ({ ...escape, file: path }))),
    [
      ({ file, owner, subject }) => [file, owner, subject],
      ({ subject }) => subject,
      ({ file, owner }) => [file, owner],
    ],
    (was, is) => was.what === is.what || (was.what === "@ts-ignore" && is.what === "@ts-expect-error"),
  );
  return [...added.map(({ kind, file, line, message }) => ({ kind, file, line, message })), ...optedOut(change)];
}

function escapesIn(side: ChangeSide, path: string): Escape[] {
  const scripts = isComponent(path) ? scriptsInComponent(path, side.text(path)) : [];
  if (isScript(path)) scripts.push(side.script(path));
  return scripts.flatMap((script) => [
    // A module's declaration holds for the whole program, wherever it is written.
    ...(isFixture(path) ? [] : untypedModules(script)),
    ...(isTestFile(path)
      ? // In a test, @ts-expect-error asserts that something doesn't compile.
        suppressions(script).filter(({ what }) => what !== "@ts-expect-error")
      : [
          ...suppressions(script),
          ...looseTypes(script),
          ...nonNullAssertions(script),
          ...testDetections(script, path),
        ]),
  ]);
}

/** JavaScript and components are type-checked only while they ask for it. */
function optedOut({ before, after, files }: Change): Finding[] {
  return files.flatMap(({ path, oldPath }): Finding[] => {
    const gone = (what: string): Finding[] => [
      { kind: "suppression", file: path, line: null, message: `${what} is gone, so its types may go unchecked.` },
    ];
    if (/\.[cm]?jsx?$/.test(path) && after.files.has(path))
      return hasTsCheck(before.text(oldPath)) && !hasTsCheck(after.text(path)) ? gone("Its @ts-check comment") : [];
    const was = before.text(oldPath);
    const is = after.text(path);
    const isNowJavaScript = isComponent(path) && is.includes("<script") && !isTypeScriptComponent(path, is);
    return isNowJavaScript && isTypeScriptComponent(oldPath, was) ? gone('Its lang="ts"') : [];
  });
}
