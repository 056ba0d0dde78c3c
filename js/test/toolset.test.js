import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonSchema, tool } from "ai-6";
import { NormalizationError, Toolset } from "rulemend";
import { z } from "zod";

const DIM = { type: "object", properties: { level: { type: "integer" } }, required: ["level"] };
const dim = z.object({ level: z.int() });
const LEAKED = 'On it 😀.\n<tool_call>{"name": "dim", "arguments": {"level": "40"}}</tool_call>';
const message = (...all) => ({
  role: "assistant",
  tool_calls: all.map((text, index) => ({
    id: `c${index}`,
    type: "function",
    function: { name: "dim", arguments: text },
  })),
});

test("tools are taken in each form", () => {
  for (const tools of [
    [{ type: "function", function: { name: "dim", parameters: DIM } }],
    [{ name: "dim", input_schema: dim, run() {} }],
    { tools: [{ name: "dim", inputSchema: DIM }] },
    { dim: DIM },
    { dim },
    { dim: tool({ inputSchema: dim, execute() {} }) },
    { dim: tool({ inputSchema: jsonSchema(DIM) }) },
  ]) {
    assert.deepEqual(new Toolset(tools).parse(LEAKED), [{ id: null, name: "dim", arguments: { level: 40 } }]);
  }
});

test("each call gets the value that its tool's validator made", () => {
  const tools = new Toolset({ dim: z.object({ level: z.int().transform((level) => level / 100) }) });
  const { value, report } = tools.tryParse(message("{level: 10}", '{"level": 20}'));
  assert.deepEqual(
    value.map((call) => [call.id, call.arguments.level]),
    [
      ["c0", 0.1],
      ["c1", 0.2],
    ],
  );
  assert.deepEqual(report.document[0].arguments, { level: 10 });
});

test("a final answer is told from a rejected call", () => {
  const tools = new Toolset({ dim });
  const [answer, faulty] = ["It is dark now.", message('{"level": 1}', '{"level": "low"}')].map((reply) =>
    tools.tryParse(reply),
  );
  assert.deepEqual([answer.ok, answer.noCall, answer.text], [false, true, "It is dark now."]);
  assert.deepEqual([faulty.ok, faulty.noCall, faulty.value], [false, false, undefined]);
  assert.match(faulty.calls[1].message, /expected an integer/);
  assert.throws(() => tools.parse("It is dark now."), NormalizationError);
});

test("a stream shows the text and never the call", () => {
  const stream = new Toolset({ dim }).stream();
  assert.equal(
    LEAKED.split("")
      .map((piece) => stream.feed(piece))
      .join("") + stream.flush(),
    "On it 😀.",
  );
  assert.deepEqual(stream.finish().value[0].arguments, { level: 40 });
});

test("a dialogue answers a faulty call with a tool result", () => {
  const dialogue = new Toolset({ dim }).dialogue("Dim it.");
  dialogue.feed(message("{}"));
  assert.deepEqual(
    dialogue.next().messages.map(({ role }) => role),
    ["user", "assistant", "tool"],
  );
  assert.deepEqual([dialogue.feed("[dim(level=3)]").value[0].arguments, dialogue.next()], [{ level: 3 }, null]);
});

test("a preprocessor gets the value that the model wrote", () => {
  const fromText = (read, schema) => z.preprocess((value) => (typeof value === "string" ? read(value) : value), schema);
  const tag = z.object({
    words: fromText((text) => text.split(" "), z.array(z.string())),
    share: fromText((text) => text / 100, z.number()).optional(),
    count: z.int(),
  });
  for (const count of [2, "2"]) {
    const reply = JSON.stringify({ name: "tag", arguments: { words: "ab cd", share: "40", count } });
    assert.deepEqual(new Toolset({ tag }).parse(reply)[0].arguments, { words: ["ab", "cd"], share: 0.4, count: 2 });
  }
});

test("so does that of an object, and a key that the object drops is still a doubt", () => {
  const cut = z.object({ share: z.number(), due: z.string().optional() });
  const tools = new Toolset({ cut: z.preprocess((own) => ({ ...own, share: own.share / 100 }), cut) });
  assert.deepEqual(tools.parse("cut(share='40')")[0].arguments, { share: 0.4 });
  assert.equal(tools.tryParse("cut(share=40, deadline='May')").report.problems[0].code, "dropped-key");
});
