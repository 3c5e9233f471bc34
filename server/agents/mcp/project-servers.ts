import type { CallToolResult } from "@modelcontextprotocol/client";
import { messageOf, UserFacingError } from "../../core/base/errors";
import { MCP_CHECK_PREFIX, toolLabel, type McpCheck, type McpTool } from "../../core/model/mcp";
import type { OutsideCheck } from "../../gate/checks/outside";
import type { Project } from "../../store/projects";
import { describeTools, textOf } from "../builtin/tools/mcp";
import type { McpConnection } from "./connect";
import type { McpConnections } from "./connections";

/** As long as one of the agent's commands. */
const CALL_TIMEOUT_S = 600;
const LIST_TIMEOUT_MS = 30_000;

/** A project's MCP servers, as one run uses them. */
export class ProjectServers {
  constructor(
    private readonly connections: McpConnections,
    /** The loop keeps it up to date, so that a server that is turned off gets no further call. */
    public project: Project,
    private readonly owner: string,
  ) {}

  async list(signal?: AbortSignal): Promise<{ tools: McpTool[]; problems: string[] }> {
    const names = Object.entries(this.project.settings.mcpServers).flatMap(([name, { disabled }]) =>
      disabled ? [] : name,
    );
    const lists = await Promise.all(
      names.map(async (name) => {
        try {
          const { tools } = await this.use(name, signal, ({ client }) =>
            client.listTools(undefined, { signal, timeout: LIST_TIMEOUT_MS }),
          );
          return await describeTools(name, tools);
        } catch (error) {
          signal?.throwIfAborted();
          return { tools: [], problems: [messageOf(error)] };
        }
      }),
    );
    return { tools: lists.flatMap(({ tools }) => tools), problems: lists.flatMap(({ problems }) => problems) };
  }

  /** Throws a sentence if the server gives no result. */
  readonly call = (
    { server, tool }: Pick<McpTool, "server" | "tool">,
    input: Record<string, unknown>,
    signal: AbortSignal | undefined,
  ): Promise<CallToolResult> => {
    const timeout = 1000 * (this.project.settings.mcpServers[server]?.timeoutSeconds ?? CALL_TIMEOUT_S);
    return this.use(server, signal, ({ client }) =>
      client.callTool({ name: tool, arguments: input }, { signal, timeout }),
    );
  };

  get checks(): OutsideCheck[] {
    return Object.entries(this.project.settings.mcpChecks).map(([name, check]) => ({
      name: MCP_CHECK_PREFIX + name,
      run: async ({ workspace, snapshot: { base, tree }, signal }) => {
        const input = withValues(check.arguments, { workspace: workspace.root, base, tree });
        const result = await this.call(check, input, signal).catch((error: unknown) => {
          signal?.throwIfAborted();
          // A check with no result is not a pass, and the agent can't fix it, so the run is blocked.
          throw new UserFacingError("environment", `The check ${name} could not be made. ${messageOf(error)}`);
        });
        const denies = (result.structuredContent as { passed?: unknown } | undefined)?.passed === false;
        return { passed: !result.isError && !denies, what: toolLabel(check), output: textOf(result) };
      },
    }));
  }

  private async use<T>(
    name: string,
    signal: AbortSignal | undefined,
    work: (connection: McpConnection) => Promise<T>,
  ): Promise<T> {
    const { location: repository, settings } = this.project;
    const server = settings.mcpServers[name];
    try {
      if (!server || server.disabled) throw new Error("it is turned off in the project's Settings");
      return await this.connections.use({ owner: this.owner, repository, server }, signal, work);
    } catch (error) {
      throw new Error(`The MCP server ${name} failed: ${messageOf(error).replace(/\.$/, "")}.`, { cause: error });
    }
  }
}

function withValues(given: McpCheck["arguments"] = {}, values: Record<string, string>): Record<string, unknown> {
  return JSON.parse(JSON.stringify(given), (_key, value: unknown) =>
    typeof value === "string"
      ? value.replace(/\$\{(workspace|base|tree)\}/g, (whole, name: string) => values[name] ?? whole)
      : value,
  ) as Record<string, unknown>;
}
