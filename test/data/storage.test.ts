import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Clone } from "../../server/repository/clone";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { ON_POSTGRES, temporaryFolder } from "../support/machine";
import { finish, held, plan } from "../support/model-server";
import { createRepository } from "../support/repository";
import { NOTES, TWO } from "../support/scripts";
import { linesOf, SPARED, sqlIn } from "./traces";

const MB = 1_000_000;
const EDITS = process.env.TEST_ALL ? 100 : 6;
const bytesIn = (folder) => 1024 * parseInt(execFileSync("du", ["-sk", folder], { encoding: "utf8" }));

test.skipIf(SPARED)(
  `${EDITS} one-line edits of a 2 MB file take at most 10 MB, and each version can be read`,
  async ({ annotate }) => {
    const lines = linesOf(2 * MB);
    const app = await startHoldpoint({ files: { ...NOTES, "large.txt": lines.join("") }, parts: cheapParts() });
    onTestFinished(() => app.close());
    const tables = `SELECT sum(pg_total_relation_size(relid))::float8 AS bytes FROM pg_stat_user_tables`;
    const edited = [...lines];
    let halfway;
    const calls = Array.from({ length: EDITS }, (_, index) => {
      const at = index * 320;
      edited[at] = `Edit ${index}\n`;
      if (index === EDITS / 2) halfway = edited.join("");
      return { name: "edit_file", input: { path: "large.txt", old_content: lines[at], new_content: edited[at] } };
    });

    const run = await app.run([plan("large.txt"), ...calls.map((call) => ({ calls: [call] })), finish()], {
      limits: { maxSteps: 200 },
    });

    const stored = bytesIn(app.home) + (ON_POSTGRES ? (await sqlIn(app, tables))[0].bytes : 0);
    await annotate(`${(stored / MB).toFixed(1)} MB are stored.`);
    expect(stored).toBeLessThanOrEqual(10 * MB);
    const changes = await app.events(run, "files.changed");
    expect(changes).toHaveLength(EDITS);
    expect((await app.api.runs.output.query({ blob: changes[EDITS / 2].changed[0].content.blob })) === halfway).toBe(
      true,
    );
    expect((await app.answer(run, "approve")).status).toBe("done");
    expect(app.repository.read("large.txt") === edited.join("")).toBe(true);
  },
);

test.skipIf(ON_POSTGRES)("the versions that commands and checks write into the clone are packed", async () => {
  const lines = linesOf(MB);
  const repository = createRepository(NOTES);
  const clone = await Clone.open(temporaryFolder("data"), repository.path);
  const base = await clone.fetchTip("main");
  const trees = [];
  for (let at = 0; at < 5; at++) {
    lines[at * 1000] = "Edited\n";
    const content = { mode: "100644", bytes: Buffer.from(lines.join("")) };
    trees.push(await clone.writeTree(base, new Map([["large.txt", content]])));
  }

  expect(bytesIn(clone.gitDir)).toBeLessThan(2 * MB);
  expect((await clone.readFile(trees[2], "large.txt")).toString().match(/^Edited$/gm)).toHaveLength(3);
});

test.skipIf(ON_POSTGRES)("freeing space leaves what a working run uses, and an open run goes on after it", async () => {
  const app = await startHoldpoint({ files: NOTES, parts: cheapParts() });
  onTestFinished(() => app.close());
  mkdirSync(join(app.home, "tools"));
  writeFileSync(join(app.home, "tools", "download"), Buffer.alloc(MB));
  const pause = held(finish());
  app.model.play(...TWO.slice(0, 2), pause.reply);
  const run = await app.create();
  await pause.reached;
  const parts = async () => (await app.api.data.storage.query()).parts;
  const before = await parts();

  expect(await app.api.data.free.mutate()).toMatchObject({ isWhole: false });
  expect(await parts()).toMatchObject({ tools: before.tools, workspaces: before.workspaces });
  pause.release();
  const waiting = await app.settle(run);
  await expect.poll(() => app.server.services.clones.users.isInUse()).toBe(false);
  const { bytes, isWhole } = await app.api.data.free.mutate();

  expect([bytes >= MB, isWhole, (await parts()).tools]).toEqual([true, true, 0]);
  expect((await parts()).workspaces).toBeLessThan(before.workspaces);
  expect(await app.events(run, "run.interrupted")).toEqual([]);
  expect((await app.answer(waiting, "approve")).status).toBe("done");
});
