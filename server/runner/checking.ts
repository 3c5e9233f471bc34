import { createHash } from "node:crypto";
import { ownSecrets, withoutSecrets } from "../config/secrets";
import { refuse, UserFacingError } from "../core/base/errors";
import { Profile } from "../core/model/profile";
import { checkAgain, whyCheckAgain, type Checking } from "../core/run/checking";
import { openCheckpoint } from "../core/run/decisions";
import type { RunState } from "../core/run/state";
import { Clone } from "../repository/clone";
import { resolveProfile } from "../repository/profile/resolve";
import { getProject, type Project } from "../store/projects";
import { byPerson, type Harness } from "./harness";

/** How the project's present settings have this commit checked. */
export async function checkingOf(clone: Clone, base: string, { settings }: Project): Promise<Checking> {
  // A server's settings may hold its tokens, so the log gets only a digest.
  const digests = Object.entries(settings.mcpChecks).map(([name, check]): [string, string] => {
    const server = { ...settings.mcpServers[check.server], timeoutSeconds: undefined };
    const text = JSON.stringify([check, server]);
    return [name, createHash("sha256").update(text).digest("hex").slice(0, 16)];
  });
  return {
    profile: await resolveProfile(clone, base, settings.profile),
    mcpChecks: digests.length > 0 ? Object.fromEntries(digests) : undefined,
  };
}

/** Why the checks that a run was set up with are no longer the project's, or null if they are. */
export async function whyOutdated(
  { pool }: Harness,
  clone: Clone,
  { setup }: RunState,
  project: Project,
): Promise<string | null> {
  if (!setup) return null;
  await clone.fetch(setup.base);
  const { profile, mcpChecks } = await checkingOf(clone, setup.base, project);
  // The run's has been through the log, which hides secrets and trims commands. The two would otherwise never agree.
  const logged = Profile.parse(withoutSecrets(profile, ownSecrets(pool.machine.home, pool.machine.env)));
  return whyCheckAgain(setup, { profile: logged, mcpChecks });
}

export async function whyWaitingVerdictIsOld(harness: Harness, run: RunState): Promise<string | null> {
  if (run.checkpoint?.kind !== "merge") return null;
  const { home, env } = harness.pool.machine;
  const project = await getProject(harness.database, run.projectId);
  try {
    return await whyOutdated(harness, await Clone.open(home, project.location, env), run, project);
  } catch (error) {
    // A run can be looked at while its repository is away. The worker asks again before anything lands.
    if (error instanceof UserFacingError) return null;
    throw error;
  }
}

/** For a person who wants the new verdict before they approve. Approving first has the change gated again too. */
export async function checkAgainNow(harness: Harness, runId: string, commandKey?: string): Promise<RunState> {
  const run = await harness.log.state(runId);
  const why = await whyWaitingVerdictIsOld(harness, run);
  return harness.log.append(
    runId,
    (latest) => {
      if (!why || !run.checkpoint) refuse(`Run ${runId} waits with no verdict that is out of date: look at it again.`);
      openCheckpoint(latest, run.checkpoint.id);
      return checkAgain(why);
    },
    byPerson(harness, commandKey),
  );
}
