import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import { NormalizationError, Pack, PackError, Parser } from "rulemend";

const PARCEL = {
  type: "object",
  properties: { grams: { type: "integer" }, note: { type: "string" } },
  required: ["grams"],
};
const parser = new Parser(PARCEL);
const codes = ({ report }) => report.problems.map(({ code }) => code);

test("a broken reply is repaired, and a good one is read as JSON.parse reads it", () => {
  const { ok, value, report } = parser.tryParse("Sure! {'Grams': '40',}");
  assert.deepEqual([ok, value, report.status, report.document], [true, { grams: 40 }, "repaired", { grams: 40 }]);
  const good = '{"grams": 1, "note": "é\\n😀 \\\\d", "__proto__": {"x": 1}, "more": [1.50, null]}';
  for (const reply of [good, `\ufeff${good}\r\n`, new TextEncoder().encode(good), JSON.parse(good)]) {
    const result = parser.tryParse(reply);
    assert.deepEqual(
      [result.value, result.report.document, result.report.changes],
      [JSON.parse(good), JSON.parse(good), []],
    );
  }
  assert.deepEqual(parser.parse("grams: 2\nnote: no"), { grams: 2, note: "no" });
});

test("parse throws an error with the retry prompt", () => {
  assert.throws(
    () => parser.parse("grams: heavy"),
    (error) => {
      assert.ok(error instanceof NormalizationError);
      assert.equal(error.message, '/grams: found "heavy"; expected an integer');
      return error.retryPrompt.includes("/grams") && error.report.status === "rejected";
    },
  );
});

test("a report is its own reply's, whenever it is read", () => {
  const results = ["grams: '1'", "grams: x", '{"grams": 3}'].map((reply) => parser.tryParse(reply));
  assert.deepEqual(
    results.map(({ report }) => report.status),
    ["repaired", "rejected", "valid"],
  );
  assert.deepEqual(JSON.parse(JSON.stringify(results[2])).report.document, { grams: 3 });
});

test("a provider's response gives its text and its finish reason", () => {
  const response = (finish_reason) => ({
    choices: [{ finish_reason, message: { role: "assistant", content: "grams: 4" } }],
  });
  assert.deepEqual(parser.parse(response("stop")), { grams: 4 });
  assert.deepEqual(codes(parser.tryParse(response("length"))), ["cut-off"]);
  assert.deepEqual(codes(parser.tryParse("grams: 4", { finishReason: "content-filter" })), ["refusal"]);
});

test("a doubt rejects a reply unless it is allowed", () => {
  const reply = '{"grams": 4, "ntoe": "x"}';
  assert.deepEqual(codes(parser.tryParse(reply)), ["near-miss"]);
  assert.equal(new Parser(PARCEL, { allow: ["near-miss"] }).tryParse(reply).report.warnings[0].code, "near-miss");
  assert.deepEqual(codes(new Parser(PARCEL, { strict: true }).tryParse("{grams: 4}")), ["strict"]);
});

test("an integer that a number would round is a bigint", () => {
  for (const [digits, grams] of [
    ["9007199254740991", 9007199254740991],
    ["10000000000000000", 1e16],
    ["9007199254740993", 9007199254740993n],
    ["-1152921504606846976", -(2n ** 60n)],
  ]) {
    for (const reply of [`{"grams": ${digits}}`, `{'grams': '${digits}'}`, `grams: ${digits}`, { grams }]) {
      const { value, report } = parser.tryParse(reply);
      assert.deepEqual([value, report.document], [{ grams }, { grams }]);
    }
  }
  const lookAlikes = { grams: 1, note: '": 9007199254740993, "', ratio: 0.1234567890123456, large: 1e300 };
  assert.deepEqual(parser.parse(JSON.stringify(lookAlikes)), lookAlikes);
  assert.deepEqual(codes(parser.tryParse(`{"grams": 1${"0".repeat(30)}}`)), ["number"]);
});

test("evidence has the offsets of JavaScript's strings", () => {
  for (const source of ["📦📦 Für Zoë: 1,200 g, 𝒻ragile, keep upright", "\ufeff📦\r\n1,200 g \ud83d\r\nkeep upright"]) {
    const { evidence } = parser.tryParse('{"grams": 1200, "note": "keep upright"}', { source }).report;
    assert.deepEqual(
      evidence.map(({ start, end }) => source.slice(start, end).replace(/ g$/, "")),
      ["1,200", "keep upright"],
    );
  }
});

test("what JSON or UTF-8 cannot hold is rejected, not changed", () => {
  const cyclic = { grams: 1 };
  cyclic.self = cyclic;
  const replies = [
    '{"grams": 1, "note": "\ud83d"}',
    { grams: 1, note: "\ud83d" },
    new Uint8Array([0xff]),
    cyclic,
    undefined,
  ];
  replies.push({ grams: 1, more: Number.NaN }, { grams: 1, more: new Map([[1, 2]]) }, Promise.resolve("grams: 1"));
  for (const reply of replies) assert.equal(parser.tryParse(reply).ok, false);
});

test("a faulty argument is an error that names it", () => {
  for (const [make, error] of [
    [() => parser.tryParse("grams: 1", { finish_reason: "length" }), /unknown option `finish_reason`/],
    [() => parser.tryParse("grams: 1", "length"), /must be an object/],
    [() => parser.tryParse("grams: 1", { finishReason: { unified: "length" } }), /`finishReason` has the type object/],
    [() => new Parser(PARCEL, { allow: ["near-mis"] }), /did you mean `near-miss`/],
    [() => new Parser(PARCEL, { limits: { dept: 1 } }), /unknown limit `dept`/],
    [() => new Parser({ type: "integr" }), PackError],
    [() => new Parser(new (class Schema {})()), /neither JSON Schema nor a Standard Schema/],
    [() => new Parser(), /give a schema/],
    [() => Pack.load("stratgy"), /did you mean `strategy`/],
    [() => new Parser(null, { pack: "python-tools" }), PackError],
  ]) {
    assert.throws(make, error);
  }
});

const RULE = '[[rule]]\nid = "weight"\nwhy = "An alias."\nselect = "$"\nrename = { weight = "grams" }\n';
const packOf = (rule) =>
  Pack.fromFiles("post", {
    "post/rules/post.toml": `\ufeffformat = 1\r\nschema = "../parcel.json"\r\n${rule}`,
    "post/parcel.json": JSON.stringify(PARCEL),
  });

test("a pack is loaded from files in memory, with its faults at their lines", () => {
  assert.deepEqual(new Parser(null, { pack: packOf(RULE) }).parse("weight: 7"), { grams: 7 });
  assert.deepEqual(packOf(RULE).lint(), []);
  assert.deepEqual(
    packOf(RULE.replace('"grams"', '"gram"'))
      .lint()
      .map(({ line }) => line),
    [7],
  );
  assert.throws(
    () => packOf(RULE.replace("select", "selct")),
    ({ faults: [{ file, line }] }) => file === "post/rules/post.toml" && line === 6,
  );
});

test("explain gives the place of each change, and a rule's story", () => {
  const reply = '\ufeff{\r\n"note": "😀é",\r\n"weight": "7",\r\n}';
  const { marks, story } = new Parser(null, { pack: packOf(RULE) }).explain(reply, { rule: "weight" });
  assert.deepEqual(
    marks.map(({ item, offset }) => [item.rule, reply.slice(offset, offset + 3)]),
    [
      ["trailing-comma", ",\r\n"],
      ["weight", '"we'],
      ["number-as-string", '"7"'],
    ],
  );
  assert.equal(story.changes[0].after, "grams");
});

test("a stream takes pieces that split a character", () => {
  const [stream, reply, notes] = [parser.stream(), '{"note": "a😀b", "grams": "3"}', new Set()];
  assert.equal(stream.partial(), undefined);
  for (const piece of [...reply.split(""), null]) {
    stream.feed(piece);
    notes.add(stream.partial()?.note);
  }
  assert.deepEqual([...notes].filter(Boolean), ["a", "a😀", "a😀b"]);
  assert.deepEqual(stream.finish({ finishReason: "stop" }).value, { note: "a😀b", grams: 3 });
});

test("a dialogue asks again, and keeps an image's bytes", () => {
  const image = Buffer.from([1, 2, 3]);
  const task = {
    role: "user",
    content: [
      { type: "image", image },
      { type: "text", text: "📦 It weighs 40 g." },
    ],
  };
  const dialogue = parser.dialogue([task], { system: "Be brief.", grounded: true, backoff: 5 });
  assert.equal(dialogue.next().messages[1].content[0].image, image);
  assert.deepEqual(codes(dialogue.feed("grams: 14")), ["ungrounded"]);
  assert.equal(dialogue.next().delay, 5);
  const { value, report } = dialogue.feed({ role: "assistant", content: "grams: 40" });
  assert.deepEqual([value, dialogue.next(), dialogue.attempts.length], [{ grams: 40 }, null, 2]);
  assert.match(task.content[1].text.slice(report.evidence[0].start), /^40/);
  assert.throws(() => dialogue.feed("grams: 40"), /has ended/);
});

test("require loads the same module", { skip: !process.features.require_module }, () => {
  assert.equal(createRequire(import.meta.url)("rulemend").Parser, Parser);
});
