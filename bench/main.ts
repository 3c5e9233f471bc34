// Each figure is measured beside its baseline, and a missed target exits 1.
import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command, Option } from "@commander-js/extra-typings";
import { UserFacingError } from "../server/core/base/errors";
import { locateRepository } from "../server/repository/repository";
import { Sandbox } from "../server/sandbox/sandbox";
import { WorkspacePool } from "../server/workspace/pool";
import { measureAgent } from "./agent/suite";
import { generateProject } from "./generate";
import { measureLoad } from "./load/suite";
import { measure, type Row } from "./measure";
import { Subject } from "./subject";
import { measureTeam } from "./team/suite";
import { measureWorkspaces } from "./workspace";

const program = new Command("npm run bench --")
  .argument("[repository]", "a git repository to measure at its HEAD, in place of the generated project")
  .addOption(
    new Option("--suite <name>", "only one of the suites").choices([
      "compiler",
      "workspace",
      "agent",
      "load",
      "team",
    ] as const),
  )
  .option("--typescript <versions...>", "the compilers for the generated project", ["5.9", "6.0", "7.1"])
  .option("--no-verify", "leave out the row that runs the tests")
  .option("--pi <path>", "pi's command, to play the agent's jobs beside it")
  .option("--pi-node <path>", "the Node that runs pi, if the one on the PATH is too old for it")
  .parse();
const { suite, typescript: compilers, verify, pi, piNode } = program.opts();

const AGENT_ROUNDS = 5;

// npm runs scripts from the package's root, and tells where it was called from.
const fromCaller = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path);

function piCommand(): [string, ...string[]] | undefined {
  if (pi === undefined) return undefined;
  const [program, node] = [fromCaller(pi), piNode && fromCaller(piNode)];
  const missing = [program, node].find((path) => path && !existsSync(path));
  if (missing) throw new UserFacingError("environment", `${missing} does not exist: give the path of a program.`);
  return node ? [node, program] : [program];
}

async function measureAll(home: string, path: string | undefined): Promise<Row[]> {
  const sandbox = await Sandbox.detect(home, process.env);
  if (sandbox.problem) console.error(`Running with no sandbox. ${sandbox.problem}`);
  const pool = new WorkspacePool({ home, env: process.env, sandbox });
  try {
    const repository = path && (await locateRepository(fromCaller(path)));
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

function formatRow(row: Row): string {
  const seconds = (ms: number): string => `${(ms / 1000).toFixed(ms < 1000 ? 3 : 2)} s`;
  const speed = `${(row.baselineMs / row.measuredMs).toFixed(2)}×`;
  const target = row.target === null ? "" : `≥ ${row.target}×, ${misses(row) ? "MISSED" : "met"}`;
  return `| ${[row.compiler, row.name, seconds(row.baselineMs), seconds(row.measuredMs), speed, target].join(" | ")} |`;
}

const home = realpathSync(mkdtempSync(join(tmpdir(), "holdpoint-bench-")));
process.once("exit", () => rmSync(home, { recursive: true, force: true }));
process.once("SIGINT", () => process.exit(130));
try {
  const load = loadavg()[0]?.toFixed(1);
  const [repository] = program.args;
  const agent = { pi: piCommand(), rounds: AGENT_ROUNDS };
  console.log(`${availableParallelism()} × ${cpus()[0]?.model}, Node ${process.version}, load ${load} at the start`);
  if (!suite || suite === "compiler") {
    const rows = await measureAll(home, repository);
    console.log(
      "\n| Compiler | After | Baseline | Holdpoint | Faster by | Target |\n| --- | --- | --- | --- | --- | --- |",
    );
    console.log(rows.map(formatRow).join("\n"));
    if (rows.some(misses)) process.exitCode = 1;
  }
  if (!suite || suite === "workspace") {
    const { table, missed } = await measureWorkspaces(
      home,
      repository && (await locateRepository(fromCaller(repository))),
    );
    console.log(`\n${table}`);
    if (missed) process.exitCode = 1;
  }
  // These have repositories of their own.
  const others = {
    agent: () => measureAgent(home, agent),
    load: () => measureLoad(home),
    team: () => measureTeam(home),
  };
  for (const [name, measureSuite] of Object.entries(others)) {
    if (suite !== name && (suite || repository)) continue;
    const { table, missed } = await measureSuite();
    console.log(`\n${table}`);
    if (missed) process.exitCode = 1;
  }
} catch (error) {
  if (!(error instanceof UserFacingError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
