// The report, with the keys that `rulemend normalize --report` prints.

import { parse } from "./json.js";

export interface Report {
  status: "valid" | "repaired" | "rejected";
  /** The valid document, before a Standard Schema has made its value of it; null if the reply is rejected. */
  document: unknown;
  /** Every repair, in the order it was made. */
  changes: Change[];
  /** The RFC 6902 patch from the parsed reply to `document`. */
  patch: PatchOperation[];
  /** Why the reply is rejected. */
  problems: Problem[];
  /** What leaves the document usable, and the doubts that were allowed. */
  warnings: Problem[];
  /** For a rejected reply, a prompt that asks for another try. */
  retry_prompt: string | null;
  /** With a source: one item for each value but null. */
  evidence?: Evidence[];
}

export interface Change {
  rule: string;
  action: "read" | "replace" | "rename" | "move" | "add" | "remove";
  pointer: string;
  before: unknown;
  after: unknown;
  grade: "safe" | "assumed";
}

export type PatchOperation = { op: "add" | "replace"; path: string; value: unknown } | { op: "remove"; path: string };

export interface Problem {
  code: string;
  /** A JSON Pointer; empty for the reply as a whole. */
  pointer: string;
  message: string;
  /** From 1. */
  line?: number;
  /** In characters, from 1. */
  column?: number;
  rule?: string;
  /** The option `allow` can lift it. */
  doubt?: true;
}

export interface Evidence {
  pointer: string;
  kind: "quoted" | "converted" | "derived" | "offered" | "unchecked" | "unsupported";
  /** The value's place is `source.slice(start, end)`. Both are null if it has none. */
  start: number | null;
  end: number | null;
}

export type Result<T> = { ok: true; value: T; report: Report } | { ok: false; value: undefined; report: Report };

/** @internal */
export function reportIn<R extends Report>(json: string, source: string | null | undefined): R {
  const report = parse(json) as R;
  if (report.evidence && source && /[\ud800-\udbff]/.test(source)) {
    // The module counts code points, and JavaScript the halves of some.
    const offsets = [0];
    for (const character of source) offsets.push((offsets.at(-1) ?? 0) + character.length);
    for (const item of report.evidence) {
      item.start &&= offsets[item.start] ?? null;
      item.end &&= offsets[item.end] ?? null;
    }
  }
  return report;
}
