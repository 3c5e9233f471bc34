import { describe, expect, onTestFinished, test } from "vitest";
import { describeDatabase } from "../../server/agents/builtin/context/services";
import { causeOf } from "../../server/gate/unchecked/causes";
import { findRedis } from "../../server/services/installed-servers";
import { available } from "../support/available";
import { cheapParts } from "../support/cheap-parts";
import { openProject } from "../support/gate";
import { startHoldpoint } from "../support/holdpoint";
import { canTestContainment } from "../support/machine";
import { command } from "../support/model-server";
import { QUICK } from "../support/scripts";
import { useTools } from "../support/tools";
import { asAgent, prismaProject, prismaSchema, QUERY } from "./projects";

async function open(files) {
  const project = await openProject(files);
  onTestFinished(() => project.close());
  return project;
}

describe.runIf(canTestContainment())("in a sandbox", () => {
  test("with no PostgreSQL on the machine, an embedded one serves several clients", async () => {
    const project = await open({ ...prismaProject("postgresql"), ...QUERY });
    Object.assign(project.workspace.machine, {
      env: { ...project.workspace.machine.env, HOLDPOINT_POSTGRES: "embedded" },
    });
    const undone = `node query.js BEGIN 'INSERT INTO "Note" VALUES (1)' >/dev/null`;
    const kept = `node query.js 'INSERT INTO "Note" VALUES (2)' >/dev/null`;
    const script = `${undone} & ${kept}; wait; node query.js 'SELECT sum(id) FROM "Note"' 'SELECT version()'`;

    expect((await asAgent(await project.base(), script)).output).toMatch(/^2\n.*(PGlite|wasm|emcc)/);
  });

  test("a project's own script migrates the template, with the .env that it needs", async () => {
    const project = await open({
      "package.json": {
        type: "module",
        dependencies: { pg: "8" },
        scripts: { migrate: "node --env-file=.env migrate.js" },
      },
      "holdpoint.json": { checks: { other: "exit 0" } },
      ".env.example": "NOTES_URL=postgres://ada@db/notes\nTABLE=notes",
      "migrate.js": 'process.argv.push(`CREATE TABLE ${process.env.TABLE} ()`);\nawait import("./query.js");',
      ...QUERY,
    });
    const base = await project.base();

    expect((await asAgent(base, "node query.js 'SELECT count(*) FROM notes' 'SELECT user'")).output).toBe("0\nada");
    expect(project.workspace.files.readText(".env")).toBeNull();
    expect((await base.gate({ "migrate.js": 'throw new Error("No such type");' })).feedback).toMatch(
      /can't be made[^]*No such type/,
    );
    expect((await base.gate({ "query.js": 'throw new Error("Imported");' })).feedback).toMatch(
      /can't be made[^]*Imported/,
    );
  });

  test("a SQLite schema with no migrations is pushed, to the file that it names", async () => {
    const files = { ...prismaProject("sqlite"), "prisma/migrations/1_first/migration.sql": null };
    const project = await open({
      ...files,
      "prisma.config.js": 'export default { datasource: { url: "file:./dev.db" } };',
    });

    const { output } = await asAgent(
      await project.base(),
      "grep -ac '\"title\" TEXT' dev.db",
      prismaSchema("sqlite", "title String"),
    );

    expect(output).toBe("1");
    expect(project.workspace.files.readText("dev.db")).toBeNull();
  });

  test("on SQLite, a table that differs on the base is not excused when it differs in another way", async () => {
    const project = await open({ ...prismaProject("sqlite"), ...prismaSchema("sqlite", "title String") });

    const { feedback } = await (await project.base()).gate(prismaSchema("sqlite", "title Int"));

    expect(feedback).toMatch(/these further changes:\nRedefined table `Note` as .*"title" INTEGER NOT NULL/);
  });

  const hasRedis = available(findRedis({ env: process.env }), 'A test needs Redis: "sudo apt install redis-server".');
  test.runIf(hasRedis)("the agent is told of its database, and its commands get that and Redis", async () => {
    const files = {
      ...QUICK,
      "package.json": {
        ...QUICK["package.json"],
        dependencies: { pg: "8" },
        devDependencies: { redis: "npm:pretty-ms@9" },
      },
      ".env.example": "DATABASE_URL=postgres://localhost/shop\nREDIS_URL=redis://cache:6380",
    };
    const app = await startHoldpoint({ files, parts: cheapParts() });
    onTestFinished(() => app.close());

    const { run, results } = await useTools(app, [
      command("redis-cli -u $REDIS_URL incr n; psql $DATABASE_URL -Atc 'SELECT current_database()'"),
    ]);

    expect(results[0].output).toBe("1\nshop\nExit code 0.");
    expect((await app.events(run, "conversation.opened"))[0].prompt).toContain(
      "a fresh PostgreSQL database, empty, at $DATABASE_URL",
    );
  });
});

test("the agent is told how to write a migration", () => {
  const database = { kind: "sqlite", variables: {}, file: "dev.db", tool: "drizzle", owner: "packages/db" };

  expect(describeDatabase({ database }).join()).toMatch(
    /migrated, at dev\.db.*`npx drizzle-kit generate` in packages\/db/,
  );
});

test.each([
  ["connect ECONNREFUSED 127.0.0.1:27018", "It needs MongoDB, which Holdpoint doesn't start"],
  ["MongooseError: Operation `users.find()` buffering timed out", "It needs MongoDB"],
  ["connect ECONNREFUSED ::1:6379", "install redis-server"],
  ["connect ECONNREFUSED 127.0.0.1:8080", "It needs a server at 127.0.0.1:8080"],
])("a check that stops at %j is told what it lacks", (said, cause) => {
  const absentServices = [
    { name: "MongoDB", port: 27018 },
    { name: "Redis", port: 6379 },
  ];
  const around = { submodules: [], filtered: new Map(), isIgnored: () => false, nodePin: null, absentServices };

  expect(causeOf({ said, folder: "." }, around)).toContain(cause);
});
