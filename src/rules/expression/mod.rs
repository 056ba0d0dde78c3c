//! Python expressions in a document: whether one can run, and the repairs that have one reading.
//!
//! Each repair is an edit of its own span, after which the text is parsed again.

mod check;
mod definitions;
mod elementwise;
mod grammar;
mod kinds;
mod precedence;
mod respell;
mod signature;
mod source;

pub(super) use definitions::{Definitions, Formulas};
pub(super) use grammar::Grammar;
pub(crate) use grammar::GrammarsSpec;
use grammar::Topic;
use kinds::Kind;
use ruff_python_ast::name::Name;
use source::Source;

/// Why an expression cannot run.
struct Rejection {
    topic: Option<Topic>,
    message: String,
}

impl Rejection {
    fn new(message: impl Into<String>) -> Self {
        Self { topic: None, message: message.into() }
    }

    fn about(topic: Topic, message: impl Into<String>) -> Self {
        Self { topic: Some(topic), message: message.into() }
    }
}

/// What is known of an expression that can run.
#[derive(Clone)]
pub(super) struct Analysis {
    /// `None` if it can run as it was written.
    pub repaired: Option<String>,
    /// The names that it reads, but for those that the grammar gives.
    pub names: Vec<Name>,
    kind: Kind,
    /// Why it may not do what it seems to.
    pub doubt: Option<String>,
}

/// The error says why the text cannot run, with the grammar's advice.
pub(super) fn analyze(
    text: &str,
    grammar: &Grammar,
    is_condition: bool,
    definitions: &Definitions<'_>,
) -> Result<Analysis, String> {
    let written = text.trim_ascii();
    let repair = || {
        let mut source = Source::parse(written.into())?;
        source.edit(respell::edits(&source, grammar, is_condition)?)?;
        source.check_syntax()?;
        source.edit_until_done(|source| definitions::edits(source, grammar, definitions))?;
        source.edit_until_done(precedence::edits)?;
        // Text that is left alone keeps Python's precedence. Text that is rewritten must be unambiguous.
        if source.text != written || grammar.is_elementwise {
            precedence::check_mixed_logic(&source)?;
        }
        let mut analysis = check::whole(&source, grammar, is_condition, definitions)?;
        let is_truth = |name: &str| definitions.kind_of(name).is_truth();
        if grammar.is_elementwise
            && source.edit_until_done(|source| elementwise::edits(source, is_condition, &is_truth))?
        {
            let doubt = analysis.doubt;
            analysis = check::whole(&source, grammar, is_condition, definitions)?;
            // A doubt that the rewrite hides could not be raised later, so it rejects the text now.
            doubt.filter(|_| analysis.doubt.is_none()).map_or(Ok(()), |doubt| Err(Rejection::new(doubt)))?;
        }
        let repaired = (source.text != written).then(|| text.replacen(written, &source.text, 1));
        Ok(Analysis { repaired, ..analysis })
    };
    repair().map_err(|Rejection { topic, message }| {
        // A message that ends in "did you mean …?" has advice already.
        let advice = topic.and_then(|topic| grammar.advice.get(&topic)).filter(|_| !message.ends_with('?'));
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        advice.map_or_else(|| message.clone(), |advice| format!("{message}; {advice}"))
    })
}
