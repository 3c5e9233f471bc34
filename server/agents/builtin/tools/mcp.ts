import { hash } from "node:crypto";
import type { CallToolResult, Tool as ListedTool } from "@modelcontextprotocol/client";
import { z } from "zod";
import { messageOf } from "../../../core/base/errors";
import { count, firstLine, listSome } from "../../../core/base/text";
import { McpTool, toolLabel } from "../../../core/model/mcp";
import { defineTool, fail, type Tool } from "./contract";

// Every request pays for each tool's description and schema.
const MOST = { tools: 100, description: 2000, schema: 20_000 };
/** OpenAI and Google take no longer name. */
const LONGEST_NAME = 64;

export type CallServer = (
  tool: McpTool,
  input: Record<string, unknown>,
  signal: AbortSignal,
) => Promise<CallToolResult>;

function nameFor(server: string, tool: string): string {
  const plain = `mcp__${server}__${tool}`;
  if (/^[\w-]+$/.test(plain) && plain.length <= LONGEST_NAME && !`${server}_`.includes("__")) return plain;
  // Two that would be spelled alike are told apart by their digests.
  const digest = hash("sha256", toolLabel({ server, tool })).slice(0, 8);
  return `${plain.replace(/[^\w-]/g, "_").slice(0, LONGEST_NAME - digest.length - 1)}_${digest}`;
}

/** Throws if the schema is none. Each gets an engine of its own, since two may have the same `$id`. */
async function validatorFor(schema: McpTool["inputSchema"]): Promise<(input: unknown) => string | undefined> {
  const { AjvJsonSchemaValidator } = await import("@modelcontextprotocol/client/validators/ajv");
  const validate = new AjvJsonSchemaValidator().getValidator(schema);
  return (input) => validate(input).errorMessage;
}

/** Those of a server's tools that a model can be offered, and why the others can't. */
export async function describeTools(
  server: string,
  listed: readonly ListedTool[],
): Promise<{ tools: McpTool[]; problems: string[] }> {
  const unique = [...new Map(listed.map((tool) => [tool.name, tool])).values()];
  const tools: McpTool[] = [];
  const unfit: string[] = [];
  for (const { name, description = "", inputSchema } of unique.slice(0, MOST.tools)) {
    const { data: tool } = McpTool.safeParse({
      name: nameFor(server, name),
      server,
      tool: name,
      inputSchema,
      description: description.slice(0, MOST.description),
    });
    const isSmall = tool && JSON.stringify(inputSchema).length <= MOST.schema;
    if (isSmall && (await validatorFor(tool.inputSchema).catch(() => null))) tools.push(tool);
    else unfit.push(firstLine(name));
  }
  const problems = [
    unfit.length > 0 && `The MCP server ${server} has no usable schema for ${listSome(unfit)}, so that is left out.`,
    unique.length > MOST.tools &&
      `Only the first ${count(MOST.tools, "tool")} of the MCP server ${server} are offered.`,
  ];
  return { tools, problems: problems.filter((problem) => problem !== false) };
}

export function textOf({ content, structuredContent }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource_link") return `[A link to ${part.uri}]`;
    return part.type === "resource" && "text" in part.resource ? part.resource.text : `[Left out: ${part.type} data]`;
  });
  return parts.join("\n") || (structuredContent === undefined ? "[No output]" : JSON.stringify(structuredContent));
}

export function mcpDefinition({ name, description, inputSchema }: McpTool): Tool["definition"] {
  const schema = Object.fromEntries(Object.entries(inputSchema).filter(([key]) => key !== "$schema"));
  return { type: "function", name, description, inputSchema: { properties: {}, ...schema }, strict: false };
}

/** A server's tool under the same contract as Holdpoint's own. */
export async function mcpTool(tool: McpTool, call: CallServer): Promise<Tool> {
  const faultIn = await validatorFor(tool.inputSchema);
  return defineTool({
    name: tool.name,
    description: tool.description,
    effect: "global",
    phases: ["plan", "edit"],
    input: z.record(z.string(), z.unknown()).superRefine((input, context) => {
      const message = faultIn(input);
      if (message) context.addIssue({ code: "custom", message, input });
    }),
    inputSchema: tool.inputSchema,
    output: z.string(),
    errors: ["declined", "tool_failed", "server_failed"],
    async run(input, { signal }) {
      try {
        const result = await call(tool, input, signal);
        return result.isError ? fail("tool_failed", textOf(result)) : textOf(result);
      } catch (error) {
        signal.throwIfAborted();
        return fail("server_failed", `${messageOf(error)} Try once more, or go on without it.`);
      }
    },
    present: (output) => ({ output }),
  });
}
