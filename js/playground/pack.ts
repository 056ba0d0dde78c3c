// The pack that the page's inputs stand for.

import { type Fault, Pack, PackError, Parser, Toolset } from "rulemend";
import type { Inputs } from "./examples.js";

export const NAME = "playground";
export const MANIFEST = `rules/${NAME}.toml`;
const SCHEMA = `schemas/${NAME}.schema.json`;

/** The keys of a manifest that the page sets, unless the rule file has them. */
function header({ rules, base, kind, schema }: Inputs): string[] {
  const keys = {
    format: "1",
    extend: base && `"${base}"`,
    schema: kind === "schema" && schema.trim() && `"../${SCHEMA}"`,
  };
  const top = rules.split(/^\s*\[/m)[0] ?? "";
  return Object.entries(keys).flatMap(([key, value]) =>
    value && !new RegExp(`^\\s*${key}\\s*=`, "m").test(top) ? `${key} = ${value}` : [],
  );
}

/** As the command loads them. */
export function filesOf(inputs: Inputs): Record<string, string> {
  const schema = inputs.schema.trim() && { [inputs.kind === "tools" ? "tools.json" : SCHEMA]: inputs.schema };
  return { [MANIFEST]: [...header(inputs), inputs.rules].join("\n"), ...schema };
}

export interface Compiled {
  pack?: Pack;
  reader?: Parser | Toolset;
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
    const anyDocument = inputs.base || inputs.schema.trim() ? null : { type: ["object", "array"] };
    const reader =
      inputs.kind === "tools"
        ? new Toolset<readonly unknown[]>(JSON.parse(inputs.schema), { pack })
        : new Parser(anyDocument, { pack });
    return { pack, reader, faults: pack.lint().map(inEditor) };
  } catch (error) {
    if (error instanceof PackError && error.faults.length > 0) return { faults: error.faults.map(inEditor) };
    return { faults: [{ file: "", line: null, message: `${inputs.kind}: ${(error as Error).message}` }] };
  }
}
