// The entry for browsers.

import load from "./generated/rulemend.js";

export * from "./api.js";

await load({ module_or_path: new URL("./generated/rulemend.wasm", import.meta.url) });
