import { expect, test } from "vitest";
import { detectConvention } from "../../server/core/model/convention";
import { proposedMessage } from "../../server/core/run/commit-message";
import { pullRequestLink } from "../../server/landing/pull-request-link";

const SCOPED = ["feat(web): add a page", "fix(api): mend a route", "chore: release", "Initial commit"];

function message(history, goal, paths, { summary = "", rootFiles = [], done = "expect" } = {}) {
  return proposedMessage({
    source: { kind: "builtin" },
    task: { goal, done: { kind: done } },
    change: { files: paths.map((path) => ({ path })), settled: [], summary },
    review: { ownMessage: null },
    issue: null,
    pull: null,
    convention: detectConvention(history, rootFiles),
  });
}

test.each([
  [SCOPED, "Add e-mail validation.", ["apps/web/a.ts", "pnpm-lock.yaml"], "feat(web): add e-mail validation"],
  [SCOPED, "Rename the hook", ["apps/web/a.ts", "packages/api/b.ts"], "refactor: rename the hook"],
  [SCOPED, "API calls crash on empty names", ["src/api.ts"], "fix(api): API calls crash on empty names"],
  [SCOPED, "Fix a typo", ["README.md"], "docs: fix a typo"],
  [SCOPED, "Cover the parser", ["src/parse.test.ts"], "test: cover the parser"],
  [SCOPED, "perf(db)!: Drop the cache", ["apps/web/a.ts"], "perf(db)!: Drop the cache"],
  [["feat: Add a page", "fix: Mend a route"], "Trim names", ["a.ts"], "feat: Trim names"],
  [["add a page", "mend a route"], "Trim names", ["a.ts"], "trim names"],
  [["Add a page", "Mend a route", "fix: once"], "Trim names", ["a.ts"], "Trim names"],
])("after %j, %j becomes a subject of the same kind", (history, goal, paths, subject) => {
  expect(message(history, goal, paths)).toBe(subject);
});

test("a commitlint file decides even before the history does, and no line is too long for it", () => {
  const [goal, summary] = [`Trim ${"long ".repeat(30)}names`, "word ".repeat(60)];

  const lines = message(["Start"], goal, ["a.ts"], { summary, rootFiles: ["commitlint.config.js"] }).split("\n");

  expect(lines[0]).toBe("feat: update a.ts");
  expect(lines.filter((line) => line.length > 72)).toEqual([]);
  expect(lines.slice(1).join(" ")).toContain(summary.trim());
});

const GITLAB = "-/merge_requests/new?merge_request%5Bsource_branch%5D=holdpoint%2Fa";

test.each([
  ["git@github.com:acme/app.git", "main", "https://github.com/acme/app/compare/main...holdpoint/a?expand=1"],
  ["https://token@github.com/acme/app/", null, "https://github.com/acme/app/compare/holdpoint/a?expand=1"],
  ["ssh://git@ssh.github.com:443/acme/app", "v#1", "https://github.com/acme/app/compare/v%231...holdpoint/a?expand=1"],
  [
    "https://me:token@gitlab.example.com:8443/acme/team/app.git",
    "next",
    `https://gitlab.example.com:8443/acme/team/app/${GITLAB}&merge_request%5Btarget_branch%5D=next`,
  ],
  ["git@gitlab.com:acme/app.git", null, `https://gitlab.com/acme/app/${GITLAB}`],
  [
    "ssh://git@gitea.example.com:2222/acme/app.git",
    "main",
    "https://gitea.example.com/acme/app/compare/main...holdpoint/a",
  ],
  ["git@github.com-work:acme/app.git", "main", "https://github.com/acme/app/compare/main...holdpoint/a?expand=1"],
  ["/srv/git/github.com/app.git", "main", null],
  ["git@code.example.com:acme/app.git", "main", null],
])("the pull request of %s into %s", (address, into, link) => {
  expect(pullRequestLink({ address, into, branch: "holdpoint/a", output: "" })).toBe(link);
});

test("of what an unknown server prints, only a web link to a pull request is taken", () => {
  const link = "https://code.example.com/acme/app/-/merge_requests/7";
  const output = ["javascript:alert(1)//pull/1", "https://code.example.com/help", `  ${link}  `].map(
    (line) => `remote: ${line}`,
  );

  expect(pullRequestLink({ address: "work:app", branch: "b", into: "main", output: output.join("\n") })).toBe(link);
});
