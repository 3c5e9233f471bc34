import { setTimeout as sleep } from "node:timers/promises";
import { variable, type Environment } from "../config/environment";
import { duration } from "../core/base/duration";
import { UserFacingError } from "../core/base/errors";
import type { Stage } from "../core/model/stages";
import { describeTrial, isFlawless } from "../core/views/forge-trial";
import { locateProject } from "../repository/remote-url";
import type { BaseCheck, BaseCheckStatus } from "../runner/base-checks";
import { printable, printableBlock } from "./check/printable";
import { Connection } from "./connection";
import { projectOf } from "./project-of";
import { stopSignal } from "./stop-signal";

const POLL_MS = 250;
const NO_CONSENT = "There is no sandbox, so nothing was run: allow that on the project's page.";

/** What `doctor --repo` found. It is `ok` if tasks can start, whatever gaps there are. */
export interface RepositoryReport {
  ok: boolean;
  target: string;
  commit: string | null;
  stages: Stage[];
  problem: string | null;
  covered: string[];
  gaps: { what: string; action: string }[];
  /** Only if the project lands as a pull request, or HOLDPOINT_FORGE is set. */
  forge?: { ok: boolean; message: string };
}

/** Has a project checked as its page does, and prints each stage as it ends. Null if it was interrupted. */
export async function examineRepository(
  env: Environment,
  repository: string,
  print: (line: string) => void,
): Promise<RepositoryReport | null> {
  const signal = stopSignal();
  const connection = new Connection(env);
  const printed = new Set<string>();
  const printStages = (stages: readonly Stage[]): void => {
    for (const { name, passed, found, durationMs } of stages.filter((stage) => !printed.has(stage.name))) {
      printed.add(name);
      print(
        `${passed ? "ok    " : "FAILED"}  ${printable(name).padEnd(8)}  ${printable(found)} (${duration(durationMs)})`,
      );
    }
  };
  try {
    const { id: projectId, name, target, settings } = await projectOf(connection, await locateProject(repository));
    print(`\nChecking ${printable(target)} of ${printable(name)}`);
    const start = (): Promise<BaseCheckStatus> =>
      connection.request((api) => api.projects.checkBase.mutate({ projectId }));
    let status = await start();
    while (status.progress) {
      printStages(status.progress.ended);
      await sleep(POLL_MS);
      if (signal.aborted) return null;
      status = await connection.request((api) => api.projects.baseCheck.query({ projectId }));
      // The Holdpoint that was making the check has stopped, and this one has taken its place.
      if (!status.progress && !status.latest && !status.needsConsent) status = await start();
    }
    const latest = status.needsConsent ? null : status.latest;
    const report = reportOf(target, latest);
    printStages(report.stages);
    if (settings.land === "pr" || variable(env, "HOLDPOINT_FORGE")) {
      const { isUsable, ...forge } = await examineForge(connection, projectId);
      print(`${forge.ok ? "ok    " : "FAILED"}  forge     ${printable(forge.message)}`);
      report.forge = forge;
      report.ok &&= isUsable || settings.land !== "pr";
    }
    closingLines(report, latest).forEach((line) => print(line));
    return report;
  } finally {
    await connection.close();
  }
}

async function examineForge(
  connection: Connection,
  projectId: string,
): Promise<{ ok: boolean; isUsable: boolean; message: string }> {
  try {
    const trial = await connection.request((api) => api.forge.check.mutate({ projectId }));
    const ok = isFlawless(trial);
    // Whoever sends from a fork needs no write access to the repository itself.
    return { ok, isUsable: ok || (trial.fork !== null && !trial.pushProblem), message: describeTrial(trial).join(" ") };
  } catch (error) {
    if (error instanceof UserFacingError) return { ok: false, isUsable: false, message: error.message };
    throw error;
  }
}

function reportOf(target: string, check: BaseCheck | null): RepositoryReport {
  const problem = check ? (check.failure ?? check.report?.unfit ?? null) : NO_CONSENT;
  return {
    ok: problem === null,
    target,
    commit: check?.commit ?? null,
    stages: [...(check?.setUp ?? []), ...(check?.report?.rows ?? [])],
    problem,
    covered: check?.coverage?.covered ?? [],
    gaps: check?.coverage?.gaps.map(({ what, action }) => ({ what, action })) ?? [],
  };
}

function closingLines({ problem, covered, gaps }: RepositoryReport, check: BaseCheck | null): string[] {
  const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? ["", title, ...lines] : []);
  return [
    ...(check?.report?.scriptFailures ?? []).flatMap(({ name, output, cause }) =>
      section(`An install script failed: ${printable(name)}`, [
        ...printableBlock(output.trim()).slice(-8),
        ...(cause ? [printable(cause)] : []),
      ]),
    ),
    ...section("No task can start", problem ? printableBlock(problem) : []),
    ...section(
      "Covered",
      covered.map((line) => `- ${printable(line)}`),
    ),
    ...section(
      "Not covered",
      gaps.flatMap(({ what, action }) => [`- ${printable(what)}`, `  ${printable(action)}`]),
    ),
  ];
}
