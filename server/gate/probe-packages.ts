import { readBaseline } from "./baseline-cache";
import type { GateContext } from "./context";
import { toFeedback } from "./output";
import { Parts } from "./parts";
import { isWithin } from "./paths";
import { TreeUnderTest } from "./tree-under-test";

/** The workspace must hold the snapshot's tree. `path` is a file or a folder, from the repository's root. */
export interface ProbeRequest extends GateContext {
  path?: string;
  /** Count what fails on the base too. The base is then never checked. */
  absolute?: boolean;
}

interface Answer {
  passed: boolean;
  feedback: string;
}

/** Probes with the project's commands, and then each package that the gate would check by its own. */
export async function inEachPackage<T extends Answer>(
  request: ProbeRequest,
  check: "typecheck" | "test",
  probe: (underTest: TreeUnderTest, request: ProbeRequest) => Promise<T>,
): Promise<Answer & { answers: T[] }> {
  const { path } = request;
  const underTest = await TreeUnderTest.open(request);
  const parts = await partsBeside(underTest);
  try {
    const wanted =
      path === undefined ? underTest.touchedPaths : [...underTest.files.keys()].filter((file) => isWithin(path, file));
    const others: { folder: string; request: ProbeRequest }[] = [];
    for (const folder of await parts.affectedBy(wanted)) {
      const part =
        path === undefined || isWithin(folder, path) || isWithin(path, folder) ? await parts.open(folder) : null;
      if (part?.context.snapshot.profile[check])
        others.push({ folder, request: { ...part.context, path, absolute: request.absolute === true || part.isNew } });
    }

    const isAllElsewhere = path !== undefined && others.some(({ folder }) => isWithin(folder, path));
    const answers = isAllElsewhere ? [] : [await probe(underTest, request)];
    for (const { folder, request: there } of others) {
      const other = await TreeUnderTest.open(there);
      if (other.workspace !== underTest.workspace) await other.load();
      const answer = await probe(other, there);
      answers.push({ ...answer, feedback: `In ${folder}: ${answer.feedback}` });
    }
    const faultsFirst = answers.toSorted((a, b) => Number(a.passed) - Number(b.passed));
    return {
      answers,
      passed: answers.every(({ passed }) => passed),
      feedback: toFeedback(faultsFirst.map(({ feedback }) => feedback)),
    };
  } finally {
    parts.dispose();
  }
}

/** Nothing has run yet, so it is the base that tells what the project's commands cover. */
async function partsBeside(underTest: TreeUnderTest): Promise<Parts> {
  const { typecheck, test } = underTest.snapshot.profile;
  const baseline = await readBaseline(underTest.context);
  return Parts.beside({
    underTest,
    steps: { types: await underTest.steps(typecheck), tests: await underTest.steps(test), checks: [] },
    compiled: baseline?.types?.checkedFiles ?? null,
    testFiles: baseline?.tests.flatMap(({ report }) => report?.files ?? []) ?? [],
  });
}
