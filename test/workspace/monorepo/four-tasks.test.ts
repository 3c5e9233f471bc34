import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { addAndCheck } from "../../support/base-check";
import { kindsOf } from "../../support/gate";
import { startHoldpoint } from "../../support/holdpoint";
import { canTestContainment } from "../../support/machine";
import { call, command, edit, finish, plan, write } from "../../support/model-server";
import { WHOLE } from "../../support/sample";
import { writing } from "../../support/scripts";
import { apiTest, CLUB, PAGES, ROUTER, SCHEMA } from "./files";

const PNPM = join(import.meta.dirname, "../../registry/node_modules/pnpm/bin/pnpm.cjs");

// One story: each task starts from the merge of the one before. With no sandbox, Prisma would download its engine.
// It takes minutes, so only `npm run test:all` runs it. test/gate/generated-code.test.ts has its rules with a stand-in.
describe.runIf(WHOLE && canTestContainment())("a Next.js, tRPC and Prisma monorepo", () => {
  let app, start;
  beforeAll(async () => {
    app = await startHoldpoint({ files: CLUB });
    const options = { cwd: app.repository.path, env: app.env, extendEnv: false };
    await execa(process.execPath, [PNPM, "install", "--lockfile-only", "--ignore-scripts"], options);
    start = app.repository.commit({}, "Lock the packages");
    app.repository.write({ ".env": "DATABASE_URL=file:real.db\n" });
  });
  afterAll(() => app.close());

  async function merge(waiting) {
    expect(waiting.stop ?? waiting.checkpoint, JSON.stringify(waiting.verdict?.checks)).toMatchObject({
      kind: "merge",
    });
    const merged = await app.answer(waiting, "approve");
    expect(merged.status).toBe("done");
    expect(app.repository.head("main^{tree}")).toBe(waiting.verdict.tree);
    return app.repository.git("show", "--name-only", "--format=").split("\n");
  }

  test("adding it finds how it is generated, checked and formatted, and reports the postinstall that fails", async () => {
    const latest = await addAndCheck(app, app.repository.path);

    expect(latest).toMatchObject({ commit: start, failure: null, report: { unfit: null } });
    expect(latest.report.rows).toMatchObject([
      { name: "generate", passed: true, found: "2 commands passed" },
      { name: "database", passed: true, found: "SQLite with 1 migration" },
      { name: "types", passed: true, found: expect.stringMatching(/^0 errors in \d+ files$/) },
      { name: "tests", passed: true, found: "1 test in 1 file" },
    ]);
    expect(latest.report.scriptFailures).toMatchObject([
      { name: "the repository's postinstall", output: expect.stringContaining("DATABASE_URL") },
    ]);
  });

  test("e-mail validation, proven by a new test that the formatter tidies", async () => {
    const path = "packages/api/src/email.test.ts";
    const body = `await expect(api.members.add({name:'Ada',email:'ada'})).rejects.toThrow('email')`;
    const waiting = await app.run(
      [
        plan(ROUTER, path),
        edit(ROUTER, "email: z.string()", "email: z.email()"),
        write(path, apiTest("refuses a bad address", body)),
        finish(),
      ],
      { goal: "Validate e-mail addresses", done: { kind: "expect", text: "An address with no @ is refused" } },
    );

    expect(await merge(waiting)).toEqual([path, ROUTER]);
    expect(waiting.verdict).toMatchObject({ tests: { ran: 2, proven: ["refuses a bad address"] }, findings: [] });
    expect(app.repository.read(path)).toContain('add({ name: "Ada", email: "ada" })).rejects.toThrow("email");');
  });

  test("two pages move from useEffect to the existing hook", async () => {
    const withHook = ([name, body]) => `"use client";

import { useMembers } from "../../lib/use-members";

export default function ${name}() {
  const members = useMembers();
  return ${body};
}
`;
    const pages = Object.fromEntries(Object.entries(PAGES).map(([path, page]) => [path, withHook(page)]));
    const waiting = await app.run(writing(pages), { goal: "Use useMembers on both pages" });

    expect(await merge(waiting)).toEqual(Object.keys(PAGES));
    expect(kindsOf(waiting.verdict)).toEqual([]);
  });

  test("soft delete compiles by the regenerated client alone, and needs its migration", async () => {
    const migration = "packages/db/prisma/migrations/20260201000000_soft_delete/migration.sql";
    const path = "packages/api/src/soft-delete.test.ts";
    const field = ["@unique\n", "@unique\n  deletedAt DateTime?\n"];
    const body = `await api.members.remove((await api.members.add({ name: "Ada", email: "ada@example.com" })).id);
  expect(await db.member.count()).toBe(1);`;
    const waiting = await app.run(
      [
        plan(SCHEMA, migration, ROUTER, path),
        edit(SCHEMA, ...field),
        edit(ROUTER, "findMany({", "findMany({ where: { deletedAt: null },"),
        edit(ROUTER, "delete({ where: { id } })", "update({ where: { id }, data: { deletedAt: new Date() } })"),
        write(path, apiTest("keeps the row", body)),
        call("run_type_check"),
        // The client that knows the field is still in the workspace, and must not vouch for this.
        edit(SCHEMA, ...field.toReversed()),
        finish(),
        edit(SCHEMA, ...field),
        finish(),
        write(migration, 'ALTER TABLE "Member" ADD COLUMN "deletedAt" DATETIME;\n'),
        finish(),
      ],
      { goal: "Keep removed members", done: { kind: "expect", text: "A removed member's row stays" } },
    );

    const probe = (await app.events(waiting, "tool.finished")).find(({ name }) => name === "run_type_check");
    const [stale, unmigrated, last] = (await app.events(waiting, "gate.finished")).map(({ verdict }) => verdict);
    expect(probe.output).toMatch(/^No errors/);
    expect(stale.typeErrors.introduced[0].message).toContain("deletedAt");
    expect(unmigrated).toMatchObject({ passed: false, typeErrors: { introduced: [] } });
    expect(kindsOf(unmigrated)).toContain("schema");
    expect(kindsOf(last)).not.toContain("schema");
    expect(last.tests.proven).toEqual(["keeps the row"]);
    expect(await merge(waiting)).toEqual([ROUTER, path, migration, SCHEMA]);
  });

  test("a new dependency of one package is asked about, installed and locked", async () => {
    const page = "apps/web/src/app/count/page.tsx";
    const asked = await app.run(
      [
        plan(page, "apps/web/package.json", "pnpm-lock.yaml"),
        command("pnpm --filter @club/web add pretty-ms"),
        edit(page, "import {", 'import prettyMs from "pretty-ms";\nimport {'),
        edit(page, " members</p>", " members, who meet for {prettyMs(5_400_000)}</p>"),
        finish(),
      ],
      { goal: "Say how long a meeting takes" },
    );
    expect(asked.checkpoint).toMatchObject({ packages: [{ manifest: "apps/web/package.json", name: "pretty-ms" }] });

    expect(await merge(await app.answer(asked, "approve"))).toEqual(["apps/web/package.json", page, "pnpm-lock.yaml"]);
    expect(app.repository.read("pnpm-lock.yaml")).toContain("pretty-ms@9.3.1");
    expect(app.repository.git("status", "--short", "--ignored")).toBe("!! .env");
    expect((await app.api.projects.get.query({ projectId: app.project.id })).settings.profile).toEqual({});
  });
});
