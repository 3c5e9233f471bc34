import type { Finding } from "../core/model/verdict";
import { knowBase } from "./baseline";
import { failed, notRun, type Outcome } from "./outcome";
import { Parts, type Examined } from "./parts";
import { isForPeople } from "./paths";
import { proofOutcome, prove, type Proof } from "./proof";
import { runStages, type Demands } from "./stages";
import { findBentTests } from "./suites/bent-tests";
import { findFlakyTests } from "./suites/flaky";
import type { TreeUnderTest } from "./tree-under-test";
import { findUnchecked } from "./unchecked/find";

/** All that running a candidate found, in every package that it bears on. */
export interface Results {
  /** One for each check, reached or not. */
  outcomes: Outcome[];
  parts: Examined[];
  proven: string[];
  findings: Finding[];
}

const WORST_FIRST = ["failed", "preexisting", "passed", "not_run"];

/** `readDiff` gives the findings that the diff shows by itself, the same ones at each call. It may leave any files checked out. */
export async function examine(
  underTest: TreeUnderTest,
  demands: Demands,
  readDiff: () => Promise<Finding[]>,
): Promise<Results> {
  const isRequired = demands.done?.kind === "expect";
  // The diff is read while the checks run. A failure to read it is thrown later, when no command is running.
  const main = await examineMain(underTest, demands, () => void readDiff().catch(() => undefined));
  const stopped = (parts: Examined[]): Results => ({
    outcomes: [...joinOutcomes(parts), ...(isRequired ? [notRun("proof", "Not reached.")] : [])],
    parts,
    proven: [],
    findings: parts.flatMap((part) => part.findings),
  });
  if (isRed(main)) return stopped([main]);

  const others = await Parts.beside({
    underTest,
    steps: main.steps,
    compiled: main.typeReport?.checkedFiles ?? null,
    testFiles: [...(main.tests?.files.keys() ?? [])],
  });
  try {
    const parts: [Examined, ...Examined[]] = [main, ...(await others.examine(main.baseline))];
    if (parts.some(isRed)) return stopped(parts);

    const findings = parts.flatMap((part) => [...part.findings, ...findFlakyTests(part)]);
    const proofs: Proof[] = [];
    for (const { tests, ...part } of parts) {
      if (!tests) continue;
      const bent = await findBentTests(part.underTest, part.baseline, tests, await readDiff());
      const proof = await prove(part.underTest, part.baseline, tests, isRequired);
      findings.push(...bent.findings);
      proofs.push({ ...proof, proven: proof.proven.filter((name) => !bent.names.includes(name)) });
    }
    const proven = [...new Set(proofs.flatMap((proof) => proof.proven))];
    const outcomes = [
      ...joinOutcomes(parts),
      ...(isRequired || proven.length > 0 ? [proofOutcome(proven, proofs)] : []),
    ];
    const unchecked = await findUnchecked(parts, others);
    outcomes.push(...unchecked.lines);
    // Where the cause is known to lie outside the change, another attempt would not help. A person is told instead.
    const isExplained =
      unchecked.findings.length > 0 || unchecked.lines.some(({ check }) => check.name === "elsewhere");
    const needsNoCheck = underTest.touchedPaths.length > 0 && underTest.touchedPaths.every(isForPeople);
    if (!isExplained && !needsNoCheck && !outcomes.some(({ checked }) => checked)) outcomes.push(nothingChecked());
    return { outcomes, parts, proven, findings: [...findings, ...unchecked.findings] };
  } finally {
    others.dispose();
  }
}

async function examineMain(underTest: TreeUnderTest, demands: Demands, meanwhile: () => void): Promise<Examined> {
  let known = await knowBase(underTest.context);
  if (known.baseline.stoppedAfter) {
    // This throws unless the change mends the base. Only then is the rest of the base worth checking.
    await runStages(underTest, known, { done: null });
    known = await knowBase(underTest.context, { whole: true });
  }
  const { baseline } = known;
  return {
    ...(await runStages(underTest, known, demands, meanwhile)),
    folder: underTest.snapshot.profile.root,
    underTest,
    baseline,
  };
}

function isRed({ outcomes }: Examined): boolean {
  return outcomes.some(({ fault }) => fault);
}

/** A check has one outcome, the worst of its packages', and its message tells them apart. */
function joinOutcomes(parts: readonly Examined[]): Outcome[] {
  if (parts.length === 1) return parts.flatMap(({ outcomes }) => outcomes);
  const all = parts.flatMap(({ folder, outcomes }) => outcomes.map((outcome) => ({ folder, ...outcome })));
  const rank = ({ check }: Outcome): number => WORST_FIRST.indexOf(check.outcome);
  const names = [...new Set(all.map(({ check }) => check.name))];
  const early = names.filter((name) => name === "lockfile" || name === "prepare");
  return [...new Set([...early, ...names])].flatMap((name) => {
    const group = all.filter(({ check }) => check.name === name);
    const ran = group.filter(({ check }) => check.outcome !== "not_run");
    const [worst] = group.toSorted((a, b) => rank(a) - rank(b));
    if (!worst) return [];
    const told = worst.fault || ran.length === 0 ? [worst] : ran;
    const message = told.map(
      ({ folder, check }) => `${folder === "." ? "At the top" : `In ${folder}`}: ${check.message}`,
    );
    return {
      check: { ...worst.check, message: message.join(" ") },
      output: group.map(({ output }) => output).join(""),
      checked: group.some(({ checked }) => checked),
      fault: worst.fault,
    };
  });
}

function nothingChecked(): Outcome {
  return failed("change", "No check vouches for this change: each found nothing to run, or fails as on the base.", {
    stage: "checks",
    identities: ["nothing checked"],
    details: ["Add a test that the test command runs, or make one of the failing checks pass."],
  });
}
