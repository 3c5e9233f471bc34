import type { Step } from "../../repository/profile/scripts";
import { prepareSteps } from "../prepare";
import { timeoutAfter, type Trial } from "../trial";
import { EVERY_FILE, isSuite, runSuite } from "./run-suite";

/** The way back to the moment before a step of the test command ran, for a second try. */
export class FreshStart {
  private constructor(
    private readonly trial: Trial,
    private readonly earlier: readonly Step[],
    private readonly untracked: string[],
    /** Whether `tidy` leaves nothing of a try. It keeps what earlier commands built, and a test can write there too. */
    readonly tidyIsEnough: boolean,
  ) {}

  /** `earlier` are the steps of the test command that have run so far. */
  static async mark(trial: Trial, earlier: readonly Step[]): Promise<FreshStart> {
    const { checkout, installation } = trial.workspace;
    const untracked = await checkout.untrackedPaths();
    const isBare = untracked.every((path) => installation.folders.includes(path));
    return new FreshStart(
      trial,
      earlier,
      untracked,
      isBare && trial.regenerated.size + installation.generated.length === 0,
    );
  }

  /** Removes the files that have appeared since. */
  tidy(): Promise<void> {
    return this.trial.restore(this.untracked);
  }

  /** Leaves nothing of any try: the files are checked out anew, and what ran before the step runs again. */
  async rebuild(): Promise<void> {
    if (this.tidyIsEnough) return this.tidy();
    const { trial } = this;
    const timeoutMs = timeoutAfter(null);
    await trial.load();
    for (const step of await prepareSteps(trial)) await trial.run(step, { timeoutMs });
    for (const step of this.earlier) {
      if (isSuite(step)) await runSuite(trial, step, { selection: EVERY_FILE, timeoutMs });
      else await trial.run(step, { timeoutMs });
    }
  }
}
