import { withServices } from "../../server/services/with-services";

/** Runs shell text as the agent's commands are run, on a change to a base. */
export async function asAgent(base, command, change = {}, options = {}) {
  const context = await base.holding(change);
  const { exitCode, output } = await context.workspace.exec(
    `exec 2>&1; ${command}`,
    await withServices(context, options),
  );
  return { exitCode, output: output.trim() };
}

export const checkOf = ({ verdict }) => verdict.checks.find(({ name }) => name === "migrations");

export const prismaSchema = (provider, fields = "") => ({
  "prisma/schema.prisma": `datasource db {\n  provider = "${provider}"\n}\n\nmodel Note {\n  id Int @id\n  ${fields}\n}\n`,
});
export const migration = (name, sql) => ({ [`prisma/migrations/${name}/migration.sql`]: sql });
export const FIRST = 'CREATE TABLE "Note" ("id" INTEGER NOT NULL, CONSTRAINT "Note_pkey" PRIMARY KEY ("id"));';

export const prismaProject = (provider) => ({
  "package.json": { name: "notes", type: "module", dependencies: { prisma: "7", "@prisma/client": "7", pg: "8" } },
  "holdpoint.json": { prepare: [], test: "true", checks: { other: "exit 0" } },
  "prisma.config.js": "export default { datasource: { url: process.env.NOTES_URL } };\n",
  ...prismaSchema(provider),
  ...migration("1_first", FIRST),
});

/** Prints the first value of each statement's result. */
export const QUERY = {
  "query.js": `import pg from "pg";
const client = new pg.Client(process.env.NOTES_URL);
await client.connect();
for (const sql of process.argv.slice(2)) console.log(String(Object.values((await client.query(sql)).rows[0] ?? {})[0]));
await client.end();`,
};
