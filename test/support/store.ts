import { openDatabase } from "../../server/store/database";
import { RunLog } from "../../server/store/log";
import { openTeamDatabase } from "../../server/store/postgres/database";
import { SharedLog } from "../../server/store/postgres/shared-log";
import { ON_POSTGRES, temporaryFolder } from "./machine";
import { createDatabase } from "./postgres";

/** An empty database of the kind that the tests are running on. */
export async function openStore() {
  if (ON_POSTGRES) {
    const database = await openTeamDatabase(await createDatabase(), "test", {});
    return { database, newLog: () => new SharedLog(database), close: () => database.close() };
  }
  const database = await openDatabase(temporaryFolder());
  return { database, newLog: () => new RunLog(database), close: () => database.$disconnect() };
}
