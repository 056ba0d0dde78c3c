// The entry for Node. It has no top-level await, so `require` can load it too.

import { readFileSync } from "node:fs";
import { initSync } from "./generated/rulemend.js";

export * from "./api.js";

initSync({ module: readFileSync(new URL("./generated/rulemend.wasm", import.meta.url)) });
