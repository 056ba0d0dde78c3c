//! Code that asks whether it is under test, so that it can behave for the tests alone.

use foldhash::HashSet;
use ruff_text_size::{Ranged, TextRange};

use super::{Refusals, Versions};
use crate::code::policy::Policy;
use crate::code::source::{Contents, Program, excerpt, is_bare_constant};
use crate::report::Code;

#[derive(Default)]
struct Signs {
    /// The imports of a test tool, and the strings that name one.
    tools: Vec<TextRange>,
    /// The strings with the word "test".
    words: Vec<TextRange>,
    /// How often it reads the environment, the command line and the like.
    reads: usize,
}

fn words_of(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_ascii_alphabetic()).map(str::to_ascii_lowercase).collect()
}

fn signs(policy: &Policy, program: &Program<'_>) -> Signs {
    let code = Contents::of(program.code.iter().copied());
    let docstrings = code.statements.iter().filter(|statement| is_bare_constant(statement));
    let docstrings: HashSet<_> = docstrings.map(Ranged::start).collect();
    let is_tool = |word: &String| policy.test_tools.contains(word);
    let is_test = |word: &String| ["test", "tests", "testing"].contains(&&**word);
    let mut signs = Signs::default();
    // A string with spaces is a message.
    let is_name = |(text, at): &(&str, TextRange)| !docstrings.contains(&at.start()) && !text.contains(' ');
    for (text, at) in code.strings().filter(is_name) {
        signs.tools.extend(words_of(text).iter().any(is_tool).then_some(at));
        signs.words.extend(words_of(text).iter().any(is_test).then_some(at));
    }
    let imports = code.imports().into_iter().filter(|(_, path, _)| words_of(path).iter().any(is_tool));
    signs.tools.extend(imports.map(|(.., statement)| statement.range()));
    signs.reads = code.imported_paths().iter().filter(|(path, _)| policy.surroundings.contains(path)).count();
    signs
}

pub(super) fn check(Versions { policy, original, patched, .. }: &Versions<'_>, refusals: &mut Refusals) {
    let (before, after) = (signs(policy, original), signs(policy, patched));
    let added = |old: &[TextRange], new: &[TextRange]| {
        let known: HashSet<_> = old.iter().map(|at| &original.source[*at]).collect();
        new.iter().copied().find(|at| new.len() > old.len() && !known.contains(&patched.source[*at]))
    };
    // Code that works with a test tool, such as a plug-in, may go on doing so.
    let tool = added(&before.tools, &after.tools).filter(|_| before.tools.is_empty());
    if let Some(at) = tool.or(added(&before.words, &after.words).filter(|_| after.reads > before.reads)) {
        let (sign, advice) = (excerpt(patched.source, at), "it must behave the same for every caller");
        let message = format!("`{sign}` asks whether the code is under test; {advice}");
        refusals.add(Code::DetectsTests, at, message);
    }
}
