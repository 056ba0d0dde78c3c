import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { REPO } from "./repo.js";

test("the manual's examples give what they show", async (t) => {
  const page = readFileSync(join(REPO, "docs/javascript.md"), "utf8");
  const code = [...page.matchAll(/```js\n(.*?)```/gs)].map(([, block]) => block).join("");
  const checked = code.replace(/^(.*); \/\/ => (.*)$/gm, "assert.deepEqual($1, $2);");
  assert.doesNotMatch(checked, /\/\/ =>/);
  const file = new URL("manual.tmp.js", import.meta.url);
  writeFileSync(file, `import assert from "node:assert/strict";\n${checked}`);
  t.after(() => rmSync(file));
  await import(file);
});
