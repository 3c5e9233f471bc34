import { readFileSync } from "node:fs";

const own = (name) => JSON.parse(readFileSync(`node_modules/${name}/package.json`, "utf8")).version;
/** At the versions that the test registry serves from Holdpoint's own packages. */
const versions = (...names) => Object.fromEntries(names.map((name) => [name, own(name)]));
const library = (name, rest) => ({ name, private: true, type: "module", exports: { ".": "./src/index.ts" }, ...rest });
const EXTENDS = { extends: "../../tsconfig.base.json", include: ["src"] };

export const SCHEMA = "packages/db/prisma/schema.prisma";
export const ROUTER = "packages/api/src/members.ts";

const pageWithEffect = (name, body) => `"use client";

import { useEffect, useState } from "react";
import { api, type Member } from "../../lib/api";

export default function ${name}() {
  const [members, setMembers] = useState<Member[]>([]);
  useEffect(() => {
    void api.members.list.query().then(setMembers);
  }, []);
  return ${body};
}
`;

export const PAGES = {
  "apps/web/src/app/count/page.tsx": ["CountPage", "<p>{members.length} members</p>"],
  "apps/web/src/app/members/page.tsx": ["MembersPage", '<p>{members.map(({ name }) => name).join(", ")}</p>'],
};

/** A club's list of members: Next.js, tRPC and Prisma in a pnpm workspace, with no word about Holdpoint. */
export const CLUB = {
  ".gitignore": "node_modules/\n.next/\nnext-env.d.ts\n.env\n*.tsbuildinfo\n",
  ".prettierrc": '{ "printWidth": 120 }\n',
  ".prettierignore": "pnpm-lock.yaml\n*.json\n",
  "pnpm-workspace.yaml":
    'packages:\n  - apps/*\n  - packages/*\nonlyBuiltDependencies:\n  - prisma\n  - "@prisma/engines"\n',
  "package.json": {
    name: "club",
    private: true,
    packageManager: "pnpm@10.34.10",
    scripts: {
      postinstall: "pnpm --filter @club/db migrate",
      typecheck: "pnpm -r typecheck",
      test: "pnpm -r test",
      "format:check": "prettier --check .",
    },
    devDependencies: versions("@types/node", "prettier", "typescript"),
  },
  "tsconfig.base.json": {
    compilerOptions: {
      strict: true,
      target: "es2022",
      module: "esnext",
      moduleResolution: "bundler",
      types: ["node"],
      skipLibCheck: true,
      noEmit: true,
    },
  },

  "packages/db/package.json": library("@club/db", {
    scripts: { migrate: "prisma migrate deploy" },
    dependencies: versions("@prisma/adapter-libsql", "@prisma/client"),
    devDependencies: versions("prisma"),
  }),
  "packages/db/prisma.config.ts": `import { defineConfig, env } from "prisma/config";

export default defineConfig({ schema: "prisma/schema.prisma", datasource: { url: env("DATABASE_URL") } });
`,
  [SCHEMA]: `generator client {
  provider = "prisma-client-js"
}

datasource db {
  provider = "sqlite"
}

model Member {
  id    Int    @id @default(autoincrement())
  name  String
  email String @unique
}
`,
  "packages/db/prisma/migrations/20260101000000_members/migration.sql": `CREATE TABLE "Member" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "name" TEXT NOT NULL,
    "email" TEXT NOT NULL
);
CREATE UNIQUE INDEX "Member_email_key" ON "Member"("email");
`,
  "packages/db/src/index.ts": `import { PrismaLibSql } from "@prisma/adapter-libsql";
import { PrismaClient } from "@prisma/client";

export type Database = PrismaClient;

export function connect(url: string): Database {
  return new PrismaClient({ adapter: new PrismaLibSql({ url }) });
}
`,

  "packages/api/package.json": library("@club/api", {
    scripts: { typecheck: "tsc", test: "vitest" },
    dependencies: { "@club/db": "workspace:*", ...versions("@trpc/server", "zod") },
    devDependencies: { vitest: "^4.1.0" },
  }),
  "packages/api/tsconfig.json": EXTENDS,
  "packages/api/src/trpc.ts": `import type { Database } from "@club/db";
import { initTRPC } from "@trpc/server";

export const { router, procedure } = initTRPC.context<{ db: Database }>().create();
`,
  [ROUTER]: `import { z } from "zod";
import { procedure, router } from "./trpc";

export const members = router({
  list: procedure.query(({ ctx }) => ctx.db.member.findMany({ select: { id: true, name: true } })),
  add: procedure
    .input(z.object({ name: z.string(), email: z.string() }))
    .mutation(({ ctx, input }) => ctx.db.member.create({ data: input })),
  remove: procedure.input(z.number()).mutation(async ({ ctx, input: id }) => {
    await ctx.db.member.delete({ where: { id } });
  }),
});
`,
  "packages/api/src/index.ts": `import { members } from "./members";
import { router } from "./trpc";

export const appRouter = router({ members });
export type AppRouter = typeof appRouter;
`,
  "packages/api/src/testing.ts": `import { readdirSync, readFileSync } from "node:fs";
import { connect } from "@club/db";
import { appRouter } from "./index";

const MIGRATIONS = "../db/prisma/migrations";

export async function openClub() {
  const db = connect(":memory:");
  for (const name of readdirSync(MIGRATIONS).sort()) {
    const statements = readFileSync(\`\${MIGRATIONS}/\${name}/migration.sql\`, "utf8").split(";");
    for (const sql of statements.filter((text) => text.trim())) await db.$executeRawUnsafe(sql);
  }
  return { db, api: appRouter.createCaller({ db }) };
}
`,
  "packages/api/src/members.test.ts": apiTest(
    "a member is listed until removed",
    `const { id } = await api.members.add({ name: "Ada", email: "ada@example.com" });
  expect(await api.members.list()).toEqual([{ id, name: "Ada" }]);
  await api.members.remove(id);
  expect(await api.members.list()).toEqual([]);`,
  ),

  "apps/web/package.json": {
    name: "@club/web",
    private: true,
    scripts: { dev: "next dev", build: "next build", typecheck: "tsc" },
    dependencies: {
      "@club/api": "workspace:*",
      "@club/db": "workspace:*",
      ...versions("@trpc/client", "@trpc/server", "next", "react", "react-dom"),
    },
    devDependencies: versions("@types/react"),
  },
  "apps/web/tsconfig.json": {
    ...EXTENDS,
    compilerOptions: { jsx: "react-jsx", plugins: [{ name: "next" }] },
    include: ["next-env.d.ts", "src", ".next/types/**/*.ts"],
  },
  "apps/web/src/app/layout.tsx": `export default function Layout({ children }: LayoutProps<"/">) {
  return (
    <html lang="en">
      <body>{children}</body>
    </html>
  );
}
`,
  "apps/web/src/app/api/trpc/[path]/route.ts": `import { appRouter } from "@club/api";
import { connect } from "@club/db";
import { fetchRequestHandler } from "@trpc/server/adapters/fetch";

const db = connect(process.env.DATABASE_URL ?? "file:club.db");

export function GET(req: Request) {
  return fetchRequestHandler({ req, endpoint: "/api/trpc", router: appRouter, createContext: () => ({ db }) });
}

export const POST = GET;
`,
  "apps/web/src/lib/api.ts": `import type { AppRouter } from "@club/api";
import { createTRPCClient, httpLink } from "@trpc/client";

export const api = createTRPCClient<AppRouter>({ links: [httpLink({ url: "/api/trpc" })] });
export type Member = Awaited<ReturnType<typeof api.members.list.query>>[number];
`,
  "apps/web/src/lib/use-members.ts": `import { useEffect, useState } from "react";
import { api, type Member } from "./api";

export function useMembers(): Member[] {
  const [members, setMembers] = useState<Member[]>([]);
  useEffect(() => {
    const request = new AbortController();
    api.members.list.query(undefined, { signal: request.signal }).then(setMembers, () => undefined);
    return () => request.abort();
  }, []);
  return members;
}
`,
  ...Object.fromEntries(Object.entries(PAGES).map(([path, page]) => [path, pageWithEffect(...page)])),
};

/** A vitest file with one test, whose `body` has a new database and a caller of the API. */
export function apiTest(name, body) {
  return `import { expect, test } from "vitest";
import { openClub } from "./testing";

test("${name}", async () => {
  const { api${body.includes("db.") ? ", db" : ""} } = await openClub();
  ${body}
});
`;
}
