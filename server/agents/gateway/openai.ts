import { chatCompletions } from "./chat-completions";
import type { Protocol } from "./protocol";
import { responses } from "./responses";

/** OpenAI serves both of its APIs, and so do many compatible servers. */
export const openai: Protocol = {
  endpoint(path, _query, model) {
    if (path === "/v1/responses") return responses(model);
    return path === "/v1/chat/completions" ? chatCompletions(model) : undefined;
  },
  // With this one, Codex says that its tools are among the input's items.
  headers: ["x-openai-internal-codex-responses-lite"],
  errorBody: (status, message) => ({
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code: null },
  }),
};
