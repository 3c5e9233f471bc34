import { expect, onTestFinished, test } from "vitest";
import { openTeamDatabase } from "../../server/store/postgres/database";
import { isOutage } from "../../server/store/postgres/faults";
import { createDatabase } from "../support/postgres";
import { relayTo } from "../support/team";

async function openThroughRelay() {
  const relay = await relayTo(await createDatabase(), {});
  const database = await openTeamDatabase(relay.url, "faults", {});
  onTestFinished(() => (relay.close(), database.close()));
  return { relay, database };
}

test.each([
  ["a model's query", (database) => database.hold.findMany()],
  ["a raw query", (database) => database.$queryRaw`SELECT 1`],
  ["a raw statement", (database) => database.$executeRaw`SELECT 1`],
  ["a transaction", (database) => database.$transaction((transaction) => transaction.$executeRaw`SELECT 1`)],
])("%s that can't reach the database fails as an outage", async (_, ask) => {
  const { relay, database } = await openThroughRelay();
  relay.close();

  await expect(ask(database)).rejects.toSatisfy(isOutage);
});

test("a raw query that is wrong is no outage", async () => {
  const { database } = await openThroughRelay();

  await expect(database.$queryRaw`SELECT nothing`).rejects.not.toSatisfy(isOutage);
});
