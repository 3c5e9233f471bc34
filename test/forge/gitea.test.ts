import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { GONE_FORK } from "../../server/landing/forge/answers";
import { connect, PNG } from "../support/forge-line";
import { canTestGitea, startGitea } from "../support/gitea";
import { createRepository } from "../support/repository";

const SOON = { timeout: 60_000, interval: 50 };

describe.skipIf(!canTestGitea())("the client of a real Gitea", () => {
  let gitea, local, project, forge, heads;
  const as = (account, method, route, body?) => gitea.api(account, method, `repos/${project.path}/${route}`, body);
  const clientOf = async (token, path = project.path) => (await connect({ ...gitea.site, path }, token)).forge;
  const wanted = (branch, more = {}) => ({
    ...{ branch, fork: null, target: "main", title: `Change ${branch}`, body: "Why.", isDraft: false },
    ...more,
  });

  beforeAll(async () => {
    gitea = await startGitea({ pageSize: 5 });
    local = createRepository({ "a.txt": "one\ntwo\nthree\n" });
    project = await gitea.createRepository(local.path, { isPrivate: true });
    await as(gitea.owner, "PUT", "collaborators/stranger", { permission: "read" });
    const workflow = "on: push\njobs:\n  unit:\n    runs-on: none\n    steps:\n      - run: 'true'\n";
    heads = {};
    for (const branch of ["topic/merged", "talk", "closed", "actions"]) {
      local.git("checkout", "--quiet", "-b", branch, "main");
      heads[branch] = local.commit({
        "a.txt": `one\n${branch}\nthree\n`,
        ...(branch === "actions" && { ".gitea/workflows/ci.yml": workflow }),
      });
    }
    await gitea.git(gitea.owner, local.path, "push", "--quiet", "origin", ...Object.keys(heads));
    // The reviewer is no admin of the repository, as a bot's account would not be.
    forge = await clientOf(gitea.reviewer.token);
  });
  afterAll(() => gitea?.close());

  test("names the account, and what a token or its account lacks, without changing anything", async () => {
    expect(await forge.account()).toBe("reviewer");
    expect(await forge.missingPermissions()).toEqual([]);
    const reading = await clientOf(await gitea.createToken(gitea.owner, ["read:repository"]));
    expect(await reading.missingPermissions()).toEqual(["read:user", "write:issue", "write:repository"]);
    expect(await (await clientOf(gitea.stranger.token)).missingPermissions()).toEqual([
      "Write access to the repository",
    ]);
    expect(await as(gitea.owner, "GET", "issues?state=all")).toEqual([]);

    await expect(reading.openPull(wanted("talk"))).rejects.toMatchObject({
      fault: "permission",
      message: expect.stringContaining('lacks the permission "write:repository"'),
    });
    await expect((await clientOf("0".repeat(40))).account()).rejects.toMatchObject({ fault: "token" });
    await expect((await clientOf(gitea.owner.token, "owner/none")).missingPermissions()).rejects.toThrow(
      /has no repository owner\/none/,
    );
  });

  test("reads an issue, who may write among its authors, and only the images attached to what was asked for", async () => {
    const body = "See ![](http://127.0.0.1:1/x.png)";
    const { number } = await as(gitea.stranger, "POST", "issues", { title: "Broken", body });
    const attach = (route, name) => {
      const form = new FormData();
      form.set("attachment", new Blob([PNG]), name);
      return as(gitea.owner, "POST", `${route}/assets`, form);
    };
    await attach(`issues/${number}`, "screen.png");
    await attach(`issues/${number}`, "notes.txt");
    for (const account of [gitea.owner, gitea.stranger, gitea.reviewer]) {
      const { id } = await as(account, "POST", `issues/${number}/comments`, { body: `From ${account.name}` });
      await attach(`issues/comments/${id}`, `${account.name}.png`);
    }

    const issue = await forge.issue(number);
    const url = `${project.page}/issues/${number}`;
    expect(issue).toMatchObject({ number, title: "Broken", author: "stranger", isOpen: true, body, url });
    expect(issue.comments.map(({ author, mayWrite, text }) => [author, mayWrite, text])).toEqual([
      ["owner", true, "From owner"],
      ["stranger", false, "From stranger"],
      ["reviewer", true, "From reviewer"],
    ]);
    expect(await forge.images(issue, [issue.comments[0].id, issue.comments[2].id], 2)).toEqual([
      { name: "screen.png", bytes: PNG },
      { name: "owner.png", bytes: PNG },
      { name: "reviewer.png", problem: "There is no room for more images." },
    ]);
    await expect(forge.issue(999)).rejects.toMatchObject({
      fault: "not_found",
      message: expect.stringMatching(/no issue 999/),
    });
  });

  test("lists open issues to the last page, newest first, and none for an unknown label", async () => {
    const label = await as(gitea.owner, "POST", "labels", { name: "for agent", color: "#00ff00" });
    const before = (await forge.openIssues()).length;
    const numbers = [];
    for (let index = 0; index < 7; index++) {
      const labels = index % 3 === 0 ? [label.id] : [];
      numbers.unshift((await as(gitea.owner, "POST", "issues", { title: `Issue ${index}`, labels })).number);
    }
    await as(gitea.owner, "PATCH", `issues/${numbers.shift()}`, { state: "closed" });
    const all = await forge.openIssues();
    expect(all).toHaveLength(before + 6);
    expect(all.slice(0, 6).map(({ number }) => number)).toEqual(numbers);
    expect((await forge.openIssues("for agent")).map(({ title }) => title)).toEqual(["Issue 3", "Issue 0"]);
    expect(await forge.openIssues("unknown")).toEqual([]);
  });

  test("gives the latest status of each name, from every page", async () => {
    const head = heads.closed;
    const post = (context, state, target_url?) =>
      as(gitea.owner, "POST", `statuses/${head}`, { context, state, description: `It is ${state}`, target_url });
    await post("lint", "warning");
    await post("deploy", "pending", "javascript:alert(1)");
    for (const state of ["pending", "success", "pending", "failure"]) await post("ci", state, "https://ci.example/1");
    for (const description of ["First", "Approved"]) await forge.vouch(head, { description, url: null, fork: null });

    const checks = await forge.checks({ number: 1, head });
    expect(checks.map(({ name, outcome, summary, url }) => [name, outcome, summary, url])).toEqual([
      ["lint", "skipped", "It is warning", null],
      ["deploy", "pending", "It is pending", null],
      ["ci", "failed", "It is failure", "https://ci.example/1"],
      ["holdpoint", "passed", "Approved", null],
    ]);
    expect(await forge.log(checks[2])).toBeNull();
  });

  test("finds the job behind a status of Actions, which takes an admin", async () => {
    const { forge: asOwner, line } = await connect(project.repository, gitea.owner.token);
    const check = await vi.waitUntil(async () => (await forge.checks({ number: 1, head: heads.actions }))[0], SOON);
    expect(check).toMatchObject({ outcome: "pending", url: `${project.page}/actions/runs/1/jobs/0` });
    const log = vi.spyOn(line, "log");
    // No runner has taken it.
    expect(await asOwner.log(check)).toBeNull();
    await expect(forge.log(check)).rejects.toMatchObject({
      fault: "permission",
      message: expect.stringMatching(/only to .* admins/),
    });
    expect(log.mock.calls).toEqual([[`repos/${project.path}/actions/jobs/1/logs`]]);
  });

  test("reads comments and reviews, and replies on a line or below", async () => {
    const { number, touchedAt } = await forge.openPull(wanted("talk"));
    const review = (account, event, body, comments = []) =>
      as(account, "POST", `pulls/${number}/reviews`, { event, body, comments });
    await as(gitea.stranger, "POST", `issues/${number}/comments`, { body: "Passing by" });
    const commented = await forge.touchedAt(number);
    expect(commented).not.toBe(touchedAt);
    const asking = await review(gitea.owner, "REQUEST_CHANGES", "Not yet", [
      { path: "a.txt", new_position: 2, body: "Rename" },
      { path: "a.txt", old_position: 2, body: "Keep" },
    ]);
    expect(await forge.touchedAt(number)).not.toBe(commented);

    const byText = async () => Object.fromEntries((await forge.remarks(number)).map((remark) => [remark.text, remark]));
    const remarks = await byText();
    expect(remarks).toMatchObject({
      "Passing by": { kind: "comment", author: "stranger", mayWrite: false },
      "Not yet": { kind: "review", author: "owner", mayWrite: true, verdict: "changes_requested" },
      Rename: { kind: "line", isResolved: false, place: { path: "a.txt", side: "new", line: 2, quote: "talk" } },
      Keep: { kind: "line", place: { side: "old", line: 2, quote: "two" } },
    });

    await forge.reply(number, remarks.Keep, "Kept");
    await forge.reply(number, remarks["Passing by"], "Hello");
    await review(gitea.reviewer, "PENDING", "Unsent", [{ path: "a.txt", new_position: 1, body: "Unsent too" }]);
    await forge.reply(number, remarks.Rename, "Renamed");
    await as(gitea.owner, "POST", `pulls/${number}/reviews/${asking.id}/dismissals`, { message: "" });
    const after = await byText();
    expect(Object.keys(after).sort()).toEqual([...Object.keys(remarks), "Hello", "Kept", "Renamed"].sort());
    expect(after).toMatchObject({
      Kept: { kind: "line", thread: remarks.Keep.thread },
      Hello: { kind: "comment" },
      Renamed: { kind: "comment" },
    });
    expect([after["Not yet"].verdict, after["Not yet"].isResolved]).toEqual([undefined, true]);
    await expect(forge.issue(number)).rejects.toThrow(/is a pull request/);
  });

  test("opens a draft once, and finds it after it is closed and its branch is gone", async () => {
    const source = { branch: "closed", fork: null };
    expect(await forge.findPull(source)).toBeNull();
    const draft = await forge.openPull(wanted("closed", { isDraft: true }));
    expect(draft).toMatchObject({ isDraft: true, title: "WIP: Change closed", state: "open", head: heads.closed });
    await expect(forge.openPull(wanted("closed"))).rejects.toMatchObject({ fault: "refused" });
    await expect(forge.openPull(wanted("absent"))).rejects.toThrow(/has no branch absent/);
    await forge.setDescription(draft.number, "Better.");
    await as(gitea.owner, "PATCH", `pulls/${draft.number}`, { state: "closed" });
    await as(gitea.owner, "DELETE", "branches/closed");
    expect(await forge.findPull(source)).toMatchObject({
      ...{ number: draft.number, state: "closed", body: "Better.", head: heads.closed },
      ...{ endedAt: expect.any(Number), mergeCommit: null },
    });
  });

  test("opens a pull request from a fork, and still reads it when the fork is deleted", async () => {
    const { full_name: fork } = await as(gitea.reviewer, "POST", "forks", { name: "copy" });
    const opened = await forge.openPull(wanted("actions", { fork }));
    expect(opened).toMatchObject({ fork: "reviewer/copy", branch: "actions", head: heads.actions });
    expect(await forge.findPull({ branch: "actions", fork })).toMatchObject({ number: opened.number });
    expect(await forge.findPull({ branch: "actions", fork: null })).toBeNull();
    await gitea.api(gitea.reviewer, "DELETE", `repos/${fork}`);
    expect(await forge.pull(opened.number)).toMatchObject({ fork: GONE_FORK, head: heads.actions });
  });

  test("tells of a squash", async () => {
    const { number, ...opened } = await forge.openPull(wanted("topic/merged"));
    expect(opened).toMatchObject({ url: `${project.page}/pulls/${number}`, author: "reviewer", target: "main" });
    await vi.waitUntil(async () => !(await forge.pull(number)).mayConflict, SOON);
    await as(gitea.owner, "POST", `pulls/${number}/merge`, { Do: "squash", delete_branch_after_merge: true });
    const merged = await forge.pull(number);
    expect(merged).toMatchObject({
      ...{ state: "merged", branch: "topic/merged", head: heads["topic/merged"], endedAt: expect.any(Number) },
      mergeCommit: (await as(gitea.owner, "GET", "branches/main")).commit.id,
    });
    expect(await forge.touchedAt(number)).toBe(merged.touchedAt);
  });

  test("in an organization, takes nobody for a writer whose team only reads", async () => {
    const api = (method, route, body?) => gitea.api(gitea.owner, method, route, body);
    await api("POST", "orgs", { username: "company" });
    await api("POST", "orgs/company/repos", { name: "shared" });
    for (const [access, member] of Object.entries({ write: "reviewer", read: "stranger" })) {
      const units_map = { "repo.code": access, "repo.issues": "write", "repo.pulls": access };
      const team = await api("POST", "orgs/company/teams", {
        name: access,
        includes_all_repositories: true,
        units_map,
      });
      await api("PUT", `teams/${team.id}/members/${member}`);
    }
    await api("POST", "repos/company/shared/issues", { title: "Shared" });
    for (const account of [gitea.reviewer, gitea.stranger, gitea.owner])
      await gitea.api(account, "POST", "repos/company/shared/issues/1/comments", { body: "Mine" });
    const writersTo = async (account, scopes) => {
      const client = await clientOf(await gitea.createToken(account, scopes), "company/shared");
      return (await client.issue(1)).comments.filter(({ mayWrite }) => mayWrite).map(({ author }) => author);
    };
    const scopes = ["read:issue", "read:repository", "read:organization"];
    expect(await writersTo(gitea.owner, scopes)).toEqual(["reviewer", "owner"]);
    expect(await writersTo(gitea.reviewer, scopes)).toEqual(["reviewer"]);
    expect(await writersTo(gitea.owner, scopes.slice(0, 2))).toEqual(["owner"]);
    const lacking = await clientOf(gitea.reviewer.token, "company/shared");
    expect(await lacking.missingPermissions()).toEqual(["read:organization"]);
  });
});
