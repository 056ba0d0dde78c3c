import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { REPO } from "./repo.js";

for (const [number, name] of ["README.md", "js/README.md", "docs/reference/javascript.md"].entries()) {
  test(`the examples in ${name} give what they show`, async (t) => {
    const page = readFileSync(join(REPO, name), "utf8");
    const code = [...page.matchAll(/```js\n(.*?)```/gs)].map(([, block]) => block).join("");
    const checked = code.replace(/^(.*); \/\/ => (.*)$/gm, "assert.deepEqual($1, $2);");
    assert.notEqual(checked, code);
    assert.doesNotMatch(checked, /\/\/ =>/);
    const file = new URL(`manual-${number}.tmp.js`, import.meta.url);
    writeFileSync(file, `import assert from "node:assert/strict";\n${checked}`);
    t.after(() => rmSync(file));
    await import(file);
  });
}
