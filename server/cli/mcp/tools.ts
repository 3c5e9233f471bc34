import type { CallToolResult, McpServer, ToolAnnotations } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Tool, ToolResult } from "../../agents/builtin/tools/contract";
import { grepSearch } from "../../agents/builtin/tools/grep";
import { readFile } from "../../agents/builtin/tools/reading";
import { runTests, runTypeCheck } from "../../agents/builtin/tools/running";
import { withoutSecrets } from "../../config/secrets";
import { messageOf, UserFacingError } from "../../core/base/errors";
import { describeWithBlindSpots } from "../../core/views/evidence";
import { CheckInput, CheckOutput, LookupInput, ReviewInput, RunInput, RunOutput, TaskInput } from "./schemas";
import type { Tasks } from "./tasks";
import type { CallContext, WorkingCopy } from "./working-copy";

const READS: ToolAnnotations = { readOnlyHint: true, idempotentHint: true, openWorldHint: false };
/** They change nothing of the caller's, but the first may download the project's packages. */
const CHECKS: ToolAnnotations = { ...READS, openWorldHint: true };
const STARTS: ToolAnnotations = {
  readOnlyHint: false,
  destructiveHint: false,
  idempotentHint: false,
  openWorldHint: true,
};

const MOST_LISTED = 200;

const ABOUT_EVIDENCE =
  "Once it has been gathered, `verdict.evidence` has the changed lines that no test runs, and the small faults that no test notices.";

export interface Backing {
  copy: WorkingCopy;
  tasks: Tasks;
  secrets: () => string[];
  stopped: AbortSignal;
}

interface Offer<Input extends z.ZodObject> {
  description: string;
  annotations: ToolAnnotations;
  inputSchema: Input;
  outputSchema: z.ZodObject;
}

/** Uses the agent's tool's own schemas, but refuses unknown input and returns only these fields. */
function schemasOf(
  { input, output }: Pick<Tool, "input" | "output">,
  ...fields: string[]
): Pick<Offer<z.ZodObject>, "inputSchema" | "outputSchema"> {
  const { shape } = output as z.ZodObject;
  return {
    inputSchema: (input as z.ZodObject).strict(),
    outputSchema: z.strictObject(Object.fromEntries(fields.map((field) => [field, shape[field]]))),
  };
}

function succeeded(result: ToolResult): ToolResult {
  if (result.error) throw new UserFacingError("usage", result.output);
  return result;
}

const dataOf = (result: ToolResult): Record<string, unknown> => succeeded(result).data as Record<string, unknown>;

/** A check that fails with nothing to list could not be made, or has failed as a whole. Its feedback says which. */
function findingsOf(result: ToolResult, list: "errors" | "failed"): object {
  const data = dataOf(result);
  const found = data[list] as unknown[];
  if (!data.passed && found.length === 0) throw new UserFacingError("environment", result.output);
  return { passed: data.passed, [list]: found.slice(0, MOST_LISTED) };
}

/** No tool answers a checkpoint, or waives one. */
export function offerTools(server: McpServer, { copy, tasks, secrets, stopped }: Backing): void {
  function offer<Input extends z.ZodObject>(
    name: string,
    config: Offer<Input>,
    run: (input: z.infer<Input>, call: CallContext) => Promise<object>,
  ): void {
    server.registerTool(name, config as Offer<z.ZodObject>, async (input, { mcpReq }): Promise<CallToolResult> => {
      const progressToken = mcpReq._meta?.progressToken;
      let progress = 0;
      // A first install can take longer than a client's time-out. Each progress message resets that time-out.
      const onProgress = (message: string): void => {
        if (progressToken === undefined) return;
        const params = { progressToken, progress: ++progress, message: withoutSecrets(message, secrets()) };
        mcpReq.notify({ method: "notifications/progress", params }).catch(() => undefined);
      };
      try {
        const signal = AbortSignal.any([mcpReq.signal, stopped]);
        const found = withoutSecrets(await run(input as z.infer<Input>, { signal, onProgress }), secrets());
        return { content: [{ type: "text", text: JSON.stringify(found) }], structuredContent: found };
      } catch (error) {
        return { content: [{ type: "text", text: withoutSecrets(messageOf(error), secrets()) }], isError: true };
      }
    });
  }

  offer(
    runTypeCheck.name,
    {
      description: `List the type errors of the working tree, everywhere or under a path (at most ${MOST_LISTED}). It is quick after the first call: use it after each edit.`,
      annotations: CHECKS,
      ...schemasOf(runTypeCheck, "passed", "errors"),
    },
    async (input, call) => findingsOf(await copy.probe(call, (context) => runTypeCheck.call(input, context)), "errors"),
  );
  offer(
    runTests.name,
    {
      description: "Run the working tree's tests: all of them, or those that are under a path or import it.",
      annotations: CHECKS,
      ...schemasOf(runTests, "passed", "failed"),
    },
    async (input, call) => findingsOf(await copy.probe(call, (context) => runTests.call(input, context)), "failed"),
  );
  offer(
    "check_changes",
    {
      description:
        "The whole verdict on a change: types, tests and the project's other checks, compared with a base, and findings such as a suppressed error or a skipped test. Call it before you say that you are done.",
      annotations: CHECKS,
      inputSchema: CheckInput,
      outputSchema: CheckOutput,
    },
    async (input, call) => {
      const { report, ...verdict } = await copy.judge(input, call);
      return report ? { ...verdict, evidenceNote: describeWithBlindSpots(report).join("\n") } : verdict;
    },
  );
  offer(
    readFile.name,
    { description: readFile.description, annotations: READS, ...schemasOf(readFile, "text") },
    async (input, call) => {
      return { text: succeeded(await readFile.call(input, await copy.forReading(call))).output };
    },
  );
  offer(
    grepSearch.name,
    { description: grepSearch.description, annotations: READS, ...schemasOf(grepSearch, "matches", "more") },
    async (input, call) => {
      const { matches, more } = dataOf(await grepSearch.call(input, await copy.forReading(call)));
      return { matches, more };
    },
  );
  offer(
    "create_task",
    {
      description:
        "Start Holdpoint's own agent on a task, from the last commit. Give one of accept, expect and refactor, or none for the agent to propose one. It returns at once and spends on a model. A person must approve the result.",
      annotations: STARTS,
      inputSchema: TaskInput,
      outputSchema: RunOutput,
    },
    (input) => tasks.create(input),
  );
  offer(
    "get_run",
    {
      description: `Where a run stands. At "waiting_approval" or "blocked" it needs a person: tell them. ${ABOUT_EVIDENCE}`,
      annotations: READS,
      inputSchema: RunInput,
      outputSchema: RunOutput,
    },
    ({ id }) => tasks.get(id),
  );
  offer(
    "submit_for_review",
    {
      description:
        'Send your finished work through the gate, and on to a person to approve. "waiting_approval" means that it needs them: tell them. If it has "failed", fix what `verdict` or `stop` says, and submit again. If it is still "queued" or "working", call get_review. Newer work replaces your open review. No file changes until a person approves.',
      annotations: { ...STARTS, idempotentHint: true },
      inputSchema: ReviewInput,
      outputSchema: RunOutput,
    },
    (input, call) => tasks.submit(input, call),
  );
  offer(
    "get_review",
    {
      description: `Where a review stands. If the reviewer requested changes, \`feedback\` has their note and their comments on lines: make the changes, then call submit_for_review again. It waits a while for checks that are running, but not for a person. ${ABOUT_EVIDENCE}`,
      annotations: READS,
      inputSchema: LookupInput,
      outputSchema: RunOutput,
    },
    ({ id }, call) => tasks.review(id, call),
  );
}
