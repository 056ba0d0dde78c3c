//! Imports outside the policy. One that was there before may stay, unless the pack knows a way round it.

use ruff_python_ast::Stmt;
use ruff_text_size::{Ranged, TextRange};

use super::Refusals;
use crate::code::policy::Policy;
use crate::code::source::program::Program;
use crate::code::source::walk::{Contents, package_of};
use crate::code::source::{on_deep_stack, recover};
use crate::code::{CodePack, Language};
use crate::report::Code;

pub(crate) struct UnallowedImport {
    pub module: String,
    /// What an executor with this policy would print.
    pub stderr: String,
    /// The policy forbids it by name, so even code that passes is not usable.
    pub is_banned: bool,
}

fn unallowed(policy: &Policy, body: &[Stmt]) -> Vec<(String, TextRange)> {
    let is_forbidden = |module: &&str| policy.forbidden_imports.iter().any(|listed| listed == module);
    let unallowed = |(_, path, statement): (&str, String, &Stmt)| {
        let is_inside = |module: &String| {
            path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        // An allowed module hands out what it has imported itself, as `collections._sys`.
        let passed_on = path.split('.').skip(1).map(|part| part.trim_start_matches('_')).find(is_forbidden);
        let module = match package_of(&path) {
            package if policy.allows_any_import() => Some(package).filter(is_forbidden)?,
            _ if policy.allowed_imports.iter().any(is_inside) => passed_on?,
            "" => &path,
            package => package,
        };
        Some((module.to_owned(), statement.range()))
    };
    Contents::of(body).imports().into_iter().filter_map(unallowed).collect()
}

impl CodePack {
    pub fn unallowed_imports(&self, code: &str) -> Vec<UnallowedImport> {
        let find = || {
            let (tree, _) = recover::parse_around_faults(code)?;
            let line = |at: TextRange| code[..at.start().to_usize()].matches('\n').count() + 1;
            let found = unallowed(&self.policy, tree.suite()).into_iter().take(20);
            Some(found.map(|(module, at)| self.unallowed_import(module, line(at))).collect())
        };
        on_deep_stack(find).flatten().unwrap_or_default()
    }

    fn unallowed_import(&self, module: String, line: usize) -> UnallowedImport {
        let frame = format!("  File \"tool.py\", line {line}, in <module>");
        UnallowedImport {
            stderr: format!(
                "Traceback (most recent call last):\n{frame}\nImportError: Unallowed import: {module}\n"
            ),
            is_banned: !self.policy.allows_any_import() && self.policy.forbidden_imports.contains(&module),
            module,
        }
    }

    fn must_be_replaced(&self, module: &str) -> bool {
        let import = self.unallowed_import(module.into(), 1);
        import.is_banned && self.diagnose(&import.stderr, Language::English).fixable
    }
}

pub(super) fn check(
    pack: &CodePack,
    original_text: &str,
    original: &Program<'_>,
    patched: &Program<'_>,
    refusals: &mut Refusals,
) {
    let (policy, before) = (&pack.policy, unallowed(&pack.policy, original.body));
    let was_there = |module: &String| {
        let is_in_lost_part =
            || ["import", "from"].iter().any(|word| original_text.contains(&format!("{word} {module}")));
        before.iter().any(|(old, _)| old == module) || original.source != original_text && is_in_lost_part()
    };
    let advice = match policy.allows_any_import() {
        true => "do without it".into(),
        false => format!("use only {}", policy.allowed_imports.join(", ")),
    };
    for (module, at) in unallowed(policy, patched.body) {
        if !refusals.is_full() && (!was_there(&module) || pack.must_be_replaced(&module)) {
            refusals.add(Code::Import, at, format!("`{module}` may not be imported; {advice}"));
        }
    }
}
