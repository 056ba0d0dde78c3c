import assert from "node:assert/strict";
import { test } from "node:test";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import { Parser } from "rulemend";
import * as v from "valibot";
import { z } from "zod";
import { z as z3 } from "zod-3";

const problems = ({ report }) => report.problems.map(({ pointer, message }) => `${pointer}: ${message}`);

for (const [name, schema] of Object.entries({
  zod: z.object({ grams: z.number().int(), tags: z.array(z.string()), dueDate: z.string().optional() }),
  "strict zod": z.strictObject({ grams: z.int(), tags: z.string().array(), dueDate: z.string().optional() }),
  valibot: toStandardJsonSchema(
    v.strictObject({
      grams: v.pipe(v.number(), v.integer()),
      tags: v.array(v.string()),
      dueDate: v.optional(v.string()),
    }),
  ),
  arktype: type({ grams: "number.integer", tags: "string[]", "dueDate?": "string" }),
})) {
  test(`${name} leads the repairs`, () => {
    const parser = new Parser(schema);
    assert.deepEqual(parser.parse("{'Grams': '40', 'tags': 'glass',}"), { grams: 40, tags: ["glass"] });
    assert.deepEqual(parser.parse('{"grams": 1, "tags": [], "due_date": "May"}'), {
      grams: 1,
      tags: [],
      dueDate: "May",
    });
    assert.deepEqual(parser.parse('{"result": {"grams": 1, "tags": [], "dueDate": null}}'), { grams: 1, tags: [] });
    assert.equal(parser.tryParse('{"grams": 1, "tags": ["2"]}').report.status, "valid");
    assert.deepEqual(problems(parser.tryParse('{"grams": "heavy", "tags": []}')), [
      '/grams: found "heavy"; expected an integer',
    ]);
    assert.match(problems(parser.tryParse('{"tags": []}'))[0], /^\/grams: `grams` is missing/);
  });
}

test("the validator has the last word, and makes the value", () => {
  const schema = z
    .object({
      from: z.coerce.date(),
      to: z.coerce.date(),
      code: z
        .string()
        .regex(/^ab$/i)
        .transform((code) => code.toLowerCase()),
      nights: z.int().default(1),
    })
    .refine(({ from, to }) => from < to, { path: ["to"], message: "must be after `from`" });
  const parser = new Parser(schema);
  const { value, report } = parser.tryParse('{"from": "2031-01-01", "to": "2031-01-02", "code": "AB"}');
  assert.deepEqual(value, { from: new Date("2031-01-01"), to: new Date("2031-01-02"), code: "ab", nights: 1 });
  assert.deepEqual([report.status, report.document.code], ["valid", "AB"]);
  const rejected = parser.tryParse('{"from": "2031-01-02", "to": "2031-01-01", "code": "ab"}');
  assert.match(rejected.report.retry_prompt, /\/to.*must be after `from`/);
});

test("a key that would be dropped is a doubt while a field is empty", () => {
  const fields = { name: z.string(), phone: z.string().optional() };
  const reply = '{"name": "Ada", "mobile": "555"}';
  assert.equal(new Parser(z.object(fields)).tryParse(reply).report.problems[0].code, "dropped-key");
  assert.deepEqual(new Parser(z.object(fields), { allow: ["dropped-key"] }).parse(reply), { name: "Ada" });
  assert.deepEqual(new Parser(z.looseObject(fields)).parse(reply), { name: "Ada", mobile: "555" });
  const both = z.intersection(z.object(fields), z.object({ mobile: z.string() }));
  assert.deepEqual(new Parser(both).parse(reply), { name: "Ada", mobile: "555" });
});

test("unions, recursion and Zod's formats are repaired inside", () => {
  const union = z.object({ shape: z.union([z.object({ side: z.number() }), z.object({ radius: z.number() })]) });
  assert.deepEqual(new Parser(union).parse('{"shape": {"Radius": "2"}}'), { shape: { radius: 2 } });
  const node = z.object({
    size: z.int(),
    get children() {
      return z.array(node);
    },
  });
  assert.deepEqual(new Parser(node).parse('{size: "1", children: [{size: "2", children: []}]}').children[0].size, 2);
  const formats = z.object({
    a: z.email(),
    b: z.emoji(),
    c: z.iso.duration(),
    d: z.hostname(),
    e: z.string().regex(/^\w{0,99999}(?<=x+)$/),
    n: z.int(),
  });
  const document = { a: "a@example.org", b: "😀", c: "P1D", d: "example.org", e: "x", n: 1 };
  assert.deepEqual(new Parser(formats).parse(JSON.stringify({ ...document, n: "1" })), document);
});

test("a large integer reaches the validator whole", () => {
  const read = (id, digits = "9007199254740993") =>
    new Parser(z.object({ id })).tryParse(`{"id": ${digits}}`).value?.id;
  assert.equal(read(z.coerce.bigint()), 9007199254740993n);
  assert.equal(read(z.bigint(), `1${"0".repeat(29)}1`), 10n ** 30n + 1n);
  assert.equal(read(z.string()), "9007199254740993");
  assert.deepEqual(
    [read(z.number()), read(z.coerce.number()), read(z.number(), '"9007199254740993"')],
    [undefined, undefined, undefined],
  );
});

test("of several candidates, the value is the chosen one's", () => {
  const parser = new Parser(z.object({ n: z.int().transform((n) => -n) }));
  assert.deepEqual(parser.parse('```json\n{"n": "2"}\n```\nFor example, a smaller one: {"n": "x"}'), { n: -2 });
  assert.deepEqual(parser.parse('<think>{"n": 1}</think>{"n": 3}'), { n: -3 });
});

test("a schema that gives no JSON Schema has its syntax mended, and loses no key", () => {
  for (const schema of [
    z3.object({ grams: z3.number(), urgent: z3.boolean().optional() }),
    v.object({ grams: v.number(), urgent: v.optional(v.boolean()) }),
  ]) {
    const parser = new Parser(schema);
    assert.deepEqual(parser.parse("Here:\n```json\n{'grams': 4,}\n```"), { grams: 4 });
    assert.match(problems(parser.tryParse('{"grams": 4, "Urgent": true}'))[0], /^\/Urgent: nothing reads this key/);
    assert.match(problems(parser.tryParse('{"urgent": true}'))[0], /^\/grams: /);
  }
});

test("a validator that throws or is async is an error, and may itself use a parser", () => {
  const of = (validate) => new Parser({ "~standard": { version: 1, vendor: "test", validate } });
  assert.throws(
    () =>
      of(() => {
        throw new RangeError("mine");
      }).tryParse("{}"),
    /mine/,
  );
  assert.throws(() => new Parser(z.object({}).refine(async () => true)).tryParse("{}"), /async/);
  assert.equal(of(() => ({ issues: [] })).tryParse("{}").ok, false);
  const inner = new Parser(z.object({ n: z.int() }));
  const { value, report } = of(({ text }) => ({ value: { text: inner.parse(text) } })).tryParse('{"text": "n: \'5\'"}');
  assert.deepEqual([value, report.document], [{ text: { n: 5 } }, { text: "n: '5'" }]);
});

test("Zod's fields are no JSON Schema by themselves", () => {
  assert.throws(() => new Parser({ city: z.string() }), /neither JSON Schema nor a Standard Schema.*`city`/);
});

test("a number that would be lost is rejected, unless text is wanted", () => {
  const parse = (v, text) => new Parser(z.object({ v })).tryParse(`v: ${text}`).value?.v;
  assert.deepEqual(
    [z.any(), z.number(), z.coerce.string()].map((v) => parse(v, "12e999")),
    [undefined, undefined, "12e999"],
  );
  assert.equal(parse(z.any().transform(String), "[12e999]"), undefined);
  assert.equal(parse(z.coerce.number(), '"9007199254740993"'), undefined);
  assert.equal(parse(z.coerce.number(), '"9007199254740992"'), 2 ** 53);
});

test("an object that may be a provider's response or the document is rejected", () => {
  const [parser, message] = [
    new Parser(z.record(z.string(), z.string())),
    { role: "assistant", content: '{"a": "b"}' },
  ];
  assert.equal(parser.tryParse(message).report.problems[0].code, "ambiguous");
  assert.deepEqual(parser.parse(JSON.stringify(message)), message);
  assert.deepEqual(parser.parse({ choices: "many" }), { choices: "many" });
  assert.deepEqual(parser.parse({ choices: [{ message }] }), { a: "b" });
});
