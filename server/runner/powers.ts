import { strictest } from "../core/model/policy";
import type { Requester, Role } from "../core/model/roles";
import type { Powers } from "../core/run/powers";
import type { RunState } from "../core/run/state";
import type { Clone } from "../repository/clone";
import { readRepositoryConfig } from "../repository/profile/repository-config";
import type { Project } from "../store/projects";
import type { Claim } from "./claim";

/** Reads what the project and its people allow now. */
export async function presentPowers(run: RunState, { settings }: Project, clone: Clone, claim: Claim): Promise<Powers> {
  const { task, author, review, setup } = run;
  const roleOf = async (person: Requester | undefined): Promise<Role | null | undefined> =>
    person && claim.roleOf?.(person);
  // A change lands on the target's tip alone, so by then the base's holdpoint.json is the present one.
  const config = task.yes && run.phase === "commit" && setup ? await readRepositoryConfig(clone, setup.base) : null;
  return {
    policy: strictest(config?.policy, settings.policy, { allowYes: !settings.separateApprover }),
    settings,
    authorRole: task.yes || task.noSandbox ? await roleOf(author) : undefined,
    approverRole: await roleOf(review.approval?.by),
  };
}
