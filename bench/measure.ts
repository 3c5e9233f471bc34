import { checkTypes, type TypeReport } from "../server/compiler/check";
import type { CheckerError } from "../server/compiler/report";
import { UserFacingError } from "../server/core/base/errors";
import { count } from "../server/core/base/text";
import { prepareBaseline } from "../server/gate/baseline";
import { runGate } from "../server/gate/judge";
import { findTarget, type Edit, type Target } from "./edits";
import { median } from "./figures";
import type { Subject } from "./subject";

const SLOW_ROUNDS = 3;
const FAST_ROUNDS = 7;

export interface Row {
  compiler: string;
  name: string;
  baselineMs: number;
  measuredMs: number;
  /** How many times faster it must be, or null for a row that only informs. */
  target: number | null;
}

export async function measure(subject: Subject, { verify }: { verify: boolean }): Promise<Row[]> {
  const { workspace, base } = subject;
  const first = await checkTypes(workspace, await subject.load(base));
  if (first.broken) throw new UserFacingError("environment", `The types can't be checked: ${first.broken}`);
  const blobs = await workspace.clone.readFiles(base.base, first.checkedFiles ?? []);
  const sources = new Map(
    [...blobs].filter(([path]) => /\.tsx?$/.test(path)).map(([path, bytes]) => [path, bytes.toString()]),
  );
  const declared = findTarget(sources, "declared");
  const inferred = findTarget(sources, "inferred");
  const main = declared ?? inferred;
  if (!main) throw new UserFacingError("usage", "The type check covers no exported function: try another repository.");
  const compiler = (await workspace.exec("tsc --version")).output.replace("Version", "TypeScript").trim();
  const isNative = /^TypeScript ([7-9]|\d\d)/.test(compiler);
  console.error(`${compiler}, ${count(sources.size, "file")}`);
  for (const { name, file, importers } of [declared, inferred].filter((target) => target !== null))
    console.error(`  Editing ${name} in ${file}, imported by ${count(importers, "file")}`);

  const bodyEdits: [string, number[]][] = [];
  for (const [returnType, target] of Object.entries({ declared, inferred })) {
    if (target) bodyEdits.push([returnType, await timeWarm(subject, target, "statement", FAST_ROUNDS)]);
  }
  // Two of these leave errors, to show whether both sides find the same.
  const cold: number[] = [];
  for (const edit of ["statement", "wrongStatement", "requiredParameter"] as const)
    cold.push(await timeCommandLine(subject, main, edit));
  const signatureEdits = await timeWarm(subject, main, "optionalParameter", SLOW_ROUNDS);

  const rows: Row[] = [];
  const add = (name: string, measuredMs: number, target: number | null, baselineMs = median(cold)): void =>
    void rows.push({ compiler, name, baselineMs, measuredMs, target });
  for (const [returnType, times] of bodyEdits)
    add(`Body edit, return type ${returnType}`, median(times), isNative ? 3 : 30);
  add("Widely imported signature", median(signatureEdits), isNative ? null : 1.5);
  if (verify) {
    const { gate, byHand } = await timeVerify(subject, main);
    add("Green verify", median(gate), 1, median(byHand));
  }
  workspace.dispose();
  return rows;
}

async function checkQuickly(subject: Subject, target: Target, edit: Edit): Promise<TypeReport> {
  return checkTypes(subject.workspace, await subject.load(await subject.edited(target, edit)), { quick: true });
}

async function timeWarm(subject: Subject, target: Target, edit: Edit, rounds: number): Promise<number[]> {
  const times: number[] = [];
  while (times.length < rounds) times.push((await checkQuickly(subject, target, edit)).durationMs);
  return times;
}

/** Throws unless the warm compiler finds the same errors. */
async function timeCommandLine(subject: Subject, target: Target, edit: Edit): Promise<number> {
  const placesOf = (errors: CheckerError[]): Set<string> =>
    new Set(errors.map(({ file, line, column, code }) => `${file}:${line}:${column} ${code}`));
  const warm = placesOf((await checkQuickly(subject, target, edit)).diagnostics);
  const { durationMs, errors } = await subject.byHand([subject.base.profile.typecheck]);
  const cold = placesOf(errors);
  const differences = [
    ...[...cold].filter((place) => !warm.has(place)).map((place) => `Only the command line finds ${place}`),
    ...[...warm].filter((place) => !cold.has(place)).map((place) => `Only the warm compiler finds ${place}`),
  ];
  if (differences.length > 0)
    throw new UserFacingError("environment", `The two can't be compared.\n${differences.slice(0, 20).join("\n")}`);
  console.error(`  Warm and cold agree on ${count(cold.size, "error")}`);
  return durationMs;
}

async function timeVerify(subject: Subject, target: Target): Promise<{ gate: number[]; byHand: number[] }> {
  const { workspace, base } = subject;
  const { prepare, typecheck, test, checks } = base.profile;
  await prepareBaseline({ workspace, snapshot: base });
  const times = { gate: [] as number[], byHand: [] as number[] };
  while (times.gate.length < SLOW_ROUNDS) {
    // A comment, because a linter may object to an idle statement. A verify checks every file after either.
    const snapshot = await subject.edited(target, "comment");
    const started = performance.now();
    const request = { workspace, snapshot, done: { kind: "refactor" as const }, protect: [], plannedFiles: null };
    const { verdict, feedback } = await runGate(request);
    times.gate.push(performance.now() - started);
    if (!verdict.passed) throw new UserFacingError("environment", `The edit did not pass the gate:\n${feedback}`);
    times.byHand.push((await subject.byHand([...prepare, typecheck, test, ...Object.values(checks)])).durationMs);
  }
  return times;
}
