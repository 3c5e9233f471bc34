// Each figure is measured beside its baseline, and a missed target exits 1.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command } from "@commander-js/extra-typings";
import { locateRepository } from "../server/project/repository";
import { UserFacingError } from "../server/run/errors";
import { Sandbox } from "../server/sandbox/sandbox";
import { WorkspacePool } from "../server/workspace/pool";
import { generateProject } from "./generate";
import { measure, type Row } from "./measure";
import { Subject } from "./subject";

const program = new Command("npm run bench --")
  .argument("[repository]", "a git repository to measure at its HEAD, in place of the generated project")
  .option("--typescript <versions...>", "the compilers for the generated project", ["5.9", "6.0", "7.1"])
  .option("--no-verify", "leave out the row that runs the tests")
  .parse();
const { typescript: compilers, verify } = program.opts();

async function measureAll(home: string, path: string | undefined): Promise<Row[]> {
  const sandbox = await Sandbox.detect(home, process.env);
  if (sandbox.problem) console.error(`Running with no sandbox. ${sandbox.problem}`);
  const pool = new WorkspacePool({ home, env: process.env, sandbox });
  try {
    // npm runs scripts from the package's root, and tells where it was called from.
    const repository = path && (await locateRepository(resolve(process.env.INIT_CWD ?? ".", path)));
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
  const rows = await measureAll(home, program.args[0]);
  console.log(`${availableParallelism()} × ${cpus()[0]?.model}, Node ${process.version}, load ${load} at the start\n`);
  console.log(
    "| Compiler | After | Baseline | Holdpoint | Faster by | Target |\n| --- | --- | --- | --- | --- | --- |",
  );
  console.log(rows.map(formatRow).join("\n"));
  if (rows.some(misses)) process.exitCode = 1;
} catch (error) {
  if (!(error instanceof UserFacingError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
