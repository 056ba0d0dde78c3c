import { Dialogue, type DialogueOptions, type Message } from "./dialogue.js";
import { NormalizationError } from "./errors.js";
import { type ExplainOptions, type Explanation, explain } from "./explain.js";
import * as native from "./generated/rulemend.js";
import { isObject, parse, stringify } from "./json.js";
import { check, type Options, REPLY_TYPES, type ReplyOptions, type StreamOptions } from "./options.js";
import { Reader } from "./reader.js";
import { given } from "./reply.js";
import type { Report } from "./report.js";
import { type Described, describe, type StandardSchema } from "./schema.js";
import { ToolStream } from "./stream.js";
import type { Validation } from "./validation.js";

export interface ToolCall<Name = string, Arguments = Record<string, unknown>> {
  /** The provider's id for it. A call in the text has none. */
  id: string | null;
  name: Name;
  /** Valid under the tool's schema. Of a Standard Schema, the value that it made. */
  arguments: Arguments;
}

export interface RejectedCall {
  id: string | null;
  /** It may be no tool's, or empty. */
  name: string;
  /** What to send as this call's result. */
  message: string;
}

export type ToolResult<Call = ToolCall> = {
  report: Report;
  /** What the model said, without its calls and its reasoning. */
  text: string;
  /** The reply is rejected only because it calls no tool, as a final answer does not. */
  noCall: boolean;
} & ({ ok: true; value: Call[]; calls: Call[] } | { ok: false; value: undefined; calls: RejectedCall[] });

type ArgumentsOf<Tool> = OutputOf<
  Extract<Tool extends { inputSchema?: infer Own } ? Own | Tool : Tool, StandardSchema>
>;
type OutputOf<Schema> = [Schema] extends [never]
  ? Record<string, unknown>
  : Schema extends StandardSchema<infer T>
    ? T
    : never;

/** Tools by their names give a union of calls, which `name` tells apart. */
type CallOf<Tools> = Tools extends
  | string
  | readonly unknown[]
  | { tools: readonly unknown[] }
  | { name: string }
  | { type: string }
  ? ToolCall
  : unknown extends Tools
    ? ToolCall
    : { [Name in keyof Tools & string]: ToolCall<Name, ArgumentsOf<Tools[Name]>> }[keyof Tools & string];

interface ToolReport extends Report {
  calls: (ToolCall & RejectedCall)[];
  text: string;
}

/** Reads the tool calls in replies, and never runs a tool. */
export class Toolset<Tools extends object | string = readonly unknown[]> {
  readonly #reader: Reader<native.Toolset, ToolReport, ToolResult<CallOf<Tools>>>;

  /** Takes a list of tools in any provider's form, its JSON, or an object from names to schemas or to the AI SDK's tools. */
  constructor(tools: Tools, options: Options = {}) {
    const validators = new Map<string, Described>();
    const subject = { tools: stringify(withJsonSchemas(listOf(tools), validators)) };
    this.#reader = new Reader(native.Toolset, subject, options, validators, resultOf<CallOf<Tools>>);
  }

  /** Takes a model's text, or a provider's response, message, blocks or list of calls. */
  tryParse(reply: unknown, options: ReplyOptions = {}): ToolResult<CallOf<Tools>> {
    check(options, REPLY_TYPES);
    const [{ text, form }, { finishReason, source }, validation] = [given(reply), options, this.#reader.validation()];
    const json = this.#reader.handle.use((own) => own.read(text, form, finishReason, source, validation));
    return this.#reader.result(json, source, validation);
  }

  /** The calls that `tryParse` gives, or else a NormalizationError. That is so for a final answer too. */
  parse(reply: unknown, options?: ReplyOptions): CallOf<Tools>[] {
    const result = this.tryParse(reply, options);
    if (result.ok) return result.value;
    throw new NormalizationError(result.report);
  }

  /** For a reply that arrives in pieces. */
  stream(options: StreamOptions = {}): ToolStream<CallOf<Tools>> {
    return new ToolStream(this.#reader.handle, (text, known) => this.tryParse(text, known), options);
  }

  /** Says what to ask a model until its turn is valid calls or a final answer. Send your tools with each request. */
  dialogue<M extends Message = never>(
    task: string | readonly M[],
    options: Omit<DialogueOptions, "grounded"> = {},
  ): Dialogue<ToolResult<CallOf<Tools>>, M> {
    if ("grounded" in options) throw new TypeError("a toolset's dialogue takes `source`, and not `grounded`");
    return new Dialogue(this.#reader, task, options);
  }

  /** As `Parser.explain`. A rule's story is that of the first call that it fires in. */
  explain(reply: string, options: ExplainOptions = {}): Explanation {
    return explain(this.#reader.handle, reply, options);
  }
}

const SCHEMA_KEYS = ["parameters", "inputSchema", "input_schema"];

/** A request, an MCP result or a single tool is an object too, but has a list or a text in it. */
function listOf(tools: unknown): unknown {
  if (typeof tools === "string") return parse(tools.trim());
  if (!isObject(tools) || Array.isArray(tools)) return tools;
  const isTool = (tool: unknown) =>
    typeof tool === "function" || (isObject(tool) && !Array.isArray(tool) && !Array.isArray(tool.tools));
  const named = tools instanceof Map ? [...tools] : Object.entries(tools);
  if (!named.every(([, tool]) => isTool(tool))) return tools;
  return named.map(([name, tool]) => ({
    name,
    parameters: tool[SCHEMA_KEYS.find((key) => key in tool) ?? ""] ?? tool,
  }));
}

/** Puts each tool's Standard Schema into `validators`, and its JSON Schema in its place. Leaves out what runs the tool. */
function withJsonSchemas(layer: unknown, validators: Map<string, Described>): unknown {
  if (Array.isArray(layer)) return layer.map((item) => withJsonSchemas(item, validators));
  if (!isObject(layer)) return layer;
  const entries = Object.entries(layer).map(([key, value]) => {
    if (!SCHEMA_KEYS.includes(key) || value == null) {
      const isLayer = key === "function" || key === "tools";
      return [key, isLayer ? withJsonSchemas(value, validators) : typeof value === "function" ? undefined : value];
    }
    const described = describe(value);
    if (described.standard) validators.set(String(layer.name), described);
    return [key, parse(described.json ?? '{"type":"object"}')];
  });
  return Object.fromEntries(entries);
}

function resultOf<Call>({ calls, text, ...report }: ToolReport, validation: Validation | undefined): ToolResult<Call> {
  if (report.status === "rejected") {
    const noCall = report.problems.some(({ code, rule }) => code === "no-call" && !rule);
    return {
      ok: false,
      value: undefined,
      calls: calls.map(({ id, name, message }) => ({ id, name, message })),
      text,
      noCall,
      report,
    };
  }
  const value = calls.map(({ id, name, arguments: own }) => {
    return { id, name, arguments: validation ? validation.valueFor(name, () => own) : own } as Call;
  });
  return { ok: true, value, calls: value, text, noCall: false, report };
}
