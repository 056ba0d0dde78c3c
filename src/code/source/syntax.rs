//! Parses Python, once it is known not to nest too deep.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ruff_python_ast::comparable::{ComparableExpr, ComparableStmt};
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{Expr, ModModule, Stmt};
use ruff_python_parser::{Mode, Parsed, lexer, parse_module};
use ruff_text_size::{Ranged, TextRange};

use crate::report::Code;
use crate::support::stack;
use crate::support::text::clip;

/// CPython stops at 100 levels of indentation and 200 of brackets.
const DEEPEST_NESTING: usize = 100;
/// Each token of `a + b + …` can add a level to the tree.
const LONGEST_CHAIN: usize = 2000;
/// Enough for the deepest tree that `parse` lets through.
const STACK_BYTES: usize = 64 << 20;

pub(super) type Tree = Parsed<ModModule>;

/// Trees are walked and dropped recursively, so all work on one goes through this. `None` if `work` panics.
pub(crate) fn on_deep_stack<T>(work: impl FnOnce() -> T) -> Option<T> {
    stack::with_bytes(STACK_BYTES, || catch_unwind(AssertUnwindSafe(work)).ok())
}

pub(crate) struct SyntaxFault {
    pub code: Code,
    pub at: TextRange,
    pub message: String,
}

pub(super) fn parse(source: &str) -> Result<Tree, SyntaxFault> {
    if nests_too_deep(source) {
        let message = format!(
            "the code nests deeper than {DEEPEST_NESTING} levels, or chains over {LONGEST_CHAIN} tokens"
        );
        return Err(SyntaxFault { code: Code::Limit, at: TextRange::default(), message });
    }
    parse_module(source).map_err(|error| {
        let message = format!("the code does not parse: {}", clip(&error.error.to_string(), 200));
        SyntaxFault { code: Code::Syntax, at: error.location, message }
    })
}

fn nests_too_deep(source: &str) -> bool {
    let mut lexer = lexer::lex(source, Mode::Module);
    // The tokens since the last comma, in each open bracket.
    let (mut open, mut chain, mut lambdas, mut indents) = (Vec::new(), 0, 0, 0_usize);
    loop {
        match lexer.next_token() {
            TokenKind::EndOfFile => return false,
            TokenKind::Indent => indents += 1,
            TokenKind::Dedent => indents = indents.saturating_sub(1),
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => {
                chain += 1;
                open.push(chain);
            }
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => chain = open.pop().unwrap_or(chain),
            TokenKind::Comma => chain = open.last().copied().unwrap_or(0),
            TokenKind::Newline if open.is_empty() => (chain, lambdas) = (0, 0),
            TokenKind::Lambda | TokenKind::Yield => lambdas += 1,
            TokenKind::Comment | TokenKind::NonLogicalNewline | TokenKind::String => {}
            _ => chain += 1,
        }
        if open.len().max(indents) > DEEPEST_NESTING || chain + lambdas > LONGEST_CHAIN {
            return true;
        }
    }
}

pub(crate) fn is_same_statement(a: &Stmt, b: &Stmt) -> bool {
    std::mem::discriminant(a) == std::mem::discriminant(b)
        && ComparableStmt::from(a) == ComparableStmt::from(b)
}

pub(crate) fn is_same_expression(a: &Expr, b: &Expr) -> bool {
    ComparableExpr::from(a) == ComparableExpr::from(b)
}

/// The first line of a node, for a message.
pub(crate) fn excerpt(source: &str, node: impl Ranged) -> String {
    clip(source[node.range()].lines().next().unwrap_or_default(), 100).into_owned()
}
