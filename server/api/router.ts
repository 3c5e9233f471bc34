import { accountRouter } from "./routers/account";
import { changesRouter } from "./routers/changes";
import { dataRouter } from "./routers/data";
import { filesRouter } from "./routers/files";
import { forgeRouter } from "./routers/forge";
import { historyRouter } from "./routers/history";
import { picturesRouter } from "./routers/pictures";
import { previewsRouter } from "./routers/previews";
import { projectsRouter } from "./routers/projects";
import { pullsRouter } from "./routers/pulls";
import { runsRouter } from "./routers/runs";
import { settingsRouter } from "./routers/settings";
import { teamRouter } from "./routers/team";
import { router } from "./trpc";

/** Private to the dashboard and the `holdpoint` command, which ship together with it. */
export const appRouter = router({
  account: accountRouter,
  changes: changesRouter,
  data: dataRouter,
  files: filesRouter,
  forge: forgeRouter,
  history: historyRouter,
  pictures: picturesRouter,
  previews: previewsRouter,
  projects: projectsRouter,
  pulls: pullsRouter,
  runs: runsRouter,
  settings: settingsRouter,
  team: teamRouter,
});
export type AppRouter = typeof appRouter;
