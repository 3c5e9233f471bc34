import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { holdpoint } from "../support/cli";
import { canTestGitea, startGitea } from "../support/gitea";
import { startHoldpoint } from "../support/holdpoint";
import { listen } from "../support/listen";
import { call, finish, plan, write } from "../support/model-server";
import { NOTES } from "../support/scripts";

const SOON = { timeout: 60_000, interval: 50 };

describe.runIf(canTestGitea())("publishing that is cut short", () => {
  let gitea, app, project, relay;
  /** It may answer a request in Gitea's place, or act once Gitea has answered and before Holdpoint hears that. */
  let meddle: { status?: (line: string) => number | false; after?: (line: string) => Promise<boolean> | boolean } = {};
  let skew = 0;

  beforeAll(async () => {
    gitea = await startGitea();
    relay = await listen(
      createServer((asked, answer) => {
        const line = `${asked.method} ${asked.url}`;
        const status = meddle.status?.(line);
        if (status) return void answer.writeHead(status).end("{}");
        const passed = request(
          gitea.url + asked.url,
          { method: asked.method, headers: asked.headers },
          async (reply) => {
            const body = await buffer(reply);
            if (reply.statusCode < 300 && (await meddle.after?.(line))) answer.destroy();
            else answer.writeHead(reply.statusCode, reply.headers).end(body);
          },
        );
        asked.pipe(passed.on("error", () => answer.destroy()));
      }),
    );
    const parts = cheapParts();
    parts.clock.now = () => Date.now() + skew;
    app = await startHoldpoint({
      files: NOTES,
      parts,
      env: () => ({ ...gitea.environment(), HOLDPOINT_FORGE: `gitea:${relay.url}` }),
    });
    project = await gitea.createRepository(app.repository.path);
    app.repository.git("remote", "set-url", "origin", `${relay.url}/${project.path}.git`);
  });
  afterAll(async () => {
    await app.close();
    await relay.close();
    gitea.close();
  });

  const get = (path) => gitea.api(gitea.owner, "GET", `repos/${project.path}/${path}`);
  const pullsOf = async ({ id }) => (await get("pulls?state=all")).filter(({ head }) => head.ref.endsWith(id));
  const propose = () =>
    app.run([plan("notes.txt"), write("notes.txt", "two\n"), finish("Two.", "Say two")], { land: "pr" });

  /** The built command is killed each time that Gitea has carried out one of these, before it can hear of that. */
  async function approveThroughKills({ id, checkpoint }, writes) {
    await app.server.close();
    for (const [at, pattern] of writes.entries()) {
      const child = holdpoint(at === 0 ? ["approve", checkpoint.id] : ["resume", id], app.env);
      meddle = { after: async (line) => pattern.test(line) && child.kill("SIGKILL") && Boolean(await child) };
      expect(await child, String(pattern)).toMatchObject({ signal: "SIGKILL" });
    }
    meddle = {};
    await app.open();
    const run = await app.settle({ id });
    return run.stop?.reason === "crash" ? app.resume(run) : run;
  }

  test("a kill at each write leaves one pull request, one more commit and one reply", async () => {
    const [push, status] = [/^POST .*git-receive-pack/, /^POST .*statuses/];
    const run = await approveThroughKills(await propose(), [push, /^POST .*pulls$/, status]);
    expect(await pullsOf(run)).toMatchObject([{ number: run.pull.number, head: { sha: run.merged.commit } }]);

    const { number } = run.pull;
    await gitea.api(gitea.reviewer, "POST", `repos/${project.path}/issues/${number}/comments`, { body: "Three?" });
    app.model.play(
      write("notes.txt", "three\n"),
      call("reply_to_comment", { comment: 1, text: "Yes." }),
      finish("Three.", "Say three"),
    );
    const asking = await app.resume(await app.api.pulls.refresh.mutate({ runId: run.id }));
    const { merged } = await approveThroughKills(asking, [push, /^PATCH /, /^POST .*comments$/]);

    expect(await pullsOf(run)).toHaveLength(1);
    const commits = await get(`commits?sha=${merged.branch}&stat=false&verification=false&files=false`);
    expect(commits.map(({ sha }) => sha)).toEqual([merged.commit, run.merged.commit, app.repository.head()]);
    expect((await get(`issues/${number}/comments`)).map(({ user }) => user.login)).toEqual(["reviewer", "owner"]);
  });

  test("an expired token and an outage block with their cause, and the run goes on by itself on the same approval", async () => {
    const asking = await propose();
    const later = async () => {
      skew += 3600_000;
      await app.server.services.pulls.lookAround();
      return app.settle(asking);
    };
    app.server.services.pulls.start();
    meddle = { status: (line) => line.includes("/api/") && 401 };
    const expired = await app.answer(asking, "approve");
    expect(expired.stop).toMatchObject({ reason: "merge", message: expect.stringMatching(/token.*approval is kept/s) });
    expect((await get("branches")).filter(({ name }) => name.endsWith(asking.id))).toEqual([]);

    // The pull request is made, but its answer is lost, and from then on the forge is down.
    let isDown = false;
    meddle = { status: () => isDown && 502, after: (line) => (isDown = /^POST .*pulls$/.test(line)) };
    const down = await vi.waitUntil(async () => (isDown ? app.settle(asking) : void (await later())), SOON);
    expect(down).toMatchObject({ status: "blocked", mayLandAsBranch: false });

    meddle = {};
    const run = await vi.waitUntil(async () => [await later()].find(({ status }) => status === "done"), SOON);
    expect(await pullsOf(run)).toMatchObject([{ head: { sha: run.merged.commit } }]);
    expect(await app.events(run, "checkpoint.answered")).toHaveLength(1);
  });
});
