import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** `js/check` runs a copy of the tests outside the repository. */
export const REPO = process.env.RULEMEND_REPO ?? fileURLToPath(new URL("../..", import.meta.url));
export const COMMAND = join(REPO, "target/debug/rulemend");
