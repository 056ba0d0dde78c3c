//! The folders of `src/` depend on each other in one direction only. docs/development.md has the map.

use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::common::{REPO, files_in};

/// A part may use those in the rows above its own.
const ROWS: &[&[&str]] = &[
    &["support"],
    &["report"],
    &["tree"],
    &["vocabulary"],
    &["syntax"],
    &["provider"],
    &["schema"],
    &["rules"],
    &["document"],
    &["code"],
    &["loops"],
    &["host"],
    &["pack"],
    &["strategy", "cli", "python"],
];

fn row_of(part: &str) -> Option<usize> {
    ROWS.iter().position(|row| row.contains(&part))
}

/// The words and marks of the code, without its comments and strings' contents. Brackets are words too.
fn words(code: TokenStream, found: &mut Vec<String>) {
    for token in code {
        match token {
            TokenTree::Group(group) => {
                let [open, close] =
                    if group.delimiter() == Delimiter::Brace { ["{", "}"] } else { ["(", ")"] };
                found.push(open.into());
                words(group.stream(), found);
                found.push(close.into());
            }
            other => found.push(other.to_string()),
        }
    }
}

/// The first name of each path that `rest` starts with: one, or several in braces.
fn first_names<'w>(rest: &[&'w str]) -> Vec<&'w str> {
    let (mut names, mut depth) = (Vec::new(), 0);
    for (index, word) in rest.iter().enumerate() {
        if index == 0 && *word != "{" || depth == 1 && matches!(rest[index - 1], "{" | ",") && *word != "}" {
            names.push(*word);
        }
        depth += i32::from(*word == "{") - i32::from(*word == "}");
        if depth == 0 {
            break;
        }
    }
    names
}

/// `file` is relative to `src/`.
fn faults_in(file: &Path, code: &str) -> Vec<String> {
    let module = file.with_extension("");
    let module: Vec<_> =
        module.iter().map(|name| name.to_str().unwrap()).filter(|name| *name != "mod").collect();
    let (part, mut all) = (module[0], Vec::new());
    let Some(row) = row_of(part) else { return vec![format!("`{part}` has no row")] };
    words(code.parse().unwrap(), &mut all);
    let all: Vec<_> = all.iter().map(String::as_str).collect();
    let (mut faults, mut braces) = (Vec::new(), Vec::new());
    for (index, word) in all.iter().enumerate() {
        let (before, mut rest) = all.split_at(index);
        match *word {
            "{" => braces.push(matches!(before, [.., "mod", _])),
            "}" => _ = braces.pop(),
            "Pack" if before.last() == Some(&"impl") && module != ["pack"] => {
                faults.push("`impl Pack` belongs in pack/mod.rs".into());
            }
            _ => {}
        }
        let mut levels = module.len() + braces.iter().filter(|is_module| **is_module).count();
        while let [step @ ("crate" | "super"), ":", ":", after @ ..] = rest {
            (levels, rest) = (if *step == "crate" { 0 } else { levels.saturating_sub(1) }, after);
        }
        for name in if levels == 0 { first_names(rest) } else { Vec::new() } {
            match row_of(name) {
                Some(used) if used < row || name == part => {}
                Some(_) => faults.push(format!("`{part}` may not use `{name}`")),
                None => faults.push(format!("name `{name}` by its module's path")),
            }
        }
    }
    faults
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    files_in(folder)
        .into_iter()
        .flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] })
        .collect()
}

#[test]
fn each_part_uses_only_those_above_it() {
    let (src, mut faults) = (Path::new(REPO).join("src"), Vec::new());
    for path in sources(&src).iter().filter(|path| path.extension().is_some_and(|kind| kind == "rs")) {
        let file = path.strip_prefix(&src).unwrap();
        if file != "lib.rs" && file != "main.rs" {
            let found = faults_in(file, &std::fs::read_to_string(path).unwrap());
            faults.extend(found.iter().map(|fault| format!("src/{}: {fault}", file.display())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let loose: Vec<_> = files_in(&src).into_iter().filter(|path| path.is_file()).collect();
    assert!(loose.len() <= 4, "{loose:?}");
}

#[test]
fn the_check_sees_every_way_to_write_a_path() {
    for (file, code, faults) in [
        ("syntax/mod.rs", "use crate::schema::Schema;", 1),
        ("syntax/json.rs", "fn f() { crate::pack::load() }", 1),
        ("syntax/json.rs", "use crate::{tree::{Node, Data}, rules, schema::Schema};", 2),
        ("syntax/json.rs", "use super::super::schema;", 1),
        ("syntax/mod.rs", "use super::schema;", 1),
        ("syntax/mod.rs", "macro_rules! m { () => { $crate::loops::f() } }", 1),
        ("cli/mod.rs", "use crate::python::Pack;", 1),
        ("cli/mod.rs", "use crate::Report;", 1),
        ("cli/mod.rs", "use crate::*;", 1),
        ("cli/mod.rs", "impl Pack {}", 1),
        ("extras.rs", "", 1),
        ("syntax/json.rs", "use super::schema; use crate::syntax::yaml; use crate::tree::{Node, Data};", 0),
        ("syntax/mod.rs", "mod tests { use super::*; } /// [`crate::Pack`]\npub(crate) struct S;", 0),
    ] {
        assert_eq!(faults_in(Path::new(file), code).len(), faults, "{code}");
    }
}
