import { afterAll, beforeAll, expect, test } from "vitest";
import { reportOn } from "../../server/gate/base-report";
import { knowBase } from "../../server/gate/baseline";
import { probeTypes } from "../../server/gate/probes";
import { openProject } from "../support/gate";
import { canTestContainment } from "../support/machine";

// Like Prisma, this project's generator writes its client among the installed packages.

const CLIENT = "node_modules/.prisma/client.d.ts";
const GENERATES = { prepare: [`cp member.schema ${CLIENT}`] };
const schema = (fields) => ({ "member.schema": `export interface Member { ${fields} }\n` });
const reading = (field) => ({
  "a.ts": `import type { Member } from "./node_modules/.prisma/client";\nexport const read = (member: Member) => member.${field};\n`,
});

let project;
beforeAll(async () => {
  project = await openProject({
    "package.json": { name: "club", devDependencies: { typescript: "~6.0.0" } },
    "tsconfig.json": { compilerOptions: { lib: ["es5"], types: [], skipLibCheck: true } },
    ...schema("name: string"),
    ...reading("name"),
  });
  const { snapshot } = await (await project.base()).holding();
  project.workspace.files.write("node_modules/@prisma/client/package.json", Buffer.from("{}"));
  await project.workspace.installation.remember(snapshot.base, snapshot.profile);
});
afterAll(() => project.close());

test("the base's report has a row for what generates its code, before its types", async () => {
  const base = await project.base({}, GENERATES);

  const { baseline } = await knowBase(await base.contextOf());

  expect(reportOn(baseline)).toMatchObject({
    unfit: null,
    rows: [
      { name: "generate", passed: true, found: "1 command passed" },
      { name: "types", passed: true, found: "0 errors in 1 file" },
    ],
  });
});

test("a change compiles by the client of its own schema, and not by one that is left in the workspace", async () => {
  const base = await project.base({}, GENERATES);
  const withField = await base.holding({ ...schema("name: string; deletedAt: Date"), ...reading("deletedAt") });
  expect(await probeTypes(withField)).toMatchObject({ passed: true });

  const { verdict } = await base.gateAndRestore(reading("deletedAt"));

  expect(verdict.typeErrors.introduced).toMatchObject([{ message: expect.stringContaining("deletedAt") }]);
  expect(project.workspace.files.readText(CLIENT)).toBeNull();
});

test("a base whose generated code is missing gives no verdict, unless it is mended or accepted", async () => {
  const files = { "a.ts": 'import { rows } from "./generated/client";\nexport const count: number = rows.length;\n' };
  const change = { "b.ts": "export const two = 2;\n" };
  const base = await project.base(files);
  const accepted = await project.base(files, { acceptBase: true });

  await expect(base.gate(change)).rejects.toThrow(/1 file can't resolve \.\/generated\/client[^]*--accept-base/);
  expect((await accepted.gate(change)).verdict).toMatchObject({ passed: true, findings: [] });
  const mended = await base.gate({ ...change, "generated/client.ts": "export const rows = [1];\n" });
  expect(mended.verdict).toMatchObject({ passed: true, findings: [] });
});

test.runIf(canTestContainment())("Prisma finds a stand-in for its engine, which fails and says why", async () => {
  expect(await project.workspace.exec('"$PRISMA_SCHEMA_ENGINE_BINARY"')).toMatchObject({
    exitCode: 1,
    output: expect.stringContaining("can't be downloaded"),
  });
});
