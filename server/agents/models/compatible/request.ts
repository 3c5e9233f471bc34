import type { LanguageModelV3Message, LanguageModelV3Prompt } from "@ai-sdk/provider";
import { z } from "zod";

/** What is kept with a reply's part: the field that its reasoning came in, OpenRouter's record of it, and Gemini's signature. */
const Kept = z.object({
  field: z.enum(["reasoning", "reasoning_content"]).optional(),
  details: z.array(z.json()).optional(),
  thoughtSignature: z.string().optional(),
});
export type Kept = z.infer<typeof Kept>;

export function chatPrompt(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  return prompt.map((message) => {
    if (message.role === "assistant") return asItCame(message);
    if (message.role !== "user") return message;
    // A server for text alone takes no list of parts.
    const texts = message.content.flatMap((part) => (part.type === "text" ? [part.text] : []));
    const images = message.content.filter(({ type }) => type !== "text");
    return { role: "user", content: [{ type: "text", text: texts.join("\n\n") }, ...images] };
  });
}

/** The SDK would send all reasoning as `reasoning_content`, which DeepSeek needs and Groq and Cerebras refuse. */
function asItCame({ content }: Extract<LanguageModelV3Message, { role: "assistant" }>): LanguageModelV3Message {
  const fields: Record<string, z.infer<ReturnType<typeof z.json>>> = {};
  const rest: typeof content = [];
  for (const part of content) {
    const { field, details, thoughtSignature } = Kept.safeParse(part.providerOptions?.compatible).data ?? {};
    // The SDK stores the signature under the provider's name, and looks for it only under Google's.
    if (part.type !== "reasoning") rest.push({ ...part, providerOptions: { google: { thoughtSignature } } });
    else if (details) fields.reasoning_details = details;
    else if (field) fields[field] = part.text;
  }
  return { role: "assistant", content: rest, providerOptions: { openaiCompatible: fields } };
}
