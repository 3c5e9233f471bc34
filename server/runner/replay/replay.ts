import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { ownSecrets } from "../../config/secrets";
import { refuse, UserFacingError } from "../../core/base/errors";
import type { Profile } from "../../core/model/profile";
import type { Verdict } from "../../core/model/verdict";
import type { EventOf } from "../../core/run/events";
import { evolve, fold } from "../../core/run/evolve";
import { presentResult } from "../../core/run/gate-state";
import { patched } from "../../core/run/patch";
import { builtinOf, type RunState } from "../../core/run/state";
import type { Clone } from "../../repository/clone";
import { resolveProfile } from "../../repository/profile/resolve";
import { removeFolder } from "../../workspace/remove-folder";
import { Scratch } from "../../workspace/scratch";
import { Session, type SessionParts } from "../session";
import { effectOf, firstDifference } from "./effects";
import { ReplayJournal } from "./journal";
import type { Recording } from "./read";

export interface ReplayOptions {
  /** Consent to run the unusual commands of the recording, and to install its packages. It gives none itself. */
  yes: boolean;
  install: boolean;
  signal: AbortSignal;
  onProgress: (text: string) => void;
}

export interface Difference {
  /** The event of the recording, and the number of the model's reply that led to it. */
  seq: number;
  step: number;
  what: string;
  recorded: string | null;
  replayed: string | null;
}

export interface Replay {
  /** As recorded, up to where the replay stopped. */
  run: RunState;
  compared: number;
  /** The latest that the replay itself came to. */
  verdict: Verdict | null;
  /** What the run had and the replay hasn't, which may be why they differ. */
  withheld: string[];
  difference: Difference | null;
}

/**
 * Does each tool call, formatting and gate again, on the files that the run had at that point. Everything else is taken
 * as recorded, so no model, MCP server or registry is asked, nor is a person, and there is no step that could merge.
 */
export async function replay(
  app: SessionParts,
  clone: Clone,
  recording: Recording,
  options: ReplayOptions,
): Promise<Replay> {
  const { events } = recording;
  const result: Replay = { run: fold(events.slice(0, 1)), compared: 0, verdict: null, withheld: [], difference: null };
  const { home, env } = app.config;
  const journal = new ReplayJournal(recording, result.run, ownSecrets(home, env), options.onProgress);
  // The pool clears away a folder of this name, should a crash leave it.
  const scratch = new Scratch(join(clone.folder, `tmp-${randomUUID()}`), home);
  const session = new Session(app, clone, journal, options.signal, null, scratch);
  try {
    for (const [index, logged] of events.slice(1).entries()) {
      const { seq, event } = logged;
      // A new worker starts from the log, without what earlier commands left in the workspace.
      if (event.type === "run.started" && result.compared > 0) await session.borrow();
      const before = withConsent(result.run, options);
      // A call that asked for packages has the install's outcome for its result.
      const isInstall = event.type === "tool.finished" && events[index]?.event.type === "install.finished";
      const isFormatted =
        event.type === "gate.started" && [index - 1, index].some((at) => events[at]?.event.type === "files.formatted");
      const effect = isInstall || isFormatted ? null : effectOf(session, journal, before, logged, events[index + 2]);
      if (effect) {
        if (before.packages.installedFiles.length > 0 && !options.install)
          refuse(
            "The run changed its dependencies, and a recorded approval is none: pass --install to install them, with their scripts off.",
          );
        options.onProgress(`Step ${before.work.steps}: ${effect.what}`);
        journal.begin(before);
        const lines = firstDifference(effect.recorded, await effect.replay());
        result.compared++;
        if (event.type === "gate.finished") result.verdict = presentResult(journal.state.gate)?.verdict ?? null;
        if (lines) return { ...result, difference: { seq, step: before.work.steps, what: effect.what, ...lines } };
      }
      if (event.type === "workspace.prepared") result.withheld = lentIn(event.profile);
      const trusted =
        event.type === "workspace.prepared" ? { ...event, profile: await profileFor(clone, event) } : event;
      result.run = evolve(result.run, { ...logged, event: trusted });
    }
    return result;
  } finally {
    session.close();
    await removeFolder(scratch.folder);
  }
}

// Anyone can write a recording, so nothing in one counts as consent.

/** Without anything that a person, or the task, allowed at the time. Nor does the sandbox of that time count. */
function withConsent(run: RunState, { yes }: { yes: boolean }): RunState {
  return patched(run, {
    task: { ...run.task, yes: false, reviewCommands: true },
    worker: run.worker && { ...run.worker, allowedCommands: [] },
    work: { allowedCall: (yes && builtinOf(run)?.conversation?.pending[0]?.callId) || null },
    packages: { allowedScripts: [] },
  });
}

function lentIn({ copy = [], variables = [], network }: Profile): string[] {
  return [...copy, ...variables, ...(network ? ["the network"] : [])];
}

/** The recorded commands that run with no network. A file must not choose how to download, or ask to be lent anything. */
async function profileFor(clone: Clone, { base, profile }: EventOf<"workspace.prepared">): Promise<Profile> {
  await clone.fetch(base).catch((error: unknown) => {
    if (!(error instanceof UserFacingError)) throw error;
    refuse(`${clone.repository} lacks the run's base, ${base}: fetch its whole history, or name another with --repo.`);
  });
  const { root, packageManager, install } = await resolveProfile(clone, base, {
    packageManager: profile.packageManager.name,
  });
  const lent = { copy: undefined, network: undefined, variables: undefined, downloadHosts: undefined };
  return { ...profile, root, packageManager, install, ...lent };
}
