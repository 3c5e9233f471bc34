import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { finish, held, MODEL_KEY } from "../support/model-server";
import { createDatabase, POSTGRES_PROGRAMS, query } from "../support/postgres";
import { NOTES, TWO } from "../support/scripts";

const program = (name, ...args) => execa(join(POSTGRES_PROGRAMS, name), args, { env: {}, extendEnv: false });

test("a dump that is taken beside a working team, and its secret, are all that its open runs need", async () => {
  const env = () => ({ HOLDPOINT_MODEL_KEY: undefined });
  const app = await startHoldpoint({ files: NOTES, parts: cheapParts(), env });
  onTestFinished(() => app.close());
  await app.api.settings.saveKey.mutate({ provider: "compatible", key: MODEL_KEY });
  const pause = held(finish());
  app.model.play(...TWO.slice(0, 2), pause.reply, finish());
  const run = await app.create();
  await pause.reached;
  const dump = join(temporaryFolder(), "holdpoint.dump");

  await program("pg_dump", "--format=custom", `--file=${dump}`, app.env.HOLDPOINT_DATABASE_URL);

  await app.server.close();
  const url = await createDatabase();
  await program("pg_restore", "--no-owner", "--single-transaction", `--dbname=${url}`, dump);
  // The sweep would remove the dumped worker too, but only after 15 seconds.
  await query(url, `DELETE FROM "Worker"`);
  Object.assign(app.env, { HOLDPOINT_DATABASE_URL: url, HOLDPOINT_HOME: temporaryFolder("data") });
  await app.open();
  expect((await app.answer(await app.settle(run), "approve")).status).toBe("done");
  expect(app.repository.read("notes.txt")).toBe("two\n");
});
