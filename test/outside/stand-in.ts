import { join } from "node:path";
import { AGENTS } from "../../server/runner/agent";
import { perform } from "../../server/runner/steps/acp/agent";
import { PATIENCE } from "../../server/runner/steps/acp/turn";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { call } from "../support/model-server";

const folder = join(import.meta.dirname, "../support");
export const STAND_IN = { command: `exec node ${folder}/stand-in-agent.mjs`, folder };

export const shell = (command, text = "") => call("shell", { command }, text);
export const own = (name, input = {}) => call("own", { name, input });
/** Has the agent's own process run this. */
export const itself = (code) => call("do", { code });
export const says = (text) => ({ text });

/** A server whose project has the stand-in as its agent. By default its gate is red while src/new.txt says "bad". */
export async function withStandIn({ patience: given, ...options } = {}) {
  const patience = { ...PATIENCE, ...given };
  const agents = { ...AGENTS, acp: { ...AGENTS.acp, perform: (...step) => perform(...step, patience) } };
  const cheap = cheapParts(async (read) => (await read("src/new.txt"))?.includes("bad") && "new.txt is bad");
  const app = Object.assign(await startHoldpoint({ parts: { ...cheap, agents }, ...options }), { patience });
  await app.api.settings.save.mutate({ agents: { mine: STAND_IN } });
  await app.api.projects.update.mutate({ projectId: app.project.id, settings: { agent: "mine" } });
  return app;
}
