import { createHash } from "node:crypto";
import type { DiagnosticChanges } from "../compiler/compare";
import { UserFacingError } from "../core/base/errors";
import { isAvoidable } from "../core/model/finding-kinds";
import { FindingKind, type Diagnostic, type Finding, type GateFailure, type Verdict } from "../core/model/verdict";
import { checkChange } from "./change-rules";
import type { GateContext } from "./context";
import { examine, type Results } from "./examine";
import type { Fault, Outcome } from "./outcome";
import { FEEDBACK_LINES, firstLines, toFeedback } from "./output";
import { notStarted, type Demands } from "./stages";
import { toFailure } from "./suites/feedback";
import { findLostTests } from "./suites/lost-tests";
import { TreeUnderTest } from "./tree-under-test";
import { reportNode } from "./unchecked/node-pin";

const MOST_LISTED = 200;

export interface GateRequest extends GateContext, Demands {
  /** Paths to protect in addition to the profile's. */
  protect: readonly string[];
  plannedFiles: readonly string[] | null;
}

export interface Judgement {
  verdict: Verdict;
  /** Null if, and only if, it passed. */
  failure: GateFailure | null;
  /** What the model is told. After a pass it lists the weakenings, or is empty. */
  feedback: string;
  /** What each check printed, for people. */
  outputs: { name: string; text: string }[];
  /** The first 200 of each, which the run's page lists. */
  typeErrors: { fixed: Diagnostic[]; preexisting: Diagnostic[] };
}

/** Judges a candidate against its base. It loads the workspace itself, and leaves it holding exactly the snapshot. */
export function runGate(request: GateRequest): Promise<Judgement> {
  return request.workspace.checkout.withSteadySettings(async () => {
    const judgement = await judgeSteadily(request);
    await request.workspace.load(request.snapshot, request.signal);
    return judgement;
  });
}

/** Like `runGate`, for a caller that has no further use for the workspace. It may leave any files checked out. */
export function judge(request: GateRequest): Promise<Judgement> {
  return request.workspace.checkout.withSteadySettings(() => judgeSteadily(request));
}

async function judgeSteadily(request: GateRequest): Promise<Judgement> {
  const { workspace, snapshot, plannedFiles } = request;
  requireSomethingToCheck(request);
  const underTest = await TreeUnderTest.open(request);
  workspace.prepared = null;

  let reading: Promise<Finding[]> | undefined;
  const change = { clone: workspace.clone, candidate: snapshot, files: underTest.changes, plannedFiles };
  // The rules and their libraries are loaded only now, when the compiler is already at work.
  const readDiff = (): Promise<Finding[]> =>
    (reading ??= import("../findings/find").then(({ findInChange }) => findInChange(change)));
  const refusal = await checkChange(underTest, request.protect);
  const results = refusal
    ? { outcomes: notStarted(underTest, request, refusal), parts: [], proven: [], findings: [] }
    : await examine(underTest, request, readDiff);

  const lost = await findLostTests(
    underTest,
    results.parts.flatMap(({ tests }) => tests ?? []),
  );
  const rank = ({ kind }: Finding): number => FindingKind.options.indexOf(kind);
  const isGreen = results.outcomes.every(({ fault }) => !fault);
  const node = await reportNode(
    results.parts.map((part) => part.underTest),
    isGreen,
  );
  const findings = [...(await readDiff()), ...results.findings, ...lost, ...node.findings];
  findings.sort((a, b) => rank(a) - rank(b));
  return resultOf(underTest, { ...results, outcomes: [...results.outcomes, ...node.lines] }, findings);
}

/** No edit could fix these, so they stop the run instead of costing it attempts. */
function requireSomethingToCheck({ snapshot: { profile }, done }: GateRequest): void {
  const remedy = "set one in the project's Settings or in holdpoint.json";
  if (done?.kind === "expect" && !profile.test)
    throw new UserFacingError(
      "environment",
      `This project has no test command, so no test can prove the change: ${remedy}.`,
    );
  if (!profile.typecheck && !profile.test && Object.keys(profile.checks).length === 0 && done?.kind !== "accept")
    throw new UserFacingError("environment", `This project has no type check, test command or other check: ${remedy}.`);
}

function resultOf(underTest: TreeUnderTest, { outcomes, parts, proven }: Results, findings: Finding[]): Judgement {
  const errors = (key: keyof DiagnosticChanges): Diagnostic[] => parts.flatMap((part) => part.types[key]);
  const types = { introduced: errors("introduced"), fixed: errors("fixed"), preexisting: errors("preexisting") };
  const tallies = parts.flatMap(({ tests }) => tests ?? []);
  const counts = tallies.flatMap(({ ran }) => ran ?? []);
  const red = outcomes.find(({ fault }) => fault);
  return {
    verdict: {
      passed: !red,
      base: underTest.snapshot.base,
      tree: underTest.snapshot.tree,
      checks: outcomes.map(({ check }) => check),
      files: underTest.changes.map(({ path, added, removed }) => ({ path, added, removed })),
      typeErrors: { introduced: types.introduced, fixed: types.fixed.length, preexisting: types.preexisting.length },
      tests: {
        ran: counts.length > 0 ? counts.reduce((sum, ran) => sum + ran) : null,
        failed: tallies.flatMap(({ introduced }) => introduced.map(toFailure)),
        preexisting: tallies.flatMap(({ preexisting }) => preexisting).length,
        flaky: tallies.flatMap(({ flaky }) => flaky).length,
        proven,
      },
      findings,
      node: parts[0]?.underTest.workspace.installation.node.version.slice(1),
    },
    failure: red?.fault ? failureOf(red, red.fault) : null,
    feedback: toFeedback(red?.fault ? [red.check.message, ...red.fault.details] : describeWeakenings(findings)),
    outputs: outcomes.flatMap(({ check, output }) => (output ? [{ name: check.name, text: output }] : [])),
    typeErrors: { fixed: types.fixed.slice(0, MOST_LISTED), preexisting: types.preexisting.slice(0, MOST_LISTED) },
  };
}

function failureOf({ check }: Outcome, { stage, identities }: Fault): GateFailure {
  const signature = createHash("sha256").update(JSON.stringify([check.name, identities.toSorted()]));
  return { stage, count: identities.length, signature: signature.digest("hex").slice(0, 16) };
}

function describeWeakenings(findings: readonly Finding[]): string[] {
  const weakenings = findings.filter(isAvoidable);
  if (weakenings.length === 0) return [];
  return [
    "The checks pass, but the change makes them prove less:",
    ...firstLines(
      weakenings.map(({ file, line, message }) => `${line ? `${file}:${line}` : file} ${message}`),
      FEEDBACK_LINES - 2,
    ),
    "Undo what the task doesn't need. For what you keep, give the reason in your summary: a person must accept it.",
  ];
}
