import { readPackages } from "../project/profile/packages";
import { UserFacingError } from "../run/errors";
import type { Done } from "../run/task";
import { count, listSome } from "../run/text";
import type { Baseline } from "./baseline-cache";
import { notRun, type Outcome } from "./outcome";
import { isWithin } from "./paths";
import type { Trial } from "./trial";

/**
 * With the project's package in a subfolder, a change can lie where no check runs. That is told. If all of it lies
 * there, in another package, the green checks would say nothing about it, so it is not judged at all.
 */
export async function checkReach(trial: Trial, baseline: Baseline, done: Done | null): Promise<Outcome | null> {
  const { base, profile } = trial.snapshot;
  const commands = [profile.typecheck, profile.test, ...Object.values(profile.checks)];
  const steps = (await Promise.all(commands.map((command) => trial.steps(command)))).flat();
  const folders = [profile.root, ...steps.map(({ cwd }) => cwd)];
  const compiled = new Set(baseline.types?.checkedFiles);
  const beyond = trial.touchedPaths.filter(
    (path) => !compiled.has(path) && !folders.some((folder) => isWithin(folder, path)),
  );
  if (beyond.length === 0) return null;

  // A command of the user's own may look anywhere.
  const mayBeChecked = done?.kind === "accept" || Object.keys(profile.checks).some((name) => name !== "lint");
  const { byFolder } = await readPackages(trial.workspace.clone, base);
  const other = [...byFolder.keys()].find((folder) => folder !== "." && beyond.some((path) => isWithin(folder, path)));
  if (other && !mayBeChecked && beyond.length === trial.touchedPaths.length)
    throw new UserFacingError(
      "environment",
      `The change is in ${other}, and the project's checks run only in ${profile.root}: add that package's commands in Settings or holdpoint.json.`,
    );
  const files = `${count(beyond.length, "changed file")}: ${listSome(beyond)}`;
  return notRun("change", `The checks run in ${profile.root}, which leaves out ${files}.`);
}
