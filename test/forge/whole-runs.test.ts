import { expect, onTestFinished, test } from "vitest";
import { lookAtPull } from "../../server/runner/pulls/look";
import { startGitHub } from "../support/github";
import { startGitLab } from "../support/gitlab";
import { temporaryFolder } from "../support/machine";
import { call, finish, write } from "../support/model-server";
import { startOnStandIn } from "../support/on-stand-in";
import { createRepository } from "../support/repository";

const LOG = "npm test\nAssertionError: two is not three\n";
const LFS_POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 1\n`;

async function onStandIn(start) {
  const { close, ...started } = await startOnStandIn(start);
  onTestFinished(close);
  const { app } = started;
  const refresh = ({ id }) => app.api.pulls.refresh.mutate({ runId: id });
  async function answer(run) {
    const reply = call("reply_to_comment", { comment: 1, text: "It says three." });
    app.model.play(write("notes.txt", "three\n"), reply, finish("Three.", "Say three"));
    const asking = await app.resume(await refresh(run));
    expect(app.model.prompt()).toMatch(/\| AssertionError: two is not three[^]*at "notes.txt:1":\n\| Three, please/);
    return app.answer(asking, "approve");
  }
  return { ...started, refresh, answer };
}

test("on GitHub, a run opens one pull request though replies are lost, answers it, and sees it merged", async () => {
  const { app, forge: github, openPull, refresh, answer } = await onStandIn((gitDir) => startGitHub({ gitDir }));
  github.loseReplyTo.add("GET ~/pulls");
  const waiting = await openPull();
  expect(waiting.awaitsForge).toBe(true);
  github.lacks.add("pull_requests=read");
  await app.server.services.pulls.lookAround();
  const refused = await app.settle(waiting);
  expect([refused.awaitsForge, refused.stop.message]).toEqual([
    undefined,
    expect.stringMatching(/lacks the permission/),
  ]);

  github.lacks.clear();
  github.loseReplyTo.add("POST ~/pulls");
  const run = await app.resume(refused);
  expect(github.issues.size).toBe(1);

  github.checkRun(run.merged.commit, { conclusion: "failure", log: `${LOG}${github.token}` });
  github.review(1, { comments: [{ path: "notes.txt", line: 1, body: "Three, please" }] });
  const { merged } = await answer(run);
  expect(JSON.stringify([app.model.prompt(), await app.events(run)])).not.toContain(github.token);
  expect(github.statuses.map(({ sha, context }) => [sha, context])).toEqual([
    [run.merged.commit, "holdpoint"],
    [merged.commit, "holdpoint"],
  ]);
  expect(github.get(1).lineComments.at(-1).body).toMatch(/^It says three\./);
  expect(await refresh(run)).toMatchObject({ status: "done", pull: { head: merged.commit, isVouched: true } });

  github.merge(1);
  expect((await refresh(run)).pullRequest.state).toBe("merged");
});

test("a round keeps what colleagues have pushed, and a pull request is vouched for only as it was judged", async () => {
  const { app, forge: github, openPull, refresh } = await onStandIn((gitDir) => startGitHub({ gitDir }));
  const run = await openPull();
  const { branch } = run.merged;

  const { services } = app.server;
  const stale = await services.store.log.state(run.id);
  await refresh(run);
  expect(await lookAtPull(services, stale, { since: null, signal: new AbortController().signal })).toBeNull();

  const colleague = createRepository({}, temporaryFolder("colleague"));
  colleague.git("remote", "add", "origin", app.repository.git("remote", "get-url", "origin").trim());
  colleague.git("fetch", "--quiet", "origin");
  colleague.restore("origin/main");
  colleague.commit({ ".gitattributes": "*.bin filter=lfs\n" });
  const tip = colleague.head();
  colleague.git("merge", "--quiet", "--no-edit", `origin/${branch}`);
  colleague.commit({ "a.bin": LFS_POINTER, "theirs.txt": "theirs\n" });
  colleague.git("push", "--quiet", "origin", `${tip}:main`, `HEAD:${branch}`);

  app.model.play(call("run_command", { command: "rm theirs.txt" }), finish("Tidied.", "Tidy up"));
  const asking = await app.resume(run, { note: "Tidy up." });
  expect(asking.checkpoint?.message).toBe(
    "Tidy up\n\nThis commit takes theirs.txt out of the pull request.\n\nTidied.",
  );

  await app.api.changes.takeOver.mutate({ runId: run.id });
  const handedBack = await app.settle(await app.api.changes.handBack.mutate({ runId: run.id }));
  expect(handedBack).toMatchObject({ base: tip, files: [{ path: "a.bin" }, { path: "notes.txt" }] });

  const asked = { projectId: app.project.id, branch: run.pull.url, noSandbox: true };
  const review = await app.settle(await app.api.runs.review.mutate(asked));
  expect(review.goal).toBe('Review pull request #1, "Say two"');
  github.get(1).pull.target = "release";
  expect((await app.answer(review, "approve")).stop.message).toMatch(/judged for main, and now goes into release/);
  expect(github.statuses).toHaveLength(1);

  github.merge(1);
  await refresh(run);
  expect(await app.settle(await app.api.runs.undo.mutate({ runId: run.id }))).toMatchObject({ kind: "undo" });
});

test("on GitLab, a run opens a merge request, answers it, and sees it closed", async () => {
  const { forge: gitlab, openPull, refresh, answer } = await onStandIn(() => startGitLab());
  const run = await openPull();
  const request = Object.assign(gitlab.mergeRequests[0], { sha: run.merged.commit });

  gitlab.status({ sha: request.sha, name: "test", status: "failed", pipeline_id: 7, trace: LOG });
  request.head_pipeline = { id: 7, project_id: 1, sha: request.sha, status: "failed" };
  const position = { position_type: "text", old_path: "notes.txt", new_path: "notes.txt", old_line: null, new_line: 1 };
  const { discussion } = gitlab.note(request, "Three, please", { position });
  const { merged } = await answer(run);
  expect(gitlab.statuses.at(-1)).toMatchObject({ sha: merged.commit, name: "holdpoint", status: "success" });
  expect(request.notes.at(-1)).toMatchObject({ discussion, body: expect.stringMatching(/^It says three\./) });
  // GitLab has not noticed the push yet, and its failed check of the old head is no news.
  expect(await refresh(run)).toMatchObject({ status: "done", pull: { head: merged.commit, checks: [] } });

  Object.assign(request, { sha: merged.commit, state: "closed", closed_at: "2026-01-02T00:00:00.000Z" });
  expect((await refresh(run)).pullRequest.state).toBe("closed");
});
