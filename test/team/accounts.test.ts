import { OAuth2Server } from "oauth2-mock-server";
import pino from "pino";
import { Agent } from "undici";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startTeamServer } from "../../server/api/team/server";
import { addPerson, clientWith, PASSWORD, visitor } from "../support/accounts";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { createDatabase, query } from "../support/postgres";

let app, provider;
beforeAll(async () => {
  provider = new OAuth2Server();
  await provider.issuer.keys.generate("RS256");
  await provider.start(0, "127.0.0.1");
  provider.issuer.url = `http://127.0.0.1:${provider.address().port}`;
  const oidc = {
    HOLDPOINT_OIDC_ISSUER: provider.issuer.url,
    HOLDPOINT_OIDC_CLIENT_ID: "holdpoint",
    HOLDPOINT_OIDC_CLIENT_SECRET: "secret",
  };
  app = await startHoldpoint({ bare: true, env: () => oidc });
});
afterAll(() => Promise.all([app.close(), provider.stop()]));

const stranger = () => visitor(() => app.server.url);
const invite = async (email, role = "member") => (await app.api.team.invite.mutate({ email, role })).link;
const idOf = async ({ person }) =>
  (await app.api.team.people.query()).people.find(({ email }) => email === person.email).id;
const roleOf = ({ api }) =>
  api.account.me.query().then(
    ({ role }) => role,
    ({ data }) => data.httpStatus,
  );

async function startWeb(env) {
  const options = {
    home: temporaryFolder(),
    env,
    logger: pino({ level: "silent" }),
    host: "127.0.0.1",
    port: 0,
    pages: null,
  };
  const server = await startTeamServer(options);
  onTestFinished(() => server.close());
  return server;
}

test("only someone with a printed link becomes the first admin, and only one", async () => {
  const env = { HOLDPOINT_DATABASE_URL: await createDatabase() };
  const servers = await Promise.all([startWeb(env), startWeb(env)]);
  const signUp = { name: "First", email: "first@example.com", password: PASSWORD };
  expect((await visitor(() => servers[0].url).auth("sign-up/email", signUp)).status).toBe(403);

  const joins = await Promise.allSettled(
    servers.map(({ url, signInLink }, index) => visitor(() => url).join(signInLink, { email: `${index}@example.com` })),
  );

  const admins = joins.flatMap(({ value }) => value ?? []);
  expect(admins).toHaveLength(1);
  for (const { url } of servers) expect(await roleOf({ api: clientWith(url, admins[0].headers) })).toBe("admin");
  expect((await startWeb(env)).signInLink).toMatch(/\/sign-in$/);
});

test("an invitation gives its role to its address, once", async () => {
  const link = await invite(" Invited@Example.com ", "approver");
  await expect(stranger().join(link, { email: "someone@example.com" })).rejects.toThrow("is for invited@example.com");
  const invited = await stranger().open(link);
  const signUp = { name: " <b>In\nvited</b> ", email: "INVITED@example.com", password: PASSWORD };
  expect((await invited.auth("sign-up/email", { ...signUp, password: "short" })).code).toBe("PASSWORD_TOO_SHORT");
  expect((await invited.auth("sign-up/email", { ...signUp, role: "admin" })).status).toBe(400);

  await invited.auth("sign-up/email", signUp);

  expect(await invited.api.account.me.query()).toEqual({
    role: "approver",
    person: { name: "b In vited /b", email: "invited@example.com" },
  });
  await expect(stranger().join(link, { email: "invited@example.com" })).rejects.toThrow("You need an invitation");
  await expect(invite("invited@example.com")).rejects.toThrow("has an account already");
});

test("an invitation that was replaced or withdrawn, or has expired, opens nothing", async () => {
  const links = [
    await invite("replaced@example.com"),
    await invite("withdrawn@example.com"),
    await invite("late@example.com"),
  ];
  await invite("replaced@example.com");
  const { invitations } = await app.api.team.people.query();
  await app.api.team.revokeInvitation.mutate({ id: invitations.find(({ email }) => email.startsWith("withdrawn")).id });
  await query(
    app.env.HOLDPOINT_DATABASE_URL,
    `UPDATE "Invitation" SET "expiresAt" = '2020-01-01' WHERE email LIKE 'late%'`,
  );

  for (const [index, name] of ["replaced", "withdrawn", "late"].entries())
    await expect(stranger().join(links[index], { email: `${name}@example.com` })).rejects.toThrow(
      "You need an invitation",
    );
});

test("a key never does more than its owner, and goes with them, as does their open stream", async () => {
  const person = await addPerson(app, "approver");
  await expect(person.api.account.createKey.mutate({ name: "Big", role: "admin" })).rejects.toThrow(
    "takes the role admin",
  );
  const { key } = await person.api.account.createKey.mutate({ name: "Laptop", role: "approver" });
  const byKey = { api: clientWith(app.server.url, { authorization: `Bearer ${key}` }) };
  // better-auth's own limit would be ten requests a day.
  for (let requests = 0; requests < 12; requests++) expect(await roleOf(byKey)).toBe("approver");
  expect(JSON.stringify(await query(app.env.HOLDPOINT_DATABASE_URL, 'SELECT * FROM "Apikey"'))).not.toContain(key);

  await app.api.team.setRole.mutate({ id: await idOf(person), role: "viewer" });
  expect([await roleOf(person), await roleOf(byKey)]).toEqual(["viewer", "viewer"]);
  const stream = await person.fetch(`/api/trpc/runs.watch?input=${encodeURIComponent('{"cursors":""}')}`);
  await app.api.team.remove.mutate({ id: await idOf(person) });

  expect(await stream.text()).toContain("event: connected");
  expect([await roleOf(person), await roleOf(byKey)]).toEqual([401, 401]);
});

test("a key is revoked by its owner alone", async () => {
  const { api } = await addPerson(app, "member");
  const { key } = await api.account.createKey.mutate({ name: "Old", role: "member" });
  const [{ id }] = (await api.account.get.query()).keys;
  await expect(app.api.account.revokeKey.mutate({ id })).rejects.toThrow("no such key");

  await api.account.revokeKey.mutate({ id });

  expect(await roleOf({ api: clientWith(app.server.url, { authorization: `Bearer ${key}` }) })).toBe(401);
});

test("a role that another admin has changed meanwhile is not replaced unseen", async () => {
  const id = await idOf(await addPerson(app, "member"));
  await app.api.team.setRole.mutate({ id, role: "viewer", was: "member" });

  await expect(app.api.team.setRole.mutate({ id, role: "approver", was: "member" })).rejects.toThrow('to "viewer"');
});

test("a key whose reply was lost is replaced by the repeat, also after a restart", async () => {
  const create = () =>
    clientWith(app.server.url, { ...app.headers, "idempotency-key": "one" }).account.createKey.mutate({
      name: "Twice",
      role: "viewer",
    });
  await create();
  await app.restart();
  const { key } = await create();

  expect((await app.api.account.get.query()).keys.filter(({ name }) => name === "Twice")).toHaveLength(1);
  expect(await roleOf({ api: clientWith(app.server.url, { authorization: `Bearer ${key}` }) })).toBe("viewer");
});

test("the last admin stays", async () => {
  const id = await idOf(app.admin);

  await expect(app.api.team.setRole.mutate({ id, role: "member" })).rejects.toThrow("A team needs an admin");
  await expect(app.api.team.remove.mutate({ id })).rejects.toThrow("A team needs an admin");
  expect(await roleOf(app.admin)).toBe("admin");
});

test("a new password ends other sessions, signing out ends one's own, and guessing is cut short", async () => {
  const person = await addPerson(app, "viewer");
  const [elsewhere, { email }] = [stranger(), person.person];
  await elsewhere.auth("sign-in/email", { email, password: PASSWORD });
  expect(await roleOf(elsewhere)).toBe("viewer");

  await person.auth("change-password", {
    currentPassword: PASSWORD,
    newPassword: "another long one",
    revokeOtherSessions: true,
  });
  expect([await roleOf(person), await roleOf(elsewhere)]).toEqual(["viewer", 401]);
  const kept = { api: person.api };
  await person.auth("sign-out", {});
  expect(await roleOf(kept)).toBe(401);

  // Guesses are counted for the whole process, and the test files after this one must still be able to sign in.
  const dispatcher = new Agent({ localAddress: "127.0.0.2" });
  onTestFinished(() => dispatcher.close());
  const guesses = await Promise.all(
    Array.from({ length: 12 }, () => stranger().auth("sign-in/email", { email, password: PASSWORD }, { dispatcher })),
  );
  expect(new Set(guesses.map(({ status }) => status))).toEqual(new Set([401, 429]));
});

test("better-auth's other routes are shut, and so is every route to another site", async () => {
  for (const route of ["update-user", "delete-user", "api-key/create", "link-social", "request-password-reset"])
    expect((await app.admin.auth(route, { name: "Someone else" })).status).toBe(404);
  const forged = await app.admin.fetch("/api/auth/sign-out", {
    method: "POST",
    headers: { origin: "https://example.com" },
  });
  const page = await stranger().fetch("/runs/abc?tab=changes");

  expect([forged.status, await roleOf(app.admin)]).toEqual([403, "admin"]);
  expect(page.headers.get("location")).toBe("/sign-in?next=%2Fruns%2Fabc%3Ftab%3Dchanges");
});

test("behind a proxy, links and cookies are for the public address", async () => {
  const HOLDPOINT_URL = "https://holdpoint.example.com";
  const server = await startWeb({ HOLDPOINT_DATABASE_URL: await createDatabase(), HOLDPOINT_URL });
  const admin = await visitor(() => server.url).open(server.signInLink);
  const body = JSON.stringify({ name: "Admin", email: "admin@example.com", password: PASSWORD });

  const response = await admin.fetch("/api/auth/sign-up/email", {
    method: "POST",
    body,
    headers: { "content-type": "application/json", origin: HOLDPOINT_URL },
  });

  expect(server.signInLink).toMatch(`${HOLDPOINT_URL}/join?token=`);
  expect(response.headers.get("set-cookie")).toMatch(/^__Secure-.*HttpOnly; Secure; SameSite=Lax/);
  expect(await roleOf(admin)).toBe("admin");
});

describe("single sign-on", () => {
  /** Goes to the provider and back, and returns where that ends. */
  async function signOn(person, claims) {
    provider.service.removeAllListeners("beforeTokenSigning");
    provider.service.on("beforeTokenSigning", ({ payload }) =>
      Object.assign(payload, { email_verified: true, ...claims }),
    );
    const { url } = await person.auth("sign-in/social", {
      provider: "oidc",
      callbackURL: "/history",
      errorCallbackURL: "/sign-in",
    });
    const back = (await fetch(url, { redirect: "manual" })).headers.get("location");
    return (await person.fetch(back)).headers.get("location");
  }
  const CLAIMS = { sub: "subject-1", email: "sso@example.com", name: "Signed On" };

  test("it takes an invitation the first time, and none after that", async () => {
    expect(await signOn(stranger(), CLAIMS)).toMatch(/^\/sign-in\?error=not_invited/);
    const invited = await stranger().open(await invite(CLAIMS.email, "approver"));
    expect(await signOn(invited, { ...CLAIMS, email: "other@example.com" })).toMatch("error=other_address");

    expect(await signOn(invited, CLAIMS)).toBe("/history");

    const later = stranger();
    await signOn(later, CLAIMS);
    expect(await later.api.account.me.query()).toEqual({
      role: "approver",
      person: { name: CLAIMS.name, email: CLAIMS.email },
    });
  });

  test("whoever has left the provider loses their sign-in and their keys, until it vouches for them again", async () => {
    const claims = { sub: "subject-4", email: "leaver@example.com", name: "Leaver" };
    const person = await stranger().open(await invite(claims.email));
    await signOn(person, claims);
    const { key } = await person.api.account.createKey.mutate({ name: "Key", role: "member" });
    const byKey = { api: clientWith(app.server.url, { authorization: `Bearer ${key}` }) };
    const set = (fields) =>
      query(app.env.HOLDPOINT_DATABASE_URL, `UPDATE "Account" SET ${fields} WHERE "accountId" = 'subject-4'`);
    const answerWith = (statusCode, error) =>
      provider.service
        .removeAllListeners("beforeResponse")
        .on("beforeResponse", (response) => error && Object.assign(response, { statusCode, body: { error } }));
    onTestFinished(() => void answerWith());
    // Only the requests ask, and not the server's own round of those who are idle.
    const aMinuteLater = () => set(`"askedAt" = now() AT TIME ZONE 'UTC' - interval '61 seconds'`);

    answerWith(503, "temporarily_unavailable");
    await aMinuteLater();
    expect(await roleOf(byKey)).toBe("member");
    await set(`"updatedAt" = now() - interval '8 days'`);
    expect(await roleOf(byKey)).toBe(401);
    answerWith();
    await aMinuteLater();
    expect(await roleOf(byKey)).toBe("member");

    answerWith(400, "invalid_grant");
    await aMinuteLater();
    expect([await roleOf(byKey), await roleOf(person)]).toEqual([401, 401]);

    answerWith();
    await signOn(stranger(), claims);
    expect([await roleOf(byKey), await roleOf(person)]).toEqual(["member", 401]);
  });

  test("it opens no account that has a password, and takes no token meant for another client", async () => {
    const [claimant, misled] = [stranger(), await stranger().open(await invite("misled@example.com"))];

    expect(await signOn(claimant, { sub: "subject-2", email: app.admin.person.email })).toMatch(
      "error=account_not_linked",
    );
    expect(await signOn(misled, { sub: "subject-3", email: "misled@example.com", aud: "another" })).toMatch("error=");
    expect([await roleOf(claimant), await roleOf(misled)]).toEqual([401, 401]);
  });
});
