import type { AcpState } from "./acp/state";
import type { BuiltinState } from "./builtin/state";
import type { RunFacts, RunState, Standing } from "./state";

type Parts = Pick<RunFacts, "change" | "packages" | "work" | "review" | "recovery">;

/** What one event changes. A standing is replaced whole, and the other parts field by field. */
export type Patch = Partial<Omit<RunFacts, keyof Parts>> & { [Part in keyof Parts]?: Partial<Parts[Part]> } & {
  standing?: Standing;
  /** Of the kind that the run has. */
  agent?: Partial<BuiltinState> | Partial<AcpState>;
};

export function patched(run: RunState, patch: Patch): RunState {
  const { standing, agent, change, packages, work, review, recovery, ...facts } = patch;
  const next: RunState = {
    ...run,
    ...facts,
    change: merged(run.change, change),
    packages: merged(run.packages, packages),
    work: merged(run.work, work),
    review: merged(run.review, review),
    recovery: merged(run.recovery, recovery),
  };
  const placed: RunState = standing ? { ...next, ...standing } : next;
  return placed.agent && agent ? ({ ...placed, agent: { ...placed.agent, ...agent } } as RunState) : placed;
}

function merged<Part>(part: Part, fields: Partial<Part> | undefined): Part {
  return fields ? { ...part, ...fields } : part;
}

const UNEXPLAINED = { checkpoint: null, stop: null, landed: null };

export const STANDING = {
  queued: { ...UNEXPLAINED, status: "queued" },
  working: { ...UNEXPLAINED, status: "working" },
  cancelled: { ...UNEXPLAINED, status: "cancelled" },
} satisfies Record<string, Standing>;
