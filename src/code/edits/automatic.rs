//! Applies a pack's own fixes. Like any patch, they leave the tests alone.

use ruff_python_ast::token::TokenKind;
use ruff_text_size::Ranged;

use super::{Target, merge};
use crate::code::diagnose::Diagnosis;
use crate::code::fixes::Fix;
use crate::code::source::{on_deep_stack, syntax};
use crate::support::text::replaced;

impl Fix {
    /// `None` if the fix is for another failure, or finds nothing to change.
    pub fn apply(&self, target: &Target<'_>, failure: &Diagnosis) -> Option<String> {
        let said = self
            .message
            .captures(&failure.message)
            .filter(|_| self.spec.r#type.all().contains(&failure.error_type))?;
        let code = target.code;
        let patch = || {
            let tree = syntax::parse(code).ok()?;
            let is_code = |at: usize| {
                let token =
                    tree.tokens().get(tree.tokens().partition_point(|token| token.end().to_usize() <= at));
                token.is_some_and(|token| match token.kind() {
                    TokenKind::Comment | TokenKind::FStringMiddle => false,
                    TokenKind::String => token.start().to_usize() >= at,
                    _ => true,
                })
            };
            let mut matches =
                self.find.captures_iter(code).filter(|found| is_code(found.get_match().start()));
            let mut text = String::new();
            if let Some(import) = &self.spec.import {
                said.expand(import, &mut text);
                return matches.next().map(|_| merge::added(target, &text));
            }
            let edits = matches.filter_map(|found| match &self.spec.replace {
                Some(replacement) => {
                    found.expand(replacement, &mut text);
                    Some((found.get_match().range(), std::mem::take(&mut text)))
                }
                None => found
                    .name("old")
                    .and_then(|old| Some((old.range(), self.spec.swap.get(old.as_str())?.clone()))),
            });
            Some(merge::whole(target, &replaced(code, edits.collect())))
        };
        on_deep_stack(patch).flatten().filter(|patched| patched.trim() != code.trim())
    }
}
