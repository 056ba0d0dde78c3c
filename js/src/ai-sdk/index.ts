// Middleware for Vercel's AI SDK, versions 6 and 7.

import "rulemend";
import type { LanguageModelMiddleware } from "ai";
import { check, OPTION_TYPES, type Options } from "../options.js";
import { Exchange } from "./exchange.js";
import { edited } from "./reply.js";
import { mendStream } from "./stream.js";

export interface MiddlewareOptions extends Options {
  /** How often the model is asked for one reply: 3 times unless set. */
  maxAttempts?: number | undefined;
}

/** Mends structured output and tool calls. A reply that stays rejected is a NormalizationError, and runs no tool. */
export function rulemendMiddleware(given: MiddlewareOptions = {}): LanguageModelMiddleware {
  check(given, { ...OPTION_TYPES, maxAttempts: "number" });
  const { maxAttempts = 3, ...options } = given;
  return {
    specificationVersion: "v4",

    async wrapGenerate({ doGenerate, params, model }) {
      const exchange = Exchange.of(params, options, maxAttempts);
      if (!exchange) return doGenerate();
      for (let result = await doGenerate(); ; result = await model.doGenerate(exchange.params)) {
        const verdict = exchange.judge(result);
        if (verdict.status === "rejected") exchange.askAgain(result, verdict);
        else
          return { ...(verdict.status === "kept" ? result : edited(result, verdict, exchange)), usage: exchange.usage };
      }
    },

    async wrapStream({ doStream, params, model }) {
      const exchange = Exchange.of(params, options, maxAttempts);
      const result = await doStream();
      if (!exchange) return result;
      return {
        ...result,
        stream: mendStream(result.stream, exchange, async () => (await model.doStream(exchange.params)).stream),
      };
    },
  };
}
