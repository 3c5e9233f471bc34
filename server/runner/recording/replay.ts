import type { OutsideCheck } from "../../gate/checks/outside";
import type { Clone } from "../../project/clone";
import { resolveProfile } from "../../project/profile/resolve";
import { SCRIPTED_MODEL } from "../../run/conversation";
import { refuse, UserFacingError } from "../../run/errors";
import type { EventOf, LoggedEvent } from "../../run/events";
import { evolve, fold } from "../../run/evolve";
import { MCP_CHECK_PREFIX } from "../../run/mcp";
import { describeSubject } from "../../run/narrate";
import type { Profile } from "../../run/profile";
import type { RunState } from "../../run/state";
import { firstLine } from "../../run/text";
import type { Verdict } from "../../run/verdict";
import { ownSecrets } from "../../settings/secrets";
import type { WorkspacePool } from "../../workspace/pool";
import { Session } from "../session";
import { runTool } from "../steps/run-tool";
import { formatted, judge } from "../steps/verify";
import { factsOfCall, factsOfFiles, factsOfVerdict, firstDifference } from "./compare";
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

/** One thing to do again: what it came to then, and a way to have what it comes to now. */
interface Effect {
  what: string;
  recorded: string[];
  replay: () => Promise<string[]>;
}

/**
 * Does each tool call, formatting and gate again, on the files that the run had at that point. Everything else is taken
 * as recorded, so no model or MCP server is called, no question is asked, and there is no step that could merge.
 */
export async function replay(
  pool: WorkspacePool,
  clone: Clone,
  recording: Recording,
  options: ReplayOptions,
): Promise<Replay> {
  const { events } = recording;
  const result: Replay = { run: fold(events.slice(0, 1)), compared: 0, verdict: null, withheld: [], difference: null };
  const { home, env } = pool.machine;
  const journal = new ReplayJournal(recording, result.run, ownSecrets(home, env), options.onProgress);
  const session = new Session(pool, clone, journal, options.signal, null);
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
        if (before.installedFiles.length > 0 && !options.install)
          refuse(
            "The run changed its dependencies, and a recorded approval is none: pass --install to install them, with their scripts off.",
          );
        options.onProgress(`Step ${before.steps}: ${effect.what}`);
        journal.begin(before);
        const lines = firstDifference(effect.recorded, await effect.replay());
        result.compared++;
        if (event.type === "gate.finished") result.verdict = journal.state.gate?.verdict ?? null;
        if (lines) return { ...result, difference: { seq, step: before.steps, what: effect.what, ...lines } };
      }
      if (event.type === "workspace.prepared") result.withheld = lentIn(event.profile);
      const trusted =
        event.type === "workspace.prepared" ? { ...event, profile: await profileFor(clone, event) } : event;
      result.run = evolve(result.run, { ...logged, event: trusted });
    }
    return result;
  } finally {
    session.close();
  }
}

/** Without anything that a person, or the task, allowed at the time. */
function withConsent(run: RunState, { yes }: ReplayOptions): RunState {
  return {
    ...run,
    // The scripted model is the one for which a tool's result doesn't go straight on to a request.
    task: { ...run.task, yes: false, model: SCRIPTED_MODEL },
    worker: run.worker && { ...run.worker, allowedCommands: [] },
    allowedCall: (yes && run.conversation?.pending[0]?.callId) || null,
    allowedScripts: [],
  };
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
  return { ...profile, root, packageManager, install, copy: undefined, network: undefined, variables: undefined };
}

function effectOf(
  session: Session,
  journal: ReplayJournal,
  before: RunState,
  logged: LoggedEvent,
  change: LoggedEvent | undefined,
): Effect | null {
  const { event, actor } = logged;
  const filesAfter = (): string[] => {
    const isOwn = change?.event.type === "files.changed" && change.at === logged.at && change.actor === "harness";
    return factsOfFiles((isOwn ? evolve(before, change) : before).files);
  };
  switch (event.type) {
    case "tool.finished": {
      const call = before.conversation?.pending[0];
      const isOwnTool = !before.mcp.tools.some(({ name }) => name === call?.name);
      if (!call || !before.setup || actor === "person" || !isOwnTool) return null;
      return {
        what: `${call.name} ${firstLine(event.target)}`.trim(),
        recorded: [...factsOfCall(event), ...filesAfter()],
        async replay() {
          await runTool(session, before, call);
          const finished = journal.outcome.find((made) => made.type === "tool.finished");
          if (finished) return [...factsOfCall(finished), ...factsOfFiles(journal.state.files)];
          const { checkpoint } = journal.state;
          if (checkpoint?.kind === "command")
            refuse(
              `The run goes on with an unusual command, and a recorded approval is none: pass --yes to run ${firstLine(checkpoint.command, 200)}`,
            );
          return [`asks: ${checkpoint ? describeSubject(checkpoint) : ""}`];
        },
      };
    }
    // A formatter that changed nothing has no event of its own.
    case "gate.started":
    case "files.formatted":
      if (!before.setup?.profile.format) return null;
      return {
        what: "the formatter",
        recorded: filesAfter(),
        replay: async () => factsOfFiles((await formatted(session, before)).files),
      };
    case "gate.finished":
      return {
        what: "the gate",
        recorded: factsOfVerdict(event.verdict),
        async replay() {
          await judge(session, before, recordedChecks(before, event.verdict));
          return journal.state.gate ? factsOfVerdict(journal.state.gate.verdict) : [];
        },
      };
    default:
      return null;
  }
}

function recordedChecks({ setup }: RunState, { checks }: Verdict): OutsideCheck[] {
  return checks
    .filter(({ name }) => name.startsWith(MCP_CHECK_PREFIX) && !(name in (setup?.profile.checks ?? {})))
    .map(({ name, outcome }) => ({
      name,
      run: () => Promise.resolve({ passed: outcome === "passed", what: "The recording", output: "" }),
    }));
}
