// Scores and times rulemend beside jsonrepair followed by Ajv:  node js/bench/peers.js CORPUS.jsonl
//
// A case is {schema, text, expect}, where `expect` has the right `document`, or none if the reply must be rejected.

import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { jsonrepair } from "jsonrepair";
import { Parser } from "rulemend";
import { parse } from "../dist/json.js";
import { microseconds } from "./time.js";

function withAjv(options) {
  return (schema) => {
    const isValid = addFormats(new Ajv({ strict: false, validateSchema: false, ...options })).compile(schema);
    return (text) => {
      try {
        const value = JSON.parse(jsonrepair(text));
        return isValid(value) ? value : undefined;
      } catch {
        return undefined;
      }
    };
  };
}

const READERS = {
  rulemend: (schema) => {
    const parser = new Parser(schema);
    return (text) => parser.tryParse(text).value;
  },
  "jsonrepair, Ajv": withAjv({}),
  "jsonrepair, Ajv with coerceTypes": withAjv({ coerceTypes: "array" }),
};

function verdict(value, { document }) {
  if (value === undefined) return document === undefined ? "right" : "missed";
  return isDeepStrictEqual(value, document) ? "right" : "wrong";
}

function isJson(text) {
  try {
    return JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

const cases = readFileSync(process.argv[2], "utf8").trim().split("\n").map(parse);
const results = Object.entries(READERS).map(([name, make]) => {
  const bySchema = new Map(
    cases.map(({ schema }) => [JSON.stringify(schema), schema]).map(([key, schema]) => [key, make(schema)]),
  );
  const reads = cases.map(({ schema, text }) => bySchema.get(JSON.stringify(schema)).bind(null, text));
  return { name, reads, verdicts: cases.map(({ expect }, index) => verdict(reads[index](), expect)) };
});

const [ours, peer] = results;
const hasDocument = (index) => "document" in cases[index].expect;
const isGood = (index) =>
  isJson(cases[index].text) && isDeepStrictEqual(JSON.parse(cases[index].text), cases[index].expect.document);
const GROUPS = {
  "broken, both repair": (index) =>
    hasDocument(index) && !isGood(index) && [ours, peer].every(({ verdicts }) => verdicts[index] === "right"),
  "broken JSON": (index) => !isGood(index) && !cases[index].id.endsWith("-yaml"),
  all: () => true,
};

const rows = results.map(({ name, reads, verdicts }) => {
  const counts = ["right", "missed", "wrong"].map((kind) => [kind, verdicts.filter((own) => own === kind).length]);
  const times = Object.entries(GROUPS).map(([group, has]) => {
    const chosen = reads.filter((_, index) => has(index));
    const all = () => chosen.map((read) => read());
    return [`µs: ${group} (${chosen.length})`, +(microseconds(all) / chosen.length).toFixed(1)];
  });
  return [name, Object.fromEntries([...counts, ...times])];
});
console.table(Object.fromEntries(rows));
