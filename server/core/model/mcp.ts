import { z } from "zod";

const Name = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,39}$/, "Use a name of up to 40 letters, digits, dots, dashes and underscores.");
const Texts = z.record(z.string(), z.string());

/** One entry of `mcpServers`, as other clients write it. */
export const McpServer = z
  .strictObject({
    type: z.enum(["stdio", "http", "streamable-http"], 'Only "stdio" and "http" (streamable) are spoken.').optional(),
    command: z.string().trim().min(1).optional(),
    args: z.array(z.string()).optional(),
    env: Texts.optional(),
    cwd: z.string().optional(),
    url: z.string().trim().min(1).optional(),
    headers: Texts.optional(),
    disabled: z.boolean().optional(),
    timeoutSeconds: z.number().positive().max(3600).optional(),
  })
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), 'Give either "command" or "url".');
export type McpServer = z.infer<typeof McpServer>;

/** A tool that the gate calls, as a further check. */
export const McpCheck = z.strictObject({
  server: Name,
  tool: z.string().min(1),
  arguments: z.record(z.string(), z.json()).optional(),
});
export type McpCheck = z.infer<typeof McpCheck>;

export const McpSettings = z.strictObject({
  mcpServers: z.record(Name, McpServer).default({}),
  mcpChecks: z.record(Name, McpCheck).default({}),
});
export type McpSettings = z.infer<typeof McpSettings>;

/** Starts the name of such a check in a verdict. */
export const MCP_CHECK_PREFIX = "mcp:";

/** A server's tool, as the model is told of it. */
export const McpTool = z.object({
  /** What the model calls it. */
  name: z.string(),
  server: z.string(),
  /** What the server calls it. */
  tool: z.string(),
  description: z.string(),
  inputSchema: z.record(z.string(), z.json()),
});
export type McpTool = z.infer<typeof McpTool>;

/** How people, and the list of allowed tools, name one. A server's name has no slash. */
export function toolLabel({ server, tool }: Pick<McpTool, "server" | "tool">): string {
  return `${server}/${tool}`;
}
