import { toolsFor } from "../agent/tools/catalog";
import type { Message } from "../run/conversation";
import { UserFacingError } from "../run/errors";
import { fold } from "../run/evolve";
import type { RunLog } from "../store/log";

export interface Prompt {
  model: string;
  system: string;
  messages: Message[];
  tools: { name: string; description: string | undefined; schema: string }[];
}

/** The latest request to the model at or before `seq`. A prompt is a function of the log, so none has to be stored. */
export async function promptOf(log: RunLog, runId: string, seq: number): Promise<Prompt> {
  const events = await log.read(runId, { limit: seq });
  const request = events.findLastIndex(({ event }) => event.type === "model.requested");
  const run = request < 0 ? null : fold(events.slice(0, request + 1));
  if (!run?.conversation) throw new UserFacingError("not_found", "The model had not been asked yet at this step.");
  const { model, system, messages } = run.conversation;
  const tools = toolsFor(run.phase).map(({ definition: { name, description, inputSchema } }) => {
    return { name, description, schema: JSON.stringify(inputSchema) };
  });
  return { model: model ?? "", system, messages, tools };
}
