import assert from "node:assert/strict";
import { test } from "node:test";
import { Parser, Toolset } from "rulemend";

const SCHEMA = { type: "object", properties: { title: { type: "string" }, pages: { type: "integer" } } };

/** The module's memory counts as external, and never shrinks. */
function growth(count, work) {
  for (let index = 0; index < count / 4; index++) work(index);
  const before = process.memoryUsage().external;
  for (let index = 0; index < count; index++) work(count + index);
  return (process.memoryUsage().external - before) / 2 ** 20;
}

/** Gives a check that a stream, a tool stream and a dialogue go on from where they are now. */
function halfway() {
  const parser = new Parser(SCHEMA);
  const [stream, calls, dialogue] = [parser.stream(), new Toolset({ ring: {} }).stream(), parser.dialogue("A book.")];
  stream.feed('{"title": "Low ');
  assert.equal(calls.feed("One moment. <tool_"), "One moment.");
  dialogue.feed("pages: many");
  const earlier = parser.tryParse("pages: '2'");
  return () => {
    stream.feed("tide");
    assert.deepEqual(stream.partial(), { title: "Low tide" });
    assert.equal(calls.feed("call>ring</tool_call>") + calls.flush(), "");
    assert.equal(dialogue.next().messages.length, 3);
    assert.equal(earlier.report.status, "repaired");
    assert.deepEqual(parser.parse("pages: '3'"), { pages: 3 });
  };
}

test("100,000 parsers in a row do not grow memory, and what is in use goes on", () => {
  const goesOn = halfway();
  assert.ok(growth(100_000, () => new Parser(SCHEMA).parse("{pages: '1'}")) < 2);
  goesOn();
});

test("nor do new schemas, or streams that are never finished", () => {
  assert.ok(growth(12_000, (index) => new Parser({ ...SCHEMA, title: `Book ${index}` }).parse("{}")) < 4);
  const parser = new Parser(SCHEMA);
  assert.ok(growth(40_000, () => parser.stream().feed('{"title": "Low ')) < 2);
});

test("a deep reply is rejected", () => {
  const parser = new Parser({});
  let parsed = [];
  for (let level = 0; level < 50_000; level++) parsed = [parsed];
  for (const reply of ["[".repeat(50_000) + "]".repeat(50_000), '{"a":'.repeat(50_000), "- ".repeat(50_000), parsed]) {
    assert.equal(parser.tryParse(reply).ok, false);
  }
  const deep = `${"[".repeat(200)}'x'${"]".repeat(200)}`;
  const tree = { anyOf: [{ type: "string" }, { type: "array", items: { $ref: "#" } }] };
  assert.equal(new Parser(tree, { limits: { depth: 500 } }).tryParse(deep).ok, true);
});

test("a crash is an error, and leaves everything usable", () => {
  const [goesOn, parser] = [halfway(), new Parser({}, { limits: { depth: 500 } })];
  const reply = `${"[".repeat(499)}'x'${"]".repeat(499)}`;
  let crashes = 0;
  // Somewhere on the way back from the end of the stack, it overflows inside the module.
  const descend = (level) => {
    try {
      descend(level + 1);
    } catch (overflow) {
      if (level % 50) throw overflow;
      try {
        parser.parse(reply);
      } catch (error) {
        crashes += error.cause instanceof RangeError;
        throw error;
      }
    }
  };
  descend(0);
  assert.ok(crashes > 0);
  goesOn();
});
