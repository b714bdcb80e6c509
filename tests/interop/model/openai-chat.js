// OpenAI's Chat Completions API. A step is `{name, args}`.

export const path = /\/chat\/completions$/;

export const offersTools = (body) => body.tools?.length > 0;

export function results(body) {
  return body.messages
    .filter((message) => message.role === "tool")
    .map(({ content }) => (Array.isArray(content) ? content[0].text : content));
}

export function call({ name, args }, id, body) {
  const toolCall = {
    index: 0,
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  };
  return completion(body, { content: null, tool_calls: [toolCall] }, "tool_calls");
}

export const say = (text, body) => completion(body, { content: text }, "stop");

function completion(body, fields, finishReason) {
  const message = { role: "assistant", ...fields };
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  const reply = (object, choice) => ({
    id: "completion",
    object,
    created: 0,
    model: body.model,
    choices: [{ index: 0, finish_reason: finishReason, ...choice }],
  });
  if (!body.stream) return { ...reply("chat.completion", { message }), usage };
  return [
    reply("chat.completion.chunk", { delta: message, finish_reason: null }),
    { ...reply("chat.completion.chunk", { delta: {} }), usage },
    "[DONE]",
  ];
}
