import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createTRPCClient, httpLink, type TRPCClient } from "@trpc/client";
import type { AppRouter } from "../../server/api/router";
import { git } from "../../server/repository/git";
import { createDatabase } from "../../test/support/postgres";
import { holdpoint, printed, signInLink, stop, type Command } from "../command";
import { commitFiles } from "../generate";
import { serveModel, type Script } from "../scripted-model";

const POLL_MS = 200;

/** A team of the built command's processes, each with its own data folder, and one project on a bare remote. */
export interface Site {
  databaseUrl: string;
  api: TRPCClient<AppRouter>;
  /** Gives its process id. */
  addWorker: () => Promise<number>;
  start: (goal: string) => Promise<string>;
  /** Approves whatever waits, until no run is open. */
  drain: () => Promise<void>;
}

export interface Plan {
  cluster: string;
  folder: string;
  files: Record<string, string>;
  model: Script;
}

/** Gives the cookie of the first admin's session. */
async function signUp(link: string): Promise<string> {
  const cookieOf = ({ headers }: Response): string => headers.getSetCookie()[0]?.split(";")[0] ?? "";
  const { origin } = new URL(link);
  const cookie = cookieOf(await fetch(link, { redirect: "manual" }));
  const body = JSON.stringify({ name: "Benchmark", email: "benchmark@example.com", password: crypto.randomUUID() });
  const headers = { cookie, origin, "content-type": "application/json" };
  return cookieOf(await fetch(`${origin}/api/auth/sign-up/email`, { method: "POST", headers, body }));
}

export async function onSite<T>(plan: Plan, work: (site: Site) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(plan.folder, "site-"));
  await commitFiles(join(folder, "source"), plan.files);
  await git(folder, ["clone", "--quiet", "--bare", "source", "remote.git"]);
  const model = await serveModel(plan.model);
  const databaseUrl = await createDatabase(plan.cluster);
  const processes: Command[] = [];
  const launch = (...args: string[]): Command => {
    const env = { HOLDPOINT_DATABASE_URL: databaseUrl, HOLDPOINT_HOME: mkdtempSync(join(folder, "data-")) };
    const child = holdpoint(args, env);
    processes.push(child);
    return child;
  };
  try {
    const link = await signInLink(launch("--port", "0"));
    const links = [httpLink({ url: `${new URL(link).origin}/api/trpc`, headers: { cookie: await signUp(link) } })];
    const api = createTRPCClient<AppRouter>({ links });
    await api.settings.save.mutate({
      model: "compatible:scripted",
      compatibleUrl: model.url,
      // With a price, each reply adds to the month's spending, as a real one does.
      prices: { "compatible:scripted": { input: 3, cachedInput: 0.3, output: 15 } },
    });
    const { id: projectId } = await api.projects.add.mutate({ path: `file://${folder}/remote.git` });
    return await work({
      databaseUrl,
      api,
      async addWorker() {
        const worker = launch("worker");
        await printed(worker.stderr, /Ready for runs/);
        return worker.pid ?? NaN;
      },
      start: async (goal) =>
        (await api.runs.create.mutate({ projectId, goal, done: { kind: "refactor" }, noSandbox: true })).id,
      drain: () => drain(api),
    });
  } finally {
    await Promise.all(processes.map(stop));
    model.close();
  }
}

async function drain(api: Site["api"]): Promise<void> {
  for (let open; (open = await api.history.open.query()).length > 0; await sleep(POLL_MS)) {
    for (const { checkpoint, status, standing } of open) {
      if (status === "blocked") throw new Error(`A run was blocked: ${standing}`);
      if (checkpoint) await api.runs.answer.mutate({ checkpointId: checkpoint.id, decision: "approve" });
    }
  }
}
