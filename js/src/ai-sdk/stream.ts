// Passes a stream on, and holds back what has yet to be judged.

import type { LanguageModelV4Content as Content, LanguageModelV4StreamPart as Part } from "@ai-sdk/provider";
import type * as native from "../generated/rulemend.js";
import { Handle } from "../handle.js";
import { Pieces } from "../reply.js";
import { STREAM_WEIGHT } from "../stream.js";
import type { Exchange, Shown } from "./exchange.js";
import { callsOf, type Edited, finishReasonOf, type Reply } from "./reply.js";

type Block = Extract<Content, { type: "text" | "reasoning" }>;
type Finish = Extract<Part, { type: "finish" }>;

/** For a stream that ends with no `finish`. */
const BROKEN_OFF = {
  finishReason: { unified: "error", raw: undefined },
  usage: { inputTokens: {}, outputTokens: {} },
} as Reply;

/** The parts of one attempt. */
class Attempt {
  readonly content: Content[] = [];
  finish: Finish | undefined;
  text = "";
  shownBytes = 0;
  /** Each with the bytes of text that must be clear before it may go. */
  #held: { part: Part; needs: number }[] = [];
  #bytes = 0;
  #clear = 0;
  readonly #pieces = new Pieces();
  readonly #gate: Handle<native.Gate>;
  readonly #blocks = new Map<string, Block>();
  readonly #ownInputs = new Set<string>();
  /** The text blocks that the caller has seen start and not end. */
  readonly #open = new Set<string>();

  constructor(
    private readonly exchange: Exchange,
    private readonly holdsText: boolean,
  ) {
    this.#gate = new Handle(() => {
      const gate = exchange.gate();
      gate.feed(this.text);
      return gate;
    }, STREAM_WEIGHT);
  }

  /** Takes a part, and gives those that the caller may see now. */
  add(part: Part): Part[] {
    if (part.type === "raw" || part.type === "ping" || part.type === "error") return [part];
    if (part.type === "finish") this.finish = part;
    else this.#held.push({ part, needs: this.#record(part) });
    // The start of a block, blanks and half of a character go with what follows. A provider refuses a blank block.
    let count = 0;
    for (const [index, { part, needs }] of this.#held.entries()) {
      if (needs > this.#clear) break;
      if (!isText(part) || (part.type === "text-delta" ? canEndWith(part.delta) : this.#open.has(part.id)))
        count = index + 1;
    }
    return this.#held.splice(0, count).map(({ part, needs }) => {
      if (part.type === "text-start") this.#open.add(part.id);
      if (part.type === "text-end") this.#open.delete(part.id);
      if (part.type === "text-delta") this.shownBytes = needs;
      return part;
    });
  }

  /** Adds the part to `content`, and gives what it needs. */
  #record(part: Part): number {
    switch (part.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const type = isText(part) ? "text" : "reasoning";
        const block: Block = this.#blocks.get(type + part.id) ?? { type, text: "" };
        if (!this.#blocks.has(type + part.id)) this.content.push(block);
        this.#blocks.set(type + part.id, block);
        if (part.type.endsWith("-end")) this.#blocks.delete(type + part.id);
        if ("delta" in part) block.text += part.delta;
        if (part.providerMetadata) block.providerMetadata = part.providerMetadata;
        return part.type === "text-delta" ? this.#feed(part.delta) : 0;
      }
      case "tool-input-start":
        if (this.exchange.isOwn(part)) this.#ownInputs.add(part.id);
        break;
      case "tool-input-delta":
      case "tool-input-end":
      case "stream-start":
      case "response-metadata":
        break;
      default:
        this.content.push(part as Content);
    }
    return this.#isOfOwnCall(part) ? Infinity : 0;
  }

  #feed(delta: string): number {
    const piece = this.#pieces.next(delta);
    if (!this.holdsText) this.#gate.use((gate) => ([this.#bytes, this.#clear] = [gate.feed(piece), gate.clear()]));
    this.text += piece;
    this.#gate.weight += piece.length;
    return this.holdsText ? Infinity : this.#bytes;
  }

  #isOfOwnCall(part: Part): boolean {
    if (part.type === "tool-call") return this.exchange.isOwn(part);
    return part.type.startsWith("tool-input") && this.#ownInputs.has((part as { id: string }).id);
  }

  /** All that is held. With an `edit`, its calls take the place of the reply's, and so does its text if it has one. */
  release(edit?: Edited): Part[] {
    this.#gate.close();
    const held = this.#held.map(({ part }) => part);
    if (!edit) return held;
    const rest = held.filter((part) => !this.#isOfOwnCall(part));
    const calls = callsOf(edit, this.content.filter(this.exchange.isOwnCall)).flatMap((call): Part[] => [
      { type: "tool-input-start", id: call.toolCallId, toolName: call.toolName },
      { type: "tool-input-delta", id: call.toolCallId, delta: call.input },
      { type: "tool-input-end", id: call.toolCallId },
      call,
    ]);
    if (edit.text === null) return [...rest, ...calls];
    const text: Part[] = [];
    if (edit.text) {
      const start = held.find((part) => part.type === "text-start") ?? { type: "text-start", id: "rulemend" };
      const [id = start.id] = this.#open;
      if (!this.#open.has(id)) text.push(start);
      this.#open.add(id);
      text.push({ type: "text-delta", id, delta: edit.text });
    }
    for (const id of this.#open)
      text.push(held.find((part) => part.type === "text-end" && part.id === id) ?? { type: "text-end", id });
    return [...rest.filter((part) => !isText(part)), ...text, ...calls];
  }
}

function canEndWith(delta: string): boolean {
  return delta.trim() !== "" && !/[\ud800-\udbff]$/.test(delta);
}

function isText(part: Part): part is Extract<Part, { type: `text-${string}` }> {
  return part.type.startsWith("text-");
}

export function mendStream(
  first: ReadableStream<Part>,
  exchange: Exchange,
  again: () => Promise<ReadableStream<Part>>,
): ReadableStream<Part> {
  let reader = first.getReader();
  let isCancelled = false;

  async function* parts(): AsyncGenerator<Part> {
    let earlier: Shown | undefined;
    for (let isFirst = true; ; isFirst = false) {
      const attempt = new Attempt(exchange, earlier !== undefined);
      for (let next = await reader.read(); !next.done; next = await reader.read()) {
        if (isFirst || next.value.type !== "stream-start") yield* attempt.add(next.value);
      }
      if (isCancelled) return;
      const { content, finish, text, shownBytes: bytes } = attempt;
      const reply = { ...(finish ?? BROKEN_OFF), content };
      const verdict = exchange.judge(reply, earlier ?? { text, bytes, isOfEarlierAttempt: false });
      if (verdict.status !== "rejected") {
        const edit = verdict.status === "edited" ? verdict : undefined;
        yield* attempt.release(edit);
        const finishReason = edit ? finishReasonOf(edit, reply.finishReason) : reply.finishReason;
        if (finish) yield { ...finish, finishReason, usage: exchange.usage };
        return;
      }
      yield* attempt.release({ status: "edited", text: "", calls: [], finish_reason: null });
      if (bytes > 0) earlier ??= { text, bytes, isOfEarlierAttempt: true };
      try {
        exchange.askAgain(reply, verdict);
        reader = (await again()).getReader();
        if (isCancelled) return await reader.cancel();
      } catch (error) {
        yield { type: "error", error };
        yield { type: "finish", finishReason: BROKEN_OFF.finishReason, usage: exchange.usage };
        return;
      }
    }
  }

  const source = parts();
  return new ReadableStream({
    async pull(controller) {
      const next = await source.next().catch(async (error) => {
        await reader.cancel(error).catch(() => {});
        throw error;
      });
      if (isCancelled) return;
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    cancel(reason) {
      isCancelled = true;
      return reader.cancel(reason);
    },
  });
}
