import { expect, test } from "vitest";
import { profileOf, scripted } from "./profiles";

const PRETTIER = "prettier --write --ignore-unknown";
const withTools = (scripts, ...tools) =>
  scripted(scripts, { devDependencies: Object.fromEntries(tools.map((name) => [name, "*"])) });

test.each([
  ["is installed and never used", withTools({}, "prettier"), undefined],
  ["has a settings file", { ...withTools({}, "prettier"), ".prettierrc.json": {} }, PRETTIER],
  [
    "is turned off",
    { ...withTools({}, "prettier"), ".prettierrc": {}, "holdpoint.json": { format: "true" } },
    undefined,
  ],
  ["is a script", { ...withTools({ tidy: "dprint fmt" }), "holdpoint.json": { format: "npm run tidy" } }, "dprint fmt"],
  [
    "sits beside a linter",
    { ...withTools({ a: "biome lint", b: "prettier -c ." }, "prettier", "@biomejs/biome"), "biome.json": {} },
    PRETTIER,
  ],
  [
    "belongs to one member",
    {
      "package.json": { workspaces: ["web"] },
      "web/package.json": { prettier: {}, devDependencies: { prettier: "*" } },
    },
    `(cd web && ${PRETTIER})`,
  ],
])("a formatter that %s", async (_, files, expected) => {
  expect((await profileOf(files)).format).toBe(expected);
});

test("Prisma is found by its config, whose variables get stand-ins", async () => {
  const config = 'export default { schema: "db/main.prisma", datasource: { url: env("DB_URL") } };';

  const { prepare } = await profileOf({ ...withTools({}, "prisma"), "prisma.config.ts": config });

  expect(prepare).toEqual(["DB_URL=postgresql://unused prisma generate"]);
});

test("a framework's version is looked up in pnpm's catalog", async () => {
  const files = {
    ...scripted({}, { dependencies: { next: "catalog:" } }),
    "pnpm-workspace.yaml": "catalog:\n  next: ^16.0.0\n",
  };

  expect((await profileOf(files)).prepare).toEqual(["next typegen"]);
});

test("bun runs tests with no script and no package", async () => {
  expect((await profileOf({ ...scripted({}), "bun.lock": "{}", "a.test.ts": "" })).test).toBe("bun test");
});
