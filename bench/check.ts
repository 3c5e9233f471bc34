// What `holdpoint check` costs a five-file project whose packages are installed and whose base has been checked.
import { appendFileSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import which from "which";
import { quoteWord } from "../server/core/base/shell";
import { createExampleRepository } from "../server/repository/example";
import { ENVIRONMENT, holdpoint } from "./command";
import { inTurns, millisecondsOf, tableOf, type Report } from "./figures";
import { commitFiles } from "./generate";

const ROUNDS = 9;
const MOST_RATIO = 1;
const MOST_GIT_PROCESSES = 12;

/** Counts the git processes that Holdpoint starts itself. Those that a script starts in the sandbox are not among them. */
async function gitProcessesOf(folder: string, work: (PATH: string) => Promise<unknown>): Promise<number> {
  const bin = mkdtempSync(join(folder, "bin-"));
  const log = join(bin, "log");
  const script = `#!/bin/sh\necho >> ${quoteWord(log)}\nexec ${quoteWord(await which("git"))} "$@"\n`;
  writeFileSync(join(bin, "git"), script, { mode: 0o755 });
  await work([bin, process.env.PATH].join(delimiter));
  return readFileSync(log).length;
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
  const processes = await gitProcessesOf(home, (PATH) => check({ PATH }));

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
    ["git processes in that check", "", `${processes}`, "", target(processes, MOST_GIT_PROCESSES)],
  ];
  return {
    table: tableOf(["What", "Baseline", "Measured", "Ratio", "Target"], rows),
    missed: ratio > MOST_RATIO || processes > MOST_GIT_PROCESSES,
  };
}
