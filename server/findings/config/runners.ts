import { isScript } from "../../compiler/syntax/nodes";
import { isFixture, isTestFile } from "../test-files";
import {
  byGlob,
  byRegExp,
  newlyExcluded,
  newlySet,
  noLongerIncluded,
  noLongerSet,
  numberMoved,
  type Comparison,
  type Loosening,
} from "./comparison";

const hasTestSuffix = (file: string): boolean => /[./](test|spec)\.[cm]?[jt]sx?$/.test(`/${file}`);

/** Vitest, jest, Playwright and mocha. */
export function compareTestRunner(comparison: Comparison): Loosening[] {
  const suites = {
    ...comparison,
    files: comparison.files.filter((file) => isScript(file) && isTestFile(file) && !isFixture(file)),
  };
  const inProject = (names: string): RegExp => new RegExp(`^((projects|workspace)\\.)?(test\\.)?(${names})$`);
  // With several projects, what one leaves out another usually takes.
  const hasProjects = comparison.after.some(({ keys }) => keys.includes("projects"));
  return [
    ...newlyExcluded(suites, hasProjects ? /^(test\.)?exclude$/ : inProject("exclude|ignore|testIgnore"), byGlob),
    ...newlyExcluded(suites, inProject("(test|module)PathIgnorePatterns"), byRegExp),
    ...noLongerIncluded(suites, inProject("include|testMatch|spec"), byGlob, hasTestSuffix),
    ...noLongerIncluded(suites, inProject("testRegex"), byRegExp, hasTestSuffix),
    ...noLongerIncluded(
      { ...suites, files: suites.files.filter(hasTestSuffix) },
      /^(roots|testDir|test\.dir)$/,
      byGlob,
      () => true,
    ),
    ...newlySet(
      comparison,
      inProject(
        "passWithNoTests|dangerouslyIgnoreUnhandledErrors|allowOnly|update|ignoreSnapshots|typecheck\\.ignoreSourceErrors",
      ),
      /^true$/,
    ),
    ...newlySet(comparison, /^updateSnapshots$/, /all|changed/),
    ...newlySet(comparison, inProject("testNamePattern|grep|grepInvert|fgrep"), /./),
    // ts-jest is the only type check that some projects have.
    ...newlySet(comparison, /^(transform|globals)\..*\.diagnostics$/, /^false$/),
    ...newlySet(
      comparison,
      /^(transform|globals)\..*\.(isolatedModules|diagnostics\.(warnOnly|ignoreCodes))$/,
      /^(?!false)/,
    ),
    ...noLongerSet(comparison, inProject("typecheck\\.enabled|expect\\.requireAssertions|forbidOnly"), /^true$/),
    ...numberMoved(comparison, inProject("retry|retries"), "up", 0),
    ...numberMoved(
      comparison,
      /(coverage\.thresholds|coverageThreshold)\.(.*\.)?(lines|branches|functions|statements)$/,
      "down",
      0,
    ),
  ];
}
