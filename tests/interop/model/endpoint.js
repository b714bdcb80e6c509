// A model on loopback that makes a fixed list of tool calls, one a request, and then stops.
//
// A dialect is a module that exports:
//   path                  a pattern for the URL path of a model request
//   offersTools(body)     false for side requests, such as one for a conversation's title
//   results(body)         the text of each tool result so far
//   call(step, id, body)  a reply that calls a tool
//   say(text, body)       a reply that ends the turn
// A reply is an array of server-sent events, or an object to send whole, as one line.

import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "../support/loopback.js";

/**
 * A step's `args` may be a function of the results so far. `requests` records the body of every
 * request of the main conversation.
 */
export async function startModel(t, dialect, steps) {
  const requests = [];

  function reply(body) {
    if (!dialect.offersTools(body)) return dialect.say("Untitled", body);
    requests.push(body);
    // The conversation says how far the script has come, so a retried request skips no step.
    const results = dialect.results(body);
    const next = results.length;
    if (next >= steps.length) return dialect.say("Done.", body);
    const step = steps[next];
    const args = typeof step.args === "function" ? step.args(results) : step.args;
    return dialect.call({ ...step, args }, `call_${next}`, body);
  }

  const server = createServer(async (request, response) => {
    const [path] = request.url.split("?");
    if (request.method !== "POST" || !dialect.path.test(path)) return response.writeHead(404).end();
    const answer = reply(await json(request));
    const streamed = Array.isArray(answer);
    response.writeHead(200, {
      "content-type": streamed ? "text/event-stream" : "application/json",
    });
    response.end(streamed ? answer.map(serverSentEvent).join("") : `${JSON.stringify(answer)}\n`);
  });

  return { url: await listen(t, server), requests };
}

function serverSentEvent(data) {
  const name = data.type ? `event: ${data.type}\n` : "";
  return `${name}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;
}
