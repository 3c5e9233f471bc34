import type { ShellStep } from "../../repository/profile/scripts";
import { prepareSteps } from "../prepare";
import { timeoutAfter, type TreeUnderTest } from "../tree-under-test";
import { EVERY_FILE, isSuite, runSuite } from "./run-suite";

/** The way back to the moment before a step of the test command ran, for a second try. */
export class FreshStart {
  private constructor(
    private readonly underTest: TreeUnderTest,
    private readonly earlier: readonly ShellStep[],
    private readonly untracked: string[],
    /** Whether `tidy` leaves nothing of a try. It keeps what earlier commands built, and a test can write there too. */
    readonly tidyIsEnough: boolean,
  ) {}

  /** `earlier` are the steps of the test command that have run so far. */
  static async mark(underTest: TreeUnderTest, earlier: readonly ShellStep[]): Promise<FreshStart> {
    const { checkout, installation } = underTest.workspace;
    const untracked = underTest.isAsLoaded ? [] : await checkout.untrackedPaths();
    const isBare = untracked.every((path) => installation.folders.includes(path));
    return new FreshStart(
      underTest,
      earlier,
      untracked,
      isBare && underTest.regenerated.size + installation.generated.length === 0,
    );
  }

  /** Removes the files that have appeared since. */
  tidy(): Promise<void> {
    return this.underTest.restore(this.untracked);
  }

  /** Leaves nothing of any try: the files are checked out anew, and what ran before the step runs again. */
  async rebuild(): Promise<void> {
    if (this.tidyIsEnough) return this.tidy();
    const { underTest } = this;
    const timeoutMs = timeoutAfter(null);
    await underTest.load();
    for (const step of await prepareSteps(underTest)) await underTest.run(step, { timeoutMs });
    for (const step of this.earlier) {
      if (isSuite(step)) await runSuite(underTest, step, { selection: EVERY_FILE, timeoutMs });
      else await underTest.run(step, { timeoutMs });
    }
  }
}
