import { once } from "node:events";
import { realpathSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { McpServerStdio, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import type { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import type { ToolResult } from "../builtin/tools/contract";
import { OWN_FOLDER } from "./paths";

const SOCKET = "tools.sock";
const MOST_CONNECTIONS = 16;
/** Every agent takes an MCP server as a command. This one only passes its streams on to the socket. */
const BRIDGE = `const s = require("node:net").connect(process.argv[1]); process.stdin.pipe(s).pipe(process.stdout); s.on("close", () => process.exit());`;

export interface OwnTool {
  name: string;
  description: string;
  input: z.ZodType;
  call(input: unknown): Promise<ToolResult>;
}

/** Each agent has its own way to join a server's name to a tool's. */
const OWN_NAME = /^((mcp__)?holdpoint_+\w+|\w+ \(holdpoint MCP Server\))$/;

export function isOwnTool({ kind, title, name, rawInput }: ToolCallUpdate): boolean {
  if (rawInput instanceof Object && "server" in rawInput && !("command" in rawInput))
    return rawInput.server === manifest.name;
  return (kind ?? "other") === "other" && [name, title].some((said) => OWN_NAME.test(said ?? ""));
}

/** Serves Holdpoint's tools to one agent, on a socket in the folder that it is shown. None can answer a checkpoint. */
export async function serveTools(
  folder: string,
  tools: readonly OwnTool[],
): Promise<{ server: McpServerStdio; close(): void }> {
  const offer = (): McpServer => {
    const server = new McpServer({ name: manifest.name, version: manifest.version });
    for (const tool of tools) {
      const config = { description: tool.description, inputSchema: tool.input as z.ZodObject };
      server.registerTool(tool.name, config, async (input) => {
        const { output, error } = await tool.call(input);
        return { content: [{ type: "text", text: output }], isError: error !== null };
      });
    }
    return server;
  };
  const sockets = new Set<Socket>();
  const listener = createServer((socket) => {
    sockets.add(socket);
    const serving = serveStdio(offer, { transport: new StdioServerTransport(socket, socket) });
    socket.on("error", () => socket.destroy());
    socket.once("close", () => {
      sockets.delete(socket);
      serving.close().catch(() => undefined);
    });
  });
  listener.maxConnections = MOST_CONNECTIONS;
  await once(listener.listen(join(folder, SOCKET)), "listening");
  const args = ["-e", BRIDGE, join(OWN_FOLDER, SOCKET)];
  return {
    server: { name: manifest.name, command: realpathSync(process.execPath), args, env: [] },
    close() {
      listener.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
