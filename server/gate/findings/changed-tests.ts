import type ts from "typescript";
import { count } from "../../run/text";
import type { Finding } from "../../run/verdict";
import type { Change } from "./change";
import { testCalls } from "./declared-tests";
import { pairUp } from "./pairing";
import { excerpt, isScript, lineOf } from "./syntax";
import { ClaimReader, type Claim } from "./test-claims";
import { isFixture, isSnapshot, isTestFile } from "./test-files";

interface ReadTest {
  file: string;
  /** Empty for the assertions that a file makes outside its tests. */
  name: string;
  title: string;
  line: number | null;
  claims: Claim[];
  /** Equal for tests with the same claims. */
  content: string;
}

/** Tests that no longer make a claim that they made on the base. `renamed` maps exports' old names to their new. */
export function findChangedTests({ before, after, files }: Change, renamed: ReadonlyMap<string, string>): Finding[] {
  const suites = files.filter(({ path, oldPath }) =>
    [path, oldPath].some((name) => isScript(name) && isTestFile(name) && !isSnapshot(name) && !isFixture(name)),
  );
  const { pairs, added } = pairUp(
    suites.flatMap(({ path, oldPath }) => readTests(before.script(oldPath), path, renamed)),
    suites.flatMap(({ path }) => readTests(after.script(path), path, new Map())),
    [
      ({ file, name, content }) => [file, name, content],
      ({ file, name }) => [file, name],
      ({ content }) => content,
      ({ name }) => name,
      ({ file, title }) => [file, title],
    ],
    // Tests may share a name, and a new one must not be taken for the old one beside it.
    (was, is) => !was.name === !is.name,
  );
  const compared = pairs.map(([was, is]) => ({ is, ...pairUp(was.claims, is.claims, [({ key }) => key]) }));
  // A test that was split in two has passed some of its claims to a new one.
  const moved = new Set(added.flatMap(({ claims }) => claims.map(({ key }) => key)));
  const reported = new Set<ts.Node>();

  return compared.flatMap(({ is, removed, added: gained }): Finding[] => {
    const lost = removed.filter(({ key, node }) => !moved.has(key) && !reported.has(node));
    const first = lost.find(({ role }) => role !== "step") ?? lost[0];
    if (!first) return [];
    for (const { node } of lost) reported.add(node);
    const others = new Set(lost.map(({ node }) => node)).size - 1;
    const successor =
      gained.find(({ node }) => excerpt(node) === excerpt(first.node)) ??
      gained.find(({ role }) => role === first.role);
    const where = is.name ? `In "${is.name}"` : "Outside any test";
    const message = `${where}, the ${first.role} \`${excerpt(first.node)}\` ${fate(first, successor)}${others > 0 ? ` (and ${count(others, "more change")})` : ""}.`;
    return [{ kind: "test_changed", file: is.file, line: successor ? lineOf(successor.node) : is.line, message }];
  });
}

function fate(lost: Claim, successor: Claim | undefined): string {
  if (!successor) return "is gone";
  const bare = (claim: Claim): string => claim.node.getText().replace(/\s/g, "");
  if (bare(successor) === bare(lost)) return "now has other values or runs under other conditions";
  return excerpt(successor.node) === excerpt(lost.node) ? "has changed" : `is now \`${excerpt(successor.node)}\``;
}

function readTests(script: ts.SourceFile, file: string, renamed: ReadonlyMap<string, string>): ReadTest[] {
  if (!script.text) return [];
  const calls = testCalls(script);
  const reader = new ClaimReader(script, calls, renamed);
  const running = calls.filter(({ modifier }) => modifier !== "skip" && modifier !== "todo");
  return [
    ...running.map((test) => ({ name: test.name, title: test.title, line: test.line, claims: reader.ofTest(test) })),
    { name: "", title: "", line: null, claims: reader.outsideTests() },
  ].map((test) => ({ ...test, file, content: test.claims.map(({ key }) => key).join() }));
}
