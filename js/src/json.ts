// JSON text that loses nothing on its way to and from JavaScript's values.

export const MAY_BE_INEXACT = /(?<![\d.])\d{16}|\d[eE]\+?\d{3}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** An integer that a number would round becomes a bigint. */
export function parse(json: string): unknown {
  const value = JSON.parse(json);
  if (!MAY_BE_INEXACT.test(json)) return value;
  const quoted = json.replace(STRING_OR_NUMBER, (token) => (token[0] === '"' ? token : `"${token}"`));
  return withDigits(value, JSON.parse(quoted));
}

/** `written` is the same as `value`, with each number's text in its place. */
function withDigits(value: unknown, written: unknown): unknown {
  if (isObject(value) && isObject(written)) {
    for (const key of Object.keys(value)) value[key] = withDigits(value[key], written[key]);
  }
  if (typeof value !== "number" || Number.isSafeInteger(value)) return value;
  if (!/^-?\d+$/.test(written as string)) return value;
  const integer = BigInt(written as string);
  return String(value) === written && BigInt(value) === integer ? value : integer;
}

/** Marks a string that stands for something else. No input can guess it. */
export const STAND_IN = `rulemend-${Math.random()}:`;
const BIGINT = new RegExp(`"${STAND_IN}(-?\\d+)"`, "g");

/** Throws a TypeError where `JSON.stringify` would lose a value. `isData` says which objects are taken. */
export function stringify(value: unknown, isData: (object: object) => boolean = isPlain): string {
  const json = JSON.stringify(value, (key, item) => {
    if (typeof item === "bigint") return STAND_IN + item;
    const isLost = isObject(item)
      ? !Array.isArray(item) && !isData(item)
      : typeof item === "number"
        ? !Number.isFinite(item)
        : typeof item === "function" || typeof item === "symbol" || (item === undefined && key === "");
    if (isLost) throw new TypeError(`found ${describe(item)}${key && ` under \`${key}\``}, which JSON cannot hold`);
    return item;
  });
  return json.replace(BIGINT, "$1");
}

function describe(value: unknown): string {
  if (isObject(value)) return `an instance of ${value.constructor?.name}`;
  return typeof value === "function" ? "a function" : String(value);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** Whether it is an object literal, from any realm. */
export function isPlain(object: object): boolean {
  const prototype = Object.getPrototypeOf(object);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Whether its data is in its own keys, as that of an SDK's response is, and that of a Map or a Promise is not. */
export function hasKeys(object: object): boolean {
  return Object.prototype.toString.call(object) === "[object Object]";
}
