import { afterAll, beforeAll, expect, test } from "vitest";
import { probeTests, probeTypes } from "../../server/gate/probes";
import { BROKEN, HARMLESS, nodeTests, openProject, PLAIN } from "../support/gate";

let project;
beforeAll(async () => {
  project = await openProject({ ...PLAIN, "src/loose.js": "export const loose = 1;\n" });
});
afterAll(() => project.close());

test("the test probe runs the related tests, or those of a path", async () => {
  const context = await (await project.base()).holding(BROKEN);

  expect(await probeTests(context)).toMatchObject({ passed: false, ran: 2, failed: [{ name: "adds" }] });
  expect(await probeTests({ ...context, path: "test/text.test.js" })).toMatchObject({ passed: true, ran: 1 });
  expect(await probeTests({ ...context, path: "src/loose.js" })).toMatchObject({ passed: false, ran: 0 });
});

test("with no related test it runs them all, and leaves nothing that would pass for the agent's work", async () => {
  const littering = nodeTests('test("litters", () => fs.writeFileSync("stray.txt", ""));');
  const base = await project.base({ "test/litter.test.js": littering });
  const context = await base.holding({ "README.md": "Sums.\n" });

  expect(await probeTests(context)).toMatchObject({ passed: true, ran: 4 });
  expect(await project.workspace.checkout.changedPaths()).toEqual(["README.md"]);
});

test("prepare runs again only when its inputs have changed", async () => {
  const base = await project.base({}, { prepare: ["date > made.log"] });
  const context = await base.holding(HARMLESS);
  const preparations = ({ progress }) => progress.filter((text) => text === "Preparing generated files").length;

  await probeTypes(context);
  await probeTypes(context);
  const edited = await base.contextOf(BROKEN);
  project.workspace.files.write("src/math.js", Buffer.from(BROKEN["src/math.js"]));
  await probeTypes(edited);

  expect([preparations(context), preparations(edited)]).toEqual([1, 1]);
});
