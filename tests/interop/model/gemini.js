// Google's Gemini API. A step is `{name, args}`.

export const path = /:streamGenerateContent$/;

export const offersTools = (body) => body.tools?.length > 0;

export function results(body) {
  return body.contents
    .flatMap((content) => content.parts)
    .filter((part) => part.functionResponse)
    .map(({ functionResponse: { response } }) => response.output ?? response.error);
}

export const call = (step) => candidate({ functionCall: step });

export const say = (text) => candidate({ text });

function candidate(part) {
  return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
}
