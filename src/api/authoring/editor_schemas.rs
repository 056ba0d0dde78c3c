//! The JSON Schemas of rule files and of reports, for editors.

/// The files in `schemas/` that are generated from our types, by name.
pub fn editor_schemas() -> [(&'static str, String); 2] {
    let generator = || schemars::generate::SchemaSettings::draft07().into_generator();
    // TOML has no null, and editors would offer it.
    let mut rules = generator().into_root_schema_for::<crate::pack::format::FileSpec>().to_value();
    without_null(&mut rules);
    let report = generator().into_root_schema_for::<crate::report::Report>().to_value();
    [("rules.schema.json", format!("{rules:#}\n")), ("report.schema.json", format!("{report:#}\n"))]
}

fn without_null(schema: &mut serde_json::Value) {
    match schema {
        serde_json::Value::Array(items) => {
            items.retain(|item| item != "null" && item["type"] != "null");
            items.iter_mut().for_each(without_null);
        }
        serde_json::Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(without_null);
        }
        _ => {}
    }
}
