//! Which of the engine's findings reject a reply by default, and which only warn.

use super::Code;

/// In `allow`, the name that stands for every doubt.
pub(crate) const EVERY_DOUBT: &str = "all";

/// The document may not be what the model meant. Each row has a code, its cause, and the guess that `allow` takes.
pub(crate) const DOUBTS: &[(Code, &str, &str)] = &[
    (
        Code::SwallowedBackslash,
        r#"A backslash may be an escape or text: `"build\release"`, `"my\_file"`"#,
        "A valid escape is decoded, and any other backslash is kept",
    ),
    (
        Code::SwallowedComment,
        "A comment may be part of the answer: `summary: Order #532 was lost`, `sales: 5 # million`",
        "It is a comment",
    ),
    (Code::SwallowedAnchor, "An unused YAML anchor may be text: `type: &mut self`", "It is an anchor"),
    (
        Code::SwallowedTag,
        r#"A YAML tag may be text, or change a value: `!Ref "a"`"#,
        "The value without its tag",
    ),
    (
        Code::SwallowedEntry,
        "A line may be data or talk, or a field stands outside the document",
        "An entry is kept, and [other text is left out](reading.md#yaml-with-no-fence)",
    ),
    (
        Code::OmittedData,
        r#"Talk, a comment, a last item `"..."` or a blank such as `<name>` shows that data is missing"#,
        "The document as it is",
    ),
    (Code::MadeUp, "Talk says that the values are invented", "The document as it is"),
    (Code::Contradicted, "Talk after the document may correct it", "The document as it is"),
    (
        Code::UnknownEnding,
        "Parsed input or a tool call has a finish reason that rulemend does not know",
        "The model finished",
    ),
    (
        Code::GroupedNumber,
        r#"A point or comma in a number has two readings: `"12.500"`, `[1,250.00, 3.50]`"#,
        "A point marks decimals. A comma parts items, but in quotes it groups digits.",
    ),
    (
        Code::LostDigits,
        "A quoted number, or one of 15 or more whole digits, does not fit a 64-bit float",
        "The nearest float",
    ),
    (
        Code::OtherCurrency,
        r#"An amount may be in another currency or unit than its field: `"€5"` in `price_usd`, `"$5"` for a fraction"#,
        "The number without its sign",
    ),
    (
        Code::SeveralItems,
        r#"One text stands for a list, and may hold several items: `"salt and pepper"`"#,
        "A list of one item",
    ),
    (Code::SymbolSpelling, "Case or a hyphen may be the meaning: `MB` for `Mb`", "The schema's spelling"),
    (
        Code::NullForDefault,
        "Null stands for a field that has a default and cannot be null",
        "The field is left out",
    ),
    (
        Code::UnknownWrapper,
        r#"The document stands under a key that may qualify it: `{"discontinued": {…}}`"#,
        "The key is dropped",
    ),
    (
        Code::NearMiss,
        "An unknown key is nearly the name of an absent field, or an object nearly meets a union's branch",
        "The key stays, or the object is repaired for that branch",
    ),
    (
        Code::MisplacedKey,
        "An unknown key is, or holds, an absent field from another level; or the reply is a tool call",
        "The key stays where it is",
    ),
    (
        Code::DroppedKey,
        "A Pydantic class would drop a key, while one of its fields stays at its default",
        "The class drops it",
    ),
    (
        Code::UnknownArgument,
        "A [tool call](tools.md) has an argument that its tool does not declare",
        "The argument is passed on",
    ),
    (Code::Unrelated, "The object has none of the schema's keys", "The document as it is"),
    (
        Code::CopiedExample,
        "In `generate`, a value is in one of the prompt's examples and not in the task",
        "The document as it is",
    ),
    (Code::PromptCut, "In `generate`, the server did not read all of the prompt", "The document as it is"),
    (
        Code::WeakEvidence,
        "In [`refine`](refine.md#passing-is-not-enough), the tests pass and do not show that the patch is a fix",
        "The patch",
    ),
    (
        Code::Blocked,
        "In `refine`, a test of the patched code cannot run in the sandbox",
        "The patch, without that test",
    ),
];

/// These leave the result right. A finding that is not listed here is a doubt.
const WARNINGS: &[(Code, &str)] = &[
    (Code::Rounded, "An unquoted decimal was rounded to a 64-bit float, as any JSON parser rounds it"),
    (Code::Tag, "A YAML tag was left out, under a schema that names no keys"),
    (
        Code::OtherKeys,
        "The object has none of the schema's keys, but the schema welcomes others or does not ask for an object",
    ),
    (Code::QuotedCall, "A [tool call](tools.md) that is only quoted was left out"),
    (
        Code::Ungrounded,
        "Only if you give a [source](grounding.md): the document has a fact that the source lacks",
    ),
    (Code::UnusedFact, "Only if you give a source: it has a fact that the document lacks"),
    (Code::RuleFailed, "Only with `--fallback`: a rule failed, so the document was validated as written"),
    (Code::TemplateFailed, "The retry prompt's template failed, so a plain list took its place"),
];

impl Code {
    pub fn is_doubt(self) -> bool {
        WARNINGS.iter().all(|(code, _)| *code != self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `page` with `rows` as the body of the table under `header`.
    fn with_table(page: &str, header: &str, rows: impl Iterator<Item = String>) -> String {
        let start = page.find(header).unwrap() + header.len();
        let end = start + page[start..].find("\n\n").unwrap();
        format!("{}\n{}{}", &page[..start], rows.collect::<Vec<_>>().join("\n"), &page[end..])
    }

    #[test]
    fn the_manual_has_these_tables() {
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/repairs.md");
        let page = std::fs::read_to_string(file).unwrap();
        let doubts =
            DOUBTS.iter().map(|(code, cause, guess)| format!("| `{}` | {cause} | {guess} |", code.as_str()));
        let warnings = WARNINGS.iter().map(|(code, cause)| format!("| `{}` | {cause} |", code.as_str()));
        let current = with_table(&page, "| Doubt | Cause | What `--allow` takes |\n|---|---|---|", doubts);
        let current = with_table(&current, "| Warning | Cause |\n|---|---|", warnings);
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(file, &current).unwrap();
        } else {
            assert!(page == current, "docs/repairs.md is stale; run `UPDATE_DOCS=1 cargo test --lib`");
        }
    }
}
