//! Room on the stack for walking a deep document, even in a thread that has little.

/// For all that does not depend on the document's depth, such as compiling a regex.
const BASE_BYTES: usize = if cfg!(debug_assertions) { 256 << 10 } else { 64 << 10 };
/// For one level of a document. A recursive union takes the most, here or in a validator such as Pydantic's.
const LEVEL_BYTES: usize = if cfg!(debug_assertions) { 16 << 10 } else { 8 << 10 };
/// How many subschemas for one value that has room for.
pub(crate) const SUBSCHEMAS_IN_LEVEL: usize = 6;

/// Runs `work`, which may recurse through `depth` levels, on a new stack if too little of this one is left.
pub(crate) fn with_room<T>(depth: usize, work: impl FnOnce() -> T) -> T {
    let needed = BASE_BYTES + depth * LEVEL_BYTES;
    with_bytes(needed, work)
}

/// Runs `work` with at least `needed` bytes of stack.
pub(crate) fn with_bytes<T>(needed: usize, work: impl FnOnce() -> T) -> T {
    // A new stack would have no guard there, so an overflow would corrupt the heap. On the module's own, it traps.
    if cfg!(target_family = "wasm") {
        return work();
    }
    // Twice as much, so that a call inside `work` needs no stack of its own.
    stacker::maybe_grow(needed, 2 * needed, work)
}
