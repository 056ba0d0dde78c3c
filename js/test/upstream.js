// A model's server on loopback, with OpenAI's chat API.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** A reply has `text`, `calls` as pairs of a name and arguments, a `finish` reason, and a promise to `waitFor` before its end. */
export async function upstream(t, replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const {
      text = "",
      reasoning,
      calls = [],
      waitFor,
      finish = calls.length > 0 ? "tool_calls" : "stop",
    } = replies[Math.min(requests.push(body), replies.length) - 1];
    const tool_calls = calls.map(([name, own], index) => ({
      index,
      id: `c${index}`,
      type: "function",
      function: { name, arguments: own },
    }));
    const usage = { prompt_tokens: 10, completion_tokens: 1 };
    if (!body.stream) {
      const message = { role: "assistant", content: text, reasoning_content: reasoning, tool_calls };
      return response.end(JSON.stringify({ choices: [{ message, finish_reason: finish }], usage }));
    }
    const send = (delta, more) =>
      response.write(`data: ${JSON.stringify({ choices: [{ delta, ...more }], usage })}\n\n`);
    response.setHeader("content-type", "text/event-stream");
    send({ role: "assistant", reasoning_content: reasoning });
    for (const content of text.match(/.{1,3}/gs) ?? []) send({ content });
    for (const call of tool_calls) send({ tool_calls: [call] });
    await waitFor?.(response);
    if (finish) send({}, { finish_reason: finish });
    response.end(finish ? "data: [DONE]\n\n" : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { baseURL: `http://127.0.0.1:${server.address().port}/v1`, requests };
}
