import { describe, expect, test } from "vitest";
import { inert, isReplyOf, replyMark } from "../../server/core/model/forge-text";
import { quoted } from "../../server/core/model/quoting";
import { describePull, reportOf, statusOf, withReport } from "../../server/core/run/pull/description";
import { failingPart } from "../../server/core/run/pull/failing-part";
import { withSecretsHidden } from "../../server/findings/secrets";
import { given, green } from "../stories/story";
import { finish, plan, write } from "../support/model-server";

const visible = (text) => text.replaceAll("\u200b", "·");

test.each([
  ["cc @all, _@one_ and (@org/team)", "cc @·all, _@·one_ and (@·org/team)"],
  ["&#64;all &commat;all", "&·#64;all &·commat;all"],
  ["a\n/merge\n  /approve\r/close", "a\n·/merge\n  ·/approve\r·/close"],
  [
    "Fixes #7, closes: a/b#8 and resolves https://x.test/a/b/issues/9",
    "F·ixes #7, c·loses: a/b#8 and r·esolves https://x.test/a/b/issues/9",
  ],
  ["Closes https://x.test/a/b/-/work_items/9, fixes GL-3", "C·loses https://x.test/a/b/-/work_items/9, f·ixes GL-3"],
  ["fix: SHOP-12, and fix utf-8", "fix: ·SHOP-12, and fix utf-8"],
  ["<!-- holdpoint:report -->", "<·!-- holdpoint:report -->"],
  ["````js\n```\ncode", "````js\n```\ncode\n````"],
])("on a forge, %j does nothing", (text, written) => {
  expect(visible(inert(text))).toBe(written);
});

test("ordinary text goes to a forge as it is", () => {
  const text = "Fixes the sum in src/a.ts, as in #7. Write to a@b.test.\n```\na / b\n```";
  expect(inert(text)).toBe(text);
});

test("a secret is hidden in what is written there", async () => {
  const text = `Use glpat-${"aB3d".repeat(6)} with postgres://app:k3Jd9sLq2xZp@db.acme.io/app`;
  expect(await withSecretsHidden(text)).toBe("Use [hidden] with postgres://app:[hidden]@db.acme.io/app");
});

test("a quotation can't be ended from inside", () => {
  expect(quoted("a\r\n\n## Now\rb\u2028c")).toBe("| a\n|\n| ## Now\n| b\n| c");
});

test("a reply is known as the run's own, but not a comment that quotes it", () => {
  const reply = `Done.\n\n${replyMark("abc", 1, "line 7")}`;
  expect([reply, `> ${reply}\n\nNot quite.`].map((text) => isReplyOf("abc", text))).toEqual([true, false]);
  expect(isReplyOf("xyz", reply)).toBe(false);
});

test("of a log, the agent gets the faults and the end of the failed step", () => {
  const filler = (name) => Array.from({ length: 200 }, (_, line) => `${name} ${line}`);
  const lines = [
    ...filler("install"),
    "\u001b[31msrc/a.ts(3,1): error TS2322\u001b[0m",
    ...filler("build"),
    "##[error]Process completed with exit code 2.",
    ...filler("cleanup"),
  ];
  const part = failingPart(lines.map((line) => `2026-01-02T03:04:05.1234567Z ${line}`).join("\r\n"), 5000);
  expect(part).toMatch(
    /^…\ninstall 197\n[^]*\nsrc\/a.ts\(3,1\): error TS2322\nbuild 0\n[^]*…[^]*build 199\n##\[error\]Process completed with exit code 2.$/,
  );
  expect(part.split("\n").length).toBeLessThan(50);
});

test("a step that was allowed to fail doesn't hide the one that counts, and GitLab's streams are left out", () => {
  const failed = (step) => `${step} failed\n##[error]Process completed with exit code 1.`;
  const steps = `${failed("lint")}\n${failed("test")}`;
  expect(failingPart(`${steps}\nPost job cleanup.`, 5000)).toBe(steps);
  const stamped = ["01E FAIL a.ts", "00O+ERROR: Job failed", "00O later"].map(
    (line) => `2026-01-02T03:04:05.1Z ${line}`,
  );
  expect(failingPart(stamped.join("\n"), 5000)).toBe("FAIL a.ts\nERROR: Job failed");
});

describe("a pull request's description", () => {
  const story = given({}, [
    plan("a.ts"),
    write("a.ts", "a"),
    finish(),
    green("unchecked", "any"),
    finish(),
    green("unchecked", "any"),
  ]);
  const run = { ...story.state(), issue: { number: 12, url: "https://forge.test/a/b/issues/12" } };
  const vouching = { verdict: story.view().verdict, commit: "c".repeat(40), approver: "@Approver_1" };
  const bodyWith = (template) => describePull(run, { message: "Subject\n\nBody.", template, report: "REPORT" }).body;

  test("tells what was acknowledged, what was not checked, the evidence and who approved", () => {
    const report = visible(reportOf(run, vouching));
    expect(report).toContain("Approved by @·Approver\\_1.");
    expect(report).toContain(
      "**Acknowledged weakenings:**\n- Type escape (a.ts:1): \n\n**Not checked:**\n- Not checked (a.ts:1)",
    );
    expect(report).toContain("**Evidence:** not gathered.");
    expect(statusOf(run, { ...vouching, approver: "x".repeat(200) })).toMatch(
      /^The gate passed, with 2 weakenings\..{105}$/,
    );
  });

  test("has each part under the heading that asks for it, and the rest around the template", () => {
    expect(bodyWith("")).toBe("Body.\n\nCloses #12\n\nREPORT");
    expect(
      bodyWith(
        "---\r\nname: x\r\n---\r\n<!--\r\n## Summary\r\n-->\r\n## How was it tested?\r\n## Related issue\r\n**What changed**\r\n- [ ] Docs",
      ),
    ).toBe(
      "<!--\n## Summary\n-->\n\n## How was it tested?\n\nREPORT\n\n## Related issue\n\nCloses #12\n\n**What changed**\n- [ ] Docs\n\nBody.",
    );
  });

  test("keeps people's edits when its report is renewed", () => {
    const [first, second] = ["a", "b"].map((letter) => reportOf(run, { ...vouching, commit: letter.repeat(40) }));
    expect(withReport(`Before\n${first}\nAfter`, second)).toBe(`Before\n${second}\nAfter`);
    expect(withReport("Rewritten", second)).toBe(`Rewritten\n\n${second}`);
  });
});
