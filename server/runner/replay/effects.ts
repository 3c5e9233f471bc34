import { refuse } from "../../core/base/errors";
import { firstLine } from "../../core/base/text";
import { MCP_CHECK_PREFIX } from "../../core/model/mcp";
import type { Verdict } from "../../core/model/verdict";
import type { LoggedEvent } from "../../core/run/events";
import { evolve } from "../../core/run/evolve";
import { presentResult } from "../../core/run/gate-state";
import type { RunState } from "../../core/run/state";
import { describeSubject } from "../../core/views/narrate";
import type { OutsideCheck } from "../../gate/checks/outside";
import type { Session } from "../session";
import { runTool } from "../steps/builtin/run-tool";
import { formatted, judge } from "../steps/verify";
import { factsOfCall, factsOfFiles, factsOfVerdict } from "./compare";
import type { ReplayJournal } from "./journal";

/** One thing to do again: what it came to then, and a way to have what it comes to now. */
interface Effect {
  what: string;
  recorded: string[];
  replay: () => Promise<string[]>;
}

/** Null for an event that is taken as recorded. `change` is the event after it. */
export function effectOf(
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
          const result = presentResult(journal.state.gate);
          return result ? factsOfVerdict(result.verdict) : [];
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
