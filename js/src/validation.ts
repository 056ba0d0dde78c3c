// Asks Standard Schemas about the candidate documents of one reply, and keeps the values that they make.

import { isObject, isPlain, MAY_BE_INEXACT, parse } from "./json.js";
import type { Report } from "./report.js";
import type { Described, Issue } from "./schema.js";

interface Objection {
  location: (string | number)[];
  code: string;
  message: string;
  cause: "missing" | "anywhere" | "own";
}

interface Answer {
  objections: string | undefined;
  value?: unknown;
}

/** The Standard Schemas of a toolset by its tools' names, or that of a parser under `""`. */
export type Validators = ReadonlyMap<string, Described>;

export class Validation {
  /** By tool and document. A dialogue that is made again gets the same answers. */
  readonly #answers = new Map<string, Map<string, Answer>>();
  readonly #thrown: unknown[] = [];

  constructor(
    private readonly validators: Validators,
    private readonly allow: readonly string[],
    /** False if the caller gets the report's JSON, and not the validator's value. */
    readonly givesValue = true,
  ) {}

  has(tool: string): boolean {
    return this.validators.has(tool);
  }

  /** The module calls this. */
  validate(tool: string, json: string): string | undefined {
    const answers = this.#answers.get(tool) ?? new Map<string, Answer>();
    const answer = answers.get(json) ?? this.#ask(this.validators.get(tool) as Described, json);
    this.#answers.set(tool, answers.set(json, answer));
    return answer.objections;
  }

  #ask({ standard, json: jsonSchema }: Described, json: string): Answer {
    try {
      const document = parse(json);
      const outcome = standard?.["~standard"].validate(document) ?? {};
      if (outcome instanceof Promise) {
        // Zod starts again with a promise if a check of the user's throws.
        outcome.catch(() => {});
        throw new TypeError(
          "the schema's validator is async, or one of its checks threw; it must give its result at once",
        );
      }
      const checksKeys = !jsonSchema && !this.allow.some((code) => code === "dropped-key" || code === "all");
      const objections = outcome.issues
        ? outcome.issues.map((issue) => objectionOf(issue, document))
        : checksKeys || MAY_BE_INEXACT.test(json)
          ? losses(parse(json), outcome.value, [], checksKeys)
          : [];
      if (outcome.issues?.length === 0) objections.push(objectionOf({ message: "the schema refuses this" }, document));
      return { objections: JSON.stringify(objections), value: outcome.value };
    } catch (error) {
      this.#thrown.push(error);
      return { objections: undefined };
    }
  }

  /** A validator may throw on a document that is yet to be repaired, so its error waits for the outcome. */
  finish(report: () => Report): void {
    if (this.hasThrown && report().problems.some(({ code }) => code === "internal")) throw this.#thrown.at(-1);
  }

  get hasThrown(): boolean {
    return this.#thrown.length > 0;
  }

  /** What the validator made of the document that was chosen. */
  valueFor(tool: string, document: () => unknown): unknown {
    if (!this.has(tool)) return document();
    const accepted = [...(this.#answers.get(tool) ?? [])].filter(([, { objections }]) => objections === "[]");
    const wanted = accepted.length > 1 && comparable(document());
    const chosen = accepted.findLast(([json]) => !wanted || comparable(parse(json)) === wanted);
    if (!chosen) throw new Error("rulemend failed on this input: the validator has not accepted its document");
    return chosen[1].value;
  }
}

/** An integer past 64 bits is text in a report. */
function comparable(document: unknown): string {
  return JSON.stringify(document, (_, value) => (typeof value === "bigint" ? String(value) : value));
}

function objectionOf(issue: Issue, document: unknown): Objection {
  const keys = Array.from(issue.path ?? [], (step) => (typeof step === "object" ? step.key : step));
  const location = keys.map((key) => (typeof key === "number" ? key : String(key)));
  const parent = location.slice(0, -1).reduce((at, key) => (isObject(at) ? at[key] : undefined), document);
  const last = location.at(-1);
  const isMissing = typeof last === "string" && isObject(parent) && !Object.hasOwn(parent, last);
  const { code } = issue as { code?: unknown };
  return {
    location,
    code: typeof code === "string" ? code : "schema",
    message: String(issue.message).toWellFormed(),
    cause: isMissing ? "missing" : code === "custom" ? "own" : "anywhere",
  };
}

/**
 * What a validator has lost on the way from `document` to `value`: the digits of a number, or with `checksKeys` a key.
 * Without a JSON Schema, nothing else can tell a misspelled key from one that does not matter.
 */
function losses(document: unknown, value: unknown, location: (string | number)[], checksKeys: boolean): Objection[] {
  const exact =
    typeof document === "string" && value === Number(document) && /^-?[1-9]\d{15,}$/.test(document)
      ? parse(document)
      : document;
  if ((typeof exact === "bigint" && typeof value === "number") || exact === Infinity || exact === -Infinity) {
    return [{ location, code: "number", message: "this is too large to be kept as a number", cause: "own" }];
  }
  if (!isObject(document)) return [];
  const isAlike = isObject(value) && (Array.isArray(document) ? Array.isArray(value) : isPlain(value));
  return Object.keys(document).flatMap((key) => {
    if (!isAlike || Object.hasOwn(value, key)) {
      const step = Array.isArray(document) ? Number(key) : key;
      return losses(document[key], isAlike ? value[key] : undefined, [...location, step], checksKeys);
    }
    const message = "nothing reads this key; use the keys that were asked for";
    return checksKeys && !Array.isArray(document)
      ? [{ location: [...location, key], code: "dropped-key", message, cause: "own" }]
      : [];
  });
}
