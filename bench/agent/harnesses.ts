import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createClient } from "@libsql/client/sqlite3";
import { execa } from "execa";
import { git } from "../../server/repository/git";
import { databaseFile } from "../../server/store/sqlite-file";
import { ENVIRONMENT, holdpoint } from "../command";
import { busyMsOf } from "../load/process-figures";
import type { Call } from "../scripted-model";
import { EDITED_PATHS, GOAL, type Action } from "./job";
import { play, type Played } from "./play";

/** The context that both are told the model has, in tokens. */
const WINDOW = 128_000;

export interface Pi {
  node: string;
  script: string;
}

/** What Holdpoint had used when the model took an action. */
export interface Sample {
  busyMs: number;
  storedBytes: number;
}

function holdpointCall(action: Action): Call {
  switch (action.kind) {
    case "read":
      return { name: "read_file", input: { path: action.path } };
    case "edit":
      return { name: "edit_file", input: { path: action.path, old_content: action.from, new_content: action.to } };
    case "plan":
      return { name: "submit_plan", input: { summary: GOAL, files: EDITED_PATHS } };
    case "check":
      return { name: "run_type_check", input: {} };
    case "test":
      return { name: "run_tests", input: {} };
    case "finish":
      return { name: "finish", input: { summary: "Done." } };
  }
}

async function storedBytesIn(home: string): Promise<number> {
  const client = createClient({ url: pathToFileURL(databaseFile(home)).href });
  const sql = "SELECT (SELECT total(octet_length(data)) FROM Event) + (SELECT total(length(bytes)) FROM Blob)";
  const { rows } = await client.execute(sql).finally(() => client.close());
  return Number(rows[0]?.[0]);
}

/** The built command, up to a green gate. */
export async function playHoldpoint(
  job: readonly Action[],
  repository: string,
  home: string,
): Promise<Played & { samples: Sample[] }> {
  const samples: Sample[] = [];
  let pid: number | undefined;
  const played = await play(job, {
    callFor: holdpointCall,
    async before() {
      samples.push({ busyMs: busyMsOf(pid), storedBytes: await storedBytesIn(home) });
    },
    async work({ env }) {
      const args = ["run", GOAL, "--repo", repository, "--refactor", "--no-sandbox", "--max-steps", "200", "--json"];
      const command = holdpoint(args, { ...env, HOLDPOINT_HOME: home, HOLDPOINT_MODEL_CONTEXT: `${WINDOW}` });
      pid = command.pid;
      const { stdout, stderr } = await command;
      const { verdict } = JSON.parse(stdout || "{}") as { verdict?: { passed: boolean; files: unknown[] } | null };
      if (!verdict?.passed || verdict.files.length !== EDITED_PATHS.length)
        throw new Error(`Holdpoint did not get every edit to a green gate:\n${stdout}\n${stderr}`);
    },
  });
  return { ...played, samples };
}

function piCall(action: Action): Call {
  switch (action.kind) {
    case "read":
      return { name: "read", input: { path: action.path } };
    case "edit":
      return { name: "edit", input: { path: action.path, edits: [{ oldText: action.from, newText: action.to }] } };
    case "check":
      return { name: "bash", input: { command: "npm run --silent typecheck" } };
    case "test":
      return { name: "bash", input: { command: "npm test --silent" } };
    default:
      return null;
  }
}

/** With its default settings, and offline. It edits the repository in place, and has no step for a plan. */
export async function playPi(job: readonly Action[], repository: string, home: string, pi: Pi): Promise<Played> {
  const options = { cwd: repository, extendEnv: false, stdin: "ignore" } as const;
  const install = ["install", "--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts"];
  await execa("npm", install, { ...options, env: ENVIRONMENT });
  const unplanned = job.filter(({ kind }) => kind !== "plan");
  return play(unplanned, {
    callFor: piCall,
    async work({ url }) {
      const models = [{ id: "scripted", contextWindow: WINDOW }];
      const scripted = { baseUrl: url, api: "openai-completions", apiKey: "none", models };
      mkdirSync(home, { recursive: true });
      writeFileSync(join(home, "models.json"), JSON.stringify({ providers: { scripted } }));
      const offline = { PI_OFFLINE: "1", PI_TELEMETRY: "0", PI_SKIP_VERSION_CHECK: "1" };
      const env = { PATH: process.env.PATH, HOME: home, PI_CODING_AGENT_DIR: home, ...offline };
      await execa(pi.node, [pi.script, "--model", "scripted/scripted", "--print", GOAL], { ...options, env });
      const changed = await git(repository, ["diff", "--name-only"]);
      if (changed.split("\n").length !== EDITED_PATHS.length) throw new Error(`pi changed only these:\n${changed}`);
    },
  });
}
