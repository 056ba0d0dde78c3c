// Ties the page's inputs to its result.

import { json as jsonLanguage } from "@codemirror/lang-json";
import { StreamLanguage } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { placeholder } from "@codemirror/view";
import { strToU8, zipSync } from "fflate";
import type { Fault, Mark, Report, RuleSummary, ToolResult } from "rulemend";
import { Editor, element, type Note } from "./editor.js";
import { EXAMPLES, type Inputs } from "./examples.js";
import { compile, filesOf, MANIFEST, NAME } from "./pack.js";
import { load, onEditInOtherTab, store } from "./storage.js";
import { ofChange, ofProblem, ofStory } from "./wording.js";

/** A quoted text, a word or a number, or else one character. */
const TOKEN = /"(?:[^"\\\n]|\\.){0,500}"|'[^'\n]{0,500}'|[\p{L}\p{N}_$+-][\p{L}\p{N}_.%+-]*|./suy;

const editors = {
  reply: new Editor("reply", "Reply", placeholder("What the model wrote"), changed),
  source: new Editor("source", "Source", [], changed),
  rules: new Editor("rules", "Rules", [StreamLanguage.define(toml), placeholder("[[rule]]")], changed),
  schema: new Editor(
    "schema",
    "Schema",
    [jsonLanguage(), placeholder("Empty: the pack's own schema, or any document")],
    changed,
  ),
};
const output = new Editor("output", "Result", []);
const [example, kind, base, rule] = ["example", "kind", "base", "rule"].map(element<HTMLSelectElement>) as [
  HTMLSelectElement,
  HTMLSelectElement,
  HTMLSelectElement,
  HTMLSelectElement,
];
/** It is kept while the rules have a fault, and the list is empty. */
let chosenRule = "";
let timer: number | undefined;
let stored = inputs();
const NAMES = Object.keys(stored) as (keyof Inputs)[];

function inputs(): Inputs {
  const { reply, source, rules, schema } = editors;
  return {
    reply: reply.text,
    source: source.text,
    rules: rules.text,
    schema: schema.text,
    kind: kind.value,
    base: base.value,
    rule: chosenRule,
  };
}

/** Each example keeps its own edits, so choosing another loses none. */
function keyOf(name: keyof Inputs): string {
  return `the ${name} of "${example.value}"`;
}

function changed(): void {
  const now = inputs();
  for (const name of NAMES) if (now[name] !== stored[name]) store(keyOf(name), now[name]);
  stored = now;
  clearTimeout(timer);
  timer = window.setTimeout(render, 100);
}

function show(shown: Inputs, put = (editor: Editor, text: string): unknown => Object.assign(editor, { text })): void {
  [kind.value, base.value, chosenRule] = [shown.kind, shown.base, shown.rule];
  for (const [name, editor] of Object.entries(editors)) put(editor, shown[name as keyof typeof editors]);
  element<HTMLDetailsElement>("source-panel").open = shown.source !== "";
  render();
}

function openExample(): void {
  store("the example", example.value);
  stored = { ...(EXAMPLES[example.value] as Inputs) };
  for (const name of NAMES) stored[name] = load(keyOf(name)) ?? stored[name];
  show(stored, (editor, text) => editor.load(text));
}

function choose(id: string): void {
  chosenRule = id;
  changed();
}

function render(): void {
  const now = inputs();
  const { pack, reader, faults } = compile(now);
  const rules = pack?.rules() ?? [];
  const isRule = (id: string | undefined) => rules.some((own) => own.id === id);
  const inputOf = ({ file }: Fault) => (file.endsWith(".json") ? "schema" : "rules");
  for (const name of ["rules", "schema"] as const) {
    const notes = faults
      .filter((fault) => inputOf(fault) === name)
      .map(({ file, line, message }): Note => {
        const isOwn = line && (file === MANIFEST || name === "schema");
        const text = line ? `${isOwn ? "" : `${file}, `}line ${line}: ${message}` : message;
        return { kind: reader ? "warning" : "problem", text, range: isOwn ? editors[name].line(line) : undefined };
      });
    editors[name].annotate(notes, `${name}-faults`);
  }
  try {
    if (!reader) throw new Error(faults.map(({ message }) => message).join("\n"));
    const source = now.source.trim() ? now.source : undefined;
    const result = reader.tryParse(now.reply, { source });
    const { marks, json, story } = reader.explain(now.reply, {
      source,
      rule: isRule(chosenRule) ? chosenRule : undefined,
    });
    const explain = (id: string | undefined) => () => id && isRule(id) && choose(id);
    const { noCall, text } = result as ToolResult;
    editors.reply.annotate(
      (noCall ? [] : marks).map((mark) => ({ ...noteOf(mark, now.reply), onChoose: explain(mark.item.rule) })),
      "findings",
    );
    if (noCall) showOutput("Final answer", "valid", text, "no call");
    else if (json !== null) showOutput(now.kind === "tools" ? "Calls" : "Document", result.report.status, json);
    else showOutput("Retry prompt", "rejected", result.report.retry_prompt ?? "");
    showEvidence(result.report);
    showRules(rules, marks);
    element("story").textContent = story
      ? ofStory(story)
      : isRule(chosenRule)
        ? "The reply has no call whose arguments can be followed."
        : "";
  } catch (error) {
    showOutput(
      "No result",
      "rejected",
      (error as Error).message,
      !reader && faults[0] ? `mend the ${inputOf(faults[0])}` : "failed",
    );
    editors.reply.annotate([], "findings");
    editors.source.annotate([], "evidence");
    element("story").textContent = "";
  }
}

function noteOf(mark: Mark, reply: string): Note {
  const text = mark.kind === "change" ? ofChange(mark.item) : ofProblem(mark.item);
  if (mark.offset === null) return { kind: mark.kind, text };
  const before =
    mark.kind === "change" && typeof mark.item.before === "string" ? mark.item.before.replace(/…$/, "") : "";
  // A tool's name has only the place of its call.
  const name = mark.item.rule === "name-spelling" ? reply.indexOf(before, mark.offset) : -1;
  const from = Math.min(Math.max(mark.offset, name), Math.max(reply.length - 1, 0));
  TOKEN.lastIndex = from;
  const marked = before && reply.startsWith(before, from) ? before : (TOKEN.exec(reply)?.[0] ?? "");
  return { kind: mark.kind, text, range: { from, to: from + marked.length } };
}

function showOutput(title: string, status: string, text: string, label = status): void {
  element("output-title").textContent = title;
  element("status").className = status;
  element("status").textContent = label;
  output.text = text;
}

function showEvidence({ evidence = [] }: Report): void {
  const notes = evidence.map(
    ({ pointer, kind, start, end }): Note => ({
      kind: kind === "unsupported" ? "problem" : "evidence",
      text: `${pointer}: ${kind}`,
      range: start === null || end === null ? undefined : { from: start, to: end },
    }),
  );
  editors.source.annotate(notes, "evidence");
}

function showRules(rules: RuleSummary[], marks: Mark[]): void {
  const fired = new Set(marks.map(({ item }) => item.rule));
  const groupOf = ({ id, is_own }: RuleSummary) =>
    is_own ? "Yours" : fired.has(id) ? "Bundled, fired" : "Bundled, not fired";
  const groups = ["Yours", "Bundled, fired", "Bundled, not fired"].map((label) => {
    const group = Object.assign(document.createElement("optgroup"), { label });
    group.append(
      ...rules.filter((own) => groupOf(own) === label).map(({ id }) => new Option(id, id, false, id === chosenRule)),
    );
    return group;
  });
  rule.replaceChildren(new Option("choose a rule", ""), ...groups.filter((group) => group.children.length > 0));
}

function save(): void {
  const files = Object.entries(filesOf(inputs())).map(([path, text]) => [`${NAME}/${path}`, strToU8(text)]);
  const href = URL.createObjectURL(new Blob([zipSync(Object.fromEntries(files))], { type: "application/zip" }));
  Object.assign(document.createElement("a"), { href, download: `${NAME}.zip` }).click();
  const tools = kind.value === "tools" ? ` --tools ${NAME}/tools.json` : "";
  element("notice").textContent = compile(inputs()).reader
    ? `Unzip ${NAME}.zip, and run: rulemend normalize --pack ${NAME}${tools} reply.txt`
    : `${NAME}.zip is saved, but the command cannot load it until its faults are mended.`;
}

example.append(...Object.keys(EXAMPLES).map((name) => new Option(name, name, false, name === load("the example"))));
example.addEventListener("change", openExample);
kind.addEventListener("change", changed);
base.addEventListener("change", changed);
rule.addEventListener("change", () => choose(rule.value));
element("save").addEventListener("click", save);
element("reset").addEventListener("click", () => {
  show(EXAMPLES[example.value] as Inputs);
  changed();
});
onEditInOtherTab((key, value) => {
  const name = NAMES.find((own) => keyOf(own) === key);
  if (name) show(Object.assign(stored, { [name]: value }));
});
openExample();
