import { z } from "zod";
import { keepEnds } from "../../../core/base/text";
import { messageText, partText } from "../../../core/model/conversation";
import type { RunEvent } from "../../../core/run/events";
import { defineTool } from "./contract";

const MOST_RECALLED = 3;
const RECALLED_AROUND = 3;

/** What an event put before the model, each text under a heading of one line. */
export function recallable(event: RunEvent): string[] {
  switch (event.type) {
    case "tool.finished":
      return event.name === "recall" || event.inView ? [] : [`[${event.name} ${event.target}]\n${event.output}`];
    case "context.retrieved":
      return event.files.map(({ path, text }) => `[file ${path}]\n${text}`);
    case "gate.finished":
      return [`[the checks]\n${event.feedback}`];
    case "model.replied":
      return [
        `[you]\n${event.parts
          .filter((part) => part.type !== "tool-call" || part.name !== "recall")
          .map(partText)
          .join("\n")}`,
      ];
    case "conversation.opened":
      return (event.earlier?.messages ?? []).map((message) => `[the earlier run]\n${messageText(message)}`);
    default:
      return [];
  }
}

export const recall = defineTool({
  name: "recall",
  description: "Search the earlier part of this conversation, once a summary has replaced it.",
  effect: "none",
  phases: ["plan", "edit"],
  input: z.object({ query: z.string().trim().min(1) }),
  output: z.object({ text: z.string() }),
  errors: [],
  async run({ query }, { earlierTexts, mostOutput }) {
    const terms = query.toLowerCase().split(/\s+/);
    const found = [...new Set((await earlierTexts()).reverse())]
      .filter((text) => terms.every((term) => text.toLowerCase().includes(term)))
      .slice(0, MOST_RECALLED)
      .reverse();
    const most = Math.floor(mostOutput / 2 / found.length);
    const text = found.map((result) => (result.length > most ? passages(result, terms, most) : result)).join("\n\n");
    return {
      text: text || "No earlier result holds all of those words. Try fewer, or search the files with grep_search.",
    };
  },
  present: ({ text }) => ({ output: text }),
});

/** Of a long result, its heading and the lines around those that hold most of the terms. */
function passages(result: string, terms: readonly string[], most: number): string {
  const lines = result.split("\n");
  const hits = lines.map((line, at) =>
    at === 0 ? 0 : terms.filter((term) => line.toLowerCase().includes(term)).length,
  );
  const best = hits.reduce((a, b) => Math.max(a, b));
  const isNear = (at: number): boolean =>
    at === 0 || hits.slice(Math.max(0, at - RECALLED_AROUND), at + RECALLED_AROUND + 1).includes(best);
  return keepEnds(lines.flatMap((line, at) => (isNear(at) ? [line] : isNear(at - 1) ? ["…"] : [])).join("\n"), most);
}
