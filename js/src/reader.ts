// What a parser and a toolset do alike: keep what the module has compiled, and make a result of a report.

import type * as native from "./generated/rulemend.js";
import { Handle } from "./handle.js";
import { type Options, setUp } from "./options.js";
import { type Report, reportIn } from "./report.js";
import { Validation, type Validators } from "./validation.js";

/** A compiled schema is some tens of times as large as its text, and holds a copy of its pack's rules. */
export function weightOf(setup: string, options: Options): number {
  return (options.pack ? 256 << 10 : 32 << 10) + 16 * setup.length;
}

export class Reader<Native extends native.Parser | native.Toolset, R extends Report, Outcome> {
  readonly handle: Handle<Native>;
  readonly #allow: readonly string[];

  constructor(
    make: new (pack: native.Pack, setup: string) => Native,
    subject: Parameters<typeof setUp>[0],
    options: Options,
    readonly validators: Validators,
    private readonly resultOf: (report: R, validation: Validation | undefined) => Outcome,
  ) {
    const [pack, setup] = setUp(subject, options);
    this.handle = new Handle(() => pack.handle.use((own) => new make(own, setup)), weightOf(setup, options));
    this.handle.use(() => {});
    this.#allow = [...(options.allow ?? [])];
  }

  /** For one reply. */
  validation(): Validation | undefined {
    return this.validators.size > 0 ? new Validation(this.validators, this.#allow) : undefined;
  }

  result(json: string, source: string | null | undefined, validation: Validation | undefined): Outcome {
    const report = reportIn<R>(json, source);
    validation?.finish(() => report);
    return this.resultOf(report, validation);
  }
}
