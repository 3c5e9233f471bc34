import { describe, expect, test } from "vitest";
import { exampleVariables } from "../../server/services/example-variables";
import { inputsOfScript } from "../../server/services/template-inputs";
import { readPackages } from "../../server/repository/profile/packages";
import { resolveProfile } from "../../server/repository/profile/resolve";
import { findSchemas } from "../../server/repository/profile/schemas";
import { profileOf } from "../repository/profile/profiles";
import { cloneInMemory } from "../support/clones";

const using = (names, manifest = {}) => ({
  "package.json": { dependencies: Object.fromEntries(names.map((name) => [name, "*"])), ...manifest },
});
const schema = (provider, url = 'env("DATABASE_URL")') =>
  `datasource db {\n  provider = "${provider}"\n  url = ${url}\n}\n`;

async function schemaOf(files) {
  const clone = cloneInMemory();
  const tree = clone.add(files);
  return (await findSchemas(clone, tree, await readPackages(clone, tree)))[0];
}

describe("Prisma's schema is found", () => {
  test.each([
    ["where package.json names it", { prisma: { schema: "src/db/main.prisma" } }, {}, "prisma generate"],
    [
      "where the config names it",
      {},
      { "prisma.config.ts": "// schema: 'old'\nexport default { schema: path.join('src', 'db') };" },
      "prisma generate",
    ],
    [
      "where a script names it",
      { scripts: { db: "prisma studio --schema=src/db/main.prisma" } },
      { "other/x.prisma": schema("mysql") },
      "prisma generate --schema src/db/main.prisma",
    ],
    ["as the only one", {}, {}, "prisma generate --schema src/db/main.prisma"],
  ])("%s", async (_, manifest, more, prepare) => {
    const files = { ...using(["prisma"], manifest), "src/db/main.prisma": schema("postgres"), ...more };

    expect((await profileOf(files)).prepare).toEqual([prepare]);
    expect(await schemaOf(files)).toMatchObject({ kind: "postgresql", migrations: "src/db/migrations" });
  });

  test("with its typed queries", async () => {
    const files = {
      ...using(["prisma"]),
      "prisma/schema.prisma": `${schema("sqlite")}generator client {\n previewFeatures = ["typedSql"]\n}`,
      "prisma/sql/find.sql": "SELECT 1",
    };

    expect((await profileOf(files)).prepare).toEqual(["prisma generate --sql"]);
  });
});

test.each([
  [
    "Prisma with a direct and a shadow URL, saved on Windows",
    {
      ...using(["prisma"]),
      "prisma/schema.prisma": `\uFEFFdatasource db {\r\n provider = "postgresql"\r\n url = env("POOL_URL")\r\n directUrl = env("DIRECT_URL")\r\n shadowDatabaseUrl = env("SHADOW_URL")\r\n}`,
      ".env.example": "\uFEFFWHO=ada\r\nPOOL_URL=postgresql://${WHO}:x@db:6543/shop?schema=app\r\n",
    },
    {
      variables: { POOL_URL: "url", DIRECT_URL: "url", SHADOW_URL: "shadow" },
      ...{ user: "ada", name: "shop", port: 6543, schema: "app" },
    },
  ],
  [
    "a SQLite file that the schema names",
    { ...using(["prisma"]), "prisma/schema.prisma": schema("sqlite", '"file:./dev.db"') },
    { kind: "sqlite", file: "prisma/dev.db" },
  ],
  [
    "Drizzle",
    {
      ...using(["drizzle-kit"]),
      "drizzle.config.ts": 'export default { dialect: "turso", dbCredentials: { url: env.DB_URL } };',
      ".env.example": "DB_URL=file:dev.db\nDB_PATH=./dev.db\nCACHE_DB_PATH=cache.db",
    },
    { kind: "sqlite", tool: "drizzle", variables: { DB_URL: "url", DB_PATH: "path" } },
  ],
  [
    "an address in parts, and a script that migrates",
    {
      ...using(["pg"], { scripts: { "migration:revert": "orm down", "migration:run": "orm up" } }),
      ".env.example": "DB_HOST=db\nDB_PORT=5432\nDB_USER=root\nMAIL_HOST=mail",
    },
    { variables: { DB_HOST: "host", DB_PORT: "port", DB_USER: "user" }, user: "root", migrate: "orm up" },
  ],
  [
    "a compose file",
    {
      ...using(["pg"]),
      "compose.yaml":
        'services:\n  db:\n    image: postgres:16\n    ports: ["5433:5432"]\n    environment: [POSTGRES_DB=app]',
    },
    { variables: { DATABASE_URL: "url" }, name: "app", port: 5433 },
  ],
  [
    "a project that starts its own server on the usual port",
    { ...using(["pg"], { scripts: { db: "pglite-server" } }), ".env": "DATABASE_URL=postgres://localhost:5432/a" },
    { port: 0 },
  ],
])("the database of %s", async (_, files, need) => {
  const { database } = await profileOf(files);

  expect(database).toMatchObject(need);
  if (need.variables) expect(database.variables).toEqual(need.variables);
});

test("a database that no driver uses is not started, and other services are named", async () => {
  const compose = "services:\n  a: { image: postgres }\n  b: { image: 'mongo:7' }\n  c: { image: redis }";

  const profile = await profileOf({ ...using(["ioredis"]), "docker-compose.yml": compose });

  expect(profile.database).toBeUndefined();
  expect(profile).toMatchObject({ redis: { port: 6379 }, otherServices: [{ name: "MongoDB", port: 27017 }] });
});

describe("example variables", () => {
  async function variablesOf(files, change = {}, cwd = ".") {
    const clone = cloneInMemory();
    const all = { ...using([], { workspaces: ["apps/*"] }), ...files };
    const base = clone.add(all);
    const snapshot = { base, tree: clone.add({ ...all, ...change }), profile: await resolveProfile(clone, base) };
    return exampleVariables({ workspace: { clone, machine: {} }, snapshot }, cwd);
  }

  test("yield to a committed file, and steer no tool", async () => {
    const example = "LEVEL=debug\nKEY=abc\nNODE_ENV=development\nLD_PRELOAD=x.so\nnpm_config_offline=false";

    expect(await variablesOf({ ".env.example": example, ".env.test": "LEVEL=silent" })).toEqual({
      LEVEL: "silent",
      KEY: "abc",
    });
  });

  test("can be added by a change, but not altered", async () => {
    const change = { ".env.example": "A=2\nB=3\nAUTH_SECRET=x", "b.ts": "process.env.B" };

    expect(await variablesOf({ ".env.example": "A=1" }, change)).toEqual({ A: "1", B: "3", AUTH_SECRET: "x" });
  });

  test("can't be used by a change to throw a switch that the base has", async () => {
    const source = "skip(process.env.SKIP_VALIDATION, process.env.SKIP_SLOW);\n";
    const files = { ".env.example": "A=1\nSKIP_SLOW=", "env.ts": source };
    const change = { ".env.example": "A=1\nSKIP_SLOW=1\nSKIP_VALIDATION=1", "env.ts": `${source}more();\n` };

    expect(await variablesOf(files, change)).toEqual({ A: "1" });
  });

  test("are made up only where they are blank and demanded", async () => {
    const files = {
      ".env.example": "SECRET=\nSITE=\nSENTRY=\nOTHER=",
      "src/env.ts":
        "const env = {\n SECRET: z.string().min(32),\n SITE: z.url(),\n SENTRY: z\n .string()\n .optional(),\n}",
    };

    expect(await variablesOf(files)).toEqual({ SECRET: expect.stringMatching(/^.{32}$/), SITE: "http://localhost" });
  });

  test("on which packages disagree go only to their own package", async () => {
    const app = (name, port) => ({
      [`apps/${name}/package.json`]: { name },
      [`apps/${name}/.env.example`]: `PORT=${port}\nKEY=k`,
    });
    const files = { ...app("a", 1), ...app("b", 2) };

    expect(await variablesOf(files)).toEqual({ KEY: "k" });
    expect(await variablesOf(files, {}, "apps/a")).toEqual({ KEY: "k", PORT: "1" });
  });
});

test("a script that migrates is taken to read what it names, however indirectly", async () => {
  const read = {
    "src/db/setup.ts": 'import "../kinds.js";\nimport "@/lib/tables";\nrun("./sql/*.sql", "src/**/*.entity{.ts,.js}");',
    "src/note.entity.ts": "",
    "src/kinds.ts": "",
    "src/lib/tables/index.ts": 'export * from "./notes";',
    "src/lib/tables/notes.ts": "",
    "sql/first.sql": "",
    "migrations/1.js": "",
  };
  const clone = cloneInMemory();
  const tree = clone.add({ ...read, "src/app.ts": 'import "./kinds";', "src/lib/other.ts": "" });
  const context = { workspace: { clone }, snapshot: { tree, profile: { root: "." } } };

  expect(await inputsOfScript(context, "tsx src/db/setup.ts")).toEqual(Object.keys(read).sort());
});
