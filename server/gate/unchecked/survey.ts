import { readPackages, type Packages } from "../../repository/profile/packages";
import { isSameStep } from "../../repository/profile/programs";
import { stepsOfScript, type ShellStep } from "../../repository/profile/scripts";
import { Reach } from "../reach";
import type { TreeUnderTest } from "../tree-under-test";
import { surroundingsOf, type Surroundings } from "./causes";

export interface Script {
  name: string;
  /** The folder of its package. */
  folder: string;
  steps: ShellStep[];
}

/** What the search for gaps needs to know of a candidate. */
export interface Survey {
  underTest: TreeUnderTest;
  reach: Reach;
  around: Surroundings;
  packages: Packages;
  /** The base's package scripts. */
  scripts: Script[];
  /** The names of the scripts that run a step. */
  scriptsOf: (step: ShellStep) => string[];
}

export async function surveyOf(underTest: TreeUnderTest, touchedPaths?: string[]): Promise<Survey> {
  const { base, profile } = underTest.snapshot;
  const [reach, around, packages] = await Promise.all([
    Reach.of(underTest, touchedPaths),
    surroundingsOf(underTest),
    readPackages(underTest.workspace.clone, base, profile.root),
  ]);
  const scripts = [...packages.byFolder.values()].flatMap((owner) =>
    Object.keys(owner.scripts).map((name) => ({
      name,
      folder: owner.folder,
      steps: stepsOfScript(owner, name, packages),
    })),
  );
  const scriptsOf = (step: ShellStep): string[] =>
    scripts.filter(({ steps }) => steps.some((each) => isSameStep(each, step))).map(({ name }) => name);
  return { underTest, reach, around, packages, scripts, scriptsOf };
}
