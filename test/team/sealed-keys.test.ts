import { expect, onTestFinished, test } from "vitest";
import { readKeys, readSettings } from "../../server/config/stored-settings";
import { openTeamDatabase } from "../../server/store/postgres/database";
import { joinTeam } from "../../server/store/postgres/team";
import { ensureProject, getProject, updateProject } from "../../server/store/projects";
import { testEnvironment } from "../support/machine";
import { createDatabase } from "../support/postgres";

const KEYS = { anthropic: "a-key-that-was-stored-in-plain-text", webhook: "https://hooks.example.com/stored-too" };

async function teamWith(saved) {
  const env = testEnvironment({ HOLDPOINT_DATABASE_URL: await createDatabase() });
  const database = await openTeamDatabase(env.HOLDPOINT_DATABASE_URL, "test", env);
  onTestFinished(() => database.close());
  if (saved) await database.setting.create({ data: { name: "saved", value: JSON.stringify(saved) } });
  const join = async (extra) => {
    const team = await joinTeam(env.HOLDPOINT_HOME, { ...env, ...extra }, { name: "test" });
    onTestFinished(() => team.close());
    return team;
  };
  return {
    home: env.HOLDPOINT_HOME,
    join,
    database,
    stored: async () => JSON.stringify(await database.setting.findMany()),
  };
}

test("keys that an earlier version stored are encrypted at the first start, and only their secret opens them", async () => {
  const { home, join, stored } = await teamWith({ settings: { model: "anthropic:any" }, keys: KEYS });
  await expect(join({ HOLDPOINT_SECRET: "" })).rejects.toThrow("the same HOLDPOINT_SECRET");
  await expect(join({ HOLDPOINT_SECRET: "short" })).rejects.toThrow("fewer than 32 characters");

  const team = await join();
  await team.settings.save({ name: "openai", key: "a-key-that-is-new" });

  expect(await stored()).not.toMatch(/a-key|hooks\.example/);
  await expect(join({ HOLDPOINT_SECRET: "another".repeat(5) })).rejects.toThrow("is not the secret");
  await join();
  expect(readKeys(home)).toEqual({ ...KEYS, openai: "a-key-that-is-new" });
  expect(readSettings(home).model).toBe("anthropic:any");
});

test("MCP servers are encrypted too: those that an earlier version stored, and those saved since", async () => {
  const { join, database } = await teamWith(null);
  const { id } = await ensureProject(database, "https://git.example/shop", "main");
  const stored = async () => (await database.pool.query('SELECT settings FROM "Project"')).rows[0].settings;
  const old = { land: "push", mcpServers: { a: { command: "a", args: ["old-token"] } } };
  await database.pool.query('UPDATE "Project" SET settings = $1', [JSON.stringify(old)]);
  await expect(join({ HOLDPOINT_SECRET: "" })).rejects.toThrow("the same HOLDPOINT_SECRET");

  const team = await join();
  expect([await stored(), (await getProject(team.database, id)).settings]).toMatchObject([
    expect.not.stringContaining("token"),
    old,
  ]);
  const settings = { mcpChecks: { b: { server: "a", tool: "b", arguments: { key: "new-token" } } } };
  const saved = await team.database.$transaction((transaction) => updateProject(transaction, id, () => ({ settings })));
  expect(saved.settings).toMatchObject({ ...old, ...settings });
  expect(await stored()).not.toContain("token");

  // The remedy for a lost secret leaves the project's other settings.
  const another = { HOLDPOINT_SECRET: "another".repeat(5) };
  const { message } = await join(another).catch((error) => error);
  await database.pool.query(/run (UPDATE .*), and enter/.exec(message)[1]);
  const left = (await getProject((await join(another)).database, id)).settings;
  expect([left.land, left.mcpServers]).toEqual(["push", {}]);
});

test("with no secret a team can save its settings, and no key", async () => {
  const { home, join, stored } = await teamWith(null);
  const team = await join({ HOLDPOINT_SECRET: "" });

  await team.settings.save({ settings: { model: "anthropic:any" } });

  await expect(team.settings.save({ name: "openai", key: "a-key" })).rejects.toThrow("HOLDPOINT_SECRET");
  expect(await stored()).not.toContain("a-key");
  expect(readSettings(home).model).toBe("anthropic:any");
});
