import assert from "node:assert/strict";
import { once } from "node:events";
import { describe, test } from "node:test";
import { NormalizationError } from "rulemend";
import { rulemendMiddleware } from "rulemend/ai-sdk";
import { z } from "zod";
import { upstream } from "./upstream.js";

const SDKS = [["ai-6", "openai-compatible-2"]];
if (Number.parseInt(process.versions.node, 10) >= 22) SDKS.push(["ai", "@ai-sdk/openai-compatible"]);

const forecast = z.object({ city: z.string(), days: z.number() });
const GOOD = '{ "city": "Tromsø 😀", "days": 3.0 }';
const VALUE = JSON.parse(GOOD);
const leak = (own) => `<tool_call>{"name": "forecast", "arguments": ${own}}</tool_call>`;

for (const [sdk, provider] of SDKS) {
  const [ai, { createOpenAICompatible }] = [await import(sdk), await import(provider)];
  const output = ai.Output.object({ schema: forecast });

  async function setUp(t, replies, options) {
    const { baseURL, requests } = await upstream(t, replies);
    const own = createOpenAICompatible({ name: "test", baseURL, supportsStructuredOutputs: true })("model");
    const runs = [];
    const tools = { forecast: ai.tool({ inputSchema: forecast, execute: (input) => runs.push(input) }) };
    const call = {
      model: ai.wrapLanguageModel({ model: own, middleware: rulemendMiddleware(options) }),
      prompt: "Go.",
      maxRetries: 0,
    };
    return { call, tools, runs, requests };
  }

  const WAYS = {
    generateText: ai.generateText,
    async streamText(call) {
      const errors = [];
      const result = ai.streamText({ ...call, onError: ({ error }) => errors.push(error) });
      await result.consumeStream();
      if (errors.length > 0) throw errors[0];
      const keys = ["text", "reasoningText", "finishReason", "usage", "toolCalls", ...(call.output ? ["output"] : [])];
      return Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await result[key]])));
    },
  };

  for (const [way, ask] of Object.entries(WAYS)) {
    describe(`${sdk} ${way}`, () => {
      test("good replies pass as they are", async (t) => {
        const answer = "The forecast is <b>fine</b> if 1 < 2: {sunny} 😀 ";
        const { call, tools, runs, requests } = await setUp(t, [
          { text: GOOD },
          { text: answer },
          { text: "Wait.", calls: [["forecast", GOOD]] },
        ]);
        const document = await ask({ ...call, output });
        assert.deepEqual([document.text, document.output], [GOOD, VALUE]);
        assert.equal((await ask({ ...call, tools })).text, answer);
        const { text, toolCalls } = await ask({ ...call, tools });
        assert.deepEqual([text, toolCalls[0].toolCallId, runs, requests.length], ["Wait.", "c0", [VALUE], 3]);
      });

      test("a document is mended", async (t) => {
        for (const text of [
          `Sure:\n\`\`\`json\n${GOOD}\n\`\`\``,
          `{"city": "Tromsø 😀", 'Days': "3",}`,
          `${GOOD}\nEnjoy!`,
          "city: Tromsø 😀\ndays: 3",
        ]) {
          const { call, tools, requests } = await setUp(t, [{ text }]);
          assert.deepEqual(
            [(await ask({ ...call, output })).output, (await ask({ ...call, tools, output })).output, requests.length],
            [VALUE, VALUE, 2],
          );
        }
      });

      test("a leaked call and broken arguments run the tool once each", async (t) => {
        const replies = [
          { reasoning: "Hm.", text: `One moment.\n${leak(GOOD)}` },
          { calls: [["Forecast", "{'city': 'Tromsø 😀', days: '3'}"]] },
        ];
        const { call, tools, runs } = await setUp(t, replies);
        const { text, reasoningText, finishReason, toolCalls } = await ask({ ...call, tools });
        assert.deepEqual([text.trim(), reasoningText, finishReason], ["One moment.", "Hm.", "tool-calls"]);
        assert.match(toolCalls[0].toolCallId, /^call_\w{24}$/);
        assert.equal((await ask({ ...call, tools })).toolCalls[0].toolCallId, "c0");
        assert.deepEqual(runs, [VALUE, VALUE]);
      });

      test("a rejected reply runs no tool, and is asked for again", async (t) => {
        const { call, tools, runs, requests } = await setUp(t, [
          {
            text: "Let me see.",
            calls: [
              ["forecast", GOOD],
              ["forecast", '{"city": "Oslo", "days": "some"}'],
            ],
          },
          { text: leak('{"city": "Oslo"}') },
          { text: "Let me see.", calls: [["forecast", GOOD]] },
        ]);
        const { text, usage } = await ask({ ...call, tools });
        assert.deepEqual([runs, text, usage.inputTokens], [[VALUE], "Let me see.", 30]);
        assert.deepEqual(
          requests[1].messages.map(({ role }) => role),
          ["user", "assistant", "tool", "tool"],
        );
        assert.match(requests[1].messages[3].content, /days.*expected a number/);
        assert.match(requests[2].messages.at(-1).content, /`days` is missing/);
      });

      test("a rejected document is asked for again", async (t) => {
        const { call } = await setUp(t, [{ text: '{"city": "Tromsø 😀", "days": "some"}' }, { text: GOOD }]);
        assert.deepEqual((await ask({ ...call, output })).output, VALUE);
      });

      test("a reply that stays rejected is an error", async (t) => {
        for (const own of ['{"city": "Oslo", "days": 1, "days": 2}', '{"city": "Oslo", "days": 9007199254740993}']) {
          const { call, tools, runs, requests } = await setUp(t, [{ calls: [["forecast", own]] }], { maxAttempts: 2 });
          await assert.rejects(ask({ ...call, tools }), NormalizationError);
          assert.deepEqual([runs, requests.length], [[], 2]);
          await assert.rejects(ask({ ...(await setUp(t, [{ text: own }])).call, output }), NormalizationError);
        }
      });

      test("a reply that was cut off keeps its finish reason, and runs no tool", async (t) => {
        const { call, tools, runs, requests } = await setUp(t, [
          { text: "So.", calls: [["forecast", GOOD]], finish: "length" },
        ]);
        const { text, finishReason } = await ask({ ...call, tools });
        assert.deepEqual([text, finishReason, runs, requests.length], ["So.", "length", [], 1]);
      });

      test("Zod has the last word, and a validator that is async is left to the SDK", async (t) => {
        const schema = z.object({
          url: z.url(),
          code: z.string().regex(/^xa$/i),
          days: z.number().refine((n) => n % 2, "must be odd"),
        });
        const good = { url: "https://example.org/Tromsø?a[]=1", code: "xA", days: 3 };
        const [even, text] = [JSON.stringify({ ...good, days: 2 }), JSON.stringify(good)];
        const { call, runs, requests } = await setUp(t, [
          { text },
          { calls: [["f", even]] },
          { calls: [["f", text]] },
          { calls: [["f", "{days: '3'}"]] },
        ]);
        const tools = (inputSchema) => ({ f: ai.tool({ inputSchema, execute: (input) => runs.push(input) }) });
        assert.deepEqual((await ask({ ...call, output: ai.Output.object({ schema }) })).output, good);
        await ask({ ...call, tools: tools(schema) });
        assert.match(requests[2].messages.at(-1).content, /must be odd/);
        await ask({ ...call, tools: tools(z.object({ days: z.number().refine(async (n) => n > 0) })) });
        assert.deepEqual(runs, [good, { days: 3 }]);
      });

      test("a number beyond 64 bits never becomes text", async (t) => {
        const { call } = await setUp(t, [{ text: "{n: 100000000000000000000}" }]);
        const any = ai.Output.object({ schema: z.object({ n: z.any() }) });
        await assert.rejects(ask({ ...call, output: any }), NormalizationError);
      });

      test("a document that looks like a call runs no tool", async (t) => {
        const text = '{"action": "forecast", "city": "Oslo", "days": 3}';
        const { call, tools, runs, requests } = await setUp(t, [
          { text },
          { text: `\`\`\`json\n${text}\n\`\`\`` },
          { text },
        ]);
        const plan = ai.Output.object({ schema: forecast.extend({ action: z.string() }) });
        for (const count of [1, 3]) {
          assert.deepEqual((await ask({ ...call, tools, output: plan })).output, JSON.parse(text));
          assert.deepEqual([runs, requests.length], [[], count]);
        }
      });

      test("the choice of tools is kept", async (t) => {
        const { call, tools, runs } = await setUp(t, [{ text: leak(GOOD) }, { text: "No." }, { text: leak(GOOD) }]);
        assert.equal((await ask({ ...call, tools, toolChoice: "none" })).text, leak(GOOD));
        await ask({ ...call, tools, toolChoice: "required" });
        assert.deepEqual(runs, [VALUE]);
      });
    });
  }

  describe(`${sdk} streams`, () => {
    test("text and partial objects arrive before the reply ends", async (t) => {
      let seen;
      const waitFor = () => new Promise((resolve) => (seen = resolve));
      const { call, tools } = await setUp(t, [
        { text: "It is sunny today.", waitFor },
        { text: '{"city": "Oslo by the sea", "days": "3"}', waitFor },
      ]);
      for await (const delta of ai.streamText({ ...call, tools }).textStream) if (delta.includes("sun")) seen();
      const result = ai.streamText({ ...call, output });
      for await (const partial of result.partialOutputStream) if (partial.city?.startsWith("Oslo")) seen();
      assert.deepEqual(await result.output, { city: "Oslo by the sea", days: 3 });
    });

    test("a document is never joined from two that differ", async (t) => {
      const { call, requests } = await setUp(t, [
        { text: '{"city": "Oslo by the sea", "days": "some"}' },
        { text: GOOD },
      ]);
      await assert.rejects(WAYS.streamText({ ...call, output }), { name: "NormalizationError", message: /days/ });
      assert.equal(requests.length, 2);
    });

    test("a provider's own parts are no answer", async () => {
      const parts = [
        { type: "custom", kind: "test.start" },
        { type: "finish", finishReason: { unified: "stop" }, usage: {} },
      ];
      const { stream } = await rulemendMiddleware({ maxAttempts: 1 }).wrapStream({
        doStream: () => ({ stream: ReadableStream.from(parts) }),
        params: { responseFormat: { type: "json" } },
      });
      const errors = [];
      for await (const part of stream) if (part.type === "error") errors.push(part.error.report.problems[0].code);
      assert.deepEqual(errors, ["empty"]);
    });

    test("a stream that breaks off in a call runs no tool", async (t) => {
      const { call, tools, runs } = await setUp(t, [
        { text: leak(GOOD), waitFor: (response) => response.socket.end() },
      ]);
      await WAYS.streamText({ ...call, tools }).catch(() => {});
      assert.deepEqual(runs, []);
    });

    test("an abort reaches the server", async (t) => {
      const [controller, closed] = [new AbortController(), []];
      const waitFor = (response) => (closed[0] = once(response, "close"));
      const { call, tools, requests } = await setUp(t, [{ text: "It is sunny.", waitFor }]);
      for await (const _ of ai.streamText({ ...call, tools, abortSignal: controller.signal }).textStream)
        controller.abort();
      await closed[0];
      assert.equal(requests.length, 1);
    });
  });
}
