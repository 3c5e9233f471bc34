import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { ProviderClient } from "../provider-client";
import { Dialect } from "./dialect";
import { completed, markingTheEnd } from "./reply";
import { chatPrompt } from "./request";

/** For servers of OpenAI's chat completions. Any may stand behind a gateway, so none is known by its address. */
export function compatibleClient(
  id: string,
  settings: { baseURL: string; apiKey: string | undefined; fetch: typeof fetch },
): ProviderClient {
  const dialect = new Dialect(id);
  const model = createOpenAICompatible({
    ...settings,
    name: "compatible",
    includeUsage: true,
    fetch: markingTheEnd(settings.fetch),
    transformRequestBody: (body) => dialect.translate(body),
  })(id);
  return {
    async stream(call) {
      const { stream } = await model.doStream({ ...call, prompt: chatPrompt(call.prompt), includeRawChunks: true });
      return completed(stream, call.maxOutputTokens);
    },
    callId: () => dialect.callId(),
    learnFrom: (error) => dialect.learnFrom(error),
  };
}
