// Each figure is measured beside its baseline, and a missed target exits 1.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command, Option } from "@commander-js/extra-typings";
import { UserFacingError } from "../server/core/base/errors";
import { locateRepository } from "../server/repository/repository";
import { Sandbox } from "../server/sandbox/sandbox";
import { WorkspacePool } from "../server/workspace/pool";
import { measureAgent } from "./agent/suite";
import { measureCheck } from "./check";
import { measureLongRuns } from "./dashboard/long-runs";
import { measureDashboard } from "./dashboard/suite";
import { measureDatabase } from "./database";
import { measureEvidence } from "./evidence/suite";
import { tableOf, type Report } from "./figures";
import { measureFollowing } from "./forge.js";
import { generateProject } from "./generate";
import { measureLoad } from "./load/suite";
import { measure, type Row } from "./measure";
import { measureNative } from "./native";
import { measureOutsideAgents } from "./outside.js";
import { Subject } from "./subject";
import { measureTeam } from "./team/suite";
import { measureWaits } from "./waits";
import { measureWorkspaces } from "./workspace";

const SUITES = [
  "waits",
  "check",
  "compiler",
  "workspace",
  "evidence",
  "native",
  "database",
  "agent",
  "outside",
  "forge",
  "dashboard",
  "long-runs",
  "load",
  "team",
] as const;
type Suite = (typeof SUITES)[number];
/** The others have repositories of their own. */
const SUITES_FOR_A_REPOSITORY: Suite[] = ["compiler", "workspace"];

const program = new Command("npm run bench --")
  .argument("[repository]", "a git repository to measure at its HEAD, in place of the generated project")
  .addOption(new Option("--suite <name>", "only one of the suites").choices(SUITES))
  .option("--released <folder>", "a built checkout of an earlier version, as the baseline for a run's page")
  .option("--pi <path>", "the command of the pi coding agent, as the baseline for the agent's tokens")
  .option("--pi-node <path>", "the Node that runs pi, which needs version 22", process.execPath)
  .option("--typescript <versions...>", "the compilers for the generated project", ["5.9", "6.0", "7.1"])
  .option("--no-verify", "leave out the row that runs the tests")
  .parse();
const { suite, released, pi, piNode, typescript: compilers, verify } = program.opts();

// npm runs scripts from the package's root, and tells where it was called from.
const fromCaller = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path);

async function compilerRows(home: string, repository: string | undefined): Promise<Row[]> {
  const sandbox = await Sandbox.detect(home, process.env);
  if (sandbox.problem) console.error(`Running with no sandbox. ${sandbox.problem}`);
  const pool = new WorkspacePool({ home, env: process.env, sandbox });
  try {
    if (repository) return await measure(await Subject.open(pool, repository), { verify });
    const rows: Row[] = [];
    for (const version of compilers) {
      const folder = join(home, `typescript-${version}`);
      await generateProject(folder, version);
      rows.push(...(await measure(await Subject.open(pool, folder), { verify })));
    }
    return rows;
  } finally {
    pool.close();
  }
}

function misses({ baselineMs, measuredMs, target }: Row): boolean {
  return target !== null && baselineMs / measuredMs < target;
}

function cellsOf(row: Row): string[] {
  const seconds = (ms: number): string => `${(ms / 1000).toFixed(ms < 1000 ? 3 : 2)} s`;
  const speed = `${(row.baselineMs / row.measuredMs).toFixed(2)}×`;
  const target = row.target === null ? "" : `≥ ${row.target}×, ${misses(row) ? "MISSED" : "met"}`;
  return [row.compiler, row.name, seconds(row.baselineMs), seconds(row.measuredMs), speed, target];
}

async function measureCompiler(home: string, repository: string | undefined): Promise<Report> {
  const rows = await compilerRows(home, repository);
  const columns = ["Compiler", "After", "Baseline", "Holdpoint", "Faster by", "Target"];
  return { table: tableOf(columns, rows.map(cellsOf)), missed: rows.some(misses) };
}

const home = realpathSync(mkdtempSync(join(tmpdir(), "holdpoint-bench-")));
process.once("exit", () => rmSync(home, { recursive: true, force: true }));
process.once("SIGINT", () => process.exit(130));
try {
  const load = loadavg()[0]?.toFixed(1);
  const [path] = program.args;
  const repository = path && (await locateRepository(fromCaller(path)));
  const suites: Record<Suite, () => Promise<Report>> = {
    waits: () => measureWaits(home, released && fromCaller(released)),
    check: () => measureCheck(home),
    compiler: () => measureCompiler(home, repository),
    workspace: () => measureWorkspaces(home, repository),
    evidence: () => measureEvidence(home, repository),
    native: () => measureNative(home),
    database: () => measureDatabase(home),
    agent: () => measureAgent(home, pi ? { node: fromCaller(piNode), script: fromCaller(pi) } : undefined),
    outside: measureOutsideAgents,
    forge: measureFollowing,
    dashboard: () => measureDashboard(home),
    "long-runs": () => measureLongRuns(home),
    load: () => measureLoad(home),
    team: () => measureTeam(home),
  };
  console.log(`${availableParallelism()} × ${cpus()[0]?.model}, Node ${process.version}, load ${load} at the start`);
  for (const name of suite ? [suite] : repository ? SUITES_FOR_A_REPOSITORY : SUITES) {
    const { table, missed } = await suites[name]();
    console.log(`\n${table}`);
    if (missed) process.exitCode = 1;
  }
} catch (error) {
  if (!(error instanceof UserFacingError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
