//! Puts back the docstrings, annotations, decorators and base classes that a reply left out. Asking again would
//! cost a call.

use ruff_python_ast::{Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::merge::Edit;
use super::outline::Part;
use crate::code::source::{Contents, Source, body_of, definitions, docstring};
use crate::support::text::{indent_of, line_start, replaced};

/// Also gives the decorators or base classes of each definition that had left them out.
pub(super) fn restored(file: &Source, patched: Source, restores_headers: bool) -> (Source, Vec<String>) {
    let Ok(new) = patched.parsed() else { return (patched, Vec::new()) };
    let mut edits = Vec::from_iter(lost_docstring((file, file.body()), (&patched, new), "\n\n"));
    let (after, mut headers) = (definitions(new), Vec::new());
    for (path, old) in definitions(file.body()) {
        let Some(new) = after.get(&path) else { continue };
        edits.extend(lost_docstring((file, body_of(old)), (&patched, body_of(new)), "\n"));
        let header = lost_header((file, old), (&patched, new));
        headers.extend(header.iter().map(|(_, text)| text).find(|text| !text.is_empty()).cloned());
        edits.extend(header.into_iter().filter(|_| restores_headers));
        if let (Stmt::FunctionDef(old), Stmt::FunctionDef(new)) = (old, new) {
            edits.extend(lost_annotations(file, old, new));
        }
    }
    let restored = patched.with_text(replaced(&patched, edits));
    (if restored.parsed().is_ok() { restored } else { patched }, headers)
}

/// Annotations are put back, so what they name must stay.
pub(super) fn annotation_names<'t>(file: &[Part<'t>]) -> Vec<&'t str> {
    let defined = definitions(file.iter().flat_map(|part| part.statements.iter().copied()));
    let functions = defined.into_values().filter_map(|statement| statement.as_function_def_stmt());
    let annotations = functions.flat_map(|function| {
        function.parameters.iter().filter_map(|one| one.annotation()).chain(function.returns.as_deref())
    });
    annotations.flat_map(|annotation| Vec::from_iter(Contents::of_expression(annotation).reads())).collect()
}

fn lost_docstring((file, old): (&str, &[Stmt]), (patched, new): (&str, &[Stmt]), gap: &str) -> Option<Edit> {
    let (lost, first) = (docstring(old)?, new.first()?.start().to_usize());
    // A shorter docstring with no new word is the old one, cut short.
    if let Some(given) = docstring(new) {
        let [was, now] = [&file[lost.range()], &patched[given.range()]]
            .map(|text| Vec::from_iter(text.split(|c: char| !c.is_alphanumeric())));
        return (now.len() < was.len() && now.iter().all(|word| was.contains(word)))
            .then(|| (given.range().into(), file[lost.range()].into()));
    }
    let mut at = line_start(patched, first);
    let margin = Some(&patched[at..first]).filter(|margin| indent_of(margin) == margin.len())?;
    // In a function it goes above the comments, too.
    if !margin.is_empty() {
        let above = patched[..at].split_inclusive('\n').rev();
        let comments = above.take_while(|line| line.trim().is_empty() || line.trim_start().starts_with('#'));
        at -= comments.map(str::len).sum::<usize>();
    }
    Some((at..at, format!("{margin}{}{gap}", &file[lost.range()])))
}

fn lost_header((file, old): (&str, &Stmt), (patched, new): (&str, &Stmt)) -> Vec<Edit> {
    let (mut edits, start) = (Vec::new(), new.start().to_usize());
    let (was, now) = match (old, new) {
        (Stmt::FunctionDef(old), Stmt::FunctionDef(new)) => (&old.decorator_list, &new.decorator_list),
        (Stmt::ClassDef(old), Stmt::ClassDef(new)) => {
            if let (Some(bases), None, None) = (&old.arguments, &new.arguments, &new.type_params) {
                let end = new.name.end().to_usize();
                edits.push((end..end, file[bases.range()].into()));
            }
            (&old.decorator_list, &new.decorator_list)
        }
        _ => return edits,
    };
    let margin = &patched[line_start(patched, start)..start];
    let lost = if now.is_empty() { &was[..] } else { &[] };
    let lost = lost.iter().map(|decorator| format!("{}\n{margin}", &file[decorator.range()]));
    edits.push((start..start, lost.collect()));
    edits
}

fn lost_annotations(file: &str, old: &StmtFunctionDef, new: &StmtFunctionDef) -> Vec<Edit> {
    let mut edits = Vec::new();
    for parameter in new.parameters.iter().filter(|parameter| parameter.annotation().is_none()) {
        let was = old.parameters.iter().find(|was| was.name().id == parameter.name().id);
        let Some(annotation) = was.and_then(|was| was.annotation()) else { continue };
        let (end, default) = (parameter.name().end().to_usize(), parameter.default());
        let until = default.map_or(end, |default| default.start().to_usize());
        edits.push((end..until, format!(": {}{}", &file[annotation.range()], default.map_or("", |_| " = "))));
    }
    if let (Some(result), None) = (&old.returns, &new.returns) {
        let end = new.parameters.end().to_usize();
        edits.push((end..end, format!(" -> {}", &file[result.range()])));
    }
    edits
}
