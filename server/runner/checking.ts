import { createHash } from "node:crypto";
import { ownSecrets, withoutSecrets } from "../config/secrets";
import { Profile } from "../core/model/profile";
import { whyCheckAgain, type Checking } from "../core/run/checking";
import type { RunState } from "../core/run/state";
import { Clone } from "../repository/clone";
import { resolveProfile } from "../repository/profile/resolve";
import type { Project } from "../store/projects";
import type { App } from "./app";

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
  { config }: App,
  clone: Clone,
  { setup }: RunState,
  project: Project,
): Promise<string | null> {
  if (!setup) return null;
  await clone.fetch(setup.base);
  const { profile, mcpChecks } = await checkingOf(clone, setup.base, project);
  // The run's profile has been through the log, which hides secrets and trims commands. Treat this one alike, or they never match.
  const logged = Profile.parse(withoutSecrets(profile, ownSecrets(config.home, config.env)));
  return whyCheckAgain(setup, { profile: logged, mcpChecks });
}
