import { onlyReads } from "../../agents/builtin/tools/catalog";
import { commandOf } from "../../agents/builtin/tools/running";
import { viewPage } from "../../agents/builtin/tools/view-page";
import { refuse } from "../../core/base/errors";
import { firstLine } from "../../core/base/text";
import type { FileChange } from "../../core/model/change";
import { ruleOnCommand } from "../../core/model/command-policy";
import { questionsOf } from "../../core/model/commands/ruling";
import { MCP_CHECK_PREFIX } from "../../core/model/mcp";
import type { Diagnostic, TestFailure, Verdict } from "../../core/model/verdict";
import type { EventOf, LoggedEvent } from "../../core/run/events";
import { evolve } from "../../core/run/evolve";
import { presentResult } from "../../core/run/gate-state";
import { isBuiltin, type RunState } from "../../core/run/state";
import { describeSubject } from "../../core/views/narrate";
import type { OutsideCheck } from "../../gate/checks/outside";
import type { Session } from "../session";
import { runTool } from "../steps/builtin/run-tool";
import { formatted, judge } from "../steps/verify";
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
    return factsOfFiles((isOwn ? evolve(before, change) : before).change.files);
  };
  switch (event.type) {
    case "tool.finished": {
      // An outside agent made its calls itself, so its files are taken as recorded.
      if (!isBuiltin(before)) return null;
      const call = before.agent.conversation?.pending[0];
      const isOwnTool = !before.agent.mcp.tools.some(({ name }) => name === call?.name);
      if (!call || !before.setup || actor === "person" || !isOwnTool) return null;
      // A look changes nothing, and no two are alike to the pixel.
      if (call.name === viewPage.name) return null;
      // A file must not choose what is sent to a registry, whose answers change anyway.
      const command = commandOf(call);
      if (command !== undefined && questionsOf(ruleOnCommand(command)).length > 0) return null;
      return {
        what: `${call.name} ${firstLine(event.target)}`.trim(),
        recorded: [...factsOfCall(event), ...filesAfter()],
        async replay() {
          await runTool(session, before, call);
          const finished = journal.outcome.find((made) => made.type === "tool.finished");
          if (finished) return [...factsOfCall(finished), ...factsOfFiles(journal.state.change.files)];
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
        replay: async () => factsOfFiles((await formatted(session, before)).change.files),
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

// What of a step's outcome must be the same in a replay, as lines. Times, temporary paths and the wording of Holdpoint's
// own advice are left out, since they differ between any two runs or versions.

const errorLine = ({ file, line, code, message }: Diagnostic): string =>
  `${file}:${line} ${code} ${firstLine(message, 200)}`;
const testLine = ({ file, name }: TestFailure): string => `failed: ${file} ${name}`;

function factsOfCall({ name, error, output, typeErrors, failedTests }: EventOf<"tool.finished">): string[] {
  if (error) return [`error: ${error}`];
  if (onlyReads(name)) return ["no error", ...output.split("\n")];
  if (name === "run_command") return ["no error", output.slice(output.lastIndexOf("\n") + 1)];
  return ["no error", ...(typeErrors ?? []).map(errorLine).sort(), ...(failedTests ?? []).map(testLine).sort()];
}

function factsOfFiles(files: readonly FileChange[]): string[] {
  return files
    .map(({ path, content }) => `${path} ${content ? `is ${content.mode} ${content.blob.slice(0, 12)}` : "is deleted"}`)
    .sort();
}

function factsOfVerdict({ checks, typeErrors, tests, findings }: Verdict): string[] {
  return [
    ...checks.map(({ name, outcome }) => `${name}: ${outcome}`),
    ...typeErrors.introduced.map(errorLine).sort(),
    ...tests.failed.map(testLine).sort(),
    ...findings.map(({ kind, file, line }) => `${kind} at ${file}:${line}`).sort(),
  ];
}

/** The first line that differs. Null on one side means that it has no more. */
export function firstDifference(
  recorded: readonly string[],
  replayed: readonly string[],
): { recorded: string | null; replayed: string | null } | null {
  for (let at = 0; at < Math.max(recorded.length, replayed.length); at++)
    if (recorded[at] !== replayed[at]) return { recorded: recorded[at] ?? null, replayed: replayed[at] ?? null };
  return null;
}
