/** All that can be edited. */
export interface Inputs {
  reply: string;
  source: string;
  schema: string;
  rules: string;
  /** What `schema` holds. */
  kind: string;
  /** The bundled pack to extend, or none. */
  base: string;
  /** The rule to explain. */
  rule: string;
}

const EMPTY: Inputs = { reply: "", source: "", schema: "", rules: "", kind: "schema", base: "", rule: "" };

export const EXAMPLES: Record<string, Inputs> = {
  "A trading strategy": {
    ...EMPTY,
    base: "strategy",
    rule: "label-alias",
    reply: `Sure! Here is a momentum strategy:

\`\`\`yaml
metadata:
  label: Steady Climbers
  strategy_type: Momentum
  rebalancing_frequency: monthly
indicators:
  - {name: rsi_fast, type: rsi, length: "7"}
entry_conditions: rsi_fast > 55
exit_conditions:
  stop_loss: 8%
\`\`\`
`,
    rules: `[[rule]]
id = "label-alias"
why = "Our model calls the name a label."
select = "$.metadata"
rename = { label = "name" }
`,
  },

  "An invoice with its source": {
    ...EMPTY,
    rule: "biller-alias",
    reply: `{
  'biller': 'Harbour Print Ltd',
  "Invoice Number": "HP-2291",
  "due": "2031-03-14",
  "total": "1,240.50",
}
`,
    source: `Harbour Print Ltd
Invoice HP-2291

Posters and flyers for the spring fair.
Total: 1,240.50, due on 14 March 2031.
`,
    schema: `{
  "type": "object",
  "properties": {
    "vendor": {"type": "string"},
    "invoice_number": {"type": "string"},
    "due": {"type": "string", "format": "date"},
    "total": {"type": "number"}
  },
  "required": ["vendor", "invoice_number", "total"]
}
`,
    rules: `[[rule]]
id = "biller-alias"
why = "Our model calls the vendor a biller."
select = "$"
rename = { biller = "vendor" }
`,
  },

  "A leaked tool call": {
    ...EMPTY,
    kind: "tools",
    reply: `I will look that up.
<tool_call>
{"name": "getForecast", "arguments": {"city": "Bergen", "days": "3",}}
</tool_call>
`,
    schema: `[{
  "name": "get_forecast",
  "parameters": {
    "type": "object",
    "properties": {
      "city": {"type": "string"},
      "days": {"type": "integer", "maximum": 14}
    },
    "required": ["city"]
  }
}]
`,
  },

  "Your own": EMPTY,
};
