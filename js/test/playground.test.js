import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { unzipSync } from "fflate";
import { chromium } from "playwright-core";
import { COMMAND, REPO } from "./repo.js";

const server = spawn(process.execPath, [join(REPO, "js/playground/serve.js")], { stdio: ["pipe", "pipe", "inherit"] });
after(() => server.kill());
const [address] = String(await once(server.stdout, "data")).match(/http\S+/);
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

const REPLY = `metadata:
  name: Slow Cross
  strategy_type: momentum
  cadence: monthly
indicators: [SMA(50)]
entry_conditions: close > sma_50
`;
const RULE = `
[[rule]]
id = "cadence-alias"
why = "Our model calls the frequency a cadence."
select = "$.metadata"
rename = { cadense = "rebalancing_frequency" }
`;

/** Fails the test if the page has an error, or asks for anything but its own files. */
async function open(t, viewport = { width: 1280, height: 800 }) {
  const [page, faults] = [await (await browser.newContext({ viewport })).newPage(), []];
  page.setDefaultTimeout(10_000);
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on(
    "request",
    (request) =>
      /^(page\.(js|css)|generated\/rulemend\.wasm)?$/.test(request.url().replace(address, "")) ||
      faults.push(request.url()),
  );
  t.after(() =>
    page
      .context()
      .close()
      .then(() => assert.deepEqual(faults, [])),
  );
  await page.goto(address);
  const editor = (name) => page.getByRole("textbox", { name, exact: true });
  const shows = (id, text) => page.locator(id).filter({ hasText: text }).waitFor();
  await shows("#status", "repaired");
  return { page, editor, shows, marked: (selector) => page.locator(selector).allTextContents() };
}

/** What the command makes of `input` with the pack that the page saves. */
async function bySavedPack(t, page, input, ...flags) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  const cwd = mkdtempSync(join(tmpdir(), "rulemend-"));
  t.after(() => rmSync(cwd, { recursive: true }));
  for (const [path, bytes] of Object.entries(unzipSync(readFileSync(await download.path())))) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), bytes);
  }
  const words = ["normalize", "--report", "--pack", "playground", ...flags, "-"];
  return JSON.parse(execFileSync(COMMAND, words, { cwd, input, stdio: "pipe" })).document;
}

test("a rule is typed in, mends its reply, survives a reload, and is saved for the command", async (t) => {
  const { page, editor, shows, marked } = await open(t);
  await editor("Reply").fill(REPLY);
  await shows("#output", "`rebalancing_frequency` is missing");
  assert.deepEqual(await marked("#reply .problem"), ["metadata"]);

  await editor("Rules").fill("");
  await editor("Rules").pressSequentially(RULE);
  await page.selectOption("#rule", "cadence-alias");
  await shows("#story", "is `cadense` meant to be `cadence`?");
  await editor("Rules").fill(RULE.replace("cadense", "cadence"));
  await shows("#story", "It fired.");
  await page.reload();
  await shows("#output", '"rebalancing_frequency": "M"');
  assert.deepEqual((await marked("#reply .change")).slice(0, 2), ["cadence", "monthly"]);
  assert.equal((await bySavedPack(t, page, REPLY)).metadata.rebalancing_frequency, "M");
});

test("the page and the command agree with no schema, and on large integers", async (t) => {
  const { page, editor, shows } = await open(t);
  await page.selectOption("#example", "Your own");
  await editor("Reply").fill("{b: 1.0, '10': 2}");
  await shows("#output", /"b": 1\.0,\s*"10": 2/);
  assert.deepEqual(await bySavedPack(t, page, "{b: 1,}"), { b: 1 });
  await editor("Rules").fill('extend = "strategy"');
  await shows("#status", "rejected");
  await editor("Rules").fill("");
  await page.selectOption("#kind", "tools");
  await editor("Schema").fill('[{"name": "get", "parameters": {"properties": {"id": {"const": 9007199254740993}}}}]');
  await editor("Reply").fill("get(id=9007199254740993)");
  await shows("#output", '"id": 9007199254740993');
  assert.equal(
    (await bySavedPack(t, page, "get(id=9007199254740993)", "--tools", "playground/tools.json"))[0].name,
    "get",
  );
});

test("a problem is listed first, and a text inside a response gets no false marks", async (t) => {
  const { page, editor, shows, marked } = await open(t);
  await page.selectOption("#example", "Your own");
  await editor("Schema").fill('{"type": "array", "items": {"type": "integer"}}');
  await editor("Reply").fill(JSON.stringify([...Array(600).fill("1"), "bad"]));
  await shows("#findings li:first-child", "problem /600");
  await editor("Reply").fill(JSON.stringify({ role: "assistant", content: '["2"]' }));
  await shows("#findings", '/0: "2" → 2');
  assert.deepEqual(await marked("#reply .change"), []);
});

test("an edit in a second tab loses none of the first", async (t) => {
  const { page, editor, shows } = await open(t);
  const other = await page.context().newPage();
  await other.goto(address);
  await editor("Rules").fill(RULE);
  await other.getByRole("textbox", { name: "Reply", exact: true }).fill("name: Tabs");
  await shows("#reply", "name: Tabs");
  await page.reload();
  await Promise.all([shows("#rules", "cadence-alias"), shows("#reply", "name: Tabs")]);
});

test("a fault shows at its line", async (t) => {
  const { editor, shows, marked } = await open(t);
  await editor("Rules").fill(RULE.replace("$.metadata", "$.metadta"));
  await shows("#rules-faults", /line 5: .*metadta/);
  assert.deepEqual(await marked("#rules .warning"), ['select = "$.metadta"']);
  await editor("Rules").fill(`format = 1\n${RULE.replace("rename", "renam")}`);
  await shows("#rules-faults", /line 7: .*did you mean `rename`/);
  await editor("Rules").fill("");
  await editor("Schema").fill("{");
  await Promise.all([shows("#status", "mend the schema"), shows("#schema-faults", "line 1")]);
});

test("the examples work, and each keeps its edits", async (t) => {
  const { page, editor, shows, marked } = await open(t);
  await page.selectOption("#example", "An invoice with its source");
  assert.deepEqual(await marked("#source .evidence"), ["Harbour Print Ltd", "HP-2291", "1,240.50", "14 March 2031"]);
  await page.screenshot({ path: join(REPO, "target/playground.png") });
  await editor("Reply").fill("No invoice here.");
  await page.selectOption("#example", "A leaked tool call");
  await shows("#output", '"name": "get_forecast"');
  assert.ok((await marked("#reply .change")).includes("getForecast"));
  await page.selectOption("#example", "An invoice with its source");
  await shows("#status", "rejected");
  await page.click("#reset");
  await shows("#status", "repaired");
});

test("pasted markup stays text", async (t) => {
  const { page, editor, shows } = await open(t);
  const markup = "<img src=x onerror=alert(1)>";
  await page.selectOption("#example", "Your own");
  await editor("Rules").fill(`[[rule]]\nid = "x"\nwhy = "${markup}"\nselect = "$"\nrename = { a = "${markup}" }`);
  await editor("Reply").fill(`{"a": '${markup}', "id": 9007199254740993}`);
  await page.selectOption("#rule", "x");
  await page.hover("#reply .change");
  await Promise.all(["#story", "#findings", ".cm-tooltip-lint"].map((id) => shows(id, markup)));
  await shows("#output", '"id": 9007199254740993');
  assert.equal(await page.locator("img[src=x]").count(), 0);
});

test("it works by keyboard in a narrow window", async (t) => {
  const { page, shows } = await open(t, { width: 340, height: 640 });
  const reached = [];
  while (reached.at(-1) !== "Schema" && reached.length < 40) {
    await page.keyboard.press("Tab");
    reached.push(await page.evaluate(() => document.activeElement.id || document.activeElement.ariaLabel));
  }
  assert.deepEqual(reached.filter(Boolean), [
    "example",
    "reset",
    "save",
    "Reply",
    "Result",
    "base",
    "rule",
    "Rules",
    "kind",
    "Schema",
  ]);
  await page.getByRole("button", { name: "period-aliases" }).press("Enter");
  await shows("#story", 'renamed from "length"');
  assert.equal(await page.evaluate(() => String(getSelection())), "length");
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});
