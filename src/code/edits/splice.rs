//! Puts single functions, methods, constants and imports in their places in a file.

use std::ops::Range;

use foldhash::HashSet;
use ruff_python_ast::Stmt;
use ruff_text_size::Ranged;

use super::outline::{Outline, Part, lines_of};
use crate::code::source::syntax::is_same_statement;
use crate::code::source::walk::{Contents, body_of, docstring, package_of, parameter_names};
use crate::support::text::{indent_of, replaced};

struct Splicer<'s, 't> {
    old: &'s Outline<'t>,
    new: &'s Outline<'t>,
    edits: Vec<(Range<usize>, String)>,
}

pub(super) fn parts<'t>(old: &Outline<'t>, new: &Outline<'t>, unwanted: &[String]) -> String {
    let mut splicer = Splicer { old, new, edits: Vec::new() };
    let (mut waiting, mut last, mut changed) = (Vec::new(), None, HashSet::default());
    for part in new.code().filter(|part| !part.is_import()) {
        let free: Vec<_> =
            old.code().filter(|was| was.corresponds(part) && !changed.contains(&was.lead)).collect();
        // Overloads and registered handlers share a name, and differ in their first lines.
        let nearest = free.iter().max_by_key(|was| common_start(old.lines(was), new.lines(part)));
        if let Some(was) = free.iter().find(|was| was.is_same(part)).or(nearest) {
            let above = waiting.drain(..).map(|text| format!("{text}\n\n"));
            splicer.edits.push((splicer.top_of(was)..splicer.top_of(was), above.collect()));
            splicer.replace(was, part);
            changed.insert(was.lead);
            last = Some(was.lines.end);
        } else if !splicer.place_method(part) && (part.is_action() || !part.binds().is_empty()) {
            waiting.push(new.lines(part));
        }
    }
    let end = last.or(old.code().last().map(|part| part.lines.end)).unwrap_or(0);
    splicer.edits.push((end..end, waiting.iter().map(|text| format!("\n\n{text}")).collect()));
    // Of a class, methods that still use an import may stay.
    let stays = |part: &&Part<'_>| {
        !changed.contains(&part.lead) || matches!(part.statements[..], [Stmt::ClassDef(_)])
    };
    let read = old.parts.iter().filter(stays).chain(new.code()).flat_map(Part::reads).collect();
    splicer.imports(&read, unwanted);
    replaced(old.text, splicer.edits).trim_start_matches('\n').into()
}

impl<'t> Splicer<'_, 't> {
    /// Above the comments that are about the part, though not above those that start the file.
    fn top_of(&self, part: &Part<'_>) -> usize {
        let lead = &self.old.text[part.lead..part.lines.start];
        let comments =
            lead.split_inclusive('\n').rev().take_while(|line| !line.trim().is_empty() && part.lead > 0);
        part.lines.start - comments.map(str::len).sum::<usize>()
    }

    fn replace(&mut self, was: &Part<'t>, part: &Part<'t>) {
        match (&was.statements[..], &part.statements[..]) {
            _ if was.is_same(part) => {}
            ([old @ Stmt::ClassDef(_)], [new @ Stmt::ClassDef(_)])
                if body_of(old).iter().any(|member| binds(member) && counterpart(member, new).is_none()) =>
            {
                body_of(new).iter().for_each(|member| self.place_member(old, member));
            }
            _ => self.edits.push((was.lines.clone(), self.new.lines(part).into())),
        }
    }

    /// A function of `self` belongs to the one class that has it, or to the only class.
    fn place_method(&mut self, part: &Part<'t>) -> bool {
        let [method @ Stmt::FunctionDef(function)] = &part.statements[..] else { return false };
        let classes: Vec<_> = self
            .old
            .code()
            .flat_map(|part| &part.statements)
            .filter(|inner| inner.is_class_def_stmt())
            .collect();
        let owners: Vec<_> =
            classes.iter().copied().filter(|class| counterpart(method, class).is_some()).collect();
        let takes_self = matches!(parameter_names(&function.parameters).next(), Some("self" | "cls"));
        match (&owners[..], &classes[..]) {
            ([class], _) if takes_self || !function.decorator_list.is_empty() => {
                self.place_member(class, method)
            }
            ([], [class]) if takes_self => self.place_member(class, method),
            _ => return false,
        }
        true
    }

    fn place_member(&mut self, class: &Stmt, member: &Stmt) {
        let Some(last) = body_of(class).last().filter(|_| binds(member)) else {
            return;
        };
        let (last, text) = (
            lines_of(self.old.text, last.range().into()),
            &self.new.text[lines_of(self.new.text, member.range().into())],
        );
        let (margin, depth) =
            (&self.old.text[last.start..][..indent_of(&self.old.text[last.start..])], indent_of(text));
        let moved =
            text.split_inclusive('\n').map(|line| match line.trim().is_empty() || indent_of(line) < depth {
                true => line.into(),
                false => format!("{margin}{}", &line[depth..]),
            });
        match counterpart(member, class) {
            Some(was) if is_same_statement(was, member) => {}
            Some(was) => self.edits.push((lines_of(self.old.text, was.range().into()), moved.collect())),
            None => self.edits.push((last.end..last.end, format!("\n{}", moved.collect::<String>()))),
        }
    }

    /// Adds the reply's imports, and drops those that they supersede, and unwanted ones that nothing uses now.
    fn imports(&mut self, read: &HashSet<&str>, unwanted: &[String]) {
        let (old, new) = (self.old, self.new);
        let paths = |part: &Part<'t>| {
            Contents::of(part.statements.iter().copied())
                .imports()
                .into_iter()
                .map(|(name, path, _)| (name, path))
        };
        let before: Vec<_> = old.code().filter(|part| part.is_import()).collect();
        let known: Vec<_> = before.iter().flat_map(|part| paths(part)).collect();
        let given: Vec<_> = new.code().filter(|part| part.is_import()).collect();
        let all_given: Vec<_> = given.iter().flat_map(|part| paths(part)).collect();
        let is_superseded = |(name, path): (&str, String)| {
            let is_idle = !read.contains(name) && unwanted.iter().any(|module| module == package_of(&path));
            is_idle
                || all_given.iter().any(|(new_name, new_path)| {
                    *new_name == name && (*new_path == path || package_of(&path) != name && name != "*")
                })
        };
        let dropped: Vec<_> = before
            .iter()
            .filter(|part| given.iter().all(|new| !new.is_same(part)) && paths(part).all(is_superseded))
            .collect();
        let is_new = |part: &&&Part<'t>| {
            paths(part).any(|import| {
                !known.contains(&import) || dropped.iter().any(|gone| paths(gone).any(|was| was == import))
            })
        };
        let mut added: String = given.iter().filter(is_new).map(|part| new.lines(part)).collect();
        let is_heading = |part: &&Part<'_>| {
            part.is_import()
                || part
                    .statements
                    .first()
                    .is_some_and(|first| docstring(std::slice::from_ref(*first)).is_some())
        };
        let heading = old.parts.iter().take_while(is_heading).last();
        let at =
            heading.map_or(old.parts.first().map_or(0, |first| first.lines.start), |last| last.lines.end);
        if !added.is_empty() && heading.is_none_or(|last| !last.is_import()) {
            added = if heading.is_some() { format!("\n{added}") } else { added + "\n\n" };
        }
        self.edits.insert(0, (at..at, added));
        self.edits.extend(dropped.iter().map(|part| (part.lines.clone(), String::new())));
    }
}

fn binds(member: &Stmt) -> bool {
    Contents::in_scope([member]).assigned().next().is_some()
}

fn common_start(a: &str, b: &str) -> usize {
    let [a, b] = [a, b].map(|text| text.find("def ").map_or(text, |header| &text[header..]));
    a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()
}

fn counterpart<'t>(member: &Stmt, class: &'t Stmt) -> Option<&'t Stmt> {
    // A property's getter and setter differ in their decorators alone.
    let key = |member: &Stmt| {
        let decorators =
            Stmt::as_function_def_stmt(member).into_iter().flat_map(|function| &function.decorator_list);
        let role = decorators
            .filter_map(|decorator| decorator.expression.as_attribute_expr())
            .map(|role| role.attr.to_string())
            .find(|role| role == "setter" || role == "deleter");
        (Contents::in_scope([member]).assigned().map(String::from).collect::<Vec<_>>(), role)
    };
    body_of(class).iter().find(|old| key(old) == key(member))
}
