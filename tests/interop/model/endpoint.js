// A model on loopback that makes a fixed list of tool calls, one a request, and then stops.
//
// A dialect is a module that exports:
//   path               a pattern for the URL path of a model request
//   offersTools(body)  false for side requests, such as one for a conversation's title
//   results(body)      the text of each tool result so far
//   call(step, id)     the server-sent events of a reply that calls a tool
//   say(text)          the server-sent events of a reply that ends the turn

import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "../support/loopback.js";

/** `requests` records the body of every request of the main conversation. */
export async function startModel(t, dialect, steps) {
  const requests = [];

  function reply(body) {
    if (!dialect.offersTools(body)) return dialect.say("Untitled");
    requests.push(body);
    // The conversation says how far the script has come, so a retried request skips no step.
    const next = dialect.results(body).length;
    return next < steps.length ? dialect.call(steps[next], `call_${next}`) : dialect.say("Done.");
  }

  const server = createServer(async (request, response) => {
    const [path] = request.url.split("?");
    if (request.method !== "POST" || !dialect.path.test(path)) return response.writeHead(404).end();
    const events = reply(await json(request));
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map(serverSentEvent).join(""));
  });

  return { url: await listen(t, server), requests };
}

function serverSentEvent(data) {
  return `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;
}
