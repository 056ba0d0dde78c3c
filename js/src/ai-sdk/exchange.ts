// One request of the SDK, through all its attempts.

import type {
  LanguageModelV4CallOptions as CallOptions,
  LanguageModelV4Content as Content,
  LanguageModelV4Usage as Usage,
} from "@ai-sdk/provider";
import { NormalizationError } from "../errors.js";
import * as native from "../generated/rulemend.js";
import { Handle } from "../handle.js";
import { isObject, parse, stringify } from "../json.js";
import { type Options, setUp } from "../options.js";
import { weightOf } from "../reader.js";
import { wellFormed } from "../reply.js";
import type { Report } from "../report.js";
import { type Described, describe } from "../schema.js";
import { Validation } from "../validation.js";
import { asChoice, type Call, type Rejected, type Reply, turnsAfter, type Verdict } from "./reply.js";

/** What a stream has passed on: the first `bytes` of an attempt's `text`. */
export interface Shown {
  text: string;
  bytes: number;
  isOfEarlierAttempt: boolean;
}

export class Exchange {
  /** The sum of all attempts. */
  usage!: Usage;
  #attempts = 0;
  readonly #first: CallOptions;
  #rejection: Report | undefined;

  private constructor(
    /** Those of the next request. */
    public params: CallOptions,
    private readonly handle: Handle<native.Middleware>,
    private readonly validation: Validation,
    private readonly maxAttempts: number,
  ) {
    this.#first = params;
  }

  /** Undefined if the request has nothing to check a reply against. */
  static of(params: CallOptions, options: Options, maxAttempts: number): Exchange | undefined {
    const { tools = [], toolChoice, responseFormat } = params;
    // The JSON Schema that Zod 4 makes is a Standard Schema too, so Zod can have the last word.
    const validators = new Map<string, Described>();
    const jsonOf = (name: string, schema: object) => {
      const described = describe(schema);
      if (described.standard) validators.set(name, described);
      return described.json ?? stringify(schema);
    };
    const own = tools.flatMap((tool) =>
      tool.type === "function"
        ? `{"name":${stringify(tool.name)},"parameters":${jsonOf(tool.name, tool.inputSchema)}}`
        : [],
    );
    const schema = responseFormat?.type === "json" ? jsonOf("", responseFormat.schema ?? {}) : undefined;
    if (!schema && own.length === 0) return undefined;
    const hosted = own.length < tools.length ? ['{"type":"provider"}'] : [];
    const [pack, setup] = setUp({ schema, tools: own.length > 0 ? `[${[...own, ...hosted]}]` : undefined }, options);
    const choice = JSON.stringify({
      is_required: toolChoice?.type === "required" || toolChoice?.type === "tool",
      only: toolChoice?.type === "tool" ? [toolChoice.toolName] : toolChoice?.type === "none" ? [] : null,
      is_single: false,
    });
    const handle = new Handle(
      () => pack.handle.use((base) => new native.Middleware(base, setup, choice)),
      weightOf(setup, options),
    );
    // A faulty schema shows before the model is paid for.
    handle.use(() => {});
    return new Exchange(params, handle, new Validation(validators, options.allow ?? [], false), maxAttempts);
  }

  gate(): native.Gate {
    return this.handle.use((own) => own.gate(this.validation.has("")));
  }

  /** Whether it is a call for the caller's own tools. Only the provider knows what its own take. */
  isOwn(part: { toolName: string; providerExecuted?: boolean | undefined }): boolean {
    return (
      !part.providerExecuted &&
      !this.#first.tools?.some(({ type, name }) => type === "provider" && name === part.toolName)
    );
  }

  isOwnCall = (part: Content): part is Call => part.type === "tool-call" && this.isOwn(part);

  judge(reply: Reply, shown: Shown = { text: "", bytes: 0, isOfEarlierAttempt: false }): Verdict {
    this.usage = this.#attempts++ === 0 ? reply.usage : (sum(this.usage, reply.usage) as Usage);
    const choice = asChoice(reply, this.isOwnCall);
    if (!choice) return { status: "kept" };
    const json = JSON.stringify(choice, (_, value) => (typeof value === "string" ? wellFormed(value) : value));
    const judge = (validation?: Validation) =>
      parse(
        this.handle.use((own) =>
          own.judge(json, wellFormed(shown.text), shown.bytes, shown.isOfEarlierAttempt, validation),
        ),
      ) as Verdict;
    const verdict = judge(this.validation);
    // A validator that is async or throws is left to the SDK, which runs it afterwards.
    return this.validation.hasThrown ? judge() : verdict;
  }

  /** Sets `params` for another try, or throws if that was the last. */
  askAgain(reply: Reply, { report, turns }: Rejected): void {
    // With no turns, the reply is valid but at odds with what a stream has shown, and the earlier problem says why.
    if (turns.length === 0 && this.#rejection) throw new NormalizationError(this.#rejection);
    if (!(this.#attempts < this.maxAttempts)) throw new NormalizationError(report);
    this.#rejection = report;
    this.#first.abortSignal?.throwIfAborted();
    this.params = { ...this.#first, prompt: [...this.#first.prompt, ...turnsAfter(reply, turns, this.isOwnCall)] };
  }
}

/** Adds each count in `more` to the one in the same place of `total`. */
function sum(total: unknown, more: unknown): unknown {
  if (typeof total === "number" && typeof more === "number") return total + more;
  if (!isObject(total) || !isObject(more) || Array.isArray(more)) return more ?? total;
  return Object.fromEntries(Object.keys({ ...total, ...more }).map((key) => [key, sum(total[key], more[key])]));
}
