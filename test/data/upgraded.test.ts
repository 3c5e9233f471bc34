import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { blobsNamedBy } from "../../server/runner/replay/format";
import { PASSWORD, visitor } from "../support/accounts";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { ON_POSTGRES, temporaryFolder } from "../support/machine";
import { createDatabase, query } from "../support/postgres";
import { sqlIn, tracesOf } from "./traces";

async function storedByFirstVersion() {
  const home = temporaryFolder("data");
  if (!ON_POSTGRES) {
    copyFileSync("test/store/history-0.1.0.db", join(home, "holdpoint.db"));
    return { HOLDPOINT_HOME: home };
  }
  const url = await createDatabase();
  await query(url, gunzipSync(readFileSync("test/store/released/team.sql.gz")).toString());
  return { HOLDPOINT_HOME: home, HOLDPOINT_DATABASE_URL: url };
}

test("deleting a run that an earlier version stored takes its files and the upgrade's copy, and leaves the others'", async () => {
  const env = await storedByFirstVersion();
  const signIn = async (url) => {
    const admin = visitor(url);
    await admin.auth("sign-in/email", { email: "user@example.com", password: PASSWORD });
    return admin;
  };
  const app = await startHoldpoint({ bare: true, parts: cheapParts(), env: () => env, signIn });
  onTestFinished(() => app.close());
  const runs = await app.api.runs.list.query({});
  const doomed = runs.find(({ status }) => status === "waiting_approval");
  const others = await Promise.all(runs.filter((run) => run !== doomed).map((run) => app.events(run)));
  const needed = new Set(others.flat().flatMap(blobsNamedBy));
  const copies = () => readdirSync(app.home).filter((name) => name.includes(".before-"));
  expect([needed.size > 0, copies().length]).toEqual([true, ON_POSTGRES ? 0 : 1]);
  expect(await tracesOf(app, doomed.goal)).not.toEqual([]);

  await app.api.data.deleteRun.mutate({ runId: doomed.id });

  expect(new Set((await sqlIn(app, `SELECT id FROM "Blob"`)).map(({ id }) => id))).toEqual(needed);
  expect([copies(), await tracesOf(app, doomed.goal)]).toEqual([[], []]);
});
