import { get } from "node:http";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { appRouter } from "../../server/api/router";
import { addPerson, clientWith } from "../support/accounts";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { sandboxWorks } from "../support/machine";
import { call, command, finish, held, plan, write } from "../support/model-server";
import { saveMcp } from "../support/mcp";
import { QUICK, writing } from "../support/scripts";

const ROLES = ["viewer", "member", "approver", "admin"];

/** Written apart from the routers, so that a procedure that is added or loosened fails here. */
const LEAST_ROLE = {
  viewer: {
    account: "me get createKey revokeKey",
    changes: "diff patch unseen branchNews coverage",
    data: "examine deletions deletedAmong fate",
    files: "cited read attached",
    forge: "get isKnown waiting",
    history: "open search choices metrics",
    pictures: "get",
    previews: "offer status log",
    projects: "list get find baseCheck inspect",
    pulls: "draft refresh",
    runs: "list get events timeline failures step prompt watch follow output whyOutdated latestReview",
    settings: "get agents doesErrands",
    team: "workers spent",
  },
  member: {
    changes: "markViewed drop rewind handBack",
    files: "search",
    forge: "check issue issues",
    pictures: "take",
    previews: "start stop",
    projects: "checkBase",
    pulls: "handOver leave",
    settings: "models",
    runs: "create ask tryExample review undo answer resume note checkAgain cancel",
  },
  approver: { changes: "takeOver" },
  admin: {
    data: "planRun deleteRun planProject deleteProject renameProject archiveProject storage free",
    forge: "save test tokens removeToken",
    projects: "add relocate acceptBase saveMcp tryMcp update",
    settings: "save saveKey testConnection saveWebhook testWebhook",
    team: "people invite revokeInvitation setRole remove",
  },
};
const PROCEDURES = Object.entries(LEAST_ROLE).flatMap(([least, routers]) =>
  Object.entries(routers).flatMap(([router, names]) => names.split(" ").map((name) => [`${router}.${name}`, least])),
);
const NOT_BY_KEY = /^(account\.(get|\w+Key)|team\.(people|invite|revokeInvitation|setRole|remove))$/;

/** Enough to get past the check of the input, to what the procedure itself refuses. It names nothing that exists. */
const INPUT = {
  id: "none",
  runId: "none",
  projectId: "none",
  name: "Key",
  role: "viewer",
  email: "new@example.com",
  cursors: "",
};

let app;
const [people, keys] = [{}, {}];
beforeAll(async () => {
  app = await startHoldpoint({ files: QUICK, parts: cheapParts() });
  await app.api.projects.update.mutate({ projectId: app.project.id, settings: { sandboxWaived: !sandboxWorks() } });
  for (const role of ROLES) {
    people[role] = await addPerson(app, role);
    // An admin's, so that it is the key's own role that counts.
    keys[role] = (await app.api.account.createKey.mutate({ name: role, role })).key;
  }
});
afterAll(() => app.close());

async function statusOf(path, headers) {
  const input = JSON.stringify(INPUT);
  const url = `${app.server.url}/api/trpc/${path}`;
  const response = await (appRouter._def.procedures[path]._def.type === "mutation"
    ? fetch(url, { method: "POST", headers: { ...headers, "content-type": "application/json" }, body: input })
    : fetch(`${url}?input=${encodeURIComponent(input)}`, { headers }));
  await response.body.cancel();
  return [200, 400, 404, 409, 412].includes(response.status) ? "admitted" : response.status;
}

test("every procedure has its line in the table", () => {
  expect(PROCEDURES.map(([path]) => path).sort()).toEqual(Object.keys(appRouter._def.procedures).sort());
});

test.each(PROCEDURES)("%s takes the role %s", async (path, least) => {
  const expected = ROLES.map((_, rank) => (rank >= ROLES.indexOf(least) ? "admitted" : 403));
  const forEachRole = (headersOf) => Promise.all(ROLES.map((role) => statusOf(path, headersOf(role))));

  expect(await forEachRole((role) => people[role].headers)).toEqual(expected);
  expect(await forEachRole((role) => ({ authorization: `Bearer ${keys[role]}` }))).toEqual(
    NOT_BY_KEY.test(path) ? ROLES.map(() => 403) : expected,
  );
  for (const stranger of [{}, { authorization: "Bearer hp_guess" }, { cookie: "holdpoint.session_token=a.b" }])
    expect(await statusOf(path, stranger)).toBe(401);
});

test.each(["/api/history.csv", "/api/metrics", "/api/runs/none.jsonl"])("%s takes a viewer", async (path) => {
  expect((await fetch(app.server.url + path)).status).toBe(401);
  expect((await people.viewer.fetch(path)).status).toBe(path.includes("none") ? 404 : 200);
});

test("metrics answer to any host name, but only for a key", async () => {
  const statusFor = (headers) =>
    new Promise((resolve) =>
      get(`${app.server.url}/api/metrics`, { headers: { ...headers, host: "web1.internal" } }, (response) =>
        resolve(response.resume().statusCode),
      ),
    );

  expect([await statusFor({ authorization: `Bearer ${keys.viewer}` }), await statusFor(people.admin.headers)]).toEqual([
    200, 403,
  ]);
});

describe("what depends on the request", () => {
  beforeEach(() => app.reset());
  const CHANGE = writing({ "notes.txt": "two\n" });
  const create = ({ api }, task) =>
    api.runs.create.mutate({ projectId: app.project.id, goal: "Note it", done: { kind: "refactor" }, ...task });
  const runBy = (who, script, task) => (app.model.play(...script), create(who, task).then(app.settle));
  const answer = ({ api }, { checkpoint }, decision = "approve") =>
    api.runs.answer.mutate({ checkpointId: checkpoint.id, decision, note: "So." }).then(app.settle);

  test("a member approves only a plan, and the log and the commit name who did what", async () => {
    const { member, approver } = people;
    app.repository.commit({ "holdpoint.json": { policy: { reviewCommands: true } } });
    const script = [plan("notes.txt"), command("seq 3"), write("notes.txt", "two\n"), finish()];
    const asksCommand = await answer(member, await runBy(member, script, { reviewPlan: true }));
    await expect(answer(member, asksCommand)).rejects.toThrow("takes the role approver, and yours is member");
    const asksMerge = await answer(approver, asksCommand);
    await expect(answer(member, asksMerge)).rejects.toThrow("takes the role approver");

    const done = await answer(approver, asksMerge);

    expect(done).toMatchObject({ status: "done", author: member.person, approver: approver.person });
    expect((await app.events(done, "checkpoint.answered")).map(({ person }) => person)).toEqual([
      member.person,
      approver.person,
      approver.person,
    ]);
    expect(app.repository.git("log", "-1", "--format=%an <%ae>%n%(trailers:key=Approved-by)")).toBe(
      `${member.person.name} <${member.person.email}>\nApproved-by: ${approver.person.name} <${approver.person.email}>\n`,
    );
  });

  test("a request can't say who sent it", async () => {
    const waiting = await runBy(people.member, CHANGE, { person: people.admin.person });
    const forged = { checkpointId: waiting.checkpoint.id, decision: "reject", person: people.admin.person };

    await people.member.api.runs.answer.mutate(forged);

    expect(new Set((await app.events(waiting)).flatMap(({ person }) => person?.email ?? []))).toEqual(
      new Set([people.member.person.email]),
    );
  });

  test("merging unasked takes an approver, and going without a sandbox an admin", async () => {
    await expect(create(people.member, { yes: true })).rejects.toThrow(
      "Merging without asking takes the role approver",
    );
    await expect(create(people.approver, { noSandbox: true })).rejects.toThrow("takes the role admin");

    expect((await runBy(people.approver, CHANGE, { yes: true })).status).toBe("done");
  });

  test("a run that someone else has steered doesn't merge by itself, and nobody writes their own approval", async () => {
    const { member, approver } = people;
    const blocked = await runBy(approver, [call("ask_human", { question: "Which?" }), ...CHANGE], { yes: true });

    const waiting = await member.api.runs.resume
      .mutate({ runId: blocked.id, note: "Something else." })
      .then(app.settle);

    expect(waiting.checkpoint.kind).toBe("merge");
    const message = "Note it\n\napproved-by : Test User <user@example.com>";
    await approver.api.runs.answer
      .mutate({ checkpointId: waiting.checkpoint.id, decision: "approve", message })
      .then(app.settle);
    expect(app.repository.git("log", "-1", "--format=%b").match(/approved-by.*/gi)).toEqual([
      expect.stringContaining(approver.person.email),
    ]);
  });

  test("an undo doesn't inherit an admin's consent to go without a sandbox", async () => {
    const { id: runId } = await runBy(people.admin, CHANGE, { yes: true, noSandbox: true });

    expect((await people.member.api.runs.undo.mutate({ runId })).task.noSandbox).toBe(false);
  });

  test("a project can keep everyone from approving their own work", async () => {
    const { approver, admin } = people;
    const require = (separateApprover) =>
      app.api.projects.update.mutate({ projectId: app.project.id, settings: { separateApprover } });
    await require(true);
    const waiting = await runBy(admin, CHANGE, { yes: true });
    app.repository.git("switch", "--quiet", "-c", "theirs");
    app.repository.write({ "other.txt": "" });
    app.repository.git("add", "--all");
    app.repository.git("commit", "-m", "Add", `--author=Them <${approver.person.email.toUpperCase()}>`);
    app.repository.git("switch", "--quiet", "main");
    const review = await people.member.api.runs.review
      .mutate({ projectId: app.project.id, branch: "theirs" })
      .then(app.settle);
    await expect(people.member.api.runs.review.mutate({ projectId: app.project.id })).rejects.toThrow(
      "can't see your working tree",
    );

    await expect(answer(admin, waiting)).rejects.toThrow("nobody approves their own work");
    await expect(answer(approver, review)).rejects.toThrow("nobody approves their own work");
    await app.api.changes.takeOver.mutate({ runId: waiting.id });
    const handedBack = await approver.api.changes.handBack.mutate({ runId: waiting.id }).then(app.settle);
    await expect(answer(approver, handedBack)).rejects.toThrow("nobody approves their own work");
    expect((await answer(app.admin, handedBack)).status).toBe("done");
    await require(false);
  });

  describe("a power that is taken away", () => {
    const update = (settings) => app.api.projects.update.mutate({ projectId: app.project.id, settings });
    const idOf = async ({ person }) =>
      (await app.api.team.people.query()).people.find(({ email }) => email === person.email).id;
    async function keyOf({ api }, role) {
      const { key } = await api.account.createKey.mutate({ name: "Key", role });
      return { api: clientWith(app.server.url, { authorization: `Bearer ${key}` }) };
    }
    /** A run with `yes` that waits for the model while `act` is done. */
    async function meanwhile(who, act) {
      const second = held(CHANGE[1]);
      app.model.play(CHANGE[0], second.reply, CHANGE[2]);
      const run = await create(who, { yes: true });
      await second.reached;
      await act(run);
      second.release();
      return app.settle(run);
    }

    test("`yes` ends with the two-person rule, with its author's role, and with its key", async () => {
      const author = await addPerson(app, "approver");
      const revoke = async () => author.api.account.revokeKey.mutate((await author.api.account.get.query()).keys[0]);
      const demote = async () => app.api.team.setRole.mutate({ id: await idOf(author), role: "member" });

      expect((await meanwhile(author, () => update({ separateApprover: true }))).askedAgain).toMatch("no longer lets");
      await update({ separateApprover: false });
      expect((await meanwhile(await keyOf(author, "approver"), revoke)).askedAgain).toMatch(/^The key of .* no longer/);
      expect((await meanwhile(author, demote)).askedAgain).toMatch("may no longer approve");
    });

    test("its author's own lesser key can't steer a run that merges by itself", async () => {
      const { api } = await keyOf(people.approver, "member");

      const run = await meanwhile(people.approver, ({ id }) => api.runs.note.mutate({ runId: id, text: "Also this." }));

      expect(run).toMatchObject({ stop: null, checkpoint: { kind: "merge" } });
    });

    test("a blocked merge doesn't land on the approval of someone who has been removed", async () => {
      const approver = await addPerson(app, "approver");
      const waiting = await runBy(people.member, CHANGE);
      app.repository.write({ "notes.txt": "in the way\n" });
      const blocked = await answer(approver, waiting);
      await app.api.team.remove.mutate({ id: await idOf(approver) });
      app.repository.git("restore", "notes.txt");

      const again = await app.resume(blocked);

      expect(again.askedAgain).toMatch(/approved it before\. .* may no longer approve\.$/);
      expect((await answer(people.approver, again)).approver).toEqual(people.approver.person);
    });

    test("a command that is no longer allowed is asked about, in a run that is at work", async () => {
      await update({ policy: { reviewCommands: true }, allowedCommands: ["seq 3"] });
      const second = held(command("seq 3"));
      app.model.play(CHANGE[0], second.reply);
      const run = await create(people.member);
      await second.reached;

      await update({ policy: {}, allowedCommands: [] });
      second.release();

      expect((await app.settle(run)).checkpoint).toMatchObject({ kind: "command", command: "seq 3" });
    });

    test("an admin's invitations go with their role", async () => {
      const admin = await addPerson(app, "admin");
      await admin.api.team.invite.mutate({ email: "way-back@example.com", role: "admin" });

      await app.api.team.setRole.mutate({ id: await idOf(admin), role: "approver" });

      expect(JSON.stringify((await app.api.team.people.query()).invitations)).not.toContain("way-back");
    });
  });

  test("only an admin sees the settings of MCP servers, and the address of the model's", async () => {
    await saveMcp(app, {
      mcpServers: { tracker: { url: "http://127.0.0.1:1/", headers: { key: "its-token" }, disabled: true } },
    });
    for (const role of ["approver", "admin"])
      expect(JSON.stringify(await people[role].api.settings.get.query()).includes(app.model.url)).toBe(
        role === "admin",
      );
    const seenBy = async ({ api: { projects } }) =>
      [
        await projects.list.query(),
        await projects.get.query({ projectId: app.project.id }),
        await projects.find.query({ locations: [app.project.location] }),
      ].map((answered) => JSON.stringify(answered).includes("its-token"));

    expect([await seenBy(people.approver), await seenBy(people.admin)]).toEqual([
      Array(3).fill(false),
      Array(3).fill(true),
    ]);
  });
});
