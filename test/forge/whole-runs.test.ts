import { expect, onTestFinished, test } from "vitest";
import { startGitHub } from "../support/github";
import { startGitLab } from "../support/gitlab";
import { call, finish, write } from "../support/model-server";
import { startOnStandIn } from "../support/on-stand-in";

const LOG = "npm test\nAssertionError: two is not three\n";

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

test("on GitHub, a run opens one pull request though the reply is lost, answers it, and sees it merged", async () => {
  const { app, forge: github, openPull, refresh, answer } = await onStandIn((gitDir) => startGitHub({ gitDir }));
  github.loseReplyTo.add("POST ~/pulls");
  const run = await openPull();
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
