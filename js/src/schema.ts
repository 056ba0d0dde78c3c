// What a caller gives as a schema: JSON Schema, or a validator that follows https://standardschema.dev.

import { fitSchema } from "./generated/rulemend.js";
import { call } from "./handle.js";
import { isObject, stringify } from "./json.js";

// biome-ignore lint/suspicious/noExplicitAny: only `any` lets a value of an interface, such as JSONSchema7, be given
export type JsonSchema = boolean | { readonly [keyword: string]: any; readonly "~standard"?: undefined };

/** A schema of Zod, Valibot, ArkType or the like, whose values have the type `T`. */
export interface StandardSchema<T = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly types?: { readonly output: T } | undefined;
    readonly validate: (value: unknown) => Outcome | Promise<Outcome>;
    readonly jsonSchema?: {
      readonly input: (options: { target: string; libraryOptions?: Record<string, unknown> }) => object;
    };
  };
}

export interface Outcome {
  readonly value?: unknown;
  readonly issues?: readonly Issue[] | undefined;
}

export interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

/** @internal */
export interface Described {
  /** Absent for a Standard Schema that gives no JSON Schema. */
  json: string | undefined;
  standard?: StandardSchema;
}

interface ZodPart {
  zodSchema: { _zod: { def: { in?: { _zod: { def: { type: string } } } } } };
  jsonSchema: Record<string, unknown>;
}

/** Zod describes what `z.preprocess` must give, and not what it takes. So no repair may get there first. */
function notePreprocessor({ zodSchema, jsonSchema }: ZodPart): void {
  if (zodSchema._zod.def.in?._zod.def.type === "transform") Object.assign(jsonSchema, keepingTypes(jsonSchema));
}

/** An object is not marked itself, so that a key which it drops stays a doubt. */
function keepingTypes(schema: Record<string, unknown>): object {
  if (!isObject(schema.properties)) return { ...schema, "x-rulemend-keeps-type": true };
  const entries = Object.entries(schema.properties as Record<string, typeof schema>);
  return { ...schema, properties: Object.fromEntries(entries.map(([key, own]) => [key, keepingTypes(own)])) };
}

/** A type that JSON Schema cannot describe, such as a Date, is left to the validator. */
const LENIENT: Record<string, Record<string, unknown>> = {
  zod: { unrepresentable: "any", override: notePreprocessor },
  valibot: { errorMode: "ignore" },
  arktype: { fallback: ({ base }: { base: unknown }) => base },
};

const described = new WeakMap<object, Described>();

/** @internal */
export function describe(schema: unknown): Described {
  if (isObject(schema) && Symbol.for("vercel.ai.schema") in schema && !schema.validate)
    return describe(schema.jsonSchema);
  if (!isStandard(schema)) {
    try {
      return { json: stringify(schema) };
    } catch (cause) {
      throw new TypeError(`the schema is neither JSON Schema nor a Standard Schema: ${(cause as Error).message}`, {
        cause,
      });
    }
  }
  const known = described.get(schema) ?? { json: jsonSchemaOf(schema), standard: schema };
  described.set(schema, known);
  return known;
}

function isStandard(schema: unknown): schema is StandardSchema {
  return typeof (schema as Partial<StandardSchema> | undefined)?.["~standard"]?.validate === "function";
}

function jsonSchemaOf({ "~standard": { jsonSchema, vendor } }: StandardSchema): string | undefined {
  const given = jsonSchema?.input({ target: "draft-2020-12", libraryOptions: LENIENT[vendor] ?? {} });
  // Zod bounds each integer by what a number holds. Its validator sees to that, and a prompt is clearer without it.
  const withoutLimits = (key: string, value: unknown) =>
    /^m(in|ax)imum$/.test(key) && Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER ? undefined : value;
  const json = given && JSON.stringify(given, withoutLimits);
  return json && call(() => fitSchema(json));
}
