import { readPackages, type Packages } from "../../repository/profile/packages";
import { runOnce } from "../../repository/profile/programs";
import { stepsOfScript, type Step } from "../../repository/profile/scripts";
import { Reach } from "../reach";
import type { Trial } from "../trial";
import { surroundingsOf, type Surroundings } from "./causes";

export interface Script {
  name: string;
  /** Of its package. */
  folder: string;
  steps: Step[];
}

/** What the search for gaps needs to know of a candidate. */
export interface Survey {
  trial: Trial;
  reach: Reach;
  around: Surroundings;
  packages: Packages;
  /** The base's package scripts. */
  scripts: Script[];
  /** The names of the scripts that run a step. */
  scriptsOf: (step: Step) => string[];
}

export async function surveyOf(trial: Trial): Promise<Survey> {
  const { base, profile } = trial.snapshot;
  const [reach, around, packages] = await Promise.all([
    Reach.of(trial),
    surroundingsOf(trial),
    readPackages(trial.workspace.clone, base, profile.root),
  ]);
  const scripts = [...packages.byFolder.values()].flatMap((owner) =>
    Object.keys(owner.scripts).map((name) => ({
      name,
      folder: owner.folder,
      steps: stepsOfScript(owner, name, packages),
    })),
  );
  const scriptsOf = (step: Step): string[] =>
    scripts.filter(({ steps }) => steps.some((each) => isSameStep(each, step))).map(({ name }) => name);
  return { trial, reach, around, packages, scripts, scriptsOf };
}

export function isSameStep(a: Step, b: Step): boolean {
  return a.cwd === b.cwd && runOnce(a).text === runOnce(b).text;
}
