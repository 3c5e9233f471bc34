import type { RunEvent } from "./events";
import { count, firstLine } from "./text";

/** One line for what the harness did about the agent, or null. */
export function narrateAgent(event: RunEvent): string | null {
  switch (event.type) {
    case "conversation.compacted":
      return `Compacted the conversation, keeping ${count(event.kept, "result")} whole`;
    case "mcp.listed":
      return firstLine([`The agent has ${count(event.tools.length, "MCP tool")}.`, ...event.problems].join(" "), 900);
    case "loop.noticed":
      return `Told the agent: ${firstLine(event.hint, 300)}`;
    case "summary.written":
      return `${event.model} wrote the summary`;
    case "summary.failed":
      return `The agent's own summary is kept. ${event.message}`;
    default:
      return null;
  }
}
