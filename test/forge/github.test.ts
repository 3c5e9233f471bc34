import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { GONE_FORK } from "../../server/landing/forge/answers";
import { imagesIn } from "../../server/landing/forge/github/images";
import { ForgeLine } from "../../server/landing/forge/line";
import { openForge } from "../../server/landing/forge/open";
import { connect, PNG } from "../support/forge-line";
import { startGitHub } from "../support/github";
import { describedApi } from "../support/openapi";
import { createRepository } from "../support/repository";

const HEAD = "a".repeat(40);
const WANTED = { branch: "topic/one", fork: null, target: "main", title: "Add", body: "Why.", isDraft: false };

let github, forge, line, clock;
async function start(options = {}) {
  github = await startGitHub({ now: () => clock?.now() ?? Date.now(), ...options });
  ({ forge, line, clock } = await connect(github.repository, github.token));
}
beforeEach(() => start());
afterEach(() => github.close());

const asked = (route) => github.requests.filter((request) => request.route === route);
const checks = () => forge.checks({ number: 1, head: HEAD });
const outcomes = async () => (await checks()).map(({ name, outcome }) => `${name} ${outcome}`);

test("the description catches a wrong request and a wrong reply", () => {
  const api = describedApi("api.github.com");
  const [route, path] = ["POST /repos/{owner}/{repo}/statuses/{sha}", { owner: "a", repo: "b", sha: HEAD }];
  expect(() => api.checkRequest(route, path, { state: "passed" })).toThrow(/enum/);
  expect(() => api.checkRequest(route, path, { state: "success", targetUrl: "" })).toThrow(/targetUrl/);
  expect(() => api.checkRequest(route, { ...path, limit: "1" }, { state: "success" })).toThrow(/takes no limit/);
  expect(() => api.reply(route, 201, { id: "one" })).toThrow(/must be integer/);
  expect(() => api.reply(route, 200, {})).toThrow(/never answers/);
});

test("names what a token lacks, of either kind, and changes nothing", async () => {
  expect(await forge.account()).toBe("owner");
  expect(await forge.missingPermissions()).toEqual([]);
  github.lacks = new Set(["issues=read", "contents=read", "pull_requests=write", "statuses=write", "actions=read"]);
  expect(await forge.missingPermissions()).toEqual([...github.lacks]);
  await expect(forge.openPull(WANTED)).rejects.toThrow('lacks the permission "pull_requests=write"');
  expect([github.issues.size, github.statuses]).toEqual([0, []]);

  github.scopes = "gist, repo";
  expect(await forge.missingPermissions()).toEqual([]);
  Object.assign(github, { scopes: "public_repo, repo:status", account: "stranger" });
  expect(await forge.missingPermissions()).toEqual(["repo", "Write access to the repository"]);
});

test("reads an issue to its last comment, and asks once in five minutes who may push", async () => {
  const { number } = github.addIssue({ title: "Broken", author: null });
  github.roles["helper[bot]"] = "write";
  const authors = ["reviewer", "stranger", "helper[bot]", null];
  for (let index = 0; index < 104; index++) github.comment(number, { author: authors[index % 4], body: `${index}` });
  const { comments, ...issue } = await forge.issue(number);
  const url = `${github.url}/company/project/issues/1`;
  expect(issue).toEqual({ number, title: "Broken", author: "ghost", body: "", isOpen: true, url });
  expect(comments.slice(100).map(({ author, mayWrite, text }) => [author, mayWrite, text])).toEqual([
    ["reviewer", true, "100"],
    ["stranger", false, "101"],
    ["helper[bot]", false, "102"],
    ["ghost", false, "103"],
  ]);

  github.roles.reviewer = "read";
  await forge.issue(number);
  expect(asked("GET ~/collaborators/{username}/permission")).toHaveLength(2);
  clock.pass(5 * 60_000);
  expect((await forge.issue(number)).comments[0].mayWrite).toBe(false);
  await expect(forge.issue(github.addPull({ branch: "a" }).number)).rejects.toThrow(/is a pull request/);
  await expect(forge.issue(9)).rejects.toThrow(/has no issue 9 in company\/project/);
});

test("lists open issues, newest first and without pull requests", async () => {
  for (let index = 0; index < 101; index++) github.addIssue({ labels: index < 2 ? ["ready", "big, old"] : [] });
  github.addIssue({ state: "closed", labels: ["ready"] });
  github.addPull({ branch: "a", labels: ["ready"] });
  const numbers = async (label?) => (await forge.openIssues(label)).map(({ number }) => number);
  expect(await numbers()).toEqual(Array.from({ length: 101 }, (_, index) => 101 - index));
  expect(await numbers("ready")).toEqual([2, 1]);
  expect(await numbers("big, old")).toEqual([2, 1]);
  expect(await numbers("unknown")).toEqual([]);
});

test("fetches images by their signed links, with no token, and none from elsewhere", async () => {
  const upload = (name) => {
    github.uploads.set(`/storage/user/1/files/${name}`, PNG);
    return `<img alt="a > b" src="${github.url}/storage/user/1/files/${name}?v=1&amp;jwt=signed">`;
  };
  const outside = `<img src="${github.storage.url}/outside.png"><img src="/api/v3/user">`;
  const { number } = github.addIssue({ html: `<p>${upload("one.png")}${upload("one.png")}${outside}</p>` });
  github.comment(number, { body: "Not chosen", html: upload("two.png") });
  github.comment(number, { body: "Chosen", html: `<img src="/user-attachments/assets/gone">${upload("three.png")}` });
  const issue = await forge.issue(number);
  expect(await forge.images(issue, [issue.comments[1].id], 5)).toEqual([
    { name: "one.png", bytes: PNG },
    { name: "outside.png", problem: expect.stringContaining("was not fetched") },
    { name: "user", problem: expect.stringContaining("was not fetched") },
    { name: "gone", problem: expect.stringContaining("404") },
    { name: "three.png", bytes: PNG },
  ]);
  expect(github.storage.asked.map(({ authorization }) => authorization)).toEqual([undefined, undefined]);
});

test.each([
  ["https://github.com", 'src="https://private-user-images.githubusercontent.com/1/a.png?jwt=x"', true],
  ["https://github.com", 'src="https://github.com/user-attachments/assets/1"', true],
  ["https://github.com", 'src="https://camo.githubusercontent.com/1" data-canonical-src="https://a.example/b"', false],
  ["https://github.com", 'src="https://user-images.githubusercontent.com.a.example/a.png"', false],
  ["https://github.com", 'src="http://user-images.githubusercontent.com/a.png"', false],
  ["https://github.com", 'src="https://github.com/login?return_to=https://a.example"', false],
  ["https://git.example", 'src="https://media.git.example/user/1/files/2"', true],
  ["https://git.example", 'src="https://admin.git.example/a.png"', false],
])("on %s, an image with %s is GitHub's own: %s", (site, attributes, isOwn) => {
  expect(imagesIn(`<img ${attributes}>`, site).map(({ address }) => address !== null)).toEqual([isOwn]);
});

test("opens a pull request once, finds it after a lost reply, and follows it to its merge", async () => {
  const local = createRepository({ "a.txt": "a" });
  local.git("checkout", "--quiet", "-b", WANTED.branch);
  await github.close();
  await start({ gitDir: `${local.path}/.git` });
  await expect(forge.openPull({ ...WANTED, branch: "absent" })).rejects.toThrow(/head: invalid/);
  expect(await forge.findPull(WANTED)).toBeNull();
  github.loseReplyTo.add("POST ~/pulls");
  await expect(forge.openPull({ ...WANTED, isDraft: true })).rejects.toMatchObject({ fault: "outage" });
  await expect(forge.openPull(WANTED)).rejects.toThrow(/already exists for company:topic\/one/);
  expect(await forge.findPull(WANTED)).toEqual({
    ...{ ...WANTED, isDraft: true, number: 1, url: `${github.url}/company/project/pull/1`, author: "owner" },
    ...{ state: "open", head: local.head(), endedAt: null, mergeCommit: null, mayConflict: false },
    touchedAt: await forge.touchedAt(1),
  });

  await forge.setDescription(1, "Better.");
  const before = await forge.touchedAt(1);
  const head = local.commit({ "a.txt": "b" });
  expect(await forge.touchedAt(1)).not.toBe(before);
  github.get(1).pull.mergeable = null;
  expect(await forge.pull(1)).toMatchObject({ head, body: "Better.", mayConflict: true });
  const endedAt = Date.parse(github.merge(1, HEAD).closedAt);
  expect(await forge.findPull(WANTED)).toMatchObject({
    state: "merged",
    mergeCommit: HEAD,
    endedAt,
    mayConflict: false,
  });
});

test("opens from a fork that maintainers can't be let into, and tells it apart though it has the same owner", async () => {
  const fork = "company/copy";
  github.closePull(github.addPull({ branch: WANTED.branch }).number);
  expect(await forge.openPull({ ...WANTED, fork })).toMatchObject({ number: 2, fork });
  expect(await forge.findPull(WANTED)).toMatchObject({ number: 1, state: "closed", mergeCommit: null });
  expect(await forge.findPull({ ...WANTED, fork })).toMatchObject({ number: 2 });
});

test("reads a pull request whose fork is deleted, which GitHub's description leaves out", async () => {
  const { number } = github.addPull({ branch: "a", fork: "stranger/copy" });
  const altered = new ForgeLine(line.options);
  vi.spyOn(altered, "fetch").mockImplementation(async (...request) => {
    const answer = await (await line.fetch(...request)).json();
    return Response.json({ ...answer, head: { ...answer.head, repo: null } });
  });
  const reading = await openForge(github.repository, altered);
  expect(await reading.pull(number)).toMatchObject({ branch: "a", fork: GONE_FORK });
});

test("a look at a quiet pull request costs nothing, though its own answer always changes", async () => {
  github.addPull({ branch: "a", head: HEAD });
  github.checkRun(HEAD, { conclusion: "success" });
  github.review(1, { body: "Fine", comments: [{ path: "a.ts", line: 1, body: "Here" }] });
  const look = async () => [await forge.touchedAt(1), await checks(), await forge.remarks(1)];
  const first = await look();
  const { counted } = github;
  expect(await look()).toEqual(first);
  expect(github.counted).toBe(counted);
  await forge.pull(1);
  await forge.pull(1);
  expect([github.counted, line.counted]).toEqual([counted + 2, counted + 2]);

  github.lacks.add("issues=read");
  expect(await forge.touchedAt(1)).toBe(first[0]);
});

test("sees a comment that starts a new page after a full one", async () => {
  github.addPull({ branch: "a" });
  for (let index = 0; index < 100; index++) github.comment(1, { body: "Old" });
  await forge.remarks(1);
  github.comment(1, { body: "New" });
  expect((await forge.remarks(1)).at(-1).text).toBe("New");
});

test("waits out a short rate limit, and names the end of a long one", async () => {
  github.useUpAllowance(30);
  expect(await forge.account()).toBe("owner");
  expect(clock.slept).toHaveLength(1);
  github.useUpAllowance(1800);
  await expect(forge.openIssues()).rejects.toMatchObject({ fault: "rate_limit" });
});

test("gives the latest go of each check run and status", async () => {
  const [first, other, again] = [1, 2, 1].map((workflow) => github.workflowRun(HEAD, { workflow }));
  github.checkRun(HEAD, { name: "build", conclusion: "cancelled", run: first });
  github.checkRun(HEAD, { name: "build", conclusion: "timed_out", run: other });
  github.checkRun(HEAD, { name: "build", conclusion: "success", run: again });
  github.checkRun(HEAD, { name: "scan", app: "scanner", conclusion: "neutral", title: "Nothing new" });
  github.checkRun(HEAD, { name: "slow" });
  github.status(HEAD, { context: "deploy", state: "error", target_url: "javascript:alert(1)" });
  for (let index = 0; index < 100; index++) github.status(HEAD, { context: "CI", state: "failure" });
  github.status(HEAD, { context: "ci", state: "pending" });
  await forge.vouch(HEAD, {
    description: `🎉${"Passed. ".repeat(30)}`,
    url: "https://holdpoint.example/1",
    fork: null,
  });

  expect(await outcomes()).toEqual([
    ...["build failed", "build passed", "scan skipped", "slow pending"],
    ...["deploy failed", "ci pending", "holdpoint passed"],
  ]);
  expect(Object.fromEntries((await checks()).map((check) => [check.name, check]))).toMatchObject({
    scan: { summary: "Nothing new" },
    deploy: { url: null },
    holdpoint: { summary: expect.stringMatching(/^Passed.*…$/), url: "https://holdpoint.example/1" },
  });
});

test("without the permission for check runs, reads the jobs of Actions and says what it can't see", async () => {
  github.checkRun(HEAD, { conclusion: "failure" });
  github.status(HEAD, { state: "success" });
  const [job] = await checks();
  github.lacks.add("checks=read");
  expect(await outcomes()).toEqual(["test failed", "Check runs of other apps skipped", "ci passed"]);
  expect((await checks())[0]).toEqual(job);
  expect(asked("GET ~/commits/{ref}/check-runs").map(({ status }) => status)).toEqual([200, 403]);

  github.lacks.add("actions=read").add("statuses=read");
  expect((await checks()).map(({ summary }) => summary)).toEqual([
    expect.stringContaining('"actions=read"'),
    expect.stringContaining('"statuses=read"'),
  ]);
  await expect(forge.log(job)).rejects.toMatchObject({ fault: "permission" });
});

test("reads a job's log from storage without the token, or else its annotations", async () => {
  const annotations = [{ path: "a.ts", start_line: 3, annotation_level: "failure", message: "Wrong" }];
  const log = `\uFEFF2026-01-01T10:00:00.1234567Z Run\n2026-01-01T10:00:01.1234567Z Sent ${github.token}\n`;
  github.checkRun(HEAD, { name: "fresh", conclusion: "failure", log });
  github.checkRun(HEAD, { name: "expired", conclusion: "failure", annotations });
  github.checkRun(HEAD, { name: "scan", app: "scanner", conclusion: "failure", summary: "One fault", annotations });
  github.checkRun(HEAD, { name: "silent", app: "scanner", conclusion: "failure" });
  github.status(HEAD, { state: "failure" });
  expect(await Promise.all((await checks()).map((check) => forge.log(check)))).toEqual([
    "Run\nSent [hidden]\n",
    "a.ts:3: failure: Wrong",
    "One fault\na.ts:3: failure: Wrong",
    null,
    null,
  ]);
  expect(github.storage.asked.map(({ authorization }) => authorization)).toEqual([undefined]);
});

test("reads remarks in order, without unsent ones, and replies at the start of a thread", async () => {
  github.addPull({ branch: "a" });
  const hunk = "@@ -1,2 +1,2 @@\n one\n-two\n\\ No newline at end of file";
  github.review(1, {
    state: "CHANGES_REQUESTED",
    comments: [
      { path: "a.ts", line: 2, side: "LEFT", hunk, isOutdated: true, body: "Keep" },
      { path: "b.ts", body: "Whole" },
    ],
  });
  github.comment(1, { author: "stranger", body: "Passing by" });
  github.review(1, {
    author: "owner",
    state: "PENDING",
    body: "No",
    comments: [{ path: "a.ts", line: 1, body: "No" }],
  });
  github.review(1, { state: "DISMISSED", body: "Withdrawn" });
  const remarks = await forge.remarks(1);
  expect(remarks).toMatchObject([
    { kind: "review", verdict: "changes_requested", author: "reviewer", mayWrite: true },
    { kind: "line", text: "Keep", place: { path: "a.ts", side: "old", line: 2, quote: "two" } },
    { kind: "line", text: "Whole", place: { path: "b.ts", line: null } },
    { kind: "comment", text: "Passing by", mayWrite: false },
    { kind: "review", text: "Withdrawn", isResolved: true },
  ]);
  expect(remarks[4].verdict).toBeUndefined();

  await forge.reply(1, remarks[1], "Kept");
  await forge.reply(1, (await forge.remarks(1)).at(-1), "Really");
  await forge.reply(1, remarks[3], "Hello");
  expect((await forge.remarks(1)).slice(5).map(({ text, thread }) => [text, thread])).toEqual([
    ["Kept", remarks[1].thread],
    ["Really", remarks[1].thread],
    ["Hello", undefined],
  ]);
});
