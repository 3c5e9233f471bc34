import { refuse, UserFacingError } from "../../core/base/errors";
import { SCRIPTED_MODEL } from "../../core/model/conversation";
import type { Profile } from "../../core/model/profile";
import type { EventOf } from "../../core/run/events";
import type { RunState } from "../../core/run/state";
import type { Clone } from "../../repository/clone";
import { resolveProfile } from "../../repository/profile/resolve";

// Anyone can write a recording, so nothing in one counts as consent.

/** Without anything that a person, or the task, allowed at the time. */
export function withConsent(run: RunState, { yes }: { yes: boolean }): RunState {
  return {
    ...run,
    // The scripted model is the one for which a tool's result doesn't go straight on to a request.
    task: { ...run.task, yes: false, model: SCRIPTED_MODEL },
    worker: run.worker && { ...run.worker, allowedCommands: [] },
    allowedCall: (yes && run.conversation?.pending[0]?.callId) || null,
    allowedScripts: [],
  };
}

export function lentIn({ copy = [], variables = [], network }: Profile): string[] {
  return [...copy, ...variables, ...(network ? ["the network"] : [])];
}

/** The recorded commands that run with no network. A file must not choose how to download, or ask to be lent anything. */
export async function profileFor(clone: Clone, { base, profile }: EventOf<"workspace.prepared">): Promise<Profile> {
  await clone.fetch(base).catch((error: unknown) => {
    if (!(error instanceof UserFacingError)) throw error;
    refuse(`${clone.repository} lacks the run's base, ${base}: fetch its whole history, or name another with --repo.`);
  });
  const { root, packageManager, install } = await resolveProfile(clone, base, {
    packageManager: profile.packageManager.name,
  });
  return { ...profile, root, packageManager, install, copy: undefined, network: undefined, variables: undefined };
}
