import { join } from "node:path";

const node = (script, ...args) => ({ command: process.execPath, args: [join(import.meta.dirname, script), ...args] });

/** The protocol's own reference server. */
export const EVERYTHING = node(
  "../registry/node_modules/@modelcontextprotocol/server-everything/dist/index.js",
  "stdio",
);
export const UNRULY = node("../mcp/unruly-server.mjs");

export function saveMcp(app, settings) {
  return app.api.projects.saveMcp.mutate({ projectId: app.project.id, text: JSON.stringify(settings) });
}
