// The project's cases give the same reports here as from the command.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { Pack, Parser, Toolset } from "rulemend";
import { parse as parseToml } from "smol-toml";
import { COMMAND, REPO } from "./repo.js";

const folder = mkdtempSync(join(tmpdir(), "rulemend-"));
after(() => rmSync(folder, { recursive: true }));
const read = (...path) => readFileSync(join(REPO, ...path), "utf8");

function saved(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function command(flags, reply) {
  const { stdout, stderr, error } = spawnSync(COMMAND, ["normalize", "--report", ...flags, "-"], {
    input: reply,
    cwd: folder,
  });
  assert.ok(stdout?.length, error ?? stderr);
  return JSON.parse(stdout);
}

function inMemory(root, manifest) {
  const paths = ["rules", "schemas", "prompts", "tests"]
    .filter((name) => existsSync(join(REPO, root, name)))
    .flatMap((name) => readdirSync(join(REPO, root, name), { recursive: true }).map((path) => `${name}/${path}`));
  return Pack.fromFiles(
    manifest,
    Object.fromEntries(
      paths.filter((path) => /\.(toml|json|j2|yaml)$/.test(path)).map((path) => [path, read(root, path)]),
    ),
  );
}

for (const [root, cases] of [
  ["", "strategy"],
  ["", "any-schema"],
  ["examples/invoices", "invoices"],
  ["examples/tool-calls", "tool-calls"],
]) {
  const manifest = `rules/${cases}.toml`;
  const pack = cases === "strategy" ? cases : inMemory(root, manifest);
  for (const name of readdirSync(join(REPO, root, "tests/cases", cases))) {
    const text = read(root, "tests/cases", cases, name);
    const { reply, schema, options = {} } = name.endsWith(".toml") ? parseToml(text) : { reply: text };
    if (reply === undefined) continue;
    test(`${cases}/${name}`, () => {
      const { finish_reason: finishReason, source, allow = [], ...switches } = options;
      const flags = [
        `--pack=${join(REPO, root, manifest)}`,
        ...(schema ? ["--schema", saved("schema.json", schema)] : []),
        ...(finishReason ? ["--finish-reason", finishReason] : []),
        ...(source ? ["--source", saved("source.txt", source)] : []),
        ...allow.flatMap((code) => ["--allow", code]),
        ...Object.keys(switches).map((key) => `--${key.replace("_", "-")}`),
      ];
      const own = Object.keys(switches).map((key) => [key.replace(/_(.)/, (_, letter) => letter.toUpperCase()), true]);
      const parser = new Parser(schema && JSON.parse(schema), { pack, allow, ...Object.fromEntries(own) });
      assert.deepEqual(parser.tryParse(reply, { finishReason, source }).report, command(flags, reply));
    });
  }
}

test("tool calls", () => {
  const tools = [{ name: "dim", parameters: { properties: { level: { type: "integer" }, room: { type: "string" } } } }];
  for (const reply of [
    "[Dim(level='40', room='hall')]",
    '<tool_call>{"name": "dim", "arguments": {"level": "low"}}</tool_call>',
    "<function=dim><parameter=level>3</parameter></function>",
    '{"name": "dim", "arguments": {"level": 4',
    "It is dark now.",
  ]) {
    const { calls, text, ...report } = command(["--tools", saved("tools.json", JSON.stringify(tools))], reply);
    const result = new Toolset(tools).tryParse(reply);
    assert.deepEqual([result.report, result.text, result.calls.length], [report, text, calls.length]);
  }
});
