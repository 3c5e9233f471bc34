import { expect, test } from "vitest";
import { ruleOnCommand } from "../../server/core/model/command-policy";
import { questionsOf } from "../../server/core/model/commands/ruling";
import { reviewBatches } from "../../server/core/model/confirmations";
import { strictest, underPolicy } from "../../server/core/model/policy";
import { retryDelay } from "../../server/core/run/retry";
import { needsApproval } from "../../server/core/run/command-approval";
import { approvalCovers, weakeningKeys } from "../../server/core/run/merge-policy";
import { hasStalled } from "../../server/core/run/progress";

test.each([
  ["ls src | wc -l", "run"],
  ["npm test", "run"],
  ["npx tsc --noEmit", "run"],
  ["git diff", "run"],
  ["echo 'npm install x'", "run"],
  ["python3 x.py", "ask"],
  ["ls && python3 x.py", "ask"],
  ["echo $(python3 x.py)", "ask"],
  ["npx some-generator", "ask"],
  ["npm install x", "dependency"],
  ["yarn", "dependency"],
  ["env CI=1 pnpm add -D x", "dependency"],
  ["bash -c 'npm i x'", "dependency"],
  ["cd packages/a && npm install x", "dependency"],
  ["ls && npm install x", "refuse"],
  ["npm install $NAME", "refuse"],
  ["npm install x --registry=http://elsewhere.example", "refuse"],
  ["pnpm dlx x", "refuse"],
  ["git push", "refuse"],
  ["npm publish", "refuse"],
  ["ls; sudo ls", "refuse"],
  ["echo 'unclosed", "refuse"],
  ["/usr/local/bin/sudo ls", "refuse"],
  ["timeout 60 git push", "refuse"],
  ["nice -n 5 npm publish", "refuse"],
  ["echo x | xargs npm install", "refuse"],
  ["eval 'git push'", "refuse"],
  ["find . -exec ls {} + -exec sudo rm {} +", "refuse"],
  ["find . -exec python3 {} +", "ask"],
  ["find . -name '*.ts' -exec wc -l {} +", "run"],
  ["ls | xargs grep sudo", "ask"],
  ["npm -w test install x", "dependency"],
  ["pnpm -C test add x", "refuse"],
  ["npm --prefix test publish", "refuse"],
  ["npm --prefix web test", "run"],
  ["env -u test python3 x", "ask"],
  ['bash -e -c "git push origin $B"', "refuse"],
  ["bash deploy.sh -c ls", "ask"],
  ['sh -c "npm install $P"', "refuse"],
  ["/usr/local/bin/git push", "refuse"],
  ["cat > /tmp/x.ts <<'EOF'\nconst a = `it's $(sudo ${b}`;\ngit push\nEOF\nnpx tsx /tmp/x.ts", "run"],
  ['for f in $(git ls-files); do [[ -s "$f" ]] && wc -l "$f"; done', "run"],
  ["node server.js & sleep 1; curl localhost:3000; kill %1", "ask"],
  ["cd pkg && pnpm vitest run -t add", "run"],
  ["command -v yarn git sudo", "run"],
  ["pnpm prisma migrate dev --name add", "ask"],
  ["pnpm --filter db db:migrate up", "ask"],
  ["pnpm --filter web exec vitest run", "run"],
  ["pnpm --filter web exec git push", "refuse"],
  ["npm --loglevel error install x", "refuse"],
  ["yarn global add x", "refuse"],
  ["pnpm -r update", "refuse"],
  ["cd web && pnpm add -D x 2>&1 | tail -n 5", "dependency"],
  ["npm install x && tail -5 log > kept", "refuse"],
  ["git --version", "run"],
  ["git -C x --no-pager log -3", "run"],
  ["git -C log push", "refuse"],
  ["git -c core.pager=x log", "ask"],
  ["git stash list; git branch -a; git tag -l 'v*'; git remote -v; git config user.name; git ls-tree HEAD", "run"],
  ["git stash", "refuse"],
  ["git stash -m list", "refuse"],
  ["git branch new", "refuse"],
  ["git branch --list -D old", "refuse"],
  ["git tag -a v1", "refuse"],
  ["git remote add x y", "refuse"],
  ["git config user.name x", "refuse"],
  ["git config --unset user.name", "refuse"],
  ["git apply /tmp/x.patch", "ask"],
  ["git apply --index /tmp/x.patch", "refuse"],
  ["npm view x --registry=http://elsewhere.example", "refuse"],
  ["npm --registry http://elsewhere.example view x", "refuse"],
  ["npm_config_registry=http://elsewhere.example npm view x", "refuse"],
  ["npm view $(cat .env)", "refuse"],
  ["npm view", "refuse"],
])("%s: %s", (command, kind) => {
  expect(ruleOnCommand(command).kind).toBe(kind);
});

test.each([
  ["npm view x version 2>&1 | tail -1", [["x", ["version"], false]]],
  ["pnpm --filter web info @a/b@^2 peerDependencies --json", [["@a/b@^2", ["peerDependencies"], true]]],
  ["yarn npm info x --fields version,license --json", [["x", ["version", "license"], true]]],
  [
    'date; timeout 9 bun pm view x; echo "$(yarn info install)"',
    [
      ["x", [], false],
      ["install", [], false],
    ],
  ],
  ["npm run view x", []],
])("what the registry is asked by %s", (command, questions) => {
  expect(questionsOf(ruleOnCommand(command)).map(({ spec, fields, json }) => [spec, fields, json])).toEqual(questions);
});

test.each([
  ["in a sandbox", null, {}, [], false],
  ["with no sandbox", "None.", {}, [], true],
  ["with no sandbox, and yes", "None.", { yes: true }, [], true],
  ["under either policy", null, {}, [{ reviewCommands: false }, { reviewCommands: true }], true],
  ["under the policy, with yes", null, { yes: true }, [{ reviewCommands: true }], false],
  ["where yes counts for nothing", null, { yes: true }, [{ reviewCommands: true }, { allowYes: false }], true],
])("whether an unusual command asks %s", (_, sandboxProblem, asked, policies, asks) => {
  const task = underPolicy({ yes: false, ...asked }, strictest(...policies));
  const run = { task, worker: { sandboxProblem, allowedCommands: [] }, work: { allowedCall: null } };

  expect(needsApproval(run, { callId: "one" }, "date")).toBe(asks);
});

test.each([
  [5, []],
  [6, [3, 3]],
  [14, [5, 4, 5]],
  [1000, Array(10).fill(100)],
])("%i files are confirmed in batches of %j", (length, sizes) => {
  const files = Array.from({ length }, (_, index) => ({ path: `${index}` }));

  expect(reviewBatches(files).map((batch) => batch.length)).toEqual(sizes);
  expect(reviewBatches(files).flat()).toEqual(sizes.length > 0 ? files : []);
});

test.each([
  ["types 9, types 4, types 1", false],
  ["types 2, tests 30", false],
  ["types 4, types 6", false],
  ["types 4, types 4", true],
  ["types 4, types 6, types 5", true],
  ["types 9, syntax 2, syntax 1", true],
])("failures %s have stalled: %s", (history, stalled) => {
  const failures = history
    .split(", ")
    .map((signature) => ({ stage: signature.split(" ")[0], count: Number(signature.split(" ")[1]), signature }));

  expect(hasStalled(failures)).toBe(stalled);
});

test("after a rebase, an approval covers its weakenings wherever they have moved, and no further one", () => {
  const skipped = (...lines) => ({
    findings: lines.map((line) => ({ kind: "test_skipped", file: "a.test.ts", line })),
  });
  const run = { change: { files: [] }, review: { approval: { files: [], weakenings: weakeningKeys(skipped(3)) } } };

  expect([approvalCovers(run, skipped(9)), approvalCovers(run, skipped(3, 9))]).toEqual([true, false]);
});

test("retries back off, follow Retry-After, and end", () => {
  const failures = (amount, cause, retryAfterMs = null) => Array(amount).fill({ cause, retryAfterMs });

  expect([1, 2, 3, 4, 5].map((amount) => retryDelay(failures(amount, "transient")))).toEqual([
    1000,
    2000,
    4000,
    8000,
    null,
  ]);
  expect(retryDelay(failures(12, "rate_limit", 90_000))).toBe(90_000);
  expect(retryDelay(failures(1, "fatal"))).toBeNull();
});
