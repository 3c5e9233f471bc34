import { z } from "zod";

const Request = z.object({
  tools: z.array(z.looseObject({ function: z.looseObject({ name: z.string() }) })).default([]),
  tool_choice: z.unknown().optional(),
  messages: z.array(
    z.object({
      role: z.string(),
      content: z.union([z.string(), z.array(z.object({ text: z.string() }))]).nullish(),
      tool_calls: z.array(z.object({ function: z.object({ name: z.string(), arguments: z.string() }) })).default([]),
    }),
  ),
});

const parse = (body: string): z.infer<typeof Request> => Request.parse(JSON.parse(body));

/** What a model reads of a request: the tools' schemas, then each message. */
export function partsOf(body: string): string[] {
  const { tools, messages } = parse(body);
  const texts = messages.map(({ content, tool_calls: calls }) => [
    ...(typeof content === "string" ? [content] : (content ?? []).map(({ text }) => text)),
    ...calls.map((call) => call.function.name + call.function.arguments),
  ]);
  return [JSON.stringify(tools), ...texts.map((parts) => parts.join("\n"))];
}

/** A request for a summary or a commit message allows none. */
export function allowsCalls(body: string): boolean {
  const { tools, tool_choice: choice } = parse(body);
  return tools.length > 0 && choice !== "none";
}

/** Whether the plan is made, and how many calls this phase has had. The phases may be one conversation or two. */
export function progressOf(body: string): { planned: boolean; step: number } {
  const { tools, messages } = parse(body);
  const calls = messages.flatMap(({ tool_calls: made }) => made.map((call) => call.function.name));
  const planned = calls.includes("submit_plan") || !tools.some((tool) => tool.function.name === "submit_plan");
  return { planned, step: calls.length - calls.lastIndexOf("submit_plan") - 1 };
}
