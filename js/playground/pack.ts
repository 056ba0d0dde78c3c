// The pack that the page's inputs stand for.

import { type Fault, Pack, PackError, Parser, Toolset } from "rulemend";
import type { Inputs } from "./examples.js";

export const NAME = "playground";
export const MANIFEST = `rules/${NAME}.toml`;
const SCHEMA = `schemas/${NAME}.schema.json`;
const TOOLS = "tools.json";

function hasKey({ rules }: Inputs, key: string): boolean {
  return new RegExp(`^\\s*${key}\\s*=`, "m").test(rules.split(/^\s*\[/m)[0] ?? "");
}

/** Empty if it is that of the pack under the rules, or if each tool has its own. */
function schemaOf(inputs: Inputs): string {
  if (inputs.kind === "tools") return "";
  if (inputs.schema.trim()) return inputs.schema;
  return inputs.base || hasKey(inputs, "extend") ? "" : '{"type": ["object", "array"]}\n';
}

/** The keys of a manifest that the page sets, unless the rule file has them. */
function header(inputs: Inputs): string[] {
  const keys = { format: "1", extend: inputs.base && `"${inputs.base}"`, schema: schemaOf(inputs) && `"../${SCHEMA}"` };
  return Object.entries(keys).flatMap(([key, value]) => (value && !hasKey(inputs, key) ? `${key} = ${value}` : []));
}

/** As the command loads them. */
export function filesOf(inputs: Inputs): Record<string, string> {
  return {
    [MANIFEST]: [...header(inputs), inputs.rules].join("\n"),
    ...(schemaOf(inputs) && { [SCHEMA]: schemaOf(inputs) }),
    ...(inputs.kind === "tools" && { [TOOLS]: inputs.schema }),
  };
}

export interface Compiled {
  pack?: Pack;
  reader?: Parser | Toolset<string>;
  /** Their lines are those of the editor. */
  faults: Fault[];
}

let last: { key: string; compiled: Compiled } | undefined;

export function compile(inputs: Inputs): Compiled {
  const key = JSON.stringify([inputs.kind, inputs.rules, filesOf(inputs)]);
  if (last?.key !== key) last = { key, compiled: compileAnew(inputs) };
  return last.compiled;
}

function compileAnew(inputs: Inputs): Compiled {
  const inEditor = (fault: Fault): Fault =>
    fault.file === MANIFEST && fault.line ? { ...fault, line: Math.max(1, fault.line - header(inputs).length) } : fault;
  try {
    const pack = Pack.fromFiles(MANIFEST, filesOf(inputs));
    const reader =
      inputs.kind === "tools" ? new Toolset(inputs.schema.trim() || "[]", { pack }) : new Parser(null, { pack });
    return { pack, reader, faults: pack.lint().map(inEditor) };
  } catch (error) {
    if (error instanceof PackError && error.faults.length > 0) return { faults: error.faults.map(inEditor) };
    return {
      faults: [{ file: inputs.kind === "tools" ? TOOLS : MANIFEST, line: null, message: (error as Error).message }],
    };
  }
}
