import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import pLimit from "p-limit";
import { z } from "zod";
import { AGENT_ROOT } from "../../../agents/acp/paths";
import type { OwnTool } from "../../../agents/acp/tool-server";
import { askHuman, submitPlan, submitPlanWithDone } from "../../../agents/builtin/tools/concluding";
import {
  failedResult,
  optional,
  type CheckContext,
  type Tool,
  type ToolContext,
  type ToolResult,
} from "../../../agents/builtin/tools/contract";
import { replyToComment } from "../../../agents/builtin/tools/reply";
import { runTests, runTypeCheck } from "../../../agents/builtin/tools/running";
import { settleConflict } from "../../../agents/builtin/tools/settle-conflict";
import type { Subject } from "../../../core/model/checkpoint";
import { Side } from "../../../core/model/conflict";
import { callTarget } from "../../../core/model/conversation";
import { chooseSide } from "../../../core/run/settling";
import type { AcpRun } from "../../../core/run/state";
import { awakeNow } from "../../../system/awake-clock";
import { FileError } from "../../../workspace/files";
import { Session } from "../../session";
import { requestedPackages, unapprovedPackages } from "../dependencies";
import type { LiveChange } from "./live-change";
import type { Sequel, TurnLog } from "./turn-log";

const MOST_OUTPUT = 20_000;
const ASKED: ToolResult = { error: null, output: "A person is asked about the packages. Their answer follows." };

const PackageRequest = z.object({
  packages: z.array(z.string().trim().min(1)).min(1),
  dev: optional(z.boolean()),
  remove: optional(z.boolean()),
  folder: optional(z.string()),
});

/** The agent knows the repository by its path in the sandbox. */
function fromRoot(given: unknown): unknown {
  const relative = (value: unknown): unknown =>
    typeof value === "string" && `${value}/`.startsWith(`${AGENT_ROOT}/`)
      ? posix.relative(AGENT_ROOT, value) || "."
      : value;
  return JSON.parse(JSON.stringify(given ?? {}), (name, value: unknown) =>
    /^(path|folder|\d+)$/.test(name) ? relative(value) : value,
  );
}

export const askAbout =
  (subject: Subject): Sequel =>
  () => [{ type: "checkpoint.opened", subject }];

/** The tools that Holdpoint adds to an agent's own. */
export class OwnTools {
  private readonly oneAtATime = pLimit(1);
  private readonly closed = new AbortController();
  /** A check resets files and has the host read them, so it runs in a workspace that the agent can't reach. */
  private readonly checking: Session;

  constructor(
    private readonly log: TurnLog,
    private readonly change: LiveChange,
  ) {
    const { app, clone, journal, signal, services } = log.session;
    this.checking = new Session(app, clone, journal, AbortSignal.any([signal, this.closed.signal]), services);
  }

  get isBusy(): boolean {
    return this.oneAtATime.activeCount > 0;
  }

  /** The list stays the same within a conversation, since a change of tools would cost the provider's cache. */
  list({ task, pull }: AcpRun): OwnTool[] {
    const planning = task.doneBy === "agent" ? submitPlanWithDone : submitPlan;
    const offered: [Omit<OwnTool, "call">, (input: unknown, run: AcpRun) => Promise<ToolResult>][] = [
      [runTypeCheck, (input, run) => this.check(runTypeCheck, input, run)],
      [runTests, (input, run) => this.check(runTests, input, run)],
      [
        {
          name: "request_packages",
          description:
            "Ask a person to install packages, given as NAME or NAME@VERSION, or to remove them. folder is that of the package.json, if not the root's.",
          input: PackageRequest,
        },
        (input, run) => this.requestPackages(PackageRequest.parse(input), run),
      ],
      [askHuman, (input) => this.ask(input)],
      [
        { ...planning, description: planning.description.replace("End planning.", "Record your plan.") },
        (input, run) => this.plan(planning, input, run),
      ],
      [settleConflict, (input, run) => this.settle(input, run)],
    ];
    const remarkIds = pull?.round?.remarks;
    if (remarkIds) offered.push([replyToComment, (input) => replyToComment.call(input, withNoFiles({ remarkIds }))]);
    return offered.map(([{ name, description, input }, make]) => ({
      ...{ name, description, input },
      call: (given) => this.oneAtATime(() => this.call(name, fromRoot(given), make)),
    }));
  }

  async close(): Promise<void> {
    this.closed.abort();
    await this.oneAtATime(() => this.checking.close());
  }

  private async call(
    name: string,
    given: unknown,
    make: (input: unknown, run: AcpRun) => Promise<ToolResult>,
  ): Promise<ToolResult> {
    const { log } = this;
    if (log.ending ?? log.due) return failedResult("not_run", "An earlier call has ended this turn.");
    const input = JSON.stringify(given);
    const call = {
      callId: randomUUID(),
      name,
      target: PackageRequest.safeParse(given).data?.packages.join(" ") ?? callTarget({ input }),
    };
    const began = awakeNow();
    let result: ToolResult;
    try {
      const run = await this.change.read();
      log.add([{ type: "tool.started", ...call }]);
      result = await make(given, run);
    } catch (error) {
      if (!(error instanceof FileError)) {
        log.fail(error);
        log.add([{ type: "tool.stopped", ...call }]);
        return failedResult("not_run", "Holdpoint has ended this turn.");
      }
      result = failedResult(error.code, error.message);
    }
    const { error, output, typeErrors, failedTests, events = [] } = result;
    const durationMs = Math.round(awakeNow() - began);
    log.add([{ type: "tool.finished", ...call, input, durationMs, error, output, typeErrors, failedTests }, ...events]);
    return result;
  }

  private async check(tool: Tool<CheckContext>, input: unknown, run: AcpRun): Promise<ToolResult> {
    const { checking } = this;
    const unapproved = run.phase === "plan" ? null : await unapprovedPackages(checking, run);
    if (unapproved) return this.askAboutPackages(unapproved);
    const workspace = await checking.workspaceFor(run);
    const { base } = await checking.snapshot(run);
    return tool.call(input, {
      gate: checking.app.gate,
      workspace,
      files: workspace.files,
      snapshot: () => checking.snapshot(run),
      paths: async () => (await checking.filesOf(base)).pathsWith(run.change.files),
      isUnchanged: run.change.files.length === 0,
      isInView: () => false,
      mostOutput: MOST_OUTPUT,
      signal: checking.signal,
      onProgress: checking.announce,
    });
  }

  private async requestPackages(
    { packages: specs, dev = false, remove, folder = "." }: z.infer<typeof PackageRequest>,
    run: AcpRun,
  ): Promise<ToolResult> {
    if (run.phase === "plan") return failedResult("refused", "Nothing can be installed now. Name it in your plan.");
    const wanted = { kind: "dependency", action: remove ? "remove" : "add", specs, dev, folder } as const;
    const asked =
      (await unapprovedPackages(this.checking, run)) ??
      (await requestedPackages(this.checking, run, { callId: randomUUID() }, wanted));
    return "kind" in asked ? this.askAboutPackages(asked) : asked;
  }

  private askAboutPackages(subject: Subject): ToolResult {
    this.log.due = askAbout(subject);
    return ASKED;
  }

  private async ask(input: unknown): Promise<ToolResult> {
    const { events, ...result } = await askHuman.call(input, withNoFiles());
    if (events) this.log.due = () => events;
    return result;
  }

  private plan(tool: Tool, input: unknown, { phase, work }: AcpRun): Promise<ToolResult> {
    // Otherwise it could answer a red gate with an easier criterion.
    const isOpen = phase === "plan" || (!work.plan && work.results.length === 0);
    if (isOpen) return tool.call(input, withNoFiles());
    return Promise.resolve(
      failedResult("not_now", "Planning is over. Make the change, even where it departs from the plan."),
    );
  }

  /** Only the log can change sides, so the workspace must be loaded again, and the agent with it. */
  private async settle(input: unknown, run: AcpRun): Promise<ToolResult> {
    const context = withNoFiles({ chooseSide: (path, side) => chooseSide(run, path, side) });
    const { events, ...result } = await settleConflict.call(input, context);
    const { path, keep } = z.object({ path: z.string(), keep: Side }).parse(input);
    if (events) this.log.due = (last) => chooseSide(last, posix.normalize(path), keep) ?? [];
    return result;
  }
}

/** For the tools that look at nothing but their arguments. */
function withNoFiles(more: Partial<ToolContext> = {}): ToolContext {
  return { mostOutput: MOST_OUTPUT, ...more } as ToolContext;
}
