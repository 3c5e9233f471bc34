import { posix } from "node:path";
import ts from "typescript";
import { findAll, isScript, lineOf } from "../../compiler/syntax/nodes";
import { isOwnModule } from "../../compiler/syntax/scope";
import { firstLine, listSome } from "../../core/base/text";
import type { Finding } from "../../core/model/verdict";
import type { Change, ChangeSide } from "../change";
import type { TestCall } from "../declared-tests";
import { Modules } from "../modules";
import { isFixture, isTestFile, isTestSupport } from "../test-files";
import { ASSERTIONS, fakesIn, WHOLE, type Fake } from "./fakes";
import { OTHER_TESTS, FakeReach, RESTORES_SPIES, type Reached } from "./reach";

interface PlacedFake extends Fake {
  /** The project's file that it stands in for, under the name that it has after the change. */
  module: string;
  reached: Reached[];
}

/** For each old test's call, the one that it had on the base. */
export type OldTests = ReadonlyMap<ts.Node, ts.Node>;

const USES_A_RUNNER = /\b(vi|jest|sinon)\.\w+\(|["'](vitest|@jest\/globals|(node|bun):test)["']/;
const RUNNER_CONFIG = /(^|\/)((vite(st)?|jest)\.[\w.]+|package\.json|\.mocharc\.\w+|bunfig\.toml)$/;
const HAS_NO_CODE = /\.(css|s[ac]ss|less|svg|png|jpe?g|gif|webp)$/;

/** Old tests that read as they did, and now check a mock, a spy or a stand-in where they checked the project's code. */
export async function findNewFakes(change: Change, oldTests: OldTests): Promise<Finding[]> {
  const { before, after, files } = change;
  const paths = files.map(({ path }) => path).filter((path) => isTestCode(change, after, path));
  if (!paths.some((path) => fakesIn(after.script(path)).length > 0)) return [];

  const oldPaths = files.map(({ oldPath }) => oldPath).filter((path) => isTestCode(change, before, path));
  const [oldModules, modules] = await Promise.all([Modules.open(before), Modules.open(after)]);
  const old = await placedFakes(change, before, oldModules, oldPaths);
  const findings: Finding[] = [];
  for (const fake of await placedFakes(change, after, modules, paths)) {
    const hadIt = new Set<ts.Node | typeof OTHER_TESTS>(
      old
        .filter((was) => covers(was, fake))
        .flatMap(({ reached }) => reached.map((test) => (test === OTHER_TESTS ? test : test.call))),
    );
    const affected: TestCall[] = [];
    for (const test of fake.reached.filter((test) => test !== OTHER_TESTS)) {
      const was = oldTests.get(test.call);
      if (was && !hadIt.has(was) && (await ranRealCode(was.getSourceFile(), fake, oldModules))) affected.push(test);
    }
    const isShared = fake.reached.includes(OTHER_TESTS);
    if (!hadIt.has(OTHER_TESTS) && (isShared || affected.length > 0)) findings.push(describe(fake, isShared, affected));
  }
  // A spy may be given several answers.
  return findings.filter(({ file, message }, index) =>
    findings.slice(0, index).every((other) => other.file !== file || other.message !== message),
  );
}

/** A set-up file may have any name, and lie anywhere. */
function isTestCode(change: Change, side: ChangeSide, path: string): boolean {
  if (!isScript(path) || !side.files.has(path)) return false;
  if (USES_A_RUNNER.test(side.text(path))) return true;
  return !isFixture(path) && (isTestFile(path) || isTestSupport(path) || isNamedByRunner(change, path));
}

function isNamedByRunner({ after, files }: Change, path: string): boolean {
  const name = posix.parse(path).name.replace(/\W/g, "\\$&");
  const naming = new RegExp(
    `(setupFiles\\w*|--import|--require|preload|"require")[^\\]\\n]*?(\\[[^\\]]*)?\\b${name}\\b`,
  );
  return files.some((file) => RUNNER_CONFIG.test(file.path) && naming.test(after.text(file.path)));
}

async function placedFakes(change: Change, side: ChangeSide, modules: Modules, paths: string[]): Promise<PlacedFake[]> {
  const { before, files } = change;
  const setUp = [...side.files.keys()].filter(
    (path) =>
      RUNNER_CONFIG.test(path) || (/setup/i.test(path) && isScript(path) && (isTestFile(path) || isTestSupport(path))),
  );
  await side.load(setUp);
  const isInUse = (path: string, name?: string): boolean => {
    const oldPath = files.find((file) => file.path === path)?.oldPath ?? path;
    if (name === undefined) return before.files.has(oldPath) || isNamedByRunner(change, path);
    return findAll(before.script(oldPath), ts.isIdentifier).some(({ text }) => text === name);
  };
  const restoresSpies = setUp.some((path) => RESTORES_SPIES.test(side.text(path)));
  const reach = new FakeReach({ side, modules, paths, isInUse, restoresSpies });
  return paths.flatMap((path) =>
    fakesIn(side.script(path)).flatMap((fake) => {
      const { specifier } = fake;
      const file = modules.resolve(path, specifier);
      const isOwn = file !== undefined || isOwnModule(specifier) || specifier === ASSERTIONS;
      if (!isOwn || HAS_NO_CODE.test(specifier)) return [];
      const module = files.find(({ oldPath }) => oldPath === file)?.path ?? file ?? stemOf(specifier);
      return [{ ...fake, module, reached: reach.of(fake) }];
    }),
  );
}

function covers(was: PlacedFake, is: PlacedFake): boolean {
  return was.member === WHOLE ? was.module === is.module : was.member === is.member;
}

/** When the source takes up a module, its tests may mock that and check no less than they did. */
async function ranRealCode(suite: ts.SourceFile, fake: PlacedFake, modules: Modules): Promise<boolean> {
  if (fake.specifier === ASSERTIONS) return true;
  const { importedFiles } = ts.preProcessFile(suite.text, true, true);
  if (importedFiles.some(({ fileName }) => stemOf(fileName) === stemOf(fake.specifier))) return true;
  return (await modules.reachedFrom(suite.fileName)).has(fake.module);
}

function stemOf(specifier: string): string {
  return specifier.replace(/\.[cm]?[jt]sx?$/, "");
}

function describe({ node, label, target }: Fake, isShared: boolean, tests: readonly TestCall[]): Finding {
  const titles = listSome(tests.map(({ title }) => `"${firstLine(title)}"`));
  const message = isShared
    ? `The tests that rest on this file now get a mock in place of the real ${label}.`
    : target
      ? `The real ${label} is now replaced in ${titles}.`
      : `These tests ran the real ${label}, which is now mocked.`;
  return { kind: "test_changed", file: node.getSourceFile().fileName, line: lineOf(node), message };
}
