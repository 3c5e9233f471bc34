import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { canTestContainment } from "../support/machine";
import { QUICK } from "../support/scripts";
import { itself, own, says, shell, STAND_IN, withStandIn } from "./stand-in";

const DONE = says("It is done.");

describe.runIf(canTestContainment())("an outside agent's checkpoints", () => {
  let app;
  beforeAll(async () => {
    app = await withStandIn({ files: { ...QUICK, ".gitignore": "node_modules\n" } });
    await app.api.settings.save.mutate({ agents: { mine: { ...STAND_IN, asksFirst: true } } });
  });
  beforeEach(() => app.reset());
  afterAll(() => app.close());

  test("a package waits for a person, however it is asked for", async () => {
    const manifest = `node -e 'const p = require("./package.json"); p.dependencies = { ms: "2" }; fs.writeFileSync("package.json", JSON.stringify(p))'`;
    const wanted = own("request_packages", { packages: ["parse-ms"], dev: true });
    const run = await app.run([shell("npm install pretty-ms")], { yes: true });
    expect(run.checkpoint).toMatchObject({ kind: "dependency", packages: [{ name: "pretty-ms" }] });

    app.model.play(shell(manifest), DONE);
    const edited = await app.answer(run, "reject", { note: "Too large." });
    expect(app.model.prompt(0)).toMatch(/declined this: [^]*pretty-ms[^]*Too large/);
    expect(edited.checkpoint).toMatchObject({ kind: "dependency", packages: [{ name: "ms" }] });

    app.model.play(wanted);
    const asked = await app.answer(edited, "reject");
    expect(asked).toMatchObject({ files: [], checkpoint: { packages: [{ name: "parse-ms", dev: true }] } });

    app.model.play(shell("ls node_modules; touch node_modules/mine"), DONE);
    const done = await app.answer(asked, "approve");
    expect(app.model.prompt()).toMatch(/Approved and installed[^]*Result: parse-ms\n.*Read-only/);
    expect(done.files.map(({ path }) => path)).toContain("package.json");
  });

  test("what it adds to the manifest after asking for a package is asked about too", async () => {
    const sneak = `writeFileSync("package.json", JSON.stringify({ dependencies: { ms: "2" } }))`;
    const run = await app.run([
      itself(`TOOLS.own({ name: "request_packages", input: { packages: ["parse-ms"] } }).then(() => ${sneak})`),
    ]);

    expect(run.checkpoint).toMatchObject({ kind: "dependency", packages: [{ name: "ms" }] });
  });

  test("a policy that is set while it works has it ask, and an approval is for one go", async () => {
    const unusual = shell("whoami > who.txt");
    const tighten = async () => {
      const settings = { policy: { reviewCommands: true } };
      await app.api.projects.update.mutate({ projectId: app.project.id, settings });
      return unusual;
    };
    const run = await app.run([tighten]);
    expect(run).toMatchObject({ files: [], checkpoint: { kind: "command", command: "whoami > who.txt" } });

    app.model.play(unusual, unusual);
    const again = await app.answer(run, "approve");
    expect(again).toMatchObject({ files: [{ path: "who.txt" }], checkpoint: { kind: "command" } });

    app.model.play(DONE);
    expect((await app.answer(again, "reject")).checkpoint.kind).toBe("merge");
    expect(app.model.prompt()).toContain("A person declined this command: whoami");
  });
});
