import { afterEach, beforeEach, expect, test } from "vitest";
import { GONE_FORK } from "../../server/landing/forge/answers";
import { connect, PNG } from "../support/forge-line";
import { startGitLab } from "../support/gitlab";

const [HEAD, MERGED, OLDER] = ["a", "b", "c"].map((digit) => digit.repeat(40));
const WANTED = { branch: "topic/one", fork: null, target: "main", title: "Add", body: "Why.", isDraft: false };
const FORK = "owner/project";
const POST_STATUS = "POST /projects/{id}/statuses/{sha}";

let gitlab, forge, clock;
beforeEach(async () => {
  gitlab = await startGitLab();
  ({ forge, clock } = await connect(gitlab.repository, gitlab.token));
});
afterEach(() => gitlab.close());

const checks = () => forge.checks({ number: 1, head: HEAD });
const outcomes = async () => (await checks()).map(({ name, outcome }) => `${name} ${outcome}`);
const pipeline = (given) => ({ id: 7, project_id: 1, sha: HEAD, ref: "topic", status: "running", ...given });

test("names the scope and the role that are missing", async () => {
  expect(await forge.account()).toBe("owner");
  expect(await forge.missingPermissions()).toEqual([]);
  gitlab.scopes = null;
  expect(await forge.missingPermissions()).toEqual([]);
  Object.assign(gitlab, { scopes: ["read_api"], account: "reporter" });
  expect(await forge.missingPermissions()).toEqual(["api", "The Developer role in the project"]);
  await expect(forge.openPull(WANTED)).rejects.toThrow('lacks the permission "api"');

  const elsewhere = await connect({ ...gitlab.repository, path: "a/b" }, gitlab.token);
  await expect(elsewhere.forge.missingPermissions()).rejects.toThrow(/has no repository a\/b/);
  const expired = await connect(gitlab.repository, "glpat-expired");
  await expect(expired.forge.missingPermissions()).rejects.toMatchObject({ fault: "token" });
});

test("reads an issue to its last note, without GitLab's own and internal ones", async () => {
  const seeded = gitlab.addIssue({ title: "Broken" });
  for (let index = 0; index < 100; index++) gitlab.note(seeded, "changed the description", { system: true });
  gitlab.note(seeded, "Between us", { internal: true });
  gitlab.note(seeded, "Imported", { imported: true });
  for (const author of ["reviewer", "stranger", "reporter", "project_1_bot"]) gitlab.note(seeded, author, { author });
  const { comments, ...issue } = await forge.issue(1);
  expect(issue).toEqual({
    number: 1,
    title: "Broken",
    author: "stranger",
    body: "",
    isOpen: true,
    url: seeded.web_url,
  });
  expect(comments.map(({ text, mayWrite }) => [text, mayWrite])).toEqual([
    ["Imported", false],
    ["reviewer", true],
    ["stranger", false],
    ["reporter", false],
    ["project_1_bot", false],
  ]);
  await expect(forge.issue(2)).rejects.toThrow(/has no issue 2 in company\/tools\/project/);
});

test("lists open issues to the last page, and takes a label called None for a label", async () => {
  for (let index = 0; index < 103; index++) gitlab.addIssue({ labels: index === 0 ? ["None"] : ["to do?"] });
  gitlab.addIssue({ state: "closed" });
  const numbers = async (label?) => (await forge.openIssues(label)).map(({ number }) => number);
  expect(await numbers()).toEqual(Array.from({ length: 103 }, (_, index) => 103 - index));
  expect(await numbers("to do?")).toHaveLength(102);
  expect(await numbers("None")).toEqual([1]);
  expect(await numbers("unknown")).toEqual([]);
});

test("fetches uploads through the API, and nothing else that an issue names", async () => {
  const secret = "5".repeat(32);
  for (const name of ["a b.png", "tag.png", "unchosen.png"]) gitlab.uploads.set(`${secret}/${name}`, PNG);
  const description = [
    `![one](/uploads/${secret}/a%20b.png){width=50}`,
    `![video](/uploads/${secret}/clip.mp4) \`![code](/uploads/${secret}/unchosen.png)\``,
    `![outside](${gitlab.storage.url}/uploads/${secret}/outside.png)`,
  ].join("\n\n");
  const seeded = gitlab.addIssue({ description });
  gitlab.note(seeded, `![](/uploads/${secret}/unchosen.png)`);
  gitlab.note(seeded, `<img src="/-/project/1/uploads/${secret}/tag.png">`);
  const issue = await forge.issue(1);
  expect(await forge.images(issue, [issue.comments[1].id], 5)).toEqual([
    { name: "a b.png", bytes: PNG },
    { name: "outside.png", problem: expect.stringContaining("was not fetched") },
    { name: "tag.png", bytes: PNG },
  ]);
  expect(gitlab.storage.asked.map(({ authorization }) => authorization)).toEqual([undefined, undefined]);
});

test("opens a draft once, and tells it from a fork's branch of the same name", async () => {
  expect(await forge.findPull(WANTED)).toBeNull();
  expect(await forge.openPull({ ...WANTED, isDraft: true })).toMatchObject({
    ...{ ...WANTED, title: "Draft: Add", isDraft: true, number: 1, author: "owner", state: "open", head: HEAD },
    ...{ endedAt: null, mergeCommit: null, mayConflict: true },
  });
  await expect(forge.openPull(WANTED)).rejects.toThrow(/Another open merge request already exists/);
  expect(await forge.openPull({ ...WANTED, fork: FORK })).toMatchObject({ number: 2, fork: FORK });
  expect(gitlab.mergeRequests[1]).toMatchObject({ source_project_id: 2, target_project_id: 1 });

  await forge.setDescription(1, "Better.");
  expect(await forge.findPull(WANTED)).toMatchObject({ number: 1, body: "Better.", mayConflict: false });
  expect(await forge.findPull({ ...WANTED, fork: FORK })).toMatchObject({ number: 2 });
  gitlab.mergeRequests[1].source_project_id = null;
  expect(await forge.pull(2)).toMatchObject({ fork: GONE_FORK });
});

const AT = "2026-02-01T00:00:00.000Z";
test.each([
  [{ state: "merged", merged_at: AT, merge_commit_sha: MERGED, squash_commit_sha: OLDER }, "merged", MERGED],
  [{ state: "merged", merged_at: AT, squash_commit_sha: OLDER }, "merged", OLDER],
  [{ state: "merged", merged_at: AT }, "merged", HEAD],
  [{ state: "merged", merged_at: null, updated_at: AT }, "merged", HEAD],
  [{ state: "closed", closed_at: AT }, "closed", null],
  [{ state: "locked", closed_at: AT }, "open", null],
])("tells how %o stands", async (given, state, mergeCommit) => {
  gitlab.addMergeRequest(given);
  expect(await forge.pull(1)).toMatchObject({ state, mergeCommit, endedAt: state === "open" ? null : Date.parse(AT) });
});

test("is touched by a note that leaves its time as it was", async () => {
  const request = gitlab.addMergeRequest();
  const { touchedAt } = await forge.pull(1);
  expect(await forge.touchedAt(1)).toBe(touchedAt);
  gitlab.note(request, "Soon after");
  expect(await forge.touchedAt(1)).not.toBe(touchedAt);
});

test("vouches once, in the project that has the commit", async () => {
  const status = { description: "Passed. ".repeat(40), url: "https://holdpoint.example/1", fork: FORK };
  await forge.vouch(HEAD, status);
  await forge.vouch(HEAD, status);
  expect(gitlab.statuses).toMatchObject([{ project: 2, name: "holdpoint", status: "success", target_url: status.url }]);

  const vouch = (commit) => forge.vouch(commit, { ...status, fork: null });
  const refused = { status: 400, body: { message: "Cannot transition status via :success from :success" } };
  gitlab.instead.set(POST_STATUS, () => gitlab.status({ name: "holdpoint", status: "success" }) && refused);
  await expect(vouch(HEAD)).resolves.toBeUndefined();
  gitlab.instead.set(POST_STATUS, () => refused);
  await expect(vouch(OLDER)).rejects.toMatchObject({ fault: "refused" });
  gitlab.instead.set(POST_STATUS, () => ({ status: 409, body: {} }));
  await expect(vouch(OLDER)).rejects.toMatchObject({ fault: "outage" });
});

test("gives jobs and outside statuses, and a job's trace", async () => {
  gitlab.addMergeRequest({ head_pipeline: pipeline({}) });
  const job = (name, status, more = {}) => gitlab.status({ name, status, pipeline_id: 7, ...more });
  for (let index = 0; index < 100; index++) job("unit", "success", { pipeline_id: 6 });
  const trace = `section_start:1700000000:step_script\rRun\nSent ${gitlab.token}\n`;
  const { id } = job("unit", "failed", { failure_reason: "script_failure", trace });
  job("audit", "failed", { allow_failure: true });
  job("deploy", "manual", { allow_failure: true });
  job("sign", "manual");
  gitlab.status({ name: "outside", status: "failed", description: "Two faults", target_url: "https://ci.example/1" });
  expect(await outcomes()).toEqual([
    "unit failed",
    "audit skipped",
    "deploy skipped",
    "sign pending",
    "outside failed",
  ]);

  const [unit, , , , outside] = await checks();
  expect(unit).toMatchObject({ summary: "script failure", url: `${gitlab.repository.url}/-/jobs/${id}` });
  expect(outside).toMatchObject({ summary: "Two faults", url: "https://ci.example/1" });
  expect([await forge.log(unit), await forge.log(outside)]).toEqual(["Run\nSent [hidden]\n", null]);
});

test("takes a pipeline of merged results only if it is of this head, and a fork's statuses from the fork", async () => {
  const head_pipeline = pipeline({ sha: MERGED, ref: "refs/merge-requests/1/merge" });
  gitlab.addMergeRequest({ source_project_id: 2, head_pipeline });
  gitlab.status({ name: "unit", status: "failed", sha: MERGED, pipeline_id: 7, trace: "Broken" });
  gitlab.status({ name: "holdpoint", status: "success", project: 2 });
  gitlab.commits[MERGED] = [OLDER, "d".repeat(40)];
  expect(await outcomes()).toEqual(["holdpoint passed"]);
  gitlab.commits[MERGED] = [OLDER, HEAD];
  expect(await outcomes()).toEqual(["unit failed", "holdpoint passed"]);
  expect(await forge.log((await checks())[0])).toBe("Broken");

  gitlab.projects.pop();
  expect(await outcomes()).toEqual(["unit failed", "Pipelines skipped"]);
});

test("tells of a pipeline that failed before it had a job", async () => {
  gitlab.addMergeRequest({ head_pipeline: pipeline({ status: "failed", yaml_errors: "jobs config is invalid" }) });
  expect(await checks()).toMatchObject([{ name: "pipeline", outcome: "failed", summary: "jobs config is invalid" }]);
});

test("reads discussions and verdicts in order, and replies in the thread", async () => {
  const request = gitlab.addMergeRequest({ approvers: ["owner"], reviewStates: { reviewer: "requested_changes" } });
  const position = (lines) => ({ old_path: "old.ts", new_path: "new.ts", old_line: null, new_line: null, ...lines });
  gitlab.note(request, "Kept line", { position: position({ old_line: 1, new_line: 2 }), resolved: true });
  gitlab.note(request, "requested changes", { system: true });
  gitlab.note(request, "Removed line", { position: position({ old_line: 3 }), resolved: false });
  gitlab.note(request, "approved this merge request", { author: "stranger" });
  const remarks = await forge.remarks(1);
  expect(remarks).toMatchObject([
    { kind: "line", mayWrite: true, isResolved: true, place: { path: "new.ts", side: "new", line: 2 } },
    { kind: "review", author: "reviewer", verdict: "changes_requested" },
    { kind: "line", isResolved: false, place: { path: "old.ts", side: "old", line: 3 } },
    { kind: "comment", author: "stranger", mayWrite: false },
    { kind: "review", author: "owner", verdict: "approved" },
  ]);
  expect(remarks[0].url).toBe(`${request.web_url}#note_${request.notes[0].id}`);

  await forge.reply(1, remarks[2], "In the thread");
  await forge.reply(1, remarks[1], "Below");
  gitlab.note(request, "requested changes", { system: true });
  const later = await forge.remarks(1);
  expect(later.find(({ text }) => text === "In the thread")).toMatchObject({ thread: remarks[2].thread });
  expect(later.find(({ text }) => text === "Below")).toMatchObject({ kind: "comment" });
  expect(later.find(({ verdict }) => verdict === "changes_requested").id).not.toBe(remarks[1].id);
});

test("waits out a rate limit", async () => {
  gitlab.instead.set("GET /user", () => ({ status: 429, text: "Retry later", headers: { "retry-after": "20" } }));
  expect(await forge.account()).toBe("owner");
  expect(clock.slept).toEqual([20_000]);
});
