//! Everything but the snapshots, in one binary so that it links once.

#[path = "../common/mod.rs"]
mod common;

mod authoring;
mod backslashes;
mod choosing;
mod command;
mod diagnosis;
mod dialects;
mod docs;
mod embedding;
mod endpoint;
mod engine;
mod expressions;
mod files;
mod generate;
mod grounding;
mod guard;
mod history;
mod json_slips;
mod jsonl;
mod large_schemas;
mod layout;
mod limits;
mod nothing_lost;
mod properties;
mod queries;
mod reading;
mod refine;
#[cfg(target_os = "linux")]
mod rule_language;
mod sandbox;
mod schemas;
mod secrets;
mod spans;
mod two_readings;
mod vocabulary;
mod yaml_styles;
