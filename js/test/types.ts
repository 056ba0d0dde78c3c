// `tsc` checks this file against the installed package. It is never run.

import { generateText, type JSONSchema7, tool, wrapLanguageModel } from "ai";
import { type } from "arktype";
import { Parser, Toolset } from "rulemend";
import { rulemendMiddleware } from "rulemend/ai-sdk";
import * as v from "valibot";
import { z } from "zod";

type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function isExactly<Wanted>(): <Found>(
  value: Found,
  ...fails: Equal<Found, Wanted> extends true ? [] : [never]
) => void;
declare const schema: JSONSchema7;
declare const model: Parameters<typeof wrapLanguageModel>[0]["model"];

const parcel = z.object({ grams: z.string().transform(Number) });
isExactly<{ grams: number }>()(new Parser(parcel).parse(""));
isExactly<number>()(new Parser(v.object({ n: v.number() })).parse("").n);
isExactly<number>()(new Parser(type({ n: "number" })).parse("").n);
isExactly<unknown>()(new Parser(schema).parse(""));
isExactly<string[]>()(new Parser<string[]>({ type: "array" }).parse(""));
// @ts-expect-error: the schema makes another type
new Parser<string>(parcel);

const { ok, value } = new Parser(parcel).stream().finish();
if (ok) isExactly<number>()(value.grams);

const tools = new Toolset({ weigh: parcel, dim: tool({ inputSchema: z.object({ level: z.int() }) }), other: schema });
for (const call of tools.parse("")) {
  if (call.name === "weigh") isExactly<number>()(call.arguments.grams);
  if (call.name === "dim") isExactly<number>()(call.arguments.level);
  if (call.name === "other") isExactly<Record<string, unknown>>()(call.arguments);
}
isExactly<string | undefined>()(new Toolset([{ name: "dim" }]).parse("")[0]?.name);
isExactly<string | undefined>()(new Toolset(JSON.parse("")).parse("")[0]?.name);

const request = new Parser(parcel).dialogue("Weigh it.").next();
if (request)
  await generateText({
    model: wrapLanguageModel({ model, middleware: rulemendMiddleware() }),
    messages: request.messages,
  });
