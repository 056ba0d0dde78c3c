import type { Report } from "./report.js";

/** A reply was rejected. */
export class NormalizationError extends Error {
  override name = "NormalizationError";
  /** What to send to the model for another try. */
  readonly retryPrompt: string;

  constructor(readonly report: Report) {
    super(report.problems.map(({ pointer, message }) => (pointer ? `${pointer}: ${message}` : message)).join("; "));
    this.retryPrompt = report.retry_prompt ?? "";
  }
}

/** One fault in a pack's files. */
export interface Fault {
  file: string;
  /** From 1. */
  line: number | null;
  message: string;
}

/** A pack, a schema or a list of tools has faults. */
export class PackError extends Error {
  override name = "PackError";

  constructor(
    message: string,
    readonly faults: Fault[] = [],
  ) {
    super(message);
  }
}
