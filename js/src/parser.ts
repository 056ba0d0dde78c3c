import { Dialogue, type DialogueOptions, type Message } from "./dialogue.js";
import { NormalizationError } from "./errors.js";
import { type ExplainOptions, type Explanation, explain } from "./explain.js";
import * as native from "./generated/rulemend.js";
import { call } from "./handle.js";
import { parse } from "./json.js";
import { check, type Options, REPLY_TYPES, type ReplyOptions, type StreamOptions } from "./options.js";
import { Reader } from "./reader.js";
import { given } from "./reply.js";
import { type Report, type Result, reportIn } from "./report.js";
import { describe, type JsonSchema, type StandardSchema } from "./schema.js";
import { Stream } from "./stream.js";
import type { Validation } from "./validation.js";

/** Repairs replies into values of a schema. */
export class Parser<T = unknown> {
  readonly #reader: Reader<native.Parser, Report, Result<T>>;

  /** With `null` for the schema, that of the option `pack` counts. */
  constructor(schema: StandardSchema<T> | JsonSchema | null | undefined, options: Options = {}) {
    if (schema == null && options?.pack == null) throw new TypeError("give a schema, or the option `pack`");
    const described = schema == null ? undefined : describe(schema);
    const validators = new Map(described?.standard && [["", described]]);
    const subject = { schema: described && (described.json ?? "{}") };
    this.#reader = new Reader(native.Parser, subject, options, validators, resultOf<T>);
  }

  /** Takes text, UTF-8 bytes, a parsed document, or a provider's response or message. */
  tryParse(reply: unknown, options: ReplyOptions = {}): Result<T> {
    check(options, REPLY_TYPES);
    const [{ text, form }, { finishReason, source }, validation] = [given(reply), options, this.#reader.validation()];
    const read = () => this.#reader.handle.use((own) => own.read(text, form, finishReason, source, validation));
    const json = read();
    const report = lazyReport(read, source);
    validation?.finish(report);
    const document = () => parse(json || text);
    const value = json === undefined ? undefined : validation ? validation.valueFor("", document) : document();
    return {
      ok: json !== undefined,
      value,
      get report() {
        return report();
      },
    } as Result<T>;
  }

  /** The value that `tryParse` gives, or else a NormalizationError. */
  parse(reply: unknown, options?: ReplyOptions): T {
    const result = this.tryParse(reply, options);
    if (result.ok) return result.value;
    throw new NormalizationError(result.report);
  }

  /** For a reply that arrives in pieces. */
  stream(options: StreamOptions = {}): Stream<T> {
    return new Stream(this.#reader, (text, known) => this.tryParse(text, known), options);
  }

  /** Says what to ask a model until its reply is valid. `task` is a text, or messages that end with it. */
  dialogue<M extends Message = never>(
    task: string | readonly M[],
    options: DialogueOptions = {},
  ): Dialogue<Result<T>, M> {
    return new Dialogue(this.#reader, task, options);
  }

  /** Where each change and problem is in a reply, and what one rule did with it. Only the JSON Schema is asked. */
  explain(reply: string, options: ExplainOptions = {}): Explanation {
    return explain(this.#reader.handle, reply, options);
  }
}

/** How many replies parsers have read. The module keeps the report on the last. */
let reads = 0;

/** Most callers want only the value. If the module no longer has the report when it is asked for, it reads again. */
function lazyReport(read: () => unknown, source: string | null | undefined): () => Report {
  const number = ++reads;
  let report: Report | undefined;
  const again = () => {
    read();
    reads++;
    return call(native.takeLastReport) as string;
  };
  return () => (report ??= reportIn((number === reads && call(native.takeLastReport)) || again(), source));
}

function resultOf<T>(report: Report, validation: Validation | undefined): Result<T> {
  if (report.status === "rejected") return { ok: false, value: undefined, report };
  return {
    ok: true,
    value: (validation ? validation.valueFor("", () => report.document) : report.document) as T,
    report,
  };
}
