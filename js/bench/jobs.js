// Times the jobs that benches/figures.py sends on stdin, and prints a JSON list of their microseconds.

import { json } from "node:stream/consumers";
import { jsonrepair } from "jsonrepair";
import { Parser, Toolset } from "rulemend";
import { microseconds } from "./time.js";

function time({ kind, schema, tools, text, source }) {
  if (kind === "json") return microseconds(() => JSON.parse(text));
  if (kind === "peer") return microseconds(() => JSON.parse(jsonrepair(text)));
  if (kind !== "parse" && kind !== "stream") return null;
  const reader = tools ? new Toolset(tools) : new Parser(schema ?? null, schema ? {} : { pack: "strategy" });
  const pieces = text.match(/.{1,4}/gsu);
  return microseconds(() => {
    if (kind === "parse") {
      const result = reader.tryParse(text, { source });
      return result.ok ? result.value : result.report.retry_prompt;
    }
    const stream = reader.stream();
    for (const piece of pieces) stream.feed(piece);
    return stream.finish().value;
  });
}

console.log(JSON.stringify((await json(process.stdin)).map(time)));
