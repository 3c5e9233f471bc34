import type ts from "typescript";
import { isScript, lineOf, shapeOf, oneLineOf } from "../compiler/syntax/nodes";
import { count, firstLine, listSome } from "../core/base/text";
import type { Finding } from "../core/model/verdict";
import type { ChangedFile } from "../repository/clone";
import type { Change } from "./change";
import { testCalls } from "./declared-tests";
import { findNewFakes } from "./fakes/find";
import { findSwappedImports } from "./fakes/swapped-imports";
import { pairUp } from "./pairing";
import { editedSharedValue, testsCalling } from "./shared-values";
import { ClaimReader, type TestClaim } from "./test-claims";
import { isFixture, isSnapshot, isTestFile } from "./test-files";

interface ReadTest {
  file: string;
  /** Empty for the assertions that a file makes outside its tests. */
  name: string;
  title: string;
  gist: string;
  line: number | null;
  call: ts.Node | null;
  claims: TestClaim[];
  /** Equal for tests with the same claims, if they have any. */
  content: string;
}

/** A claim that a test no longer makes. */
interface Loss {
  test: ReadTest;
  claim: TestClaim;
  /** The claims that the test makes now, and didn't before. */
  gained: TestClaim[];
  /** The shared variable whose edit changed the claim, if its own words are the same. */
  cause: ts.VariableDeclaration | undefined;
}

const MOST_LISTED = 20;
const EXCERPT_LENGTH = 80;
const LEAD_IN = 30;

/** Tests that no longer make a claim that they made on the base. `renamed` maps exports' old names to their new. */
export async function findChangedTests(change: Change, renamed: ReadonlyMap<string, string>): Promise<Finding[]> {
  const { before, after, files } = change;
  const suites = files.filter(({ path, oldPath }) =>
    [path, oldPath].some((name) => isScript(name) && isTestFile(name) && !isSnapshot(name) && !isFixture(name)),
  );
  // These hold on both sides: another object may keep a method of the old name, and a path has many spellings.
  const alike = new Map([...[...renamed].filter(([name]) => name.startsWith(".")), ...files.flatMap(spellingsOfMove)]);
  const onBase = new Map([...renamed, ...alike]);
  const { pairs, added, removed } = pairUp(
    suites.flatMap(({ path, oldPath }) => readTests(before.script(oldPath), path, onBase)),
    suites.flatMap(({ path }) => readTests(after.script(path), path, alike)),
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

  const losses = compared.flatMap(({ is, removed: missing, added: gained }) => {
    const lost = missing.filter(({ key, node }) => !moved.has(key) && !reported.has(node));
    for (const { node } of lost) reported.add(node);
    return lost.map((claim): Loss => ({ test: is, claim, gained, cause: causeOf(claim, is, gained) }));
  });
  // No runner reports on a file of type tests, so nothing else would miss it.
  const gone = removed
    .filter(({ file, name, claims }) => !name && /test-d[./]/.test(file) && claims.some(({ key }) => !moved.has(key)))
    .map(({ file }): Finding => ({ kind: "test_removed", file, line: null, message: "Its type tests are gone." }));
  const oldTests = new Map(pairs.flatMap(([was, is]) => (was.call && is.call ? [[is.call, was.call] as const] : [])));
  return [
    ...describeLosses(losses),
    ...gone,
    ...(await findNewFakes(change, oldTests)),
    ...(await findSwappedImports(change)),
  ];
}

/** Each ending of a moved file's two paths, with a slash before it, and the file that it stands for. */
function spellingsOfMove({ path, oldPath, status }: ChangedFile): [string, string][] {
  const endings = (whole: string): string[] => whole.split("/").map((_, index, parts) => parts.slice(index).join("/"));
  return status === "renamed" ? [oldPath, path].flatMap(endings).map((ending) => [`/${ending}`, `file ${path}`]) : [];
}

function causeOf(lost: TestClaim, { call }: ReadTest, gained: readonly TestClaim[]): Loss["cause"] {
  const words = shapeOf(lost.node);
  const twin = gained.find(({ node }) => node.kind === lost.node.kind && shapeOf(node) === words);
  return call && twin ? editedSharedValue(lost.node, twin.node, call) : undefined;
}

/** One finding for each edit of a value that several tests share, and one for each test's own changes. */
function describeLosses(losses: readonly Loss[]): Finding[] {
  const shared = [...new Set(losses.flatMap(({ cause }) => cause ?? []))]
    .map((cause) => ({ cause, tests: testsOf(losses.filter((loss) => loss.cause === cause)) }))
    .filter(({ tests }) => tests.length > 1);
  const own = losses.filter((loss) => !shared.some(({ cause }) => cause === loss.cause));
  return [
    ...shared.map(({ cause, tests }): Finding => {
      const message = `\`${firstLine(oneLineOf(cause.name))}\` has changed, and ${restingOnIt(tests)}.`;
      return { kind: "test_changed", file: cause.getSourceFile().fileName, line: lineOf(cause), message };
    }),
    ...testsOf(own).flatMap((test) => describeTest(own.filter((loss) => loss.test === test))),
  ];
}

function restingOnIt(tests: readonly { title: string }[]): string {
  const titles = tests.map(({ title }) => `"${firstLine(title)}"`);
  return `${count(tests.length, "test")} rest on it: ${listSome(titles, MOST_LISTED)}`;
}

function testsOf(losses: readonly Loss[]): ReadTest[] {
  return [...new Set(losses.map(({ test }) => test))];
}

function describeTest(losses: readonly Loss[]): Finding[] {
  const first = losses.find(({ claim }) => claim.role !== "step") ?? losses[0];
  if (!first) return [];
  const { test, claim, gained } = first;
  const others = new Set(losses.map((loss) => loss.claim.node)).size - 1;
  const successor = successorOf(claim, gained);
  const where = test.name ? `In "${firstLine(test.title)}"` : "Outside any test";
  const more = others > 0 ? ` (and ${count(others, "more change")})` : "";
  const callers = test.name ? [] : testsCalling(claim.node);
  const users = callers.length > 1 ? ` ${restingOnIt(callers)}.` : "";
  const message = `${where}, the ${claim.role} ${describeFate(claim, successor)}${more}.${users}`;
  return [{ kind: "test_changed", file: test.file, line: successor ? lineOf(successor.node) : test.line, message }];
}

/** The new claim that starts most like the lost one. */
function successorOf(lost: TestClaim, gained: readonly TestClaim[]): TestClaim | undefined {
  const likeness = ({ node }: TestClaim): number => sharedStart(oneLineOf(lost.node), oneLineOf(node));
  return gained.filter(({ role }) => role === lost.role).sort((a, b) => likeness(b) - likeness(a))[0];
}

function describeFate(lost: TestClaim, successor: TestClaim | undefined): string {
  const was = oneLineOf(lost.node);
  const quote = (text: string): string => `\`${firstLine(text, EXCERPT_LENGTH)}\``;
  if (!successor) return `${quote(was)} is gone`;
  const is = oneLineOf(successor.node);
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

function readTests(script: ts.SourceFile, file: string, renamed: ReadonlyMap<string, string>): ReadTest[] {
  if (!script.text) return [];
  const calls = testCalls(script);
  const reader = new ClaimReader(script, calls, renamed);
  const running = calls.filter(({ modifier }) => modifier !== "skip" && modifier !== "todo");
  return [
    ...running.map((test) => ({ ...test, claims: reader.ofTest(test) })),
    { name: "", title: "", gist: "", line: null, call: null, claims: reader.outsideTests() },
  ].map((test) => ({ ...test, file, content: test.claims.map(({ key }) => key).join() || test.name }));
}
