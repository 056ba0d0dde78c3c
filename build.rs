//! `include_dir!` cannot tell Cargo to rebuild when a file is added to a bundled folder.

fn main() {
    for folder in ["rules", "prompts", "schemas"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    if std::env::var_os("CARGO_FEATURE_CLI").is_some() {
        println!("cargo::rerun-if-changed=tests/cases");
        println!("cargo::rerun-if-changed=snapshots");
    }
}
