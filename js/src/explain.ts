// What an editor shows beside a reply.

import type * as native from "./generated/rulemend.js";
import type { Handle } from "./handle.js";
import { parse } from "./json.js";
import { check } from "./options.js";
import { wellFormed } from "./reply.js";
import type { Change, Problem, Report } from "./report.js";

export interface ExplainOptions {
  source?: string | undefined;
  /** The id of the rule whose story is wanted. */
  rule?: string | undefined;
}

export interface Explanation {
  /** The report's changes, then its problems, then its warnings. */
  marks: Mark[];
  /** The document or the calls, with the order of keys and the numbers that the command prints. Null if rejected. */
  json: string | null;
  story: RuleStory | null;
}

/** `offset` is where it starts in the reply, or null if it has no place there. */
export type Mark = { offset: number | null } & (
  | { kind: "change"; item: Change }
  | { kind: "problem" | "warning"; item: Problem }
);

/** What `rulemend normalize --why` says. */
export interface RuleStory {
  rule: string;
  why: string;
  phase: string;
  /** Whether the reply got as far as this rule. */
  has_run: boolean;
  /** By their text. A query that matches has no dead ends. */
  queries: Record<string, { dead_ends: Observation[] }>;
  matches: Observation[];
  changes: Change[];
  raised: Problem[];
}

export interface Observation {
  pointer: string;
  /** Why the rule goes no further here. Empty for a match that passed. */
  obstacles: string[];
  /** What other rules and repairs had done to the place by then. */
  earlier: Change[];
}

/** @internal */
export function explain(
  handle: Handle<native.Parser> | Handle<native.Toolset>,
  reply: string,
  options: ExplainOptions,
): Explanation {
  check(options, { source: "string", rule: "string" });
  if (typeof reply !== "string") throw new TypeError("only a reply's text can be explained");
  // The module's offsets are in a text with no byte order mark, and with line feeds alone.
  const text = wellFormed(reply)
    .replace(/^\ufeff+/, "")
    .replace(/\r{1,2}\n|\r/g, "\n");
  const found = parse(handle.use((own) => own.explain(text, options.source, options.rule)));
  const { report, offsets, json, story } = found as Explanation & { report: Report; offsets: (number | null)[] };
  const inReply = offsetsByByte(reply);
  const items = [
    ...report.changes.map((item) => ({ kind: "change" as const, item })),
    ...report.problems.map((item) => ({ kind: "problem" as const, item })),
    ...report.warnings.map((item) => ({ kind: "warning" as const, item })),
  ];
  return {
    marks: items.map((mark, index) => ({ ...mark, offset: inReply[offsets[index] ?? -1] ?? null })),
    json,
    story,
  };
}

/** For each byte of the text that the module has read, and for its end, the offset in `reply`. */
function offsetsByByte(reply: string): number[] {
  const offsets: number[] = [];
  for (const { 0: unit, index } of reply.matchAll(/^\ufeff+|\r{1,2}\n|./gsu)) {
    const code = unit.codePointAt(0) ?? 0;
    const isHalf = code >= 0xd800 && code < 0xe000;
    const bytes =
      index === 0 && code === 0xfeff ? 0 : code < 0x80 || isHalf ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (let count = 0; count < bytes; count++) offsets.push(index);
  }
  offsets.push(reply.length);
  return offsets;
}
