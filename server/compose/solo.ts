import type { Environment } from "../config/environment";
import { ownSecrets } from "../config/secrets";
import { readSettings, saveToFiles } from "../config/stored-settings";
import { Errands } from "../runner/errands/errands";
import { Previews } from "../runner/previews";
import { Queue } from "../runner/queue";
import { Webhook } from "../runner/webhook";
import { followExamples } from "../storage/examples";
import { openDatabase } from "../store/database";
import { RunLog } from "../store/log";
import { closeApp, openApp, type AppParts, type Services } from "./app";

/** For the process that owns the data folder. No run is worked on until the queue adopts it. */
export async function openServices(
  home: string,
  env: Environment,
  parts?: AppParts,
): Promise<Services & { queue: Queue }> {
  readSettings(home); // A damaged file is reported now, and not when a run needs it.
  const database = await openDatabase(home);
  await followExamples(database, home);
  const log = new RunLog(database, () => ownSecrets(home, env));
  const [app] = await Promise.all([openApp({ home, env }, { database, log }, parts), log.refreshProjections()]);
  app.clearing.start();
  const queue = new Queue(app);
  const errands = new Errands(app);
  const previews = new Previews(app);
  const webhook = new Webhook(app.store, home);
  return {
    ...app,
    team: null,
    queue,
    errands,
    baseCheckService: app.baseChecks,
    previews,
    webhook,
    save(change) {
      saveToFiles(home, change);
      queue.fill();
    },
    async close() {
      await Promise.all([queue.close(), errands.close(), previews.close()]);
      await closeApp(app);
      await webhook.close();
      await database.$disconnect();
    },
  };
}
