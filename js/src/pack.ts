import type { Fault } from "./errors.js";
import * as native from "./generated/rulemend.js";
import { Handle } from "./handle.js";
import { stringify } from "./json.js";

export interface RuleSummary {
  id: string;
  why: string;
  /** It is in the pack's own files, and not in one that the pack extends. */
  is_own: boolean;
}

/** A pack may extend a bundled one, whose compiled rules it then holds too. */
const WEIGHT = 1 << 20;
const bundled = new Map<string | undefined, Pack>();

/** Rules, a schema and prompts, compiled once. Give it to a Parser or a Toolset as the option `pack`. */
export class Pack {
  /** @internal */
  readonly handle: Handle<native.Pack>;

  private constructor(manifest: string | undefined, files: Readonly<Record<string, string>>) {
    const json = stringify(files);
    this.handle = new Handle(() => new native.Pack(manifest, json), manifest === undefined ? 0 : WEIGHT + json.length);
    this.handle.use(() => {});
  }

  /** A bundled pack, such as `strategy`. */
  static load(name: string): Pack {
    return Pack.of(String(name));
  }

  /** A pack from texts by their paths. `manifest` is one of those paths, or the folder that has `rules/`. */
  static fromFiles(manifest: string, files: Readonly<Record<string, string>>): Pack {
    return new Pack(String(manifest), files);
  }

  /** @internal */
  static of(given: string | Pack | null | undefined): Pack {
    if (given instanceof Pack) return given;
    if (given != null && typeof given !== "string") {
      throw new TypeError("a pack is a bundled pack's name, or what Pack.fromFiles gives");
    }
    const name = given ?? undefined;
    const pack = bundled.get(name) ?? new Pack(name, {});
    bundled.set(name, pack);
    return pack;
  }

  /** What is suspect in its files, as `rulemend lint` finds it. */
  lint(): Fault[] {
    return JSON.parse(this.handle.use((pack) => pack.lint()));
  }

  /** Its rules, in the order in which they run. */
  rules(): RuleSummary[] {
    return JSON.parse(this.handle.use((pack) => pack.rules()));
  }
}
