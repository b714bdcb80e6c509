// OpenAI's Responses API. A step is `{namespace, name, args}`, or has `input` in place of `args`
// for a tool that takes free text.

export const path = /^\/v1\/responses$/;

/** Codex offers tools even when it asks for a title, but then it also dictates the reply's format. */
export const offersTools = (body) =>
  !body.text?.format && [body, ...body.input].some((part) => part.tools?.length > 0);

export function results(body) {
  return body.input
    .filter((item) => item.type?.endsWith("_call_output"))
    .map(({ output }) => (Array.isArray(output) ? output.at(-1).text : output));
}

export function call({ args, ...step }, id) {
  const payload = args
    ? { type: "function_call", arguments: JSON.stringify(args) }
    : { type: "custom_tool_call" };
  return response({ call_id: id, ...step, ...payload });
}

export function say(text) {
  return response({ type: "message", role: "assistant", content: [{ type: "output_text", text }] });
}

function response(item) {
  return [
    { type: "response.created", response: { id: "response" } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "response" } },
  ];
}
