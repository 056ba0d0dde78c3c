// A reply in the form that the module takes.

import { Form } from "./generated/rulemend.js";
import { hasKeys, stringify } from "./json.js";

export interface Given {
  text: string;
  form: Form;
}

/** Half of a surrogate pair has no form in UTF-8. As a NUL, it has the reply rejected as binary data. */
export function wellFormed(text: string): string {
  return text.isWellFormed() ? text : text.replace(/\p{Surrogate}/gu, "\0");
}

export function given(reply: unknown): Given {
  if (typeof reply === "string") return { text: wellFormed(reply), form: Form.Text };
  try {
    return reply instanceof Uint8Array
      ? { text: new TextDecoder("utf-8", { fatal: true }).decode(reply), form: Form.Text }
      : { text: stringify(reply, hasKeys), form: Form.Json };
  } catch (error) {
    return { text: error instanceof Error ? error.message : String(error), form: Form.Fault };
  }
}

/** Joins the halves of a surrogate pair that came in two pieces of a stream. */
export class Pieces {
  #half = "";

  next(delta: string | null | undefined): string {
    if (delta != null && typeof delta !== "string") throw new TypeError("a piece of a stream must be a string");
    const text = this.#half + (delta ?? "");
    const last = text.charCodeAt(text.length - 1);
    this.#half = last >= 0xd800 && last < 0xdc00 ? text.slice(-1) : "";
    return wellFormed(this.#half ? text.slice(0, -1) : text);
  }

  get rest(): string {
    return this.#half;
  }
}
