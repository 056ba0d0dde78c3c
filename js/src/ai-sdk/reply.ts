// Between the SDK's form of a reply and that of OpenAI's chat API, which the module judges.

import type {
  LanguageModelV4Content as Content,
  LanguageModelV4FinishReason as FinishReason,
  LanguageModelV4GenerateResult as GenerateResult,
  LanguageModelV4Message as Message,
} from "@ai-sdk/provider";
import type { Report } from "../report.js";

export type Reply = Pick<GenerateResult, "content" | "finishReason" | "usage" | "structuredOutputText">;
export type Call = Extract<Content, { type: "tool-call" }>;
type IsOwnCall = (part: Content) => part is Call;

export interface Edited {
  status: "edited";
  /** Null if the text stays. */
  text: string | null;
  calls: { id: string; function: { name: string; arguments: string } }[];
  finish_reason: "stop" | "tool_calls" | null;
}

export interface Rejected {
  status: "rejected";
  report: Report;
  turns: { role: "assistant" | "user" | "tool"; content: string; tool_call_id?: string }[];
}

export type Verdict = { status: "kept" } | Edited | Rejected;

export function textOf(content: Content[], type: "text" | "reasoning" = "text"): string {
  return content.map((part) => (part.type === type ? part.text : "")).join("");
}

/** Undefined if the reply is the provider's own business: it uses the provider's tools, or has only files. */
export function asChoice(
  { content, finishReason, structuredOutputText }: Reply,
  isOwnCall: IsOwnCall,
): object | undefined {
  const [calls, text] = [content.filter(isOwnCall), structuredOutputText ?? textOf(content)];
  const isWaiting = (part: Content) =>
    part.type === "tool-approval-request" || (part.type === "tool-call" && !part.providerExecuted);
  const hasOther = content.some(({ type }) => type === "file" || type.startsWith("tool-"));
  if (calls.length === 0 && (content.some(isWaiting) || (hasOther && !text.trim()))) return undefined;
  const { unified, raw } = finishReason;
  // The SDK may call a reply `tool-calls` that only used the provider's tools.
  const reason = unified === "other" ? raw : unified === "tool-calls" && hasOther ? "stop" : unified;
  return {
    // The SDK reports a broken reply itself, as it does one that was cut off.
    finish_reason: unified === "error" || unified === "interrupted" ? "incomplete" : (reason ?? null),
    message: {
      role: "assistant",
      content: text,
      reasoning_content: textOf(content, "reasoning"),
      tool_calls: calls.map(({ toolCallId: id, toolName: name, input }) => ({
        id,
        type: "function",
        function: { name, arguments: input },
      })),
    },
  };
}

/** The calls of an edit. Those that the provider parsed keep their metadata, such as a signature. */
export function callsOf({ calls }: Edited, own: Call[]): Call[] {
  return calls.map(({ id, function: { name, arguments: input } }, index) => ({
    ...own[index],
    type: "tool-call",
    toolCallId: id,
    toolName: name,
    input,
  }));
}

export function finishReasonOf({ finish_reason: reason }: Edited, own: FinishReason): FinishReason {
  return reason ? { ...own, unified: reason === "stop" ? "stop" : "tool-calls" } : own;
}

export function edited<R extends Reply>(reply: R, edit: Edited, { isOwnCall }: { isOwnCall: IsOwnCall }): R {
  const [calls, finishReason] = [
    callsOf(edit, reply.content.filter(isOwnCall)),
    finishReasonOf(edit, reply.finishReason),
  ];
  const isSelected = reply.structuredOutputText !== undefined && calls.length === 0;
  const [text, first] = [isSelected ? null : edit.text, reply.content.find((part) => part.type === "text")];
  const content = reply.content.flatMap((part): Content[] => {
    if (isOwnCall(part)) return calls.splice(0, 1);
    if (part.type !== "text" || text === null) return [part];
    return part === first && text ? [{ ...part, text }] : [];
  });
  if (text && !first) content.push({ type: "text", text });
  const selected = isSelected && edit.text !== null && { structuredOutputText: edit.text };
  return { ...reply, ...selected, content: [...content, ...calls], finishReason };
}

/** The rejected reply and the answer to it. Where that is in tool results, the reply keeps its signatures. */
export function turnsAfter({ content }: Reply, turns: Rejected["turns"], isOwnCall: IsOwnCall): Message[] {
  const results = turns.filter(({ role }) => role === "tool");
  if (results.length === 0) {
    return turns.map(({ role, content: text }) => ({
      role: role as "assistant" | "user",
      content: [{ type: "text", text }],
    }));
  }
  const said = content.flatMap((part) => {
    const providerOptions = part.providerMetadata ?? {};
    if (isOwnCall(part)) {
      const { type, toolCallId, toolName, input } = part;
      return { type, toolCallId, toolName, input: JSON.parse(input), providerOptions };
    }
    const isKept = part.type === "reasoning" || (part.type === "text" && part.text.trim());
    return isKept ? { type: part.type, text: part.text, providerOptions } : [];
  });
  const answers = content.filter(isOwnCall).map(({ toolCallId, toolName }, index) => ({
    type: "tool-result" as const,
    toolCallId,
    toolName,
    output: { type: "error-text" as const, value: results[index]?.content ?? "" },
  }));
  return [
    { role: "assistant", content: said },
    { role: "tool", content: answers },
  ];
}
