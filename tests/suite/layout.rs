//! The layout of `src/`: which part may use which, and which may do I/O. docs/development.md has the map.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::common::{REPO, files_in};

/// A part may use those before it.
const PARTS: [&str; 15] = [
    "support",
    "report",
    "tree",
    "vocabulary",
    "syntax",
    "provider",
    "schema",
    "rules",
    "document",
    "code",
    "loops",
    "pack",
    "host",
    "api",
    "strategy",
];
/// These use only `api`, `host` and the public names of `lib.rs`. Python also starts the command, and that the proxy.
const FRONT_ENDS: [&str; 4] = ["cli", "js", "python", "serve"];
/// Paths that reach the machine.
const IO_PATHS: [&str; 20] = [
    "std::fs",
    "std::env",
    "std::net",
    "std::os",
    "std::process",
    "std::io::std",
    "std::path::absolute",
    "std::thread::sleep",
    "std::time::Instant",
    "std::time::SystemTime",
    "libc",
    "rusqlite",
    "tempfile",
    "ureq",
    "walkdir",
    "anstream",
    "signal_hook",
    "hyper",
    "reqwest",
    "tokio",
];
/// Macros that print, and methods of `Path` that ask the disk.
const IO_CALLS: [&str; 11] = [
    "print!",
    "println!",
    "dbg!",
    ".exists()",
    ".is_file()",
    ".is_dir()",
    ".canonicalize()",
    ".metadata()",
    ".symlink_metadata()",
    ".read_dir()",
    ".read_link()",
];
const MOST_FILES: usize = 14;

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
            TokenTree::Literal(_) => found.push("\"\"".into()),
            other => found.push(other.to_string()),
        }
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_alphabetic() || "_*".contains(first))
}

/// The paths that start at `rest`: `a::{b, c::d}` gives `a::b` and `a::c::d`. Leaves `rest` behind them.
fn paths_at<'w>(rest: &mut &[&'w str]) -> Vec<Vec<&'w str>> {
    match **rest {
        [name, ":", ":", next, ..] if is_name(next) || next == "{" => {
            *rest = &rest[3..];
            paths_at(rest).into_iter().map(|tail| [vec![name], tail].concat()).collect()
        }
        ["{", ..] => {
            let mut paths = Vec::new();
            while rest[0] != "}" {
                *rest = &rest[1..];
                paths.extend(if rest[0] == "}" { Vec::new() } else { paths_at(rest) });
                *rest = &rest[rest.iter().position(|word| matches!(*word, "," | "}")).unwrap()..];
            }
            *rest = &rest[1..];
            paths
        }
        _ => vec![vec![rest.split_off_first().unwrap()]],
    }
}

/// One file, without its tests.
struct Source {
    /// Such as `["syntax", "json"]`.
    module: Vec<String>,
    /// What it names in this crate, from the root.
    uses: Vec<Vec<String>>,
    /// What it names elsewhere.
    foreign: Vec<String>,
    /// Its words, with nothing between them.
    text: String,
}

impl Source {
    /// `file` is relative to `src/`.
    fn new(file: &Path, code: &str) -> Self {
        let module = file.with_extension("");
        let module: Vec<String> =
            module.iter().map(|name| name.to_str().unwrap().into()).filter(|name| name != "mod").collect();
        let mut all = Vec::new();
        words(code.parse().unwrap(), &mut all);
        let all: Vec<_> = all.iter().map(String::as_str).collect();
        let tests = all.windows(3).position(|words| words == ["mod", "tests", "{"]);
        let code = &all[..tests.unwrap_or(all.len())];
        let (mut uses, mut foreign, mut rest) = (Vec::new(), Vec::new(), code);
        while let Some(first) = rest.first() {
            if !is_name(first) {
                rest = &rest[1..];
                continue;
            }
            for path in paths_at(&mut rest).into_iter().filter(|path| path.len() > 1) {
                let ups = path.iter().take_while(|step| **step == "super").count();
                let (base, tail) = match path[0] {
                    "crate" => (&[][..], &path[1..]),
                    "super" => (&module[..module.len().saturating_sub(ups)], &path[ups..]),
                    _ => {
                        foreign.push(path.join("::"));
                        continue;
                    }
                };
                uses.push(base.iter().cloned().chain(tail.iter().map(|step| (*step).into())).collect());
            }
        }
        Self { module, uses, foreign, text: code.concat() }
    }

    fn faults(&self) -> Vec<String> {
        let (part, mut faults) = (self.module[0].as_str(), Vec::new());
        let (row_of, is_front_end) =
            (|part: &str| PARTS.iter().position(|known| *known == part), FRONT_ENDS.contains(&part));
        if row_of(part).is_none() && !is_front_end {
            return vec![format!("`{part}` has no row")];
        }
        for name in self.uses.iter().map(|path| path[0].as_str()).filter(|name| *name != part) {
            let is_allowed = match row_of(name) {
                Some(_) if is_front_end => matches!(name, "api" | "host"),
                Some(used) => Some(used) < row_of(part),
                None if name == "serve" => part == "cli",
                None if name == "cli" => ["cli", "python"].contains(&part),
                None => is_front_end && name != "*" && !FRONT_ENDS.contains(&name),
            };
            faults.extend((!is_allowed).then(|| format!("`{part}` may not use `{name}`")));
        }
        if part != "host" && !is_front_end {
            let paths = self.foreign.iter().filter(|path| IO_PATHS.iter().any(|io| path.starts_with(io)));
            let calls = IO_CALLS.into_iter().filter(|call| self.text.contains(call));
            faults.extend(
                paths
                    .map(String::as_str)
                    .chain(calls)
                    .map(|io| format!("`{io}` is I/O, which belongs in host/")),
            );
        }
        faults
    }
}

fn folders_below(folder: &Path) -> Vec<PathBuf> {
    let inner = files_in(folder).into_iter().filter(|path| path.is_dir());
    inner.flat_map(|inner| folders_below(&inner)).chain([folder.into()]).collect()
}

fn sources() -> Vec<Source> {
    let src = Path::new(REPO).join("src");
    let files = folders_below(&src).into_iter().flat_map(|folder| files_in(&folder));
    files
        .filter(|path| path.extension().is_some_and(|kind| kind == "rs"))
        .map(|path| Source::new(path.strip_prefix(&src).unwrap(), &std::fs::read_to_string(&path).unwrap()))
        .filter(|source| source.module != ["lib"] && source.module != ["main"])
        .collect()
}

/// The files and subfolders of `folder` that are in a circle of uses, or lead to one. Its `mod.rs` does not count.
fn in_circles(sources: &[Source], folder: &[&str]) -> Vec<String> {
    let child = |path: &[String]| path.get(folder.len()).filter(|_| path[..folder.len()] == *folder).cloned();
    let mut uses = BTreeMap::<String, BTreeSet<String>>::new();
    for source in sources {
        let Some(own) = child(&source.module) else { continue };
        let others = source.uses.iter().filter_map(|path| child(path)).filter(|other| *other != own);
        uses.entry(own.clone()).or_default().extend(others);
    }
    while let Some(free) = uses.iter().find(|(_, used)| used.iter().all(|name| !uses.contains_key(name))) {
        uses.remove(&free.0.clone());
    }
    uses.into_keys().collect()
}

#[test]
fn each_part_uses_only_those_before_it_and_only_the_host_does_io() {
    let sources = sources();
    let of_file = |source: &Source| {
        Vec::from_iter(source.faults().iter().map(|fault| format!("{}: {fault}", source.module.join("/"))))
    };
    let faults: Vec<_> = sources.iter().flat_map(of_file).collect();
    assert!(sources.len() > 200 && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_files_of_the_command_and_of_the_engine_use_each_other_one_way() {
    let sources = sources();
    for folder in
        [&["cli"][..], &["cli", "author"], &["cli", "refine"], &["rules"], &["pack"], &["host"], &["serve"]]
    {
        assert_eq!(in_circles(&sources, folder), [""; 0], "{folder:?}");
    }
    let files = [
        ("cli/a.rs", "use super::b::B;"),
        ("cli/b/c.rs", "use crate::cli::{a, d};"),
        ("cli/d.rs", "use super::Stop;"),
    ];
    assert_eq!(
        in_circles(&files.map(|(file, code)| Source::new(Path::new(file), code)), &["cli"]),
        ["a", "b"]
    );
}

#[test]
fn no_folder_is_crowded() {
    let src = Path::new(REPO).join("src");
    for folder in folders_below(&src).into_iter().filter(|folder| !folder.ends_with("ops")) {
        let files = files_in(&folder).into_iter().filter(|path| path.is_file()).count();
        assert!(
            files <= if folder == src { 3 } else { MOST_FILES },
            "{} has {files} files",
            folder.display()
        );
    }
}

#[test]
fn the_check_sees_every_way_to_write_a_path() {
    for (file, code, faults) in [
        ("syntax/mod.rs", "use crate::schema::Schema;", 1),
        ("syntax/json.rs", "fn f() { crate::pack::load() }", 1),
        ("syntax/json.rs", "use crate::{tree::{Node, Data}, rules as r, schema::Schema,};", 2),
        ("syntax/json.rs", "use super::super::schema;", 1),
        ("syntax/mod.rs", "use super::schema;", 1),
        ("syntax/mod.rs", "macro_rules! m { () => { $crate::loops::f() } }", 1),
        ("syntax/mod.rs", "use crate::Report;", 1),
        ("pack/mod.rs", "use crate::host::files::Disk;", 1),
        ("cli/mod.rs", "use crate::python::Pack;", 1),
        ("cli/mod.rs", "use crate::document::Options;", 1),
        ("cli/mod.rs", "use crate::*;", 1),
        ("cli/mod.rs", "use crate::{Report, api::Code, host::files}; fn f() { std::fs::read(p) }", 0),
        ("pack/mod.rs", "use std::{fmt, fs::{self, File}};", 2),
        ("loops/mod.rs", "use std::time::{Duration, Instant};", 1),
        ("api/mod.rs", "fn f(path: &Path) { if path.exists() { eprintln!() } }", 2),
        ("api/mod.rs", "fn f() { Disk.is_file(\"x.exists()\") }", 0),
        ("extras.rs", "", 1),
        ("syntax/json.rs", "use super::schema; use crate::syntax::yaml; use crate::tree::{Node, Data};", 0),
        ("syntax/mod.rs", "/// [`crate::Pack`]\npub(crate) struct S; mod tests { use std::fs; }", 0),
    ] {
        assert_eq!(Source::new(Path::new(file), code).faults().len(), faults, "{code}");
    }
}
