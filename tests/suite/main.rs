//! Everything but the snapshots, in one binary so that it links once.

#[path = "../common/mod.rs"]
mod common;

mod authoring;
mod backslashes;
mod choosing;
mod command;
mod debugging;
mod diagnosis;
mod dialects;
mod dialogue;
mod docs;
mod doubts;
mod edits;
mod embedding;
mod endpoint;
mod engine;
#[cfg(target_os = "linux")]
mod evidence;
mod expressions;
mod files;
mod first_prompt;
mod generate;
mod good_replies;
mod grounding;
mod guard;
mod history;
mod json_slips;
mod jsonl;
mod large_schemas;
mod layout;
mod learning;
mod limits;
mod lints;
mod nothing_lost;
mod parsers;
mod places;
mod properties;
mod providers;
mod queries;
mod reading;
mod refine;
mod rule_language;
#[cfg(target_os = "linux")]
mod sandbox;
mod schemas;
mod secrets;
mod spans;
mod streams;
mod tool_forms;
mod tool_reports;
mod tool_streams;
mod tool_talk;
mod transport;
mod two_readings;
mod vocabulary;
mod yaml_styles;
