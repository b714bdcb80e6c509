// The API of Augment's service, which Auggie asks in place of a model. A step is `{name, args}`.

const TOOL_USE = 5;

export const path = /\/chat-stream$/;

export const offersTools = (body) => body.tool_definitions?.length > 0;

export function results(body) {
  const earlier = body.chat_history.flatMap((exchange) => exchange.request_nodes ?? []);
  return [...earlier, ...body.nodes].flatMap((node) => node.tool_result_node?.content ?? []);
}

export function call({ name, args }, id) {
  const toolUse = { tool_use_id: id, tool_name: name, input_json: JSON.stringify(args) };
  return { text: "", nodes: [{ id: 0, type: TOOL_USE, content: "", tool_use: toolUse }] };
}

export const say = (text) => ({ text });
