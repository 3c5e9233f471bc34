import { setImmediate as nextTurn } from "node:timers/promises";
import { flawlessBase } from "../../server/gate/baseline-cache";
import { checkChange } from "../../server/gate/change-rules";
import type { Gate } from "../../server/gate/gate";
import { failed, passed } from "../../server/gate/outcome";
import { TreeUnderTest } from "../../server/gate/tree-under-test";
import type { Clock } from "../../server/system/clock";

/** Says why a candidate's tests fail, or nothing if they pass. `read` gives the text of one of its files, or null. */
type FaultIn = (read: (path: string) => Promise<string | null>) => Promise<string | false | null | undefined>;

/**
 * A gate that installs and runs nothing, for tests that are not about the gate. It still refuses an empty change, a
 * protected path and a conflict marker. Any other change passes with no findings, unless `faultIn` objects to it.
 */
export function cheapGate(faultIn: FaultIn = async () => null): Gate {
  async function testsOf({ workspace, snapshot }: TreeUnderTest) {
    const fault = await faultIn(async (path) => {
      const bytes = await workspace.clone.readFile(snapshot.tree, path);
      return bytes && Buffer.from(bytes).toString();
    });
    return fault
      ? failed("tests", fault, { stage: "tests", identities: [fault], details: [] })
      : passed("tests", "Passed.");
  }

  return {
    knowBase: async ({ snapshot }) => ({ baseline: flawlessBase(snapshot.profile), unfit: null }),
    async judge(request) {
      const underTest = await TreeUnderTest.open(request);
      const { check, fault } = (await checkChange(underTest, request.protect)) ?? (await testsOf(underTest));
      // The runner asks whether the workspace is still there, and one that was never loaded is not.
      if (!request.workspace.checkout.exists) await underTest.load();
      return {
        verdict: {
          passed: !fault,
          base: request.snapshot.base,
          tree: request.snapshot.tree,
          checks: [check],
          files: underTest.changes.map(({ path, added, removed }) => ({ path, added, removed })),
          typeErrors: { introduced: [], fixed: 0, preexisting: 0 },
          tests: { ran: null, failed: [], preexisting: 0, flaky: 0, proven: [] },
          findings: [],
        },
        failure: fault && { stage: fault.stage, count: fault.identities.length, signature: fault.identities.join() },
        feedback: fault ? [check.message, ...fault.details].join("\n") : "",
        outputs: [],
        typeErrors: { fixed: [], preexisting: [] },
      };
    },
    generate: async () => undefined,
    gatherEvidence: () => Promise.reject(new Error("This gate runs no tests.")),
    whenIdle: (signal, work) => work(signal),
    probeTypes: async () => ({ passed: true, errors: [], feedback: "No errors." }),
    probeTests: async () => ({ passed: true, ran: null, failed: [], feedback: "Passed." }),
  };
}

/** Tells the real time, but never waits. `slept` lists the waits that it was asked for. */
export function instantClock(): Clock & { slept: number[] } {
  const slept: number[] = [];
  return {
    slept,
    now: () => Date.now(),
    async sleep(ms, signal) {
      slept.push(ms);
      await nextTurn(undefined, { signal });
    },
  };
}

/** For `startHoldpoint({ parts })`. */
export const cheapParts = (faultIn?: FaultIn) => ({ gate: cheapGate(faultIn), clock: instantClock() });
