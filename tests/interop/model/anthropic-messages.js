// Anthropic's Messages API. A step is `{name, args}`.

export const path = /^\/v1\/messages$/;

export const offersTools = (body) => body.tools?.length > 0;

export function results(body) {
  return body.messages
    .flatMap((message) => message.content)
    .filter((block) => block.type === "tool_result")
    .map(({ content }) => (Array.isArray(content) ? content[0].text : content));
}

export function call({ name, args }, id) {
  const delta = { type: "input_json_delta", partial_json: JSON.stringify(args) };
  return message(`msg_${id}`, { type: "tool_use", id, name, input: {} }, delta, "tool_use");
}

export function say(text) {
  return message("msg_end", { type: "text", text: "" }, { type: "text_delta", text }, "end_turn");
}

function message(id, block, delta, stopReason) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  return [
    {
      type: "message_start",
      message: { id, type: "message", role: "assistant", model: "scripted", content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: stopReason }, usage },
    { type: "message_stop" },
  ];
}
