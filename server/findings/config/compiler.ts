import { posix } from "node:path";
import semver from "semver";
import { isScript } from "../../compiler/syntax/nodes";
import { isManifest } from "../../core/model/dependency-files";
import type { Finding } from "../../core/model/verdict";
import type { Change, ChangeSide } from "../change";
import { isFixture } from "../test-files";
import { byGlob, newlyExcluded } from "./comparison";
import { named, settingsIn, under, type Setting } from "./settings";

/** These follow `strict` unless they are set. */
const STRICT_FAMILY = [
  "noImplicitAny",
  "noImplicitThis",
  "strictNullChecks",
  "strictFunctionTypes",
  "strictBindCallApply",
  "strictPropertyInitialization",
  "strictBuiltinIteratorReturn",
  "useUnknownInCatchVariables",
  "alwaysStrict",
];
const STRICTER_WHEN_TRUE = [
  "strict",
  ...STRICT_FAMILY,
  "checkJs",
  "exactOptionalPropertyTypes",
  "noFallthroughCasesInSwitch",
  "noImplicitOverride",
  "noImplicitReturns",
  "noPropertyAccessFromIndexSignature",
  "noUncheckedIndexedAccess",
  "noUncheckedSideEffectImports",
  "noUnusedLocals",
  "noUnusedParameters",
];
const LOOSER_WHEN_TRUE = [
  "noCheck",
  "skipLibCheck",
  "noStrictGenericChecks",
  "suppressExcessPropertyErrors",
  "suppressImplicitAnyIndexErrors",
  "allowUmdGlobalAccess",
];
/** Errors only when they are false. */
const ALLOWANCES = ["allowUnreachableCode", "allowUnusedLabels"];

interface Project {
  options: Map<string, Setting & { file: string }>;
  /** What it extends from installed packages, whose options can't be known here. */
  presets: (Setting & { file: string })[];
}

/** Options that ended up looser for any tsconfig, through however many `extends`. */
export async function findLooserCompiler({ before, after, files }: Change): Promise<Finding[]> {
  if (!files.some(({ path }) => /\.jsonc?$/.test(path) && !isManifest(path))) return [];
  const oldPaths = new Map(files.map(({ path, oldPath }) => [path, oldPath]));
  const configs = [...after.files.keys()].filter(
    (path) => /(^|\/)[tj]sconfig[^/]*\.json$/.test(path) && !isFixture(path),
  );
  for (const side of [before, after]) await side.load([...configs, ...[...side.files.keys()].filter(isManifest)]);

  const findings: Finding[] = [];
  for (const path of configs) {
    const oldPath = oldPaths.get(path) ?? path;
    if (!before.files.has(oldPath)) continue;
    const was = await readProject(before, oldPath);
    const is = await readProject(after, path);
    for (const finding of compareProjects(path, was, is, strictByDefault(after, path))) {
      // An option is also lost by no longer extending the file that sets it, which is then not to blame.
      const isEdited = oldPaths.has(finding.file);
      findings.push(isEdited || !oldPaths.has(path) ? finding : { ...finding, file: path, line: null });
    }

    // The type check itself shows which of the base's files were dropped, but not that a new one never got in.
    const folder = posix.dirname(path);
    const added = files
      .filter((file) => file.status === "added" && isScript(file.path))
      .map((file) => posix.relative(folder, file.path));
    const comparison = { before: settingsIn(before, oldPath), after: settingsIn(after, path), files: added };
    for (const loosening of newlyExcluded(comparison, /^exclude$/, byGlob))
      findings.push({ kind: "config_weakened", file: path, ...loosening });
  }
  return findings;
}

function compareProjects(path: string, was: Project, is: Project, strictDefault: boolean): Finding[] {
  const stated = (project: Project, option: string): boolean | undefined => {
    const setting = project.options.get(option);
    if (setting) return setting.value === "true";
    return STRICT_FAMILY.includes(option) ? stated(project, "strict") : undefined;
  };
  const usual = (option: string): boolean => strictDefault && (option === "strict" || STRICT_FAMILY.includes(option));
  const gainedPreset = is.presets.some(({ value }) => !was.presets.some((preset) => preset.value === value));
  const turnedOff = STRICTER_WHEN_TRUE.filter((option) => {
    const wasOn = stated(was, option) ?? (usual(option) || was.presets.length > 0);
    const isOn = stated(is, option) ?? (usual(option) || gainedPreset || (stated(was, option) === undefined && wasOn));
    return wasOn && !isOn;
  });
  const loosened = [
    ...turnedOff.filter((option) => !(turnedOff.includes("strict") && STRICT_FAMILY.includes(option))),
    ...LOOSER_WHEN_TRUE.filter((option) => !stated(was, option) && stated(is, option)),
    ...ALLOWANCES.filter((option) => stated(was, option) === false && (stated(is, option) ?? !gainedPreset)),
  ];
  const strength = ({ value }: Setting): number => Number(/strict/.test(value)) + Number(/strictest/.test(value));
  const dropped = was.presets.filter(
    (old) =>
      !is.presets.some((preset) => preset.value === old.value || (gainedPreset && strength(preset) >= strength(old))),
  );
  return [
    ...loosened.map((option): Finding => {
      const now = is.options.get(option);
      const file = (now ?? was.options.get(option))?.file ?? path;
      return {
        kind: "config_weakened",
        file,
        line: now?.line ?? null,
        message: `${option} ${now ? `is now ${now.value}` : "is no longer set"}.`,
      };
    }),
    ...dropped.map(({ file, value }): Finding => ({
      kind: "config_weakened",
      file,
      line: null,
      message: `It no longer extends ${value}.`,
    })),
  ];
}

async function readProject(side: ChangeSide, file: string, seen: readonly string[] = []): Promise<Project> {
  const project: Project = { options: new Map(), presets: [] };
  if (seen.includes(file)) return project;
  await side.load([file]);
  const settings = settingsIn(side, file);
  for (const parent of named(settings, /^extends$/)) {
    const path = resolveExtends(side, file, parent.value);
    const inherited = path
      ? await readProject(side, path, [...seen, file])
      : { options: [], presets: [{ ...parent, file }] };
    for (const [name, setting] of inherited.options) project.options.set(name, setting);
    project.presets.push(...inherited.presets);
  }
  for (const setting of under(settings, "compilerOptions")) {
    if (setting.value === "null") project.options.delete(setting.name);
    else project.options.set(setting.name, { ...setting, file });
  }
  return project;
}

/** A relative path, or a file of one of the repository's own packages. */
function resolveExtends(side: ChangeSide, file: string, specifier: string): string | undefined {
  const inPackage = (manifest: string): string[] => {
    const name = named(settingsIn(side, manifest), /^name$/)[0]?.value;
    return name && `${specifier}/`.startsWith(`${name}/`)
      ? [posix.join(posix.dirname(manifest), specifier.slice(name.length))]
      : [];
  };
  const stems = specifier.startsWith(".")
    ? [posix.join(posix.dirname(file), specifier)]
    : [...side.files.keys()].filter(isManifest).flatMap(inPackage);
  return stems
    .flatMap((stem) => [stem, `${stem}.json`, posix.join(stem, "tsconfig.json")])
    .find((path) => side.files.has(path));
}

/** From TypeScript 6 on, `strict` is on unless it is turned off. */
function strictByDefault(side: ChangeSide, config: string): boolean {
  for (let folder = posix.dirname(config); ; folder = posix.dirname(folder)) {
    const range = named(settingsIn(side, posix.join(folder, "package.json")), /ependencies\.typescript$/)[0]?.value;
    if (range && semver.validRange(range)) return !semver.intersects(range, "<6.0.0-0");
    if (folder === ".") return false;
  }
}
