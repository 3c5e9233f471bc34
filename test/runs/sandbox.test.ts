import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { startHoldpoint } from "../support/holdpoint";
import { canTestContainment, temporaryFolder } from "../support/machine";
import { call, command, finish, MODEL_KEY, plan, write } from "../support/model-server";
import { QUICK, writing } from "../support/scripts";

async function start(env) {
  const app = await startHoldpoint({ files: QUICK, env });
  onTestFinished(() => app.close());
  return app;
}

/** A PATH with all that a run needs, and no bubblewrap. */
function withoutBubblewrap() {
  const folder = temporaryFolder("bin");
  for (const name of ["git", "sh", "uname"]) symlinkSync(which.sync(name), join(folder, name));
  return { PATH: folder };
}

test.runIf(canTestContainment())("the agent's code sees no key, data folder, repository or dashboard", async () => {
  const app = await start();
  const probe = `import fs from "node:fs";
const seen = ${JSON.stringify([join(app.home, "token.json"), app.repository.path])}.filter((path) => fs.existsSync(path));
const reached = await fetch(${JSON.stringify(app.server.url)}).then(() => true, () => false);
console.log(JSON.stringify({ seen, reached, key: JSON.stringify(process.env).includes(${JSON.stringify(MODEL_KEY)}) }));`;

  const run = await app.run([
    plan(),
    write("probe.mjs", probe),
    command("node probe.mjs"),
    call("ask_human", { question: "Stop." }),
  ]);

  expect((await app.events(run, "tool.finished"))[2].output).toBe(
    '{"seen":[],"reached":false,"key":false}\nExit code 0.',
  );
});

test("with no sandbox a project asks once, before anything runs, and its consent can be revoked", async () => {
  const app = await start(withoutBubblewrap);
  const script = writing({ "notes.txt": "two\n" });
  const task = { noSandbox: false, yes: true };

  const asked = await app.run(script, task);
  expect(asked).toMatchObject({
    base: null,
    checkpoint: { kind: "sandbox", problem: expect.stringMatching(/bubblewrap/) },
  });
  const declined = await app.answer(asked, "reject");
  expect(declined.stop.reason).toBe("environment");
  expect((await app.answer(await app.resume(declined), "approve")).status).toBe("done");

  // Outside a sandbox, `yes` doesn't speak for a person about commands.
  expect((await app.run([plan(), command("uname"), finish()], task)).checkpoint.kind).toBe("command");
  await app.api.projects.update.mutate({ projectId: app.project.id, settings: { sandboxWaived: false } });
  expect((await app.run(script, task)).checkpoint.kind).toBe("sandbox");
  expect((await app.run(writing({ "notes.txt": "three\n" }), { ...task, noSandbox: true })).status).toBe("done");
});
