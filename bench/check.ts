// What `holdpoint check` costs a five-file project whose packages are installed and whose base has been checked.
import { appendFileSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import which from "which";
import { resolveCandidate } from "../server/cli/check/candidate";
import { quoteWord } from "../server/core/base/shell";
import { runGate } from "../server/gate/judge";
import { createExampleRepository } from "../server/repository/example";
import { Sandbox } from "../server/sandbox/sandbox";
import { WorkspacePool } from "../server/workspace/pool";
import { ENVIRONMENT, holdpoint } from "./command";
import { inTurns, millisecondsOf, tableOf, type Report } from "./figures";
import { commitFiles } from "./generate";
import { Subject } from "./subject";

const ROUNDS = 9;
const MOST_RATIO = 1;
const MOST_GIT_PROCESSES = 12;

/** Counts the git processes that Holdpoint starts itself. Those that a script starts in the sandbox are not among them. */
async function gitProcessesOf(folder: string, work: (PATH: string) => Promise<unknown>): Promise<number> {
  const bin = mkdtempSync(join(folder, "bin-"));
  const log = join(bin, "log");
  const script = `#!/bin/sh\necho >> ${quoteWord(log)}\nexec ${quoteWord(await which("git"))} "$@"\n`;
  writeFileSync(join(bin, "git"), script, { mode: 0o755 });
  const usual = process.env.PATH;
  process.env.PATH = [bin, usual].join(delimiter);
  try {
    await work(process.env.PATH);
  } finally {
    process.env.PATH = usual;
  }
  return readFileSync(log).length;
}

/** The gate's share, as a server judges a change: in a process that has judged one before. */
async function gitProcessesOfGate(home: string, repository: string, edit: () => void): Promise<number> {
  const pool = new WorkspacePool({ home, env: process.env, sandbox: await Sandbox.detect(home, process.env) });
  try {
    const { workspace, base } = await Subject.open(pool, repository);
    const countOnce = async (): Promise<number> => {
      edit();
      const snapshot = { ...base, ...(await resolveCandidate(workspace.clone, { base: "HEAD" }, home)) };
      // Reading the working tree has listed its files, which the gate would otherwise have to do.
      workspace.clone.known.listings.delete(snapshot.tree);
      return gitProcessesOf(home, () => runGate({ workspace, snapshot, done: null, protect: [], plannedFiles: null }));
    };
    await countOnce();
    return await countOnce();
  } finally {
    pool.close();
  }
}

export async function measureCheck(folder: string): Promise<Report> {
  const home = mkdtempSync(join(folder, "data-"));
  const repository = await createExampleRepository(mkdtempSync(join(folder, "project-")));
  await commitFiles(repository, { ".gitignore": "node_modules/\n" });
  const npm = (...args: string[]): Promise<unknown> =>
    execa("npm", args, { cwd: repository, env: ENVIRONMENT, extendEnv: false });
  await npm("install", "--no-package-lock", "--no-audit", "--no-fund");

  // Each round has an edit of its own, so that nothing can answer from the round before.
  let edits = 0;
  const edit = (): void => appendFileSync(join(repository, "src/report.ts"), `// Edit ${++edits}\n`);
  async function byHand(): Promise<void> {
    await npm("run", "typecheck");
    await npm("test");
  }
  async function check(variables: Record<string, string> = {}): Promise<void> {
    const args = ["check", "--repo", repository, "--base", "HEAD", "--no-sandbox"];
    const { failed, stdout, stderr } = await holdpoint(args, { HOLDPOINT_HOME: home, ...variables });
    if (failed) throw new Error(`The check did not pass:\n${stdout}\n${stderr}`);
  }

  const [byHandMs = NaN, checkMs = NaN] = await inTurns([byHand, check], ROUNDS, (side) => {
    edit();
    return millisecondsOf(side);
  });
  const ofCommand = await gitProcessesOf(home, (PATH) => check({ PATH }));
  const ofGate = await gitProcessesOfGate(home, repository, edit);

  const ratio = checkMs / byHandMs;
  const target = (value: number, most: number, unit = ""): string =>
    `≤ ${most}${unit}, ${value > most ? "MISSED" : "met"}`;
  const times = [byHandMs, checkMs].map((ms) => `${ms.toFixed(0)} ms`);
  const rows = [
    [
      "A warm `check`, against `npm run typecheck` and `npm test`",
      ...times,
      `${ratio.toFixed(2)}×`,
      target(ratio, MOST_RATIO, "×"),
    ],
    ["git processes of the gate", "", `${ofGate}`, "", target(ofGate, MOST_GIT_PROCESSES)],
    ["git processes of the whole command, which also reads the working tree", "", `${ofCommand}`, "", ""],
  ];
  return {
    table: tableOf(["What", "Baseline", "Measured", "Ratio", "Target"], rows),
    missed: ratio > MOST_RATIO || ofGate > MOST_GIT_PROCESSES,
  };
}
