// How soon a project's second workspace has a native module, beside the first, which compiles it.
import { join } from "node:path";
import { UserFacingError } from "../server/core/base/errors";
import { Sandbox } from "../server/sandbox/sandbox";
import { StageLog } from "../server/system/stage-log";
import { WorkspacePool } from "../server/workspace/pool";
import { tableOf, type Report } from "./figures";
import { commitFiles } from "./generate";
import { Subject } from "./subject";

const TARGET = 20;
const USE = `new (require("better-sqlite3"))(":memory:").prepare("select 1").get()`;

export async function measureNative(home: string): Promise<Report> {
  // With no host to download from, the module has to be compiled.
  const env = { ...process.env, HOLDPOINT_DOWNLOAD_HOSTS: "none" };
  const pool = new WorkspacePool({ home, env, sandbox: await Sandbox.detect(home, env) });
  try {
    const folder = join(home, "native");
    await commitFiles(folder, { "package.json": JSON.stringify({ dependencies: { "better-sqlite3": "12" } }) });

    const first = await timeScripts(await Subject.open(pool, folder));
    const second = await timeScripts(await Subject.open(pool, folder));
    const met = second.compiled === 0 && first.ms / second.ms >= TARGET;
    const row = [
      "better-sqlite3 12",
      ...[first, second].map(({ ms, compiled }) => `${(ms / 1000).toFixed(2)} s, ${compiled} compiled`),
      `${(first.ms / second.ms).toFixed(0)}×`,
      `0 compiled and ≥ ${TARGET}×, ${met ? "met" : "MISSED"}`,
    ];
    const columns = ["Install scripts of", "First workspace", "Second workspace", "Faster by", "Target"];
    return { table: tableOf(columns, [row]), missed: !met };
  } finally {
    pool.close();
  }
}

async function timeScripts({ workspace, base }: Subject): Promise<{ ms: number; compiled: number }> {
  const stages = new StageLog();
  await workspace.load(base, undefined, stages);
  const { built, reused, failures } = workspace.installation.scriptResults;
  const { exitCode, output } = await workspace.exec(["node", "-e", USE]);
  if (exitCode !== 0) throw new UserFacingError("environment", `It does not load. ${failures[0]?.cause ?? output}`);
  const ms = stages.ended.find(({ name }) => name === "scripts")?.durationMs ?? NaN;
  return { ms, compiled: built.length - reused.length };
}
