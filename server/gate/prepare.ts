import { createHash } from "node:crypto";
import { isTestFile } from "../findings/test-files";
import type { ShellStep } from "../repository/profile/scripts";
import type { Workspace } from "../workspace/workspace";
import type { Baseline } from "./baseline-cache";
import { checkCommands } from "./checks/stage";
import type { Outcome } from "./outcome";
import type { TreeUnderTest } from "./tree-under-test";

export async function prepareSteps(underTest: TreeUnderTest): Promise<(ShellStep & { prepares: true })[]> {
  const steps = await Promise.all(underTest.snapshot.profile.prepare.map((command) => underTest.steps(command)));
  return steps.flat().map((step) => ({ ...step, prepares: true }));
}

/** Runs the profile's `prepare` commands. Their success is no evidence about the change. */
export async function runPrepare(underTest: TreeUnderTest, baseline: Baseline): Promise<Outcome> {
  underTest.workspace.prepared = null;
  underTest.announce("Preparing generated files");
  allowRegeneration(underTest, baseline);
  const steps = await prepareSteps(underTest);
  const outcome = await checkCommands(underTest, { name: "prepare", stage: "syntax", steps, base: baseline.prepare });
  return { ...outcome, checked: false };
}

/** Prepares for a probe. It does nothing while the inputs are the same and the outputs are still there. */
export async function prepareIfStale(underTest: TreeUnderTest, baseline: Baseline): Promise<Outcome | null> {
  const { workspace } = underTest;
  const steps = await prepareSteps(underTest);
  if (steps.length === 0) return null;
  const inputs = inputsOf(underTest, steps);
  const last = workspace.prepared;
  allowRegeneration(underTest, baseline);
  if (last?.inputs === inputs) {
    const present = new Set(await outputsIn(workspace));
    if (last.outputs.every((path) => present.has(path))) return null;
  }
  const outcome = await runPrepare(underTest, baseline);
  if (!outcome.fault && underTest.regenerated.size === 0)
    workspace.prepared = { inputs, outputs: await outputsIn(workspace) };
  return outcome;
}

async function outputsIn({ checkout, installation }: Workspace): Promise<string[]> {
  return [...(await checkout.untrackedPaths()), ...installation.generatedPaths()];
}

function allowRegeneration(underTest: TreeUnderTest, { regenerated }: Baseline): void {
  const changed = new Set(underTest.changes.map(({ path }) => path));
  for (const path of regenerated) if (!changed.has(path)) underTest.regenerated.add(path);
}

/** Prisma reads only its schema and settings. Of any other command, all that is known is that it reads no test. */
function inputsOf({ files, workspace, lent }: TreeUnderTest, steps: readonly ShellStep[]): string {
  const onlyPrisma = steps.every(({ words }) => words.join(" ").startsWith("prisma generate"));
  const isInput = (path: string): boolean => (onlyPrisma ? path.includes("prisma") : !isTestFile(path));
  const read = [...files].filter(([path]) => isInput(path));
  return createHash("sha256")
    .update(JSON.stringify([workspace.installation.key, lent.version, steps, read]))
    .digest("hex");
}
