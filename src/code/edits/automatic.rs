//! Applies a pack's own fixes, in the statement at which the code failed and nowhere else.

use std::ops::Range;

use ruff_python_ast::Stmt;
use ruff_python_ast::token::TokenKind;
use ruff_text_size::Ranged;

use super::{Target, file};
use crate::code::diagnose::Diagnosis;
use crate::code::fixes::Fix;
use crate::code::project::Patch;
use crate::code::source::{Contents, Source, on_deep_stack};
use crate::support::text::{line_end, replaced};

/// The innermost statement on a line. Of one with a block, only its header.
fn statement_at(body: &[Stmt], line: Range<usize>) -> Option<Range<usize>> {
    let is_on_line = |statement: &&Stmt| {
        statement.start().to_usize() <= line.end && line.start < statement.end().to_usize()
    };
    let statement = Contents::of(body).statements.into_iter().rfind(is_on_line)?;
    let end = Contents::of([statement]).statements.get(1).map_or(statement.end(), Ranged::start);
    Some(line.start.min(statement.start().to_usize())..line.end.max(end.to_usize()))
}

impl Fix {
    /// `None` if the fix is for another failure, or finds nothing to change.
    pub fn apply(&self, target: &Target<'_>, failure: &Diagnosis) -> Option<Patch> {
        let is_for_type = self.spec.r#type.all().contains(&failure.error_type);
        let said = self.message.captures(&failure.message).filter(|_| is_for_type)?;
        let path = target.blamed.map(|(path, _)| path).or(target.roles.lone)?;
        target.roles.may_change(path).ok()?;
        let code = target.version.source(path)?;
        let patch = || {
            let (body, tokens, file) = (code.parsed().ok()?, code.tokens(), target.file(path, code));
            let is_code = |at: usize| {
                let token = tokens.get(tokens.partition_point(|token| token.end().to_usize() <= at));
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
                matches.next()?;
                return Some(file.merged(&[Source::new(text + "\n")]).ok()?.text);
            }
            let place = file.blamed.and_then(|start| statement_at(body, start..line_end(code, start)))?;
            let edits =
                matches.filter(|found| place.contains(&found.get_match().start())).filter_map(|found| {
                    let Some(replacement) = &self.spec.replace else {
                        let old = found.name("old")?;
                        return Some((old.range(), self.spec.swap.get(old.as_str())?.clone()));
                    };
                    found.expand(replacement, &mut text);
                    Some((found.get_match().range(), std::mem::take(&mut text)))
                });
            Some(file::with_own_tests(code, code.with_text(replaced(code, edits.collect())), file.is_module))
        };
        let patched = on_deep_stack(patch).flatten().filter(|patched| patched != code)?;
        Some(target.version.with([(path.into(), patched)]))
    }
}
