import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import { z } from "zod";
import { keepEnds, listSome } from "../../../core/base/text";
import type { Side } from "../../../core/model/conflict";
import type { EventOf, RunEvent } from "../../../core/run/events";
import type { Gate } from "../../../gate/gate";
import type { PageViewer } from "../../../preview/pictures/viewer";
import type { Conversion } from "../../../repository/forms/conversion";
import { FileError, type FileErrorCode } from "../../../workspace/files";
import type { Snapshot, Workspace } from "../../../workspace/workspace";
import { callShape } from "../../models/call-shape";
import { namesakes, type Places } from "./places";

/** All that a tool needs which only reads files. */
export interface FileContext extends Places {
  /** In characters. It is smaller for a model with a small context. */
  mostOutput: number;
  /** Whether the conversation holds this text of a file already. */
  isInView: (path: string, text: string) => boolean;
  /** An answer cites lines. An edit must copy them exactly, so there the numbers would be in the way. */
  numbersLines?: boolean;
  /** Turns a file's bytes into UTF-8, if its attributes name another encoding. */
  decode?: (path: string, bytes: Buffer) => Promise<Buffer>;
  signal: AbortSignal;
}

/** For one that runs the project's checks. */
export interface CheckContext extends FileContext {
  gate: Gate;
  /** Holds the present files. */
  workspace: Workspace;
  /** It takes git to make one, so file tools do without. */
  snapshot: () => Promise<Snapshot>;
  /** Whether what fails on the base counts too. */
  absolute?: boolean;
  /** The agent has no change yet, so a check can only tell of the base. */
  isUnchanged?: boolean;
  onProgress: (text: string) => void;
}

export interface ToolContext extends CheckContext {
  /** What is left of the run's time. */
  mostMs: number;
  isProtected: (path: string) => boolean;
  /** The events that give an open conflict to one side, or null if there is none at this path. */
  chooseSide: (path: string, side: Side) => RunEvent[] | null;
  /** Those of a pull request that the agent has been given, in the order of their numbers. */
  remarkIds: readonly string[];
  /** By the attributes that the change's present files give a path. */
  conversionFor: (path: string) => Promise<Conversion>;
  /** All that the model has been shown in this run, oldest first. */
  earlierTexts: () => Promise<string[]>;
  viewer: PageViewer;
  /** Why the model can't be sent a picture now, as a clause, or null. */
  whyNoPicture: () => Promise<string | null>;
}

/** An expected failure. Its message tells the model what to try next. */
export class ToolFailure<Code extends string = string> {
  constructor(
    readonly code: Code,
    readonly message: string,
  ) {}
}

export function fail<Code extends string>(code: Code, message: string): ToolFailure<Code> {
  return new ToolFailure(code, message);
}

/** What a call gave: text for the model, and what the log and the page need besides. */
export interface ToolResult extends Pick<
  EventOf<"tool.finished">,
  "error" | "output" | "typeErrors" | "failedTests" | "inView" | "picture"
> {
  /** The files that the call wrote, or "unknown" if it ran code that may have written any. */
  wrote?: readonly string[] | "unknown";
  /** What the one file that it wrote held before. */
  replaced?: Buffer;
  /** Recorded with the result. */
  events?: RunEvent[];
  blobs?: Uint8Array[];
  /** What it found, in the shape of its contract's output. */
  data?: unknown;
}

interface Contract<Input, Output, Code extends string, Context> {
  name: string;
  /** For the model: what it does and when to use it. */
  description: string;
  /**
   * A tool with no effect only reads. A local one may change the workspace, and a global one anything outside the
   * sandbox. One that ends the turn does nothing else.
   */
  effect: "none" | "local" | "global" | "ends_turn";
  phases: readonly ("plan" | "edit")[];
  /** It runs the project's code, and so needs the packages that the manifests name. */
  needsPackages?: boolean;
  /** It is over at once, so its start is not worth an event. */
  instant?: boolean;
  input: z.ZodType<Input>;
  /** What the model is shown, if `input` only enforces it. */
  inputSchema?: Record<string, unknown>;
  output: z.ZodType<Output>;
  /** Beside these, any tool can fail with `invalid_input`. */
  errors: readonly Code[];
  run(
    input: Input,
    context: Context,
  ): Promise<Output | ToolFailure<NoInfer<Code>>> | Output | ToolFailure<NoInfer<Code>>;
  present(output: Output): Omit<ToolResult, "error">;
}

export interface Tool<Context = ToolContext> extends Omit<
  Contract<unknown, unknown, string, Context>,
  "run" | "present"
> {
  definition: LanguageModelV3FunctionTool;
  /** Validates, runs and truncates. `input` is undefined when the model's arguments were not JSON. */
  call: (input: unknown, context: Context) => Promise<ToolResult>;
  /** The result that a call with this input would get for being invalid, or null. */
  objection(input: unknown): ToolResult | null;
}

export const PATH_ERRORS = [
  "outside_workspace",
  "forbidden_path",
  "not_found",
  "not_a_file",
  "too_large",
  "wrong_name",
] as const satisfies FileErrorCode[];

export function failedResult(code: string, message: string): ToolResult {
  return { error: code, output: `${code}: ${message}` };
}

export function defineTool<Input, Output, const Code extends string, Context extends FileContext = ToolContext>(
  contract: Contract<Input, Output, Code, Context>,
): Tool<Context> {
  const { name, description, input, output } = contract;
  const inputSchema = {
    ...(contract.inputSchema ?? z.toJSONSchema(input, { io: "input", target: "draft-7" })),
  } as Record<string, unknown>;
  delete inputSchema.$schema;
  // Strict mode would make every optional argument required.
  const definition = { type: "function", name, description, inputSchema, strict: false } as const;
  const invalid = (faults: string): ToolResult =>
    failedResult("invalid_input", `${faults} Call ${name} with ${callShape(definition).required}`);

  function parse(given: unknown): { value: Input } | ToolResult {
    if (given === undefined) return invalid("The arguments are not valid JSON.");
    const parsed = input.safeParse(given, { reportInput: true });
    return parsed.success ? { value: parsed.data } : invalid(parsed.error.issues.map(describeIssue).join(" "));
  }

  async function attempt(given: unknown, context: Context): Promise<ToolResult> {
    const parsed = parse(given);
    if (!("value" in parsed)) return parsed;
    try {
      const outcome = await contract.run(parsed.value, context);
      if (outcome instanceof ToolFailure) return failedResult(outcome.code, outcome.message);
      const data = output.parse(outcome);
      return { ...contract.present(data), data, error: null };
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      return failedResult(
        error.code,
        (error.code === "not_found" && (await didYouMean(given, context))) || error.message,
      );
    }
  }

  return {
    ...contract,
    definition,
    async call(given, context) {
      const result = await attempt(given, context);
      return { ...result, output: keepEnds(result.output, context.mostOutput) };
    },
    objection(given) {
      const parsed = parse(given);
      return "value" in parsed ? null : parsed;
    },
  };
}

async function didYouMean(given: unknown, context: FileContext): Promise<string | null> {
  const path = z.object({ path: z.string() }).safeParse(given).data?.path ?? "";
  const found = await namesakes(context, path);
  return found.length > 0 ? `${path} does not exist. Did you mean ${listSome(found, 3)}?` : null;
}

function describeIssue({ path, input, message }: z.core.$ZodIssue): string {
  const argument = path.length > 0 ? `"${path.join(".")}"` : "The arguments";
  return input === undefined ? `You left out ${argument}.` : `${argument}: ${message.replace(/\.$/, "")}.`;
}

/** For arguments that a model may leave out, or send as null. */
export function optional<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return z.preprocess((value) => value ?? undefined, schema.optional()).optional();
}
