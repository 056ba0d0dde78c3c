// A reply that is still arriving.

import type * as native from "./generated/rulemend.js";
import { Handle } from "./handle.js";
import { parse } from "./json.js";
import { check, type ReplyOptions, type StreamOptions } from "./options.js";
import { Pieces } from "./reply.js";
import type { Result } from "./report.js";
import type { ToolResult } from "./toolset.js";

/** @internal */
export const STREAM_WEIGHT = 4 << 10;

type Read<Outcome> = (reply: string, options?: ReplyOptions) => Outcome;

/** Shows a document while its reply arrives. `Parser.stream` makes one, for one reply. */
export class Stream<T = unknown> {
  readonly #read: Read<Result<T>>;
  readonly #handle: Handle<native.Stream>;
  readonly #pieces = new Pieces();
  #text = "";

  /** @internal */
  constructor(
    parser: { handle: Handle<native.Parser>; validators: { size: number } },
    read: Read<Result<T>>,
    options: StreamOptions,
  ) {
    check(options, { inReasoning: "boolean" });
    const inReasoning = !!options.inReasoning;
    this.#read = read;
    this.#handle = new Handle(() => {
      const stream = parser.handle.use((own) => own.stream(parser.validators.size > 0, inReasoning));
      stream.feed(this.#text);
      return stream;
    }, STREAM_WEIGHT);
  }

  /** Takes the next piece of text. Null or undefined, as in a chunk that has no text, adds nothing. */
  feed(delta: string | null | undefined): void {
    const piece = this.#pieces.next(delta);
    if (!this.#handle.use((stream) => stream.feed(piece))) return;
    this.#text += piece;
    this.#handle.weight += piece.length;
  }

  /** A new copy of what is certain so far, for display; undefined before the answer starts. It is not validated. */
  partial(): unknown {
    const json = this.#handle.use((stream) => stream.partial());
    return json && parse(json);
  }

  /** What `tryParse` gives for the whole text. */
  finish(options?: ReplyOptions): Result<T> {
    this.#handle.close();
    return this.#read(this.#text + this.#pieces.rest, options);
  }
}

/** Passes a reply's text on without its calls and its reasoning. `Toolset.stream` makes one, for one reply. */
export class ToolStream<Call> {
  readonly #read: Read<ToolResult<Call>>;
  readonly #handle: Handle<native.ToolStream>;
  readonly #pieces = new Pieces();
  #text = "";
  #isFlushed = false;

  /** @internal */
  constructor(tools: Handle<native.Toolset>, read: Read<ToolResult<Call>>, options: StreamOptions) {
    check(options, { inReasoning: "boolean" });
    const inReasoning = !!options.inReasoning;
    this.#read = read;
    this.#handle = new Handle(() => {
      const stream = tools.use((own) => own.stream(inReasoning));
      stream.feed(this.#text);
      if (this.#isFlushed) stream.flush();
      return stream;
    }, STREAM_WEIGHT);
  }

  /** Takes the next piece of the reply, and gives the text that can now be shown. */
  feed(delta: string | null | undefined): string {
    const piece = this.#pieces.next(delta);
    const shown = this.#handle.use((stream) => stream.feed(piece));
    if (shown === undefined) return "";
    this.#text += piece;
    this.#handle.weight += piece.length;
    return shown;
  }

  /** At the end of the reply, gives the text that was held back and has turned out to be no call. */
  flush(): string {
    const text = this.#handle.use((stream) => stream.flush());
    this.#isFlushed = true;
    return text;
  }

  /** What `tryParse` gives for the whole text. */
  finish(options?: ReplyOptions): ToolResult<Call> {
    this.#handle.close();
    return this.#read(this.#text + this.#pieces.rest, options);
  }
}
