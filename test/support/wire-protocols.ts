// Each provider's streaming protocol, frame by frame. A reply is `{ text, calls: [{ id, name, input }], usage }`.

const json = (input) => (typeof input === "string" ? input : JSON.stringify(input));

/** Arguments arrive in pieces, as they do from a real model. */
function halves(text) {
  const middle = Math.ceil(text.length / 2);
  return [text.slice(0, middle), text.slice(middle)];
}

function compatible({ text, calls, usage, truncated }) {
  const chunk = (delta, finish_reason = null) => ({
    id: "chat-1",
    object: "chat.completion.chunk",
    choices: [{ index: 0, delta, finish_reason }],
  });
  return [
    chunk({ role: "assistant" }),
    ...(text ? halves(text).map((content) => chunk({ content })) : []),
    ...calls.flatMap(({ id, name, input }, index) => [
      chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
      ...halves(json(input)).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
    chunk({}, truncated ? "length" : calls.length > 0 ? "tool_calls" : "stop"),
    {
      id: "chat-1",
      choices: [],
      usage: usage && {
        prompt_tokens: usage.input,
        completion_tokens: usage.output,
        prompt_tokens_details: { cached_tokens: usage.cached },
        completion_tokens_details: { reasoning_tokens: usage.reasoning },
      },
    },
    "[DONE]",
  ];
}

function anthropic({ text, calls, usage }) {
  const blocks = [
    [
      { type: "thinking", thinking: "" },
      [
        { type: "thinking_delta", thinking: "Let me see." },
        { type: "signature_delta", signature: "signed-thought" },
      ],
    ],
    ...(text ? [[{ type: "text", text: "" }, halves(text).map((piece) => ({ type: "text_delta", text: piece }))]] : []),
    ...calls.map(({ id, name, input }) => [
      { type: "tool_use", id, name, input: {} },
      halves(json(input)).map((partial_json) => ({ type: "input_json_delta", partial_json })),
    ]),
  ];
  // Anthropic alone leaves cached tokens out of its input count.
  const counted = {
    input_tokens: usage.input - usage.cached,
    cache_read_input_tokens: usage.cached,
    cache_creation_input_tokens: 0,
  };
  return [
    {
      type: "message_start",
      message: {
        id: "msg_1",
        type: "message",
        role: "assistant",
        model: "claude",
        content: [],
        usage: { ...counted, output_tokens: 1 },
      },
    },
    ...blocks.flatMap(([content_block, deltas], index) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    {
      type: "message_delta",
      delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn", stop_sequence: null },
      usage: { output_tokens: usage.output },
    },
    { type: "message_stop" },
  ];
}

function openai({ text, calls, usage }) {
  const item = (output_index, started, deltas, finished) => [
    { type: "response.output_item.added", output_index, item: started },
    ...deltas.map((delta) => ({ ...delta, item_id: started.id, output_index })),
    { type: "response.output_item.done", output_index, item: { ...started, ...finished, status: "completed" } },
  ];
  return [
    { type: "response.created", response: { id: "resp_1", created_at: 1, model: "gpt" } },
    ...item(0, { type: "reasoning", id: "rs_1", summary: [] }, [], { encrypted_content: "signed-thought" }),
    ...(text
      ? item(
          1,
          { type: "message", id: "msg_1", role: "assistant", content: [] },
          halves(text).map((delta) => ({ type: "response.output_text.delta", delta })),
          { content: [{ type: "output_text", text }] },
        )
      : []),
    ...calls.flatMap(({ id, name, namespace, input }, index) =>
      item(
        index + 2,
        { type: "function_call", id: `fc_${id}`, call_id: id, name, namespace, arguments: "" },
        halves(json(input)).map((delta) => ({ type: "response.function_call_arguments.delta", delta })),
        { arguments: json(input) },
      ),
    ),
    {
      type: "response.completed",
      response: {
        id: "resp_1",
        usage: {
          input_tokens: usage.input,
          input_tokens_details: { cached_tokens: usage.cached },
          output_tokens: usage.output,
          output_tokens_details: usage.reasoning === undefined ? null : { reasoning_tokens: usage.reasoning },
          total_tokens: usage.input + usage.output,
        },
      },
    },
  ];
}

function google({ text, calls, usage }) {
  const chunk = (parts, rest) => ({ candidates: [{ content: { role: "model", parts }, ...rest }] });
  return [
    ...(text ? halves(text).map((piece) => chunk([{ text: piece }])) : []),
    {
      ...chunk(
        calls.map(({ name, input }) => ({ functionCall: { name, args: input }, thoughtSignature: "signed-thought" })),
        { finishReason: "STOP" },
      ),
      usageMetadata: {
        promptTokenCount: usage.input,
        cachedContentTokenCount: usage.cached,
        // Google alone leaves reasoning out of its output count.
        candidatesTokenCount: usage.output - (usage.reasoning ?? 0),
        thoughtsTokenCount: usage.reasoning,
      },
    },
  ];
}

export const PROTOCOLS = [
  {
    path: /^\/v1\/chat\/completions$/,
    frames: compatible,
    key: (headers) => headers.authorization?.slice("Bearer ".length),
  },
  { path: /^\/v1\/messages(\?beta=true)?$/, frames: anthropic, key: (headers) => headers["x-api-key"] },
  { path: /^\/v1\/responses$/, frames: openai, key: (headers) => headers.authorization?.slice("Bearer ".length) },
  {
    path: /^\/v1beta\/models\/.+:streamGenerateContent\?alt=sse$/,
    frames: google,
    key: (headers) => headers["x-goog-api-key"],
  },
];
