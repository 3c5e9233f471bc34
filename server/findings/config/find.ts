import { posix } from "node:path";
import { isScript, shapeOf } from "../../compiler/syntax/nodes";
import { isManifest } from "../../core/model/dependency-files";
import type { Finding } from "../../core/model/verdict";
import type { Change, ChangeSide } from "../change";
import { isFixture, isTestFile } from "../test-files";
import type { Comparison, Loosening } from "./comparison";
import { findLooserCompiler } from "./compiler";
import { compareLinter } from "./linters";
import { compareTestRunner } from "./runners";
import { checkScripts, compareHoldpointConfig, compareScripts, holdpointChecks, programsOf } from "./scripts";
import { settingsIn, under, type Setting } from "./settings";

interface Tool {
  /** The names of its configuration files. */
  files: RegExp;
  /** Its key in package.json. */
  manifestKey?: string;
  /** Whether it checks anything with no configuration, so that a first file can already loosen it. */
  worksUnconfigured: boolean;
  /** Those of a folder's configuration files that the tool reads, if it passes over some. */
  inForce?: (side: ChangeSide, paths: string[]) => Promise<string[]>;
  compare: (comparison: Comparison) => Loosening[];
}

const TOOLS: Tool[] = [
  {
    files: /^(eslint\.config\.[cm]?[jt]s|\.eslintrc(\.\w+)?|\.eslintignore)$/,
    manifestKey: "eslintConfig",
    worksUnconfigured: false,
    inForce: eslintFilesInForce,
    compare: compareLinter,
  },
  { files: /^(\.oxlintrc\.jsonc?|oxlint\.config\.[cm]?[jt]s)$/, worksUnconfigured: false, compare: compareLinter },
  { files: /^biome\.jsonc?$/, worksUnconfigured: false, compare: compareLinter },
  { files: /^vite(st)?\.(config|workspace)\.([cm]?[jt]s|json)$/, worksUnconfigured: true, compare: compareTestRunner },
  {
    files: /^jest\.config\.([cm]?[jt]s|json)$/,
    manifestKey: "jest",
    worksUnconfigured: true,
    compare: compareTestRunner,
  },
  { files: /^playwright([.-][\w-]+)?\.config\.[cm]?[jt]s$/, worksUnconfigured: false, compare: compareTestRunner },
  { files: /^\.mocharc\.\w+$/, manifestKey: "mocha", worksUnconfigured: true, compare: compareTestRunner },
  { files: /^holdpoint\.json$/, worksUnconfigured: true, compare: compareHoldpointConfig },
  { files: /^$/, manifestKey: "scripts", worksUnconfigured: true, compare: compareScripts },
];

/** Looser options for the compiler, the linter, the test runner or Holdpoint, and changed check scripts. */
export async function findWeakenedConfig(change: Change): Promise<Finding[]> {
  const findings = [...(await findLooserCompiler(change)), ...(await findChangedPrograms(change))];
  for (const tool of TOOLS) {
    const changed = change.files
      .flatMap(({ path, oldPath }) => [path, oldPath])
      .filter((path) => configures(tool, path) && !isFixture(path));
    for (const folder of new Set(changed.map((path) => posix.dirname(path))))
      findings.push(...(await compareFolder(change, tool, folder)));
  }
  return findings;
}

function configures(tool: Tool, path: string): boolean {
  return tool.files.test(posix.basename(path)) || (tool.manifestKey !== undefined && isManifest(path));
}

/** A folder's files are compared together, so that settings may move from one format to another. */
async function compareFolder({ before, after, files }: Change, tool: Tool, folder: string): Promise<Finding[]> {
  const within = (side: ChangeSide, name: string): string[] =>
    [...side.files.keys()].filter((path) => name === "." || path.startsWith(`${name}/`));
  const moved = files.find(
    ({ path, oldPath }) =>
      posix.dirname(path) === folder && configures(tool, oldPath) && within(after, posix.dirname(oldPath)).length === 0,
  );
  const oldFolder = moved ? posix.dirname(moved.oldPath) : folder;
  const remaining = within(after, folder);
  const read = async (side: ChangeSide, name: string): Promise<{ file: string; settings: Setting[] }[]> => {
    const paths = within(side, name).filter((path) => posix.dirname(path) === name && configures(tool, path));
    await side.load(paths);
    return ((await tool.inForce?.(side, paths)) ?? paths)
      .map((file) => ({ file, settings: settingsFor(tool, side, file) }))
      .filter(({ settings }) => settings.length > 0);
  };
  const was = await read(before, oldFolder);
  const is = await read(after, folder);
  const isNewFolder = within(before, oldFolder).length === 0;
  const inherits = [...before.files.keys()].some((path) => tool.files.test(posix.basename(path)));
  if (remaining.length === 0 || isNewFolder || (was.length === 0 && !tool.worksUnconfigured && !inherits)) return [];

  const differs = ({ file }: { file: string }): boolean => before.files.get(file) !== after.files.get(file);
  const file = [...is, ...was].find(differs)?.file;
  if (!file) return [];
  const loosenings =
    is.length === 0 && !tool.worksUnconfigured
      ? [{ line: null, message: "This configuration is gone." }]
      : tool.compare({
          before: was.flatMap(({ settings }) => settings),
          after: is.flatMap(({ settings }) => settings),
          files: remaining.map((path) => posix.relative(folder, path)),
        });
  return loosenings.map((loosening) => ({ kind: "config_weakened", file, ...loosening }));
}

function settingsFor(tool: Tool, side: ChangeSide, path: string): Setting[] {
  const settings = settingsIn(side, path);
  return isManifest(path) ? under(settings, tool.manifestKey ?? "") : settings;
}

/** The gate runs the base's commands, but a file that one of them runs is the candidate's. */
async function findChangedPrograms({ before, after, files }: Change): Promise<Finding[]> {
  const edited = files.filter(({ path, status }) => status === "modified" && !isTestFile(path));
  const owners = [...before.files.keys()].filter(
    (path) =>
      /(^|\/)(package|holdpoint)\.json$/.test(path) &&
      edited.some((file) => !posix.relative(posix.dirname(path), file.path).startsWith("../")),
  );
  await before.load(owners);
  const programs = owners.flatMap((owner) => {
    const settings = settingsIn(before, owner);
    const commands = isManifest(owner) ? checkScripts(under(settings, "scripts")) : holdpointChecks(settings);
    return programsOf(commands).map((program) => posix.join(posix.dirname(owner), program));
  });
  return edited
    .filter(
      ({ path }) =>
        programs.includes(path) && (!isScript(path) || shapeOf(before.script(path)) !== shapeOf(after.script(path))),
    )
    .map(({ path }) => ({
      kind: "config_weakened",
      file: path,
      line: null,
      message: "A check runs this script, and it has changed.",
    }));
}

const FLAT = /(^|\/)eslint\.config\.[cm]?[jt]s$/;
const KEEPS_OLD_FORMAT = /ESLINT_USE_FLAT_CONFIG=["']?false|"eslint":\s*"\D?[1-7]\./;

/** Once a folder, or one above it, has a flat configuration, ESLint reads none of the older files there. */
export async function eslintFilesInForce(side: ChangeSide, paths: string[]): Promise<string[]> {
  const [first] = paths;
  if (!first) return [];
  const above = [...side.files.keys()].filter(
    (path) => (FLAT.test(path) || isManifest(path)) && first.startsWith(path.slice(0, path.lastIndexOf("/") + 1)),
  );
  await side.load(above);
  if (!above.some((path) => FLAT.test(path)) || above.some((path) => KEEPS_OLD_FORMAT.test(side.text(path))))
    return paths;
  // A flat configuration, or a script's flag, may still load an older file by its name.
  const isNamed = (path: string): boolean =>
    !isManifest(path) && above.some((other) => side.text(other).includes(posix.basename(path)));
  return paths.filter((path) => FLAT.test(path) || isNamed(path));
}
