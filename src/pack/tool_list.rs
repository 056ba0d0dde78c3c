//! The names and schemas in a list of tools, as any provider takes it.

use serde_json::{Map, Value, json};

use crate::support::text::clip;

/// Under these, a request or one tool holds the next layer.
const LAYER_KEYS: &[&str] =
    &["tools", "functions", "functionDeclarations", "function_declarations", "function", "toolSpec"];
const SCHEMA_KEYS: &[&str] =
    &["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema"];

/// The error says what is wrong with the list.
pub(super) fn read(tools: &Value) -> Result<Vec<(String, Value)>, String> {
    let (mut found, mut pending) = (Vec::<(String, Value)>::new(), vec![tools]);
    while let Some(layer) = pending.pop() {
        let number = found.len() + 1;
        match (layer, LAYER_KEYS.iter().find_map(|key| layer.get(key))) {
            (Value::Array(items), _) => pending.extend(items.iter().rev()),
            (_, Some(inner)) if layer.get("name").is_none() => pending.push(inner),
            // The provider runs such a tool itself.
            (Value::Object(tool), _)
                if !tool.contains_key("name")
                    && tool.get("type").is_some_and(|kind| kind != "function" && kind != "object") => {}
            (Value::Object(tool), _) => {
                let name = tool.get("name").and_then(Value::as_str).filter(|name| !name.trim().is_empty());
                let name = name.ok_or_else(|| format!("tool {number} has no `name`"))?;
                if found.iter().any(|(earlier, _)| earlier == name) {
                    return Err(format!("two tools are named `{name}`"));
                }
                found.push((name.into(), schema_of(tool).map_err(|why| format!("`{name}` {why}"))?));
            }
            _ => {
                let written = layer.to_string();
                return Err(format!(
                    "tool {number} is {}, not an object with a name and a schema",
                    clip(&written, 40)
                ));
            }
        }
    }
    if found.is_empty() { Err("the list is empty".into()) } else { Ok(found) }
}

fn schema_of(tool: &Map<String, Value>) -> Result<Value, String> {
    if let Some(schema) = SCHEMA_KEYS.iter().find_map(|key| tool.get(*key).filter(|schema| !schema.is_null()))
    {
        return Ok(schema.clone());
    }
    let is_schema =
        |(key, value): &(&String, &Value)| *key == "properties" || value.get("properties").is_some();
    if let Some((key, _)) = tool.iter().filter(|(key, _)| *key != "outputSchema").find(is_schema) {
        return Err(format!("has `{key}`; put its schema under `parameters` or `input_schema`"));
    }
    match tool.get("type").and_then(Value::as_str) {
        None | Some("function") => Ok(json!({"type": "object", "additionalProperties": false})),
        Some(kind) => {
            Err(format!("is of the type `{kind}`, and has no schema; give it one under `input_schema`"))
        }
    }
}
