import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Files that take far longer than their size suggests. Started last, one of them would leave a core idle. */
const LONG = /team\/failover|eval\/command|package\/tarball|recovery\/(kill|every-event|landing)|cli\/terminal/;

export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (LONG.test(moduleId) ? 0 : 1);
    // A project's files stay together, since a worker is kept only within one project.
    return (await super.sort(files)).sort((a, b) => a.project.name.localeCompare(b.project.name) || rank(a) - rank(b));
  }
}
