//! The names and schemas in a list of tools, as any provider takes it.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::gemini;
use super::keys::{in_value, is_among};
use crate::support::text::clip;
use crate::vocabulary::ProviderWords;

pub(crate) struct Tool {
    pub name: String,
    pub namespace: Option<String>,
    pub schema: Value,
    pub is_free_text: bool,
}

pub(crate) struct ToolList {
    /// Those that the caller runs.
    pub tools: Vec<Tool>,
    /// It also has tools that the provider runs.
    pub has_hosted: bool,
}

/// The error says what is wrong with the list.
pub(crate) fn read(tools: &Value, words: &ProviderWords) -> Result<ToolList, String> {
    let (mut found, mut has_hosted) = (Vec::<Tool>::new(), false);
    let mut pending = vec![(tools, None, None)];
    while let Some((layer, namespace, outer_kind)) = pending.pop() {
        let (number, name) = (found.len() + 1, layer["name"].as_str().filter(|name| !name.trim().is_empty()));
        let (kind, inner) = (layer["type"].as_str(), in_value(&words.tool_keys, layer).next());
        match (layer, inner, name) {
            (Value::Array(all), ..) => pending.extend(all.iter().rev().map(|item| (item, namespace, None))),
            (_, Some(inner), None) => pending.push((inner, namespace, kind)),
            (_, Some(inner @ Value::Array(_)), Some(_)) => pending.push((inner, name, None)),
            (Value::Object(_), _, Some(name)) => {
                let schema =
                    schema_of(layer, kind.or(outer_kind), words).map_err(|why| format!("`{name}` {why}"))?;
                has_hosted |= schema.is_none();
                let is_free_text = is_among(&words.free_text_types, kind.or(outer_kind));
                let tool = |schema| Tool {
                    name: name.into(),
                    namespace: namespace.map(Into::into),
                    schema,
                    is_free_text,
                };
                found.extend(schema.map(tool));
            }
            (Value::Object(tool), ..) if is_hosted(tool, kind) => has_hosted = true,
            (Value::Object(_), ..) => return Err(format!("tool {number} has no `name`")),
            _ => {
                let written = clip(&layer.to_string(), 40).into_owned();
                return Err(format!("tool {number} is {written}, not an object with a name and a schema"));
            }
        }
    }
    Ok(ToolList { tools: with_unique_names(found)?, has_hosted })
}

/// Whether an entry with no name is the provider's own tool or setting: `{"type": "web_search"}`,
/// `{"googleSearch": {}}` or `{"cachePoint": {…}}`.
fn is_hosted(entry: &Map<String, Value>, kind: Option<&str>) -> bool {
    let is_setting =
        |value: &Value| value.is_null() || value.is_object() && value.get("properties").is_none();
    match kind {
        Some(kind) => kind != "function" && kind != "object",
        None => !entry.is_empty() && entry.values().all(is_setting) && !entry.contains_key("parameters"),
    }
}

/// Tools of one name in different namespaces are told apart as `namespace.name`.
fn with_unique_names(mut tools: Vec<Tool>) -> Result<Vec<Tool>, String> {
    let shared = |tools: &[Tool]| tools.iter().map(|tool| tool.name.clone()).duplicates().collect_vec();
    let twice = shared(&tools);
    for tool in tools.iter_mut().filter(|tool| twice.contains(&tool.name)) {
        tool.namespace.take().into_iter().for_each(|namespace| tool.name.insert_str(0, &(namespace + ".")));
    }
    shared(&tools).first().map_or(Ok(tools), |name| Err(format!("two tools are named `{name}`")))
}

/// `None` for a tool that the provider runs.
fn schema_of(tool: &Value, kind: Option<&str>, words: &ProviderWords) -> Result<Option<Value>, String> {
    if let Some(schema) = in_value(&words.schema_keys, tool).next() {
        let mut schema = schema.clone();
        gemini::standardize(&mut schema);
        return Ok(Some(schema));
    }
    let is_schema = |(key, value): &(&String, &Value)| {
        *key == "properties"
            || value.get("properties").is_some() && !key.starts_with("output") && !key.starts_with("response")
    };
    if let Some((key, _)) = tool.as_object().into_iter().flatten().find(is_schema) {
        return Err(format!("has `{key}`; put its schema under `parameters` or `input_schema`"));
    }
    Ok(Some(match kind {
        None | Some("function") => json!({"type": "object", "additionalProperties": false}),
        _ if is_among(&words.free_text_types, kind) => {
            json!({"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]})
        }
        // Only the provider knows its parameters.
        Some(kind) if words.client_tool_types.iter().any(|start| kind.starts_with(start)) => {
            json!({"type": "object"})
        }
        Some(_) => return Ok(None),
    }))
}
