// Objects in the module's memory, which the garbage collector cannot see.
//
// Each can be made again from what JavaScript holds. So the least recently used are freed when there are too many, even
// in a loop that never yields, and after a crash the module starts afresh and nothing is lost.

import { type Fault, PackError } from "./errors.js";
import * as native from "./generated/rulemend.js";

interface Freeable {
  free(): void;
}

/** In characters of the text that the objects were made from. */
const CAPACITY = 16 << 20;

/** What each open handle weighs, the least recently used first. */
const open = new Map<Handle<Freeable>, number>();
let totalWeight = 0;
let newest: Handle<Freeable> | undefined;
/** A validator may use the module while the module waits for it. Only the outermost call may free or restart. */
let depth = 0;
/** The module's memory may be in any state, so the next call starts it afresh. */
let hasCrashed = false;

/** Runs `work`, which calls the module and no code of the user's but a validator. */
export function call<T>(work: () => T): T {
  if (hasCrashed && depth === 0) restart();
  let cause: unknown = "a validator's own use of rulemend failed";
  depth++;
  try {
    const result = work();
    if (!hasCrashed) {
      if (depth === 1 && totalWeight > CAPACITY) evict();
      return result;
    }
  } catch (thrown) {
    if (typeof thrown === "string") throw errorIn(thrown);
    if (thrown instanceof PackError || thrown instanceof ArgumentError || thrown instanceof Crash) throw thrown;
    hasCrashed = true;
    cause = thrown;
  } finally {
    depth--;
  }
  throw new Crash(`rulemend failed on this input: ${cause}`, { cause });
}

class Crash extends Error {}
class ArgumentError extends TypeError {}

function errorIn(json: string): Error {
  const { message, faults }: { message: string; faults: Fault[] | null } = JSON.parse(json);
  return faults ? new PackError(message, faults) : new ArgumentError(message);
}

function evict(): void {
  for (const handle of open.keys()) {
    if (totalWeight <= CAPACITY || handle === newest) return;
    handle.close();
  }
}

function restart(): void {
  for (const handle of open.keys()) handle.forget();
  (native as unknown as { __wbg_reset_state(): void }).__wbg_reset_state();
  hasCrashed = false;
}

export class Handle<T extends Freeable> {
  #object: T | undefined;

  /** `weight` is about what the object costs. Its owner may raise it. */
  constructor(
    private readonly make: () => T,
    public weight: number,
  ) {}

  /** Runs `work` on the object, which is made first if it is not there. */
  use<R>(work: (object: T) => R): R {
    return call(() => {
      this.#object ??= this.make();
      if (newest !== this || open.get(this) !== this.weight) {
        totalWeight += this.weight - (open.get(this) ?? 0);
        open.delete(this);
        open.set(this, this.weight);
        newest = this;
      }
      return work(this.#object);
    });
  }

  close(): void {
    call(() => this.#object?.free());
    this.forget();
  }

  forget(): void {
    totalWeight -= open.get(this) ?? 0;
    open.delete(this);
    this.#object = undefined;
  }
}
