import { expect, test } from "vitest";
import { withoutBail } from "../../server/gate/checks/command";
import { complaintsIn } from "../../server/gate/checks/complaints";
import { totalsIn } from "../../server/gate/checks/totals";
import { isInert } from "../../server/gate/paths";
import { wayOfFailing } from "../../server/gate/suites/way-of-failing";
import { causeOf } from "../../server/gate/unchecked/causes";

const around = {
  submodules: ["vendor/rates"],
  isIgnored: (path) => /^(api\/\.env\.local|dist\/.*|keys\.json)$/.test(path),
  filtered: new Map(),
  nodePin: null,
};

test.each([
  ["Cannot find module 'vendor/rates/index.js'", {}, "`vendor/rates` is a submodule"],
  ["Failed to load url ../vendor/x", { missing: ["vendor/rates/eur.js"] }, "`vendor/rates` is a submodule"],
  ["ENOENT: no such file or directory, open '.env.local'", { folder: "api" }, "It reads `api/.env.local`: add that"],
  ["ENOENT: no such file or directory, open 'keys.json'", {}, "It reads `keys.json`"],
  ["Cannot find module 'dist/cli.js'", {}, "as a prepare command"],
  ["Error: connect ECONNREFUSED 127.0.0.1:5432", {}, "a server at 127.0.0.1:5432"],
  [
    "Error: getaddrinfo EAI_AGAIN api.example.com",
    {},
    "It fetches from api.example.com, and tests have no network: let",
  ],
  ["Error: getaddrinfo ENOTFOUND db", {}, "a server at db"],
  ["Failed to fetch `Inter` from Google Fonts.", {}, "It fetches from Google Fonts"],
  ["Error: browserType.launch: Executable doesn't exist", {}, "a browser"],
  ["Prisma Client could not locate the Query Engine", {}, "Prisma's engine"],
  ["Error: Could not locate the bindings file.", {}, "a native module"],
  ["Error: API_URL is not set", { folder: "api", code: 'config({ path: ".env.local" })' }, "It reads `api/.env.local`"],
  ["Error: API_URL is not set", { code: "process.env.API_URL" }, "the variable API_URL"],
  ["Error: Please set STRIPE_KEY", {}, "the variable STRIPE_KEY"],
  ["Error: spawnSync ffmpeg ENOENT", {}, "It runs `ffmpeg`, which is not found here"],
  ["sh: 1: docker: not found", {}, "It runs `docker`"],
  ["src/a.js:3\n  throw it\nRangeError: too far", {}, 'It stops at "RangeError: too far"'],
])("the cause of %j", (said, more, cause) => {
  expect(causeOf({ said, folder: ".", ...more }, around)).toContain(cause);
});

test("another Node is blamed only where the error names no cause of its own", () => {
  const pinned = { ...around, nodePin: "`.nvmrc` asks for Node 22, and this ran on 20" };

  expect(causeOf({ said: "TypeError: fs.globSync is not a function", folder: "." }, pinned)).toContain(
    "asks for Node 22",
  );
  expect(causeOf({ said: "fetch failed", folder: "." }, pinned)).toContain("a server");
  expect(causeOf({ said: "Error: Test timed out in 200ms.", folder: "." }, pinned)).toMatch(
    /^It stops at "Error: Test timed out.* asks for Node 22, .* which may be why\.$/,
  );
});

test.each([
  [{ name: "AssertionError", message: "expected 1 to be 2" }, "expect(a).toBe(2)", true],
  [{ message: "expect(received).toBe(expected)" }, "expect(a).toBe(2)", true],
  [{ name: "AssertionError", message: 'promise rejected "TypeError: Object.groupBy is not a function"' }, "", false],
  [{ name: "AssertionError", message: "expected undefined to be defined" }, "expect(KEY).toBeDefined()", false],
  [{ name: "AssertionError", message: "expected 1 to be 2" }, "expect(sign(KEY)).toBe(2)", true],
  [{ name: "AssertionError", message: 'promise rejected "Error: connect ECONN…" instead of resolving' }, "", false],
  [{ name: "SyntaxError", message: "Expected property name or '}' in JSON" }, "load()", false],
  [{ name: "TypeError", message: "x is not a function" }, "x()", false],
  [{ name: "AssertionError", message: "Got unwanted rejection: fetch failed" }, "await doesNotReject(get())", false],
  [
    { name: "AssertionError", message: "expected undefined to be defined" },
    "expect(process.env.KEY).toBeDefined()",
    false,
  ],
])("whether %j at `%s` is an assertion about the code: %s", (error, source, asserted) => {
  expect(wayOfFailing(error, source, "/repo", "const { KEY } = process.env;").asserted).toBe(asserted);
});

test.each([
  ["✖ 25 problems (20 errors, 5 warnings)", { problem: 25, error: 20, warning: 5 }],
  ["Diagnostics not shown: 1,205.\nFound 1,225 errors.", { error: 1225 }],
  ["Showing 20 of 25 (+5 hidden)", { showing: 25, hidden: 5 }],
  ["Code style issues found in 9 files.", { "found in": 9 }],
  ["9 findings, 6 others omitted", { finding: 9, omitted: 6 }],
  ["  with 2 errors\n  3 passing\n  1 failing", { fail: 1 }],
  ["# fail 3", { fail: 3 }],
  ["  12:5  error  Unexpected var", {}],
  ["Tests: 4 passed, 4 total", {}],
])("the totals in %j", (output, totals) => {
  expect(totalsIn(output.split("\n"))).toEqual(totals);
});

test("of a red mocha, only the list of failures is compared, and it goes on past the first", () => {
  const failures = ["  2 passing (4ms)", "  1 failing", "  1) adds:", "     AssertionError: 4 == 5"];
  const complaints = (lines) => complaintsIn(lines, () => false);

  expect(complaints(["  Error handling", "a line of a log", ...failures])).toEqual(complaints(failures));
  expect(complaints(failures)).toHaveLength(2);
  expect(withoutBail({ cwd: ".", text: "mocha -b", words: ["mocha", "-b"] }).text).toBe("mocha -b --no-bail");
});

test("code and data that are named like a licence or a list of authors are not inert", () => {
  const inert = ["LICENSE", "LICENSE-MIT", "licence.txt", "AUTHORS.md", ".github/CODEOWNERS"];

  expect([...inert, "src/authors.ts", "src/license-key.ts", "data/notices.json"].filter(isInert)).toEqual(inert);
});
