import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { isRunnable } from "../../server/core/run/state";
import type { RunView } from "../../server/core/views/view";
import { serve, type Served } from "../dashboard/serve";
import { inTurns, millisecondsOf } from "../figures";
import { commitFiles } from "../generate";
import { progressOf } from "../request";
import { serveModel, type Call } from "../scripted-model";
import type { Figure } from "./figure";

const ROUNDS = 15;
/** The time is not to grow. Two equal sides differ by about this much. */
const TARGET = 1.05;

const PATH = "src/rates.mjs";
const FILES = {
  "holdpoint.json": JSON.stringify({ test: "node --test test/*.test.mjs" }),
  [PATH]: "export const rate = (n) => n;\n",
  "test/rates.test.mjs": `import assert from "node:assert/strict";
import { test } from "node:test";
import { rate } from "../src/rates.mjs";
test("gives a number", () => assert.equal(typeof rate(1), "number"));\n`,
};

/** The change has enough faults to try for them to outlast the next run. */
function nextCall(request: string): Call {
  const { planned, step } = progressOf(request);
  if (!planned) return { name: "submit_plan", input: { summary: "Raise it.", files: [PATH] } };
  const content = `export function rate(n) {\n${"  n = n * 2 + 1;\n".repeat(100)}  return n;\n}\n`;
  return step === 0
    ? { name: "write_file", input: { path: PATH, content } }
    : { name: "finish", input: { summary: "Raised it." } };
}

/**
 * From a task's start to its checkpoint, against a server that gathers no evidence. With `isBehind`, faults are being tried on
 * the task before it meanwhile.
 */
export async function measureCheckpoint(folder: string, isBehind: boolean): Promise<Figure> {
  const repository = mkdtempSync(join(folder, "repository-"));
  await commitFiles(repository, FILES);
  const model = await serveModel(nextCall);
  const open = async (gathers: boolean): Promise<Served & { projectId: string; gathers: boolean }> => {
    const served = await serve(mkdtempSync(join(folder, "data-")), model.env);
    served.server.services.queue?.adoptAll();
    if (gathers) served.server.services.errands?.start();
    return { ...served, gathers, projectId: (await served.api.projects.add.mutate({ path: repository })).id };
  };
  const sides = [await open(false), await open(true)];
  const [baselineMs = NaN, measuredMs = NaN] = await inTurns(sides, ROUNDS, async ({ api, projectId, gathers }) => {
    const runUntil = async (isThere: (view: RunView) => boolean): Promise<void> => {
      let view = await api.runs.create.mutate({
        projectId,
        goal: "Raise it",
        done: { kind: "refactor" },
        noSandbox: true,
      });
      while (!isThere(view)) ({ view } = await api.runs.follow.mutate({ runId: view.id, after: view.seq }));
      if (view.checkpoint?.kind !== "merge")
        throw new Error(`The run did not reach its approval: ${view.stop?.message}`);
    };
    if (isBehind)
      await runUntil(({ status, verdict }) => !isRunnable(status) && (!gathers || verdict?.evidence !== null));
    const ms = await millisecondsOf(() => runUntil(({ status }) => !isRunnable(status)));
    for (const { id } of await api.history.open.query()) await api.runs.cancel.mutate({ runId: id });
    return ms;
  });
  for (const { server } of sides) await server.close();
  model.close();
  const name = `Until the checkpoint opens${isBehind ? ", while another run's faults are tried" : ""}`;
  return { name, baselineMs, measuredMs, target: TARGET };
}
