// Whether a step opens as quickly in a long run as in a short one, and whether a long goal slows its run's writes.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunEvent } from "../../server/core/run/events";
import { ensureProject } from "../../server/store/projects";
import { inTurns, millisecondsOf, tableOf, type Report } from "../figures";
import { serve, type Served } from "./serve";
import { created, toolResult } from "./synthetic-runs";

const MOST_RATIO = 2;
const ROUNDS = 25;
const FIRST_LOOK_ROUNDS = 7;
const WRITES = 40;
/** As many as the page asks for. */
const MESSAGES = 40;
/** For the page to be drawn, and for a quick person to choose a step and ask for its prompt. */
const CHOOSING_MS = 1000;

const STARTED: RunEvent = { type: "run.started", sandboxProblem: null, sandboxWaived: false, allowedCommands: [] };
const STEP: RunEvent[] = [
  { type: "model.requested", model: "compatible:any" },
  {
    type: "model.replied",
    parts: [{ type: "tool-call", callId: "1", name: "read_file", input: '{"path":"src/invoices.ts"}' }],
    truncated: false,
    usage: null,
    cost: null,
  },
  toolResult("read_file"),
];

interface Run {
  runId: string;
  steps: number;
}

/** Its conversation is never compacted, which is the worst case: the last prompt holds every step. */
async function runOf({ server }: Served, steps: number, goal = "Read on"): Promise<Run> {
  const { database, log } = server.services.store;
  const { id } = await log.create(created((await ensureProject(database, "/code/shop", "main")).id, goal));
  const append = (events: RunEvent[]): Promise<unknown> => log.append(id, () => events, { actor: "harness" });
  await append([STARTED, { type: "conversation.opened", route: "plan", system: "", prompt: goal }]);
  for (let step = 0; step < steps; step++) await append(STEP);
  return { runId: id, steps };
}

const seqAt = ({ steps }: Run, share: number): number => 3 + STEP.length * Math.ceil(share * steps);

/** The requests that the page makes for the step that is this far through the run, and for its prompt. */
function openStep({ api }: Served, run: Run, share: number): Promise<number> {
  const { runId } = run;
  const seq = seqAt(run, share);
  return millisecondsOf(async () => {
    await api.runs.step.query({ runId, seq });
    await api.runs.prompt.query({ runId, seq, most: MESSAGES });
  });
}

async function cpuOfStatusChange({ server }: Served, { runId }: Run): Promise<number> {
  const before = process.cpuUsage();
  for (let write = 0; write < WRITES; write++) {
    const event: RunEvent = write % 2 ? STARTED : { type: "run.interrupted" };
    await server.services.store.log.append(runId, () => [event], { actor: "harness" });
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / WRITES;
}

export async function measureLongRuns(folder: string): Promise<Report> {
  const home = mkdtempSync(join(folder, "data-"));
  let served = await serve(home);
  const figures: [name: string, sides: number[]][] = [];
  try {
    const runs = [await runOf(served, 100), await runOf(served, 1000)];
    const firstLooks: Record<string, (run: Run) => Promise<number>> = {
      "The last of 100 and 1,000 steps, first after a start": (run) => openStep(served, run, 1),
      "The same, without its prompt": (run) =>
        millisecondsOf(() => served.api.runs.step.query({ runId: run.runId, seq: seqAt(run, 1) })),
      "The same with its prompt, a second after the timeline": (run) =>
        sleep(CHOOSING_MS).then(() => openStep(served, run, 1)),
    };
    for (const [name, look] of Object.entries(firstLooks)) {
      const afterStart = async (run: Run): Promise<number> => {
        await served.server.close();
        served = await serve(home);
        await served.api.runs.timeline.query(run);
        return look(run);
      };
      figures.push([name, await inTurns(runs, FIRST_LOOK_ROUNDS, afterStart)]);
    }
    for (const [name, share] of Object.entries({ last: 1, middle: 0.5 }))
      figures.push([
        `The ${name} of those steps, later`,
        await inTurns(runs, ROUNDS, (run) => openStep(served, run, share)),
      ]);

    const chinese = Array.from({ length: 50_000 }, (_, index) => String.fromCodePoint(0x4e00 + ((index * 7) % 20_000)));
    const goals = [await runOf(served, 1), await runOf(served, 1, chinese.join(""))];
    figures.push([
      "CPU for a change of status, with a short goal and 50,000 Chinese characters",
      await inTurns(goals, FIRST_LOOK_ROUNDS, (run) => cpuOfStatusChange(served, run)),
    ]);
  } finally {
    await served.server.close();
  }
  const rows = figures.map(([name, [small = NaN, large = NaN]]) => ({ name, small, large, ratio: large / small }));
  const cells = rows.map(({ name, small, large, ratio }) => {
    const verdict = `${ratio.toFixed(2)}×, ${ratio <= MOST_RATIO ? "met" : "MISSED"}`;
    return [name, `${small.toFixed(1)} ms`, `${large.toFixed(1)} ms`, verdict];
  });
  return {
    table: tableOf(["What", "Small", "Large", `Target: ≤ ${MOST_RATIO}×`], cells),
    missed: rows.some(({ ratio }) => ratio > MOST_RATIO),
  };
}
