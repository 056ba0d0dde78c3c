//! Reads what it can of a file with a syntax error, so that it can still be edited and its tests compared.

use std::fmt::Write;
use std::ops::Range;

use ruff_python_ast::Stmt;

use super::Source;
use super::syntax::{self, Tree};
use crate::support::text::indent_of;

const DEFINITION_KEYWORDS: [&str; 3] = ["def ", "async def ", "class "];
const CONTINUATIONS: [&str; 7] = ["except", "else", "elif", "finally", ")", "]", "}"];
/// A call to this replaces a test that does not parse. Its one argument has that test's words.
const LOST: &str = "assert_as_written_";

/// A text that parses, with the file's signatures and tests. A body or a test that does not parse becomes `LOST`.
pub(crate) fn stand_in(source: &str) -> Source {
    Source::new(String::from_iter(top_pieces(source).into_iter().map(readable_piece)))
}

/// The tree of the parts that parse, at their own offsets, and where the other parts are.
pub(super) fn around_faults(source: &str) -> Option<(Tree, Vec<Range<usize>>)> {
    let (mut readable, mut broken) = (String::new(), Vec::new());
    for piece in top_pieces(source) {
        if parses(piece) {
            readable += piece;
        } else {
            let lines = piece.split_inclusive('\n').rev();
            let below = lines.take_while(|line| line.trim().is_empty() || line.starts_with('#'));
            let own = piece[..piece.len() - below.map(str::len).sum::<usize>()].trim_end();
            broken.push(readable.len()..readable.len() + own.len());
            readable.extend(piece.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        }
    }
    Some((syntax::parse(&readable).ok()?, broken))
}

/// Splits where a top-level statement surely starts.
fn top_pieces(source: &str) -> Vec<&str> {
    let mut is_decorated = false;
    pieces(source, |line| {
        let is_assignment = line.split_once(" = ").is_some_and(|(name, _)| !name.contains([' ', '\t']));
        let is_definition = starts_definition(line) || line.starts_with('@');
        let is_other =
            ["import ", "from ", "assert ", "if __name__"].iter().any(|start| line.starts_with(start));
        if is_definition {
            !std::mem::replace(&mut is_decorated, line.starts_with('@'))
        } else {
            is_assignment || is_other
        }
    })
}

/// Splits before each line that `starts` accepts.
fn pieces(text: &str, mut starts: impl FnMut(&str) -> bool) -> Vec<&str> {
    let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        if starts(line) && at > start {
            pieces.push(&text[start..at]);
            start = at;
        }
        at += line.len();
    }
    pieces.push(&text[start..]);
    pieces
}

fn parses(text: &str) -> bool {
    syntax::parse(text).is_ok()
}

fn readable_piece(piece: &str) -> String {
    if parses(piece) {
        return format!("{piece}\n");
    }
    let function = piece.find("\ndef ").filter(|_| piece.starts_with('@'));
    let piece = function.map_or(piece, |at| &piece[at + 1..]);
    let (first, rest) = piece.split_once('\n').unwrap_or((piece, ""));
    if first.starts_with("if __name__") {
        return readable_tests(rest);
    }
    if first.starts_with("assert ") {
        return format!("{LOST}({:?})\n", words(piece).join(" "));
    }
    let Some(header) = first.strip_prefix("async ").unwrap_or(first).strip_prefix("def ") else {
        return String::new();
    };
    // The parameters end at one of the first closing brackets; `*args` stands for a list that cannot be read.
    let name = words(header).first().copied().unwrap_or("_");
    let headers =
        piece.match_indices(')').take(20).map(|(at, _)| format!("{}:\n    {LOST}\n", &piece[..=at]));
    let mut headers = headers.chain([format!("def {name}(*{LOST}):\n    {LOST}\n")]);
    headers.find(|function| parses(function)).unwrap_or_default()
}

fn readable_tests(body: &str) -> String {
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let margin = body.lines().find(is_code).map_or(0, indent_of);
    let starts_statement = |line: &str| {
        let goes_on = CONTINUATIONS.iter().any(|start| line.trim_start().starts_with(start));
        is_code(&line) && indent_of(line) <= margin && !goes_on
    };
    let mut tests = String::from("if __name__ == '__main__':\n    pass\n");
    let statements = pieces(body, starts_statement).into_iter();
    for statement in statements.filter(|statement| statement.lines().any(|line| is_code(&line))) {
        let indented: String =
            statement.lines().flat_map(|line| ["    ", &line[indent_of(line).min(margin)..], "\n"]).collect();
        if parses(&format!("if 1:\n{indented}")) {
            tests.push_str(&indented);
        } else {
            writeln!(tests, "    {LOST}({:?})", code_words(statement).join(" ")).unwrap_or_default();
        }
    }
    tests
}

/// The name of a function, a class or a variable, read without parsing its statement.
pub(crate) fn written_name(text: &str) -> Option<&str> {
    let header = text.lines().find(|line| !line.starts_with('@'))?;
    let rest = DEFINITION_KEYWORDS.iter().find_map(|start| header.strip_prefix(start));
    let variable = header.split_once(" = ").map(|(name, _)| name).filter(|name| !name.contains(' '));
    words(rest.or(variable)?).first().copied()
}

pub(crate) fn starts_definition(line: &str) -> bool {
    DEFINITION_KEYWORDS.iter().any(|keyword| line.starts_with(keyword))
}

/// `text` without comments and white space, to compare code that may not parse.
pub(crate) fn compact(text: &str) -> String {
    text.lines().flat_map(|line| line.split('#').next()).flat_map(str::split_whitespace).collect()
}

/// The words outside comments.
fn code_words(text: &str) -> Vec<&str> {
    text.lines().flat_map(|line| words(line.split('#').next().unwrap_or_default())).collect()
}

pub(crate) fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect()
}

/// For prose: "at most 2.5." has `at`, `most` and `2.5`.
pub(crate) fn words_and_numbers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '.').map(|word| word.trim_end_matches('.'))
}

pub(crate) fn is_stand_in(name: &str) -> bool {
    name == LOST
}

/// The words of the test that `statement` stands for, if it stands for one that does not parse.
pub(crate) fn lost_words(statement: &Stmt) -> Option<&str> {
    let call = statement.as_expr_stmt()?.value.as_call_expr()?;
    call.func.as_name_expr().filter(|name| name.id == LOST)?;
    Some(call.arguments.args.first()?.as_string_literal_expr()?.value.to_str())
}

/// Whether `text` could be that test with its syntax mended: the same words, but for one misspelled name.
pub(crate) fn is_mended(lost: &str, text: &str) -> bool {
    let found = code_words(text);
    let is_slip = |(a, b): &(&str, &&str)| {
        !a.starts_with(|first: char| first.is_ascii_digit())
            && a.len() < 40
            && strsim::damerau_levenshtein(a, b) == 1
    };
    let mut differences = lost.split(' ').zip(&found).filter(|(a, b)| a != *b);
    lost.split(' ').count() == found.len()
        && differences.next().is_none_or(|pair| is_slip(&pair))
        && differences.next().is_none()
}
