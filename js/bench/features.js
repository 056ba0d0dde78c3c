// Times each feature on a small and a large reply, and gives the module's size:  node js/bench/features.js

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { jsonrepair } from "jsonrepair";
import { Parser, Toolset } from "rulemend";
import { rulemendMiddleware } from "rulemend/ai-sdk";
import { z } from "zod";
import { microseconds } from "./time.js";

const order = z.object({
  lines: z.array(z.object({ item: z.string(), count: z.int(), price: z.number(), gift: z.boolean() })),
});
const schema = JSON.parse(JSON.stringify(z.toJSONSchema(order)));
const [parser, withZod, tools] = [new Parser(schema), new Parser(order), new Toolset({ order: schema })];
const pieces = (text) => text.match(/.{1,4}/gs);

function streamed(stream, deltas) {
  for (const delta of deltas) stream.feed(delta);
  return stream.finish().value;
}

async function throughMiddleware(deltas, params) {
  const parts = [
    { type: "text-start", id: "0" },
    ...deltas.map((delta) => ({ type: "text-delta", id: "0", delta })),
    { type: "text-end", id: "0" },
    { type: "finish", finishReason: { unified: "stop" }, usage: {} },
  ];
  const doStream = () => ({ stream: ReadableStream.from(parts) });
  const round = async () => {
    const start = performance.now();
    for await (const _ of (await rulemendMiddleware().wrapStream({ doStream, params })).stream);
    return 1000 * (performance.now() - start);
  };
  const times = [];
  for (const end = performance.now() + 1000; performance.now() < end || times.length < 2; ) times.push(await round());
  return Math.min(...times);
}

const table = {};
for (const count of [3, 1500]) {
  const lines = Array.from({ length: count }, (_, at) => ({
    item: `Oak shelf, size ${at}`,
    count: at,
    price: at + 0.25,
    gift: at % 2 > 0,
  }));
  const good = JSON.stringify({ lines });
  const [broken, call] = [
    good.replaceAll('"', "'").replace(/]}$/, ",]}"),
    `<tool_call>{"name": "order", "arguments": ${good}}</tool_call>`,
  ];
  const [deltas, prose] = [pieces(good), pieces("It is on its way. ".repeat(good.length / 18))];
  const times = {
    "good: JSON.parse": microseconds(() => JSON.parse(good)),
    "good: Parser": microseconds(() => parser.parse(good)),
    "good: JSON.parse and Zod": microseconds(() => order.parse(JSON.parse(good))),
    "good: Parser with Zod": microseconds(() => withZod.parse(good)),
    "broken: jsonrepair and JSON.parse": microseconds(() => JSON.parse(jsonrepair(broken))),
    "broken: Parser": microseconds(() => parser.parse(broken)),
    "broken: Parser, and its report": microseconds(() => parser.tryParse(broken).report),
    "a new Parser for the reply": microseconds(() => new Parser(schema).parse(good)),
    "a call in the text": microseconds(() => tools.parse(call)),
    "a stream of 4-character pieces": microseconds(() => streamed(parser.stream(), deltas)),
    "middleware: a streamed document": await throughMiddleware(deltas, { responseFormat: { type: "json", schema } }),
    "middleware: streamed text, with tools": await throughMiddleware(prose, {
      tools: [{ type: "function", name: "order", inputSchema: schema }],
    }),
    "middleware: nothing to check": await throughMiddleware(prose, {}),
  };
  for (const [name, time] of Object.entries(times))
    table[name] = { ...table[name], [`µs for ${good.length} bytes`]: +time.toPrecision(3) };
}
console.table(table);

const first = `const start = performance.now(), { Parser } = await import("rulemend");
  new Parser({ type: "object" }).parse("{a: 1}"); console.log(Math.round(performance.now() - start))`;
const cwd = new URL("..", import.meta.url);
console.log(
  `import and first reply: ${execFileSync(process.execPath, ["--input-type=module", "-e", first], { cwd })}`.trim(),
  "ms",
);
const module = readFileSync(new URL("dist/generated/rulemend.wasm", cwd));
console.log({
  bytes: module.length,
  gzip: gzipSync(module, { level: 9 }).length,
  brotli: brotliCompressSync(module).length,
});
