// This suite is untyped, since it uses the tests' scripted providers and their registry.
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { AgentConnection } from "../server/agents/acp/connection";
import { KNOWN_AGENTS } from "../server/agents/acp/known";
import { parseModelName } from "../server/core/model/model-name";
import { toolFolder } from "../server/workspace/tools";
import setUp from "../test/support/global-setup";
import { startHoldpoint } from "../test/support/holdpoint";
import { temporaryFolder } from "../test/support/machine";
import { MODEL_KEY } from "../test/support/model-server";
import { ALL_AGENTS, allProviders } from "../test/support/real-agents";
import { createRepository } from "../test/support/repository";
import { QUICK } from "../test/support/scripts";
import { inTurns, tableOf } from "./figures";

const STEPS = 20;
const ROUNDS = 5;
const TARGET = 1.2;
/** A hosted model takes longer still. */
const REPLY_MS = [0, 1000];

const MODULES = Array.from({ length: STEPS / 2 }, (_, index) => `src/part${index}.js`);
const FILES = { ...QUICK, ...Object.fromEntries(MODULES.map((path) => [path, "export const one = 1;\n"])) };

function jobFor({ shell }, replyMs) {
  const steps = MODULES.flatMap((path) => [shell(`cat ${path}`), shell(`echo 'export const two = 2;' >> ${path}`)]);
  return [...steps, { text: "Done." }].map((reply) => () => new Promise((done) => setTimeout(done, replyMs, reply)));
}

/** From the start of the phase until the change is recorded, which leaves out the base's check and the gate. */
async function underHoldpoint(app, { name, model }, job) {
  const run = await app.run(job, { agent: name, model });
  if (run.files.length !== MODULES.length) throw new Error(`${name} did not do the job: ${run.stop?.message}`);
  const log = await app.api.runs.events.query({ runId: run.id, limit: 1000 });
  await app.reset();
  const at = (type) => log.find(({ event }) => event.type === type).at;
  return at("agent.stopped") - at("phase.entered");
}

/** The same program and settings, with no sandbox, gateway or MCP server, from its start until it ends its turn. */
async function alone(app, { name, model }, job) {
  const home = temporaryFolder("home");
  const repository = createRepository(FILES);
  const settingsFile = join(home, "settings.json");
  const launch = KNOWN_AGENTS[name].launch({
    packages: join(toolFolder(app.home, KNOWN_AGENTS[name].packages), "node_modules"),
    model: { ...parseModelName(model), effort: null, contextTokens: 128_000 },
    ...{ url: app.model.url, key: MODEL_KEY, tools: null, settingsFile },
  });
  writeFileSync(settingsFile, JSON.stringify(launch.settings ?? {}));
  app.model.play(...job);

  const started = performance.now();
  const [program, ...args] = launch.argv;
  const env = { PATH: [...(launch.path ?? []), process.env.PATH].join(":"), HOME: home, ...launch.env };
  const child = spawn(program, args, { cwd: repository.path, env, detached: true });
  const kill = () => child.exitCode ?? process.kill(-child.pid, "SIGKILL");
  const listener = { onUpdate() {}, onBroken() {}, mayCall: async () => true };
  const connection = new AgentConnection({ child, kill }, listener);
  const { sessionId } = await connection.open(null, { cwd: repository.path, mcpServers: [] }, launch);
  await connection.prompt(sessionId, [{ type: "text", text: "Improve the calculator" }]);
  const ms = performance.now() - started;
  await connection.close({ abrupt: true });
  if (repository.git("diff", "--name-only").split("\n").length !== MODULES.length)
    throw new Error(`${name} did not do the job alone: ${connection.lastOutput}`);
  return ms;
}

export async function measureOutsideAgents() {
  await execa(process.execPath, ["scripts/setup.js", "--tests", "--agents"], { stdio: "inherit" });
  const tearDown = await setUp();
  const rows = [];
  for (const agent of ALL_AGENTS) {
    const app = await startHoldpoint({ files: FILES, env: allProviders, dashboard: true });
    try {
      for (const replyMs of REPLY_MS) {
        const rounds = replyMs > 0 ? 1 : ROUNDS;
        const [ours, theirs] = await inTurns(
          [underHoldpoint, alone],
          rounds,
          (side) => side(app, agent, jobFor(agent, replyMs)),
          replyMs > 0 ? 0 : 1,
        );
        rows.push({ name: agent.name, replyMs, ours, theirs, ratio: ours / theirs });
      }
    } finally {
      await app.close();
    }
  }
  await tearDown();
  const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;
  const cells = rows.map(({ name, replyMs, ours, theirs, ratio }) => [
    ...[name, seconds(replyMs), seconds(theirs), seconds(ours), `${ratio.toFixed(2)}×`],
    `≤ ${TARGET}×, ${ratio <= TARGET ? "met" : "MISSED"}`,
  ]);
  return {
    table: tableOf([`${STEPS} steps of`, "A reply takes", "Alone", "Holdpoint", "Ratio", "Target"], cells),
    missed: rows.some(({ ratio }) => ratio > TARGET),
  };
}
