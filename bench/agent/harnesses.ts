import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { pickVariables } from "../../server/config/environment";
import { git } from "../../server/repository/git";
import { packagePath } from "../../server/system/package-root";
import { GOAL, type Action, type Job } from "./jobs";
import { playJob, type Call, type Exchange } from "./scripted-model";

/** A job's repository, and a folder for what the harness keeps. */
export interface Place {
  repository: string;
  home: string;
}

/** What an install needs, and no model key. */
export const ENVIRONMENT = pickVariables(process.env, (name) =>
  /^(PATH|HOME|npm_config_.*|\w*_proxy|NODE_EXTRA_CA_CERTS)$/i.test(name),
);

function editedPaths({ actions }: Job): string[] {
  return [...new Set(actions.flatMap((action) => (action.kind === "edit" ? [action.path] : [])))];
}

function expectEdited(job: Job, changed: number): void {
  if (changed !== editedPaths(job).length)
    throw new Error(`The job changed ${changed} files, which is not what it should.`);
}

function holdpointCall(action: Action): Call {
  switch (action.kind) {
    case "read":
      return { name: "read_file", input: { path: action.path } };
    case "edit":
      return { name: "edit_file", input: { path: action.path, old_content: action.from, new_content: action.to } };
    case "check":
      return { name: "run_type_check", input: {} };
    case "test":
      return { name: "run_tests", input: {} };
    case "finish":
      return { name: "finish", input: { summary: "Done." } };
  }
}

/** The built command, up to a green gate. The model plans once it has read, or with `planFirst` before it reads. */
export function playHoldpoint(job: Job, { repository, home }: Place, planFirst = false): Promise<Exchange[]> {
  const plan = { name: "submit_plan", input: { summary: GOAL, files: editedPaths(job) } };
  const before = ({ kind }: Action, request: string): Call =>
    (planFirst || kind !== "read") && request.includes('"name":"submit_plan"') ? plan : null;
  return playJob(job, { call: holdpointCall, before }, async (url, watch) => {
    const env = {
      ...ENVIRONMENT,
      HOLDPOINT_HOME: home,
      HOLDPOINT_MODEL: "compatible:scripted",
      HOLDPOINT_MODEL_URL: url,
    };
    const args = ["run", GOAL, "--repo", repository, "--refactor", "--no-sandbox", "--max-steps", "2000", "--json"];
    const options = { env, extendEnv: false, reject: false };
    const { stdout, stderr } = await watch(
      execa(process.execPath, [packagePath("dist", "holdpoint.js"), ...args], options),
    );
    const { verdict } = JSON.parse(stdout || "{}") as { verdict?: { passed: boolean; files: unknown[] } | null };
    if (!verdict?.passed) throw new Error(`Holdpoint did not get to a green gate:\n${stdout}\n${stderr}`);
    expectEdited(job, verdict.files.length);
  });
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
    case "finish":
      return null;
  }
}

/** `command` starts pi. It runs with its default settings, and offline. */
export async function playPi(
  job: Job,
  { repository, home }: Place,
  command: [string, ...string[]],
): Promise<Exchange[]> {
  const options = { cwd: repository, extendEnv: false, stdin: "ignore" } as const;
  await execa("npm", ["install", "--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts"], {
    ...options,
    env: ENVIRONMENT,
  });
  return playJob(job, { call: piCall }, async (baseUrl, watch) => {
    const scripted = { baseUrl, api: "openai-completions", apiKey: "none", models: [{ id: "scripted" }] };
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, "models.json"), JSON.stringify({ providers: { scripted } }));
    const offline = { PI_OFFLINE: "1", PI_TELEMETRY: "0", PI_SKIP_VERSION_CHECK: "1" };
    const env = { PATH: process.env.PATH, HOME: home, PI_CODING_AGENT_DIR: home, ...offline };
    await watch(
      execa(command[0], [...command.slice(1), "--model", "scripted/scripted", "--print", GOAL], {
        ...options,
        env,
      }),
    );
    expectEdited(job, (await git(repository, ["diff", "--name-only"])).split("\n").filter(Boolean).length);
    await git(repository, ["checkout", "--", "."]);
  });
}
