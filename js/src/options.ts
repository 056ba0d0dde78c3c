import { stringify } from "./json.js";
import { Pack } from "./pack.js";

/** What holds for every reply. */
export interface Options {
  /** Rules, vocabulary and prompts: a bundled pack's name, or a Pack. */
  pack?: string | Pack | undefined;
  /** The codes of the doubts to accept with a warning, or `["all"]`. Any other doubt rejects the reply. */
  allow?: readonly string[] | undefined;
  /** Reject a reply that needs an `assumed` change. */
  safeOnly?: boolean | undefined;
  /** Reject a reply that needs any change. */
  strict?: boolean | undefined;
  /** Reject a reply that has a warning. */
  denyWarnings?: boolean | undefined;
  /** Find the document and validate it, but repair nothing. */
  noNormalize?: boolean | undefined;
  /** If a rule itself fails, validate the untouched document and warn. */
  fallback?: boolean | undefined;
  limits?: Limits | undefined;
}

/** Named as in a pack's `[limits]`. */
export interface Limits {
  reply_bytes?: number;
  depth?: number;
  alias_factor?: number;
  fuel?: number;
}

/** What is known about one reply. */
export interface ReplyOptions {
  /** Why the model stopped, as its server said: `stop`, `length`. */
  finishReason?: string | null | undefined;
  /** The text that the document was drawn from. */
  source?: string | null | undefined;
}

export interface StreamOptions {
  /** The prompt has opened the model's reasoning, so nothing is shown before a mark ends that. */
  inReasoning?: boolean | undefined;
}

/** The type of each option. A misspelled `finishReason` would let a reply through that was cut off. */
export type Types = Record<string, string>;

export const REPLY_TYPES: Types = { finishReason: "string", source: "string" };
export const OPTION_TYPES: Types = {
  pack: "string or object",
  allow: "array",
  safeOnly: "boolean",
  strict: "boolean",
  denyWarnings: "boolean",
  noNormalize: "boolean",
  fallback: "boolean",
  limits: "object",
};

/** @internal */
export function check(options: object, types: Types): void {
  if (typeof options !== "object" || options === null) throw new TypeError("the options must be an object");
  for (const name in options) {
    const [type, value] = [types[name], options[name as keyof object]];
    if (!type) throw new TypeError(`unknown option \`${name}\`; the options are ${Object.keys(types).join(", ")}`);
    const found = Array.isArray(value) ? "array" : typeof value;
    if (value != null && !type.includes(found)) {
      throw new TypeError(`the option \`${name}\` has the type ${found}; expected ${type}`);
    }
  }
}

/**
 * The pack, and the JSON that the module makes a parser or a toolset from. `subject` is JSON already.
 * @internal
 */
export function setUp(
  subject: { schema?: string | undefined; tools?: string | undefined },
  options: Options,
): [Pack, string] {
  check(options, OPTION_TYPES);
  const policy = stringify({
    allow: options.allow ?? [],
    safe_only: !!options.safeOnly,
    strict: !!options.strict,
    deny_warnings: !!options.denyWarnings,
    no_normalize: !!options.noNormalize,
    fallback: !!options.fallback,
  });
  const [{ schema = null, tools = null }, limits] = [subject, stringify(options.limits ?? {})];
  return [Pack.of(options.pack), `{"schema":${schema},"tools":${tools},"policy":${policy},"limits":${limits}}`];
}
