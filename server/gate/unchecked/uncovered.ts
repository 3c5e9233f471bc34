import { posix } from "node:path";
import type { Diagnostic } from "../../core/model/verdict";
import { isFixture, isTestFile } from "../../findings/test-files";
import type { ShellStep } from "../../repository/profile/scripts";
import { innermost, isSideShow, isSource, isWithin } from "../paths";
import { isAsset } from "../unresolved";
import { causeOf } from "./causes";
import { RUNS_ELSEWHERE, type Gap } from "./gap";
import type { Survey } from "./survey";

/** The compiler can't find a module, its types, or a name in it. What is imported is then `any`. */
const UNRESOLVED = /^TS(2307|2792|7016|2305|2614|2724)$/;
const RE_EXPORT = /\bexport\s+(?:type\s+)?(?:\*[^"';]*|\{[^}]*\}\s*)from\s*["']([^"']+)/g;
const TYPED = /(?<!\.d)\.[cm]?tsx?$/;
const OTHER_LANGUAGE = /\.(py|go|rs|java|kt|rb|php|cs|exs?|swift)$/;
const OTHER_MANIFEST =
  /(^|\/)(pyproject\.toml|requirements\.txt|setup\.py|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|Gemfile|composer\.json|mix\.exs|Package\.swift|[^/]+\.csproj)$/;
const OTHER_TOOL =
  /\b(pytest|python3?|uv|poetry|tox|go|cargo|mvnw?|gradlew?|dotnet|make|bundle|rspec|composer|phpunit|mix|swift)\b/;

/** Changed sources that use a module which doesn't resolve, themselves or through a file that they import. */
export async function gapsOfImports(
  { underTest, reach, around }: Survey,
  errors: readonly Diagnostic[],
): Promise<Gap[]> {
  const { graph } = reach;
  const unresolved = errors.flatMap(({ file, line, code, message }) => {
    const module = /'"?([^'"]+)"?'/.exec(message)?.[1];
    return file && module && UNRESOLVED.test(code) && !isAsset(module) ? [{ file, line, module }] : [];
  });
  if (unresolved.length === 0) return [];
  const sources = underTest.touchedPaths.filter(isSource);
  const texts = await reach.read(graph.below(sources));
  return sources.flatMap((changed) => {
    const near = new Set([changed, ...graph.importsOf(changed)]);
    for (const file of near)
      for (const [, module = ""] of texts.get(file)?.matchAll(RE_EXPORT) ?? [])
        for (const next of graph.resolve(module, file)) near.add(next);
    return unresolved
      .filter(({ file }) => near.has(file))
      .map(({ file, line, module }): Gap => {
        const path = module.startsWith(".") ? posix.join(posix.dirname(file), module) : module;
        const isAbsent = around.submodules.some((folder) => isWithin(folder, path));
        const remedy = isAbsent
          ? causeOf({ said: "", folder: ".", missing: [path] }, around)
          : `The import of \`${path}\` doesn't resolve, on the base either: install it, or add what generates it as a prepare command, in Settings or holdpoint.json.`;
        const fate = "got `any` in place of imported types";
        return { subject: changed, fate, cause: remedy, changed: [changed], line: file === changed ? line : null };
      });
  });
}

/** What the checks of all the packages have looked at. */
export interface Covered {
  /** The packages in which, or over which, a type check or a test ran. */
  folders: ReadonlySet<string>;
  /** The packages that have a type check. */
  typed: ReadonlySet<string>;
  /** The packages whose checker or runner doesn't say which files it saw. */
  trusted: ReadonlySet<string>;
  compiled: ReadonlySet<string>;
  /** All that passing tests import. */
  tested: ReadonlySet<string>;
  steps: readonly ShellStep[];
}

/** Changed code that no compiler and no test has seen, and the rest of what they haven't, which is only told. */
export function gapsOfCoverage(
  { underTest }: Survey,
  covered: Covered,
  ownerOf: (path: string) => string | undefined,
): { gaps: Gap[]; unseen: string[] } {
  const foreign = [...underTest.files.keys()]
    .filter((path) => OTHER_MANIFEST.test(path))
    .map((path) => posix.dirname(path));
  const gaps: Gap[] = [];
  const unseen: string[] = [];
  for (const { path } of underTest.changes.filter(({ status }) => status !== "deleted")) {
    if (covered.compiled.has(path) || covered.tested.has(path)) continue;
    const isForeign = OTHER_LANGUAGE.test(path) && !isTestFile(path) && !isFixture(path);
    if (!isForeign && !isSource(path)) continue;
    const owner = isForeign ? innermost(foreign, path) : ownerOf(path);
    const gap = { subject: path, fate: "met no compiler and no test", changed: [path], path };
    const isNamed = ({ cwd, text }: ShellStep): boolean =>
      owner !== undefined && (owner === "." ? OTHER_TOOL.test(text) : isWithin(owner, cwd) || text.includes(owner));

    if (isForeign ? covered.steps.some(isNamed) : covered.trusted.has(owner ?? "")) continue;
    if (isSideShow(path) || (isForeign && owner === undefined)) unseen.push(path);
    else if (isForeign || !covered.folders.has(owner ?? "")) {
      const place = owner ?? path.split("/")[0];
      const cause = `No check covers \`${place}\`: add its commands in Settings or holdpoint.json, or, ${RUNS_ELSEWHERE}.`;
      gaps.push({ ...gap, cause });
    } else if (TYPED.test(path) && covered.typed.has(owner ?? "")) {
      gaps.push({
        ...gap,
        cause: "The type check leaves it out, and no passing test imports it: add it to the tsconfig, or test it.",
      });
    } else unseen.push(path);
  }
  return { gaps, unseen };
}
