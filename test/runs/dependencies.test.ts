import { createServer } from "node:http";
import { create } from "tar";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { listen } from "../support/listen";
import { command, edit, finish, plan, write } from "../support/model-server";
import { createRepository } from "../support/repository";
import { QUICK, STOP } from "../support/scripts";

const BUILDER = { name: "builder", version: "1.2.0", scripts: { test: "true", postinstall: "echo built > built.txt" } };
const IS_BUILT = command("ls node_modules/builder");

let app, registry, downloads;
beforeAll(async () => {
  const { path: cwd } = createRepository({ "package.json": BUILDER });
  const tarball = create({ cwd, prefix: "package", gzip: true, sync: true }, ["package.json"]).read();
  registry = await listen(
    createServer(({ url }, response) => {
      if (url === "/builder.tgz") return response.end((downloads++, tarball));
      if (url === "/modern") {
        const versions = { "9.0.0": { name: "modern", version: "9.0.0", engines: { node: ">=999" } } };
        return response.end(JSON.stringify({ name: "modern", "dist-tags": { latest: "9.0.0" }, versions }));
      }
      if (url !== "/builder") return response.writeHead(404).end("{}");
      const version = { ...BUILDER, dist: { tarball: `${registry.url}/builder.tgz` } };
      response.setHeader("content-type", "application/json");
      response.end(
        JSON.stringify({ name: "builder", "dist-tags": { latest: "1.2.0" }, versions: { "1.2.0": version } }),
      );
    }),
  );
  downloads = 0;
  const files = {
    ...QUICK,
    ".gitignore": "node_modules\n",
    "package-lock.json": { name: "quick", lockfileVersion: 3, packages: { "": { name: "quick" } } },
  };
  app = await startHoldpoint({ files, parts: cheapParts(), env: () => ({ npm_config_registry: registry.url }) });
});
beforeEach(() => app.reset());
afterAll(() => Promise.all([app.close(), registry.close()]));

const lastOutput = async (run) =>
  (await app.events(run, "tool.finished")).findLast(({ name }) => name === "run_command").output;

test("a package is described but not downloaded before approval, and its scripts stay off", async () => {
  const asked = await app.run([plan("package.json"), command("npm install -D builder@^1"), IS_BUILT, finish()], {
    yes: true,
  });

  expect(asked.checkpoint).toMatchObject({
    packages: [{ name: "builder", dev: true, from: null, to: "^1", source: null }],
    facts: [{ name: "builder", version: "1.2.0", installScripts: { postinstall: BUILDER.scripts.postinstall } }],
  });
  expect(downloads).toBe(0);
  await expect(app.answer(asked, "approve", { scripts: ["other"] })).rejects.toThrow("doesn't ask about other");

  const waiting = await app.answer(asked, "approve");

  expect(await lastOutput(waiting)).toBe("package.json\nExit code 0.");
  const { path, version } = waiting.files.find((file) => file.path === "package-lock.json");
  expect(await app.api.changes.diff.query({ runId: waiting.id, path, version })).toEqual({
    kind: "lockfile",
    packages: [{ name: "builder", from: [], to: ["1.2.0"] }],
  });
});

test("scripts that were ticked run for that run alone", async () => {
  const script = [plan("package.json"), command("npm install builder"), IS_BUILT, STOP];

  const ticked = await app.answer(await app.run(script), "approve", { scripts: ["builder"] });
  const unticked = await app.answer(await app.run(script), "approve");

  expect(await lastOutput(ticked)).toContain("built.txt");
  expect(await app.events(ticked, "install.finished")).toMatchObject([{ scripts: "Ran builder@1.2.0." }]);
  expect(await lastOutput(unticked)).not.toContain("built.txt");
});

test("an edited manifest is asked about before the gate, and declining tells the agent and keeps its other edits", async () => {
  const edited = edit(
    "package.json",
    '"private": true,',
    '"private": true,\n  "license": "MIT",\n  "dependencies": { "builder": "1.2.0" },',
  );
  const asked = await app.run([
    plan("package.json"),
    edited,
    finish("Added builder."),
    finish("MIT.", "Name the licence"),
  ]);
  expect(asked).toMatchObject({ checkpoint: { kind: "dependency" }, verdict: null });

  await app.answer(await app.answer(asked, "reject", { note: "It is too heavy." }), "approve");

  expect(app.model.prompt()).toMatch(/declined this: .*builder.*It is too heavy\./);
  expect(app.repository.git("log", "-1", "--format=%B")).toMatch(/^Name the licence\n\nMIT\.\n/);
  expect(JSON.parse(app.repository.read("package.json"))).toEqual({ ...QUICK["package.json"], license: "MIT" });
});

test("settings that would redirect an install are asked about too", async () => {
  const asked = await app.run([plan(".npmrc"), write(".npmrc", "save-exact=true\n"), finish()]);

  expect(asked.checkpoint).toMatchObject({ kind: "dependency", packages: [], files: [".npmrc"] });
});

test("a package that doesn't exist has no facts, and its failed install goes back to the agent", async () => {
  const asked = await app.run([
    plan("notes.txt"),
    command("npm install biulder"),
    write("notes.txt", "two\n"),
    finish(),
  ]);
  expect(asked.checkpoint.facts).toEqual([]);

  const waiting = await app.answer(asked, "approve");

  expect(await lastOutput(waiting)).toMatch(/^install_failed: .*404/s);
  expect(waiting.files.map(({ path }) => path)).toEqual(["notes.txt"]);
});

test("a latest version that needs a newer Node goes back to the agent, and reaches a person only by name", async () => {
  const asked = await app.run([plan(), command("npm install modern"), command("npm install modern@9.0.0")]);

  expect(await lastOutput(asked)).toMatch(/^refused: The latest modern, 9\.0\.0, needs Node >=999/);
  expect(asked.checkpoint.facts).toMatchObject([{ name: "modern", needsNode: ">=999" }]);
});
