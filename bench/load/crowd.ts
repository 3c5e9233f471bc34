import { get } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { createTRPCClient, httpLink } from "@trpc/client";
import type { AppRouter } from "../../server/api/router";
import { readToken } from "../../server/config/token";
import { git } from "../../server/repository/git";
import type { Update } from "../../server/store/follow";
import { holdpoint, signInLink, stop } from "../command";
import { commitFiles } from "../generate";
import { progressOf } from "../request";
import { serveModel, type Call } from "../scripted-model";
import { descriptorsOf, memoryMbOf } from "./process-figures";

export const RUNS = 200;
export const VIEWERS = 100;
const AT_A_TIME = 20;
const SAMPLE_MS = 500;
/** With no event for this long, the runs that are left count as stuck. */
const PATIENCE_MS = 5 * 60_000;

const PROJECT = {
  ".gitignore": "node_modules/\n",
  "package.json": JSON.stringify({
    type: "module",
    scripts: { typecheck: "tsc --noEmit", test: "node --test test/sources.test.js" },
    devDependencies: { typescript: "6.0" },
  }),
  "tsconfig.json": JSON.stringify({
    compilerOptions: { strict: true, module: "nodenext", lib: ["es2022"], skipLibCheck: true },
    include: ["src"],
  }),
  "src/index.ts": "export const parts: number[] = [];\n",
  "test/sources.test.js": `import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";

test("the sources are TypeScript", () => assert.ok(readdirSync("src").every((name) => name.endsWith(".ts"))));
`,
};

export interface Crowd {
  merged: number;
  /** On the target, each with a file of its own. */
  commits: number;
  /** Those who got each event of their runs once, and in order. */
  wholeViewers: number;
  peakMb: number;
  minutes: number;
  samples: { merged: number; descriptors: number; residentMb: number }[];
}

/** Every run adds a file of its own. The request says which, and how far the run has got. */
function nextCall(request: string): Call {
  const part = /Add part (\d+)/.exec(request)?.[1];
  const path = `src/part${part}.ts`;
  const { planned, step } = progressOf(request);
  const script = !planned
    ? [
        { name: "read_file", input: { path: "src/index.ts" } },
        { name: "submit_plan", input: { summary: "Add it.", files: [path] } },
      ]
    : [
        { name: "write_file", input: { path, content: `export const part${part} = ${part};\n` } },
        { name: "run_type_check", input: {} },
        { name: "finish", input: { summary: "Added it." } },
      ];
  return script[step] ?? null;
}

/** Gives the `seq`s that arrive, by run. */
function watch(url: string, token: string, runIds: string[], onEvent: () => void): Map<string, number[]> {
  const seen = new Map(runIds.map((id) => [id, [] as number[]]));
  const input = encodeURIComponent(JSON.stringify({ cursors: runIds.map((id) => `${id}:0`).join() }));
  const options = { headers: { authorization: `Bearer ${token}` }, agent: false };
  get(`${url}/api/trpc/runs.watch?input=${input}`, options, (response) => {
    createInterface({ input: response })
      .on("error", () => undefined)
      .on("line", (line) => {
        if (!line.startsWith('data: {"entries"')) return;
        for (const { runId, entries } of (JSON.parse(line.slice(6)) as Update).entries) {
          seen.get(runId)?.push(...entries.map(({ seq }) => seq));
          onEvent();
        }
      });
  });
  return seen;
}

/** The built server, with its dashboard. The benchmark stands in for the person who approves each merge. */
export async function playCrowd(folder: string): Promise<Crowd> {
  const repository = join(folder, "repository");
  const home = join(folder, "data");
  await commitFiles(repository, PROJECT);
  const model = await serveModel(nextCall);
  const server = holdpoint(["--port", "0"], { ...model.env, HOLDPOINT_HOME: home });
  server.stderr.pipe(process.stderr);
  try {
    const url = new URL(await signInLink(server)).origin;
    return await drive({ url, token: readToken(home) ?? "", pid: server.pid }, repository);
  } finally {
    await stop(server);
    model.close();
  }
}

async function drive(
  { url, token, pid }: { url: string; token: string; pid?: number },
  repository: string,
): Promise<Crowd> {
  const headers = { authorization: `Bearer ${token}` };
  const api = createTRPCClient<AppRouter>({ links: [httpLink({ url: `${url}/api/trpc`, headers })] });
  await api.settings.save.mutate({ parallelRuns: AT_A_TIME });
  const { id: projectId } = await api.projects.add.mutate({ path: repository });
  const started = performance.now();
  const ids: string[] = [];
  while (ids.length < RUNS) {
    const task = { projectId, goal: `Add part ${ids.length}`, done: { kind: "refactor" as const }, noSandbox: true };
    ids.push((await api.runs.create.mutate(task)).id);
  }
  for (const page of ["/", `/runs/${ids[0]}`]) await (await fetch(`${url}${page}`, { headers })).text();
  let lastEvent = performance.now();
  const viewers = Array.from({ length: VIEWERS }, (_, viewer) => {
    const watched = ids.filter((_, index) => index % VIEWERS === viewer);
    return watch(url, token, watched, () => (lastEvent = performance.now()));
  });

  const samples: Crowd["samples"] = [];
  for (let open = RUNS; open > 0 && performance.now() - lastEvent < PATIENCE_MS; await sleep(SAMPLE_MS)) {
    const rows = await api.history.open.query();
    open = rows.length;
    samples.push({ merged: RUNS - open, descriptors: descriptorsOf(pid), residentMb: memoryMbOf(pid) });
    for (const { id: runId } of rows.filter(({ status }) => status === "waiting_approval")) {
      const { checkpoint } = await api.runs.get.query({ runId });
      if (checkpoint) await api.runs.answer.mutate({ checkpointId: checkpoint.id, decision: "approve" });
    }
  }

  const views = await api.runs.list.query({ limit: RUNS });
  const last = new Map(views.map(({ id, seq }) => [id, seq]));
  const isWhole = ([id, seqs]: [string, number[]]): boolean =>
    seqs.length === last.get(id) && seqs.every((seq, index) => seq === index + 1);
  const added = await git(repository, ["log", "--format=", "--name-only", "--", "src", ":!src/index.ts"], {
    env: { GIT_LITERAL_PATHSPECS: "0" },
  });
  return {
    merged: views.filter(({ status }) => status === "done").length,
    commits: added.split("\n").filter(Boolean).length,
    wholeViewers: viewers.filter((seen) => [...seen].every(isWhole)).length,
    peakMb: memoryMbOf(pid, "VmHWM"),
    minutes: (performance.now() - started) / 60_000,
    samples,
  };
}
