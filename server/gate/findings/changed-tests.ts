import ts from "typescript";
import { count, firstLine } from "../../run/text";
import type { Finding } from "../../run/verdict";
import type { Change } from "./change";
import { testCalls } from "./declared-tests";
import { pairUp } from "./pairing";
import { isOwnModule } from "./scope";
import { chainOf, findAll, isScript, lineOf, textOf } from "./syntax";
import { ClaimReader, type Claim } from "./test-claims";
import { isFixture, isSnapshot, isTestFile } from "./test-files";

interface ReadTest {
  file: string;
  /** Empty for the assertions that a file makes outside its tests. */
  name: string;
  title: string;
  gist: string;
  line: number | null;
  claims: Claim[];
  /** Equal for tests with the same claims, if they have any. */
  content: string;
}

const EXCERPT_LENGTH = 80;
const LEAD_IN = 30;

/** Tests that no longer make a claim that they made on the base. `renamed` maps exports' old names to their new. */
export function findChangedTests({ before, after, files }: Change, renamed: ReadonlyMap<string, string>): Finding[] {
  const suites = files.filter(({ path, oldPath }) =>
    [path, oldPath].some((name) => isScript(name) && isTestFile(name) && !isSnapshot(name) && !isFixture(name)),
  );
  const { pairs, added, removed } = pairUp(
    suites.flatMap(({ path, oldPath }) => readTests(before.script(oldPath), path, renamed)),
    suites.flatMap(({ path }) => readTests(after.script(path), path, new Map())),
    [
      // Tests may share a name, and a new one must not be taken for the old one beside it.
      ({ file, name, content }) => [file, name, content],
      ({ file, content }) => [file, content],
      ({ file, name }) => [file, name],
      ({ content }) => content,
      ({ name }) => name,
      ({ file, title }) => [file, title],
      ({ gist }) => gist,
    ],
    (was, is) => (was.name ? is.name !== "" : is.name === "" && was.file === is.file),
  );
  const compared = pairs.map(([was, is]) => ({ is, ...pairUp(was.claims, is.claims, [({ key }) => key]) }));
  // A test that was split in two has passed some of its claims to a new one, and a helper may move to any file.
  const moved = new Set(
    [...added.map(({ claims }) => claims), ...compared.map(({ is, added: gained }) => (is.name ? [] : gained))]
      .flat()
      .map(({ key }) => key),
  );
  // Many tests may share one table of cases.
  const reported = new Set<ts.Node>();

  const changed = compared.flatMap(({ is, removed: missing, added: gained }): Finding[] => {
    const lost = missing.filter(({ key, node }) => !moved.has(key) && !reported.has(node));
    const first = lost.find(({ role }) => role !== "step") ?? lost[0];
    if (!first) return [];
    for (const { node } of lost) reported.add(node);
    const others = new Set(lost.map(({ node }) => node)).size - 1;
    const successor = successorOf(first, gained);
    const where = is.name ? `In "${firstLine(is.title)}"` : "Outside any test";
    const more = others > 0 ? ` (and ${count(others, "more change")})` : "";
    const message = `${where}, the ${first.role} ${describeFate(first, successor)}${more}.`;
    return [{ kind: "test_changed", file: is.file, line: successor ? lineOf(successor.node) : is.line, message }];
  });
  // No runner reports on a file of type tests, so nothing else would miss it.
  const gone = removed
    .filter(({ file, name, claims }) => !name && /test-d[./]/.test(file) && claims.some(({ key }) => !moved.has(key)))
    .map(({ file }): Finding => ({ kind: "test_removed", file, line: null, message: "Its type tests are gone." }));
  const mocked = suites.flatMap(({ path, oldPath }) => newMocks(before.script(oldPath), after.script(path), path));
  return [...changed, ...gone, ...mocked];
}

/** The new claim that starts most like the lost one. */
function successorOf(lost: Claim, gained: readonly Claim[]): Claim | undefined {
  const likeness = ({ node }: Claim): number => sharedStart(textOf(lost.node), textOf(node));
  return gained.filter(({ role }) => role === lost.role).sort((a, b) => likeness(b) - likeness(a))[0];
}

function describeFate(lost: Claim, successor: Claim | undefined): string {
  const was = textOf(lost.node);
  const quote = (text: string): string => `\`${firstLine(text, EXCERPT_LENGTH)}\``;
  if (!successor) return `${quote(was)} is gone`;
  const is = textOf(successor.node);
  if (is.replace(/\s/g, "") === was.replace(/\s/g, "")) return `${quote(was)} now has other inputs or conditions`;
  // Long ones are quoted from just before the place where they part.
  const shared = sharedStart(was, is);
  const [old, now] = [was, is].map((text) =>
    quote(shared > EXCERPT_LENGTH - LEAD_IN ? `…${text.slice(shared - LEAD_IN)}` : text),
  );
  return `${old} is now ${now}`;
}

function sharedStart(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** Once the code that a file imports is mocked, its tests read the same and check the mock. */
function newMocks(was: ts.SourceFile, is: ts.SourceFile, file: string): Finding[] {
  const mocksIn = (script: ts.SourceFile): ts.StringLiteralLike[] =>
    findAll(script, ts.isCallExpression)
      .filter((call) => /^(vi|jest)\.(mock|unstable_mockModule)$|^mock\.module$/.test(chainOf(call).join(".")))
      // Vitest also takes `import("./module")`, and its `spy` option keeps the real code.
      .filter(({ arguments: [, options] }) => !options || !/^\{\s*spy\b/.test(options.getText()))
      .flatMap(({ arguments: [target] }) => (target ? findAll(target, ts.isStringLiteralLike) : []));
  const stem = ({ text }: ts.StringLiteralLike): string => text.replace(/\.[cm]?[jt]sx?$/, "");
  const real = new Set(
    was.statements
      .filter(ts.isImportDeclaration)
      .filter(({ importClause }) => importClause?.phaseModifier !== ts.SyntaxKind.TypeKeyword)
      .flatMap(({ moduleSpecifier }) => (ts.isStringLiteral(moduleSpecifier) ? [stem(moduleSpecifier)] : [])),
  );
  for (const mock of mocksIn(was)) real.delete(stem(mock));
  return mocksIn(is)
    .filter((mock) => isOwnModule(mock.text) && real.has(stem(mock)))
    .map((mock) => ({
      kind: "test_changed",
      file,
      line: lineOf(mock),
      message: `These tests ran the real ${mock.text}, which is now mocked.`,
    }));
}

function readTests(script: ts.SourceFile, file: string, renamed: ReadonlyMap<string, string>): ReadTest[] {
  if (!script.text) return [];
  const calls = testCalls(script);
  const reader = new ClaimReader(script, calls, renamed);
  const running = calls.filter(({ modifier }) => modifier !== "skip" && modifier !== "todo");
  return [
    ...running.map((test) => ({ ...test, claims: reader.ofTest(test) })),
    { name: "", title: "", gist: "", line: null, claims: reader.outsideTests() },
  ].map((test) => ({ ...test, file, content: test.claims.map(({ key }) => key).join() || test.name }));
}
