// The loop that asks again, with the calls to the model left to the caller.

import type * as native from "./generated/rulemend.js";
import { Handle } from "./handle.js";
import { hasKeys, isObject, STAND_IN } from "./json.js";
import { check, type ReplyOptions } from "./options.js";
import { given } from "./reply.js";
import type { Validation } from "./validation.js";

/** A turn of a chat, in any provider's form. */
export interface Message {
  role: string;
  content?: unknown;
}

export interface DialogueOptions {
  /** How often the model is asked: 3 times unless set. */
  maxAttempts?: number | undefined;
  /** The `delay` of the second request in milliseconds, which then doubles: 1000 unless set. */
  backoff?: number | undefined;
  /** A system prompt to start each request with. */
  system?: string | undefined;
  /** The text that the answer is to be drawn from. Each reply is checked against it. */
  source?: string | undefined;
  /** Take the task for the source. */
  grounded?: boolean | undefined;
}

/** One call to a model. */
export interface Request<M = never> {
  /** The whole chat. */
  messages: (M | { role: "system" | "user" | "assistant"; content: string })[];
  /** The same as one text. */
  prompt: string;
  /** The JSON Schema of the answer, for a provider's structured output. Tool calls have none. */
  schema: Record<string, unknown> | null;
  /** How long to wait before the call, in milliseconds. */
  delay: number;
}

type Native = native.Dialogue | native.ToolDialogue;

interface Source<Outcome> {
  handle: Handle<native.Parser> | Handle<native.Toolset>;
  validation(): Validation | undefined;
  result(json: string, source: string | undefined, validation: Validation | undefined): Outcome;
}

const TYPES = { maxAttempts: "number", backoff: "number", system: "string", source: "string", grounded: "boolean" };

/** Says what to ask, and takes the replies. It does no I/O. `Parser.dialogue` and `Toolset.dialogue` make one. */
export class Dialogue<Outcome, M = never> {
  /** The result of each reply so far. The last is the outcome. */
  readonly attempts: Outcome[] = [];
  readonly #reader: Source<Outcome>;
  readonly #handle: Handle<Native>;
  readonly #source: string | undefined;
  readonly #feeds: ((dialogue: Native) => string)[] = [];
  /** What the messages hold that is no JSON, such as an image's bytes. */
  readonly #opaque: unknown[] = [];

  /** @internal */
  constructor(reader: Source<Outcome>, task: string | readonly Message[], options: DialogueOptions) {
    check(options, TYPES);
    const { maxAttempts, backoff, system, source, grounded } = options;
    const messages = [
      ...(system ? [{ role: "system", content: system }] : []),
      ...(typeof task === "string" ? [{ role: "user", content: task }] : task),
    ];
    const opaque = this.#opaque;
    const chat = JSON.stringify(
      { messages, max_attempts: maxAttempts ?? 3, backoff_ms: backoff ?? 1000, source, grounded: !!grounded },
      function (this: Record<string, unknown>, key: string, value: unknown) {
        const own = this[key];
        const isOpaque = isObject(own) ? !Array.isArray(own) && !hasKeys(own) : typeof own === "bigint";
        if (isOpaque) return STAND_IN + (opaque.push(own) - 1);
        return typeof value === "string" ? value.toWellFormed() : value;
      },
    );
    this.#reader = reader;
    this.#source = source ?? (grounded ? textOf(messages.at(-1)?.content) : undefined);
    this.#handle = new Handle<Native>(() => {
      const dialogue = reader.handle.use((own) => own.dialogue(chat));
      for (const feed of this.#feeds) feed(dialogue);
      return dialogue;
    }, reader.handle.weight + chat.length);
    this.#handle.use(() => {});
  }

  /** What to ask the model now, or null at the end. It stays the same until a reply is fed. */
  next(): Request<M> | null {
    const request = JSON.parse(
      this.#handle.use((dialogue) => dialogue.request()),
      (_, value) =>
        typeof value === "string" && value.startsWith(STAND_IN) ? this.#opaque[+value.slice(STAND_IN.length)] : value,
    );
    if (!request) this.#handle.close();
    return request;
  }

  /** Takes the model's text, or its provider's response. If that throws, the reply does not count. */
  feed(reply: unknown, options: Pick<ReplyOptions, "finishReason"> = {}): Outcome {
    check(options, { finishReason: "string" });
    const [{ text, form }, { finishReason }, validation] = [given(reply), options, this.#reader.validation()];
    const feed = (dialogue: Native) => dialogue.feed(text, form, finishReason, validation);
    try {
      const result = this.#reader.result(this.#handle.use(feed), this.#source, validation);
      this.#feeds.push(feed);
      this.#handle.weight += text.length;
      this.attempts.push(result);
      return result;
    } catch (error) {
      this.#handle.close();
      throw error;
    }
  }
}

/** The text that evidence points into: that of a list of parts has one to a line. */
function textOf(content: unknown): string {
  return Array.isArray(content) ? content.flatMap((part) => part?.text ?? []).join("\n") : String(content ?? "");
}
