import { readToken } from "../../server/config/token";
import { isRunnable } from "../../server/core/run/state";
import { clientWith, visitor } from "./accounts";
import { serve } from "./cli";
import { ON_POSTGRES, sandboxWorks, testEnvironment } from "./machine";
import { startModelServer } from "./model-server";
import { createDatabase } from "./postgres";
import { CALCULATOR, createRepository } from "./repository";
import { serveTeamInProcess } from "./team";

const tokenHeaders = (home) => ({ authorization: `Bearer ${readToken(home)}` });
export const apiClient = (url, home) => clientWith(url, tokenHeaders(home));

async function serveInProcess(env, parts) {
  const { startServer } = await import("../../server/api/server");
  const { tryToOwn } = await import("../../server/config/ownership");
  const home = env.HOLDPOINT_HOME;
  const server = await startServer({
    home,
    env,
    ownership: await tryToOwn(home),
    host: "127.0.0.1",
    port: 0,
    pages: null,
    parts,
  });
  server.services.queue.adoptAll();
  server.services.errands.start();
  return server;
}

/**
 * The real server, with one project and a scripted model. Tests reach it over HTTP, as any door does.
 * With `dashboard` it is the built command, and otherwise it runs in this process. `bare` leaves out project and model.
 * In a `team` it is on PostgreSQL, and tests act as its first admin. The built command then has no worker.
 */
export async function startHoldpoint({
  files = CALCULATOR,
  env: extra = () => ({}),
  dashboard = false,
  bare = false,
  team = ON_POSTGRES,
  parts = {},
  signIn = (url, link) => visitor(url).join(link),
} = {}) {
  const model = await startModelServer();
  const database = team && { HOLDPOINT_DATABASE_URL: await createDatabase() };
  const env = testEnvironment({ ...(bare ? {} : model.env), ...database, ...extra(model) });
  const machine = {};
  const home = env.HOLDPOINT_HOME;
  const repository = createRepository(files);
  const start = repository.head();
  const noSandbox = !sandboxWorks();

  const app = {
    model,
    repository,
    home,
    env,
    parts,
    /** After a test has stopped the built command, `open({ built: false })` is the quicker way to go on. */
    async open({ built = dashboard } = {}) {
      if (built) app.server = await serve(env, app.server?.port);
      else app.server = await (team ? serveTeamInProcess(env, machine, parts) : serveInProcess(env, parts));
      if (team) app.admin ??= await signIn(() => app.server.url, app.server.signInLink);
      app.headers = team ? app.admin.headers : tokenHeaders(home);
      app.api = clientWith(app.server.url, app.headers);
    },
    async limitRuns(parallelRuns) {
      if (!team) return app.api.settings.save.mutate({ parallelRuns });
      await app.restart(() => Object.assign(machine, { parallelRuns }));
    },
    async restart(whileDown = () => {}) {
      await app.server.close();
      whileDown();
      await app.open();
    },
    async close() {
      await app.server.close();
      await model.close();
    },
    /** Ends what earlier tests left open, and puts the repository back. Its installed workspace is kept. */
    async reset() {
      for (const { id } of await app.api.history.open.query()) await app.api.runs.cancel.mutate({ runId: id });
      repository.restore(start);
    },
    create: (task = {}) =>
      app.api.runs.create.mutate({
        projectId: app.project.id,
        goal: "Improve the calculator",
        done: { kind: "refactor" },
        noSandbox,
        ...task,
      }),
    /** Waits until the run ends or needs a person. */
    async settle({ id }) {
      let view = await app.api.runs.get.query({ runId: id });
      while (isRunnable(view.status)) ({ view } = await app.api.runs.follow.mutate({ runId: id, after: view.seq }));
      return view;
    },
    async run(script, task) {
      model.play(...script);
      return app.settle(await app.create(task));
    },
    async answer(view, decision, rest = {}) {
      return app.settle(await app.api.runs.answer.mutate({ checkpointId: view.checkpoint.id, decision, ...rest }));
    },
    async resume(view, rest = {}) {
      return app.settle(await app.api.runs.resume.mutate({ runId: view.id, ...rest }));
    },
    async events({ id }, type) {
      const log = await app.api.runs.events.query({ runId: id, limit: 1000 });
      return log.map(({ event }) => event).filter((event) => !type || event.type === type);
    },
  };
  await app.open();
  if (!bare) app.project = await app.api.projects.add.mutate({ path: repository.path });
  return app;
}
