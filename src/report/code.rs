//! The one list of the engine's codes for changes, problems and warnings.

macro_rules! codes {
    (
        documents { $($document:ident = $document_text:literal,)* }
        others { $($other:ident = $other_text:literal,)* }
    ) => {
        /// Reports hold its text, in the same fields as the ids of rules and the codes of callers.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Code {
            $($document,)*
            $($other,)*
        }

        impl Code {
            /// Those that a report on a document may hold.
            pub const OF_DOCUMENTS: &[Self] = &[$(Self::$document,)*];
            #[cfg(test)]
            const OTHERS: &[Self] = &[$(Self::$other,)*];

            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$document => $document_text,)*
                    $(Self::$other => $other_text,)*
                }
            }
        }
    };
}

codes! {
    documents {
        // Changes: finding the answer, JSON, YAML, and the repairs that a schema leads.
        Fence = "fence",
        Prose = "prose",
        Reasoning = "reasoning",
        EndToken = "end-token",
        Kept = "kept",
        TrailingComma = "trailing-comma",
        MissingComma = "missing-comma",
        Comment = "comment",
        QuoteStyle = "quote-style",
        BareKey = "bare-key",
        NoBreakSpace = "no-break-space",
        FullWidth = "full-width",
        LostQuote = "lost-quote",
        DoubledBraces = "doubled-braces",
        Tuple = "tuple",
        OpeningBrace = "opening-brace",
        ClosingBrace = "closing-brace",
        JsonLines = "json-lines",
        PythonLiteral = "python-literal",
        RawNewline = "raw-newline",
        InnerQuotes = "inner-quotes",
        InvalidEscape = "invalid-escape",
        LiteralBackslash = "literal-backslash",
        NumberSpelling = "number-spelling",
        RepeatedKey = "repeated-key",
        UnquotedValue = "unquoted-value",
        MisquotedValue = "misquoted-value",
        TabIndent = "tab-indent",
        Indentation = "indentation",
        ListInMapping = "list-in-mapping",
        MergeKey = "merge-key",
        Tag = "tag",
        KeySpelling = "key-spelling",
        OptionSpelling = "option-spelling",
        NumberAsString = "number-as-string",
        BooleanAsString = "boolean-as-string",
        NullAsString = "null-as-string",
        ScalarAsString = "scalar-as-string",
        DateSpelling = "date-spelling",
        OneItemList = "one-item-list",
        Wrapper = "wrapper",
        EncodedJson = "encoded-json",
        NullForOptional = "null-for-optional",
        // Problems of reading.
        CutOff = "cut-off",
        ModelFailed = "model-failed",
        Ambiguous = "ambiguous",
        DuplicateKey = "duplicate-key",
        Conflict = "conflict",
        Refusal = "refusal",
        NoAnswer = "no-answer",
        Unrelated = "unrelated",
        Empty = "empty",
        Binary = "binary",
        Syntax = "syntax",
        Number = "number",
        // Problems against the schema.
        Required = "required",
        Type = "type",
        Option = "option",
        Range = "range",
        Pattern = "pattern",
        Length = "length",
        Count = "count",
        Unique = "unique",
        UnknownKey = "unknown-key",
        Forbidden = "forbidden",
        Schema = "schema",
        // Problems of the call, the pack or the loop.
        Strict = "strict",
        SafeOnly = "safe-only",
        Limit = "limit",
        RuleFailed = "rule-failed",
        BadLine = "bad-line",
        CopiedExample = "copied-example",
        Internal = "internal",
        More = "more",
        // Doubts and warnings, which `doubts.rs` tells apart.
        SwallowedComment = "swallowed-comment",
        SwallowedAnchor = "swallowed-anchor",
        SwallowedTag = "swallowed-tag",
        SwallowedBackslash = "swallowed-backslash",
        SwallowedEntry = "swallowed-entry",
        OmittedData = "omitted-data",
        Rounded = "rounded",
        GroupedNumber = "grouped-number",
        Contradicted = "contradicted",
        UnknownEnding = "unknown-ending",
        NearMiss = "near-miss",
        LostDigits = "lost-digits",
        SymbolSpelling = "symbol-spelling",
        NullForDefault = "null-for-default",
        UnknownWrapper = "unknown-wrapper",
        MisplacedKey = "misplaced-key",
        DroppedKey = "dropped-key",
        SeveralItems = "several-items",
        OtherCurrency = "other-currency",
        MadeUp = "made-up",
        OtherKeys = "other-keys",
        TemplateFailed = "template-failed",
        PromptCut = "prompt-cut",
        Ungrounded = "ungrounded",
        UnusedFact = "unused-fact",
    }
    others {
        // Tool calls.
        CallFormat = "call-format",
        NameSpelling = "name-spelling",
        ArgumentType = "argument-type",
        NoCall = "no-call",
        UnknownTool = "unknown-tool",
        UnknownArgument = "unknown-argument",
        QuotedCall = "quoted-call",
        ToolChoice = "tool-choice",
        // Patches.
        TestRemoved = "test-removed",
        TestChanged = "test-changed",
        TestBypassed = "test-bypassed",
        TestOverwritten = "test-overwritten",
        TestInputChanged = "test-input-changed",
        ReadsTests = "reads-tests",
        DetectsTests = "detects-tests",
        Signature = "signature",
        Import = "import",
        ForbiddenName = "forbidden-name",
        SpecialCase = "special-case",
        Placeholder = "placeholder",
        Unchanged = "unchanged",
        Removed = "removed",
        InventedData = "invented-data",
        NoSelfTests = "no-self-tests",
        NotReproduced = "not-reproduced",
        WeakEvidence = "weak-evidence",
        Blocked = "blocked",
        OtherTests = "other-tests",
        NotProbed = "not-probed",
    }
}

impl Code {
    /// The doubts that quote text of the reply which may have been skipped or misread.
    const OF_MISREAD: [Self; 8] = [
        Self::SwallowedComment,
        Self::SwallowedAnchor,
        Self::SwallowedTag,
        Self::SwallowedBackslash,
        Self::SwallowedEntry,
        Self::OmittedData,
        Self::Contradicted,
        Self::MadeUp,
    ];

    /// The problems and warnings whose messages may quote any text of the reply.
    pub fn with_excerpts() -> impl Iterator<Item = Self> {
        let of_reading = [Self::CutOff, Self::Ambiguous, Self::Refusal, Self::NoAnswer, Self::Syntax];
        itertools::chain!(Self::OF_MISREAD, of_reading, [Self::QuotedCall])
    }

    /// The warnings about text of the reply that the document may lack.
    #[cfg(feature = "cli")]
    pub fn of_lost_text() -> impl Iterator<Item = Self> {
        let of_numbers = [Self::Rounded, Self::LostDigits, Self::GroupedNumber, Self::OtherCurrency];
        itertools::chain!(Self::OF_MISREAD, of_numbers, [Self::Tag, Self::UnknownWrapper, Self::Unrelated])
    }
}

impl From<Code> for String {
    fn from(code: Code) -> Self {
        code.as_str().into()
    }
}

#[cfg(test)]
mod tests {
    use super::Code;

    #[test]
    fn the_manual_explains_every_code() {
        let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference")).unwrap();
        let manual: String =
            pages.map(|page| std::fs::read_to_string(page.unwrap().path()).unwrap()).collect();
        let all = [Code::OF_DOCUMENTS, Code::OTHERS].concat();
        let missing: Vec<_> =
            all.iter().filter(|code| !manual.contains(&format!("`{}`", code.as_str()))).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
