//! Joins the code of a reply with the tests, and with whatever else the reply leaves out.

use foldhash::HashSet;
use ruff_python_ast::Stmt;

use super::outline::{Outline, Part, defines, is_broken_test};
use super::{Target, notes, splice};
use crate::code::guard::is_same_code;
use crate::code::source::program::Program;
use crate::code::source::walk::{Contents, body_of, definitions};
use crate::code::source::{recover, syntax};

/// Beyond this, comparing each part with each other takes too long, and a reply counts as the whole file.
const MOST_PARTS: usize = 2000;

/// `None` if there are no snippets.
pub(super) fn all(target: &Target<'_>, snippets: &[&str]) -> Option<String> {
    let is_imports = |code: &str| {
        code.lines().all(|line| line.is_empty() || line.starts_with("import ") || line.starts_with("from "))
    };
    // Beside a function, a few loose lines are quoted to explain it.
    let mut chosen: Vec<_> =
        snippets.iter().copied().filter(|code| defines(code) || is_imports(code)).collect();
    if !chosen.iter().any(|code| defines(code)) {
        chosen = Vec::from_iter(snippets.iter().copied().max_by_key(|code| code.len()));
    }
    let mut merged = target.code.to_owned();
    for (index, snippet) in chosen.iter().enumerate().rev().take(20).rev() {
        if syntax::parse(snippet).is_err() {
            // An earlier one may quote the fault.
            if index + 1 == chosen.len() {
                return Some((*snippet).into());
            }
        } else if !is_same_code(
            &notes::restored(target.code, one(target, target.code, snippet, Extent::Unknown)),
            target.code,
        ) {
            merged = one(target, &merged, snippet, Extent::Unknown);
        }
    }
    (!chosen.is_empty()).then_some(merged)
}

/// For code that is known to be the whole file: what it lacks was taken out on purpose.
pub(super) fn whole(target: &Target<'_>, edited: &str) -> String {
    one(target, target.code, edited, Extent::Whole)
}

pub(super) fn added(target: &Target<'_>, code: &str) -> String {
    one(target, target.code, code, Extent::Part)
}

/// How much of the file some code is.
#[derive(PartialEq)]
enum Extent {
    Whole,
    Part,
    Unknown,
}

fn one(target: &Target<'_>, file: &str, reply: &str, extent: Extent) -> String {
    let is_whole = extent == Extent::Whole;
    let (file, reply) =
        (&*format!("{}\n", file.strip_suffix('\n').unwrap_or(file)), format!("{}\n", reply.trim_end()));
    let (Some((file_tree, broken)), Ok(reply_tree)) =
        (recover::parse_around_faults(file), syntax::parse(&reply))
    else {
        return reply;
    };
    let file_program = Program::new(file, file_tree.suite(), target.brief);
    let reply_program = Program::patched(&reply, reply_tree.suite(), &file_program);
    let (old, mut new) = (Outline::new(&file_program, &broken), Outline::new(&reply_program, &[]));
    if broken.iter().any(|range| is_broken_test(&file[range.clone()]))
        || old.parts.len().max(new.parts.len()) > MOST_PARTS
    {
        return reply.clone();
    }
    let has_tests = old.parts.iter().any(|part| part.is_test) && new.parts.iter().any(|part| part.is_test);
    set_tests_aside(&old, &mut new, is_whole);
    if is_whole || extent == Extent::Unknown && covers(&old, &new, has_tests) {
        return with_tests(&old, &new);
    }
    splice::parts(&old, &new, &target.unwanted)
}

/// A new helper that checks something is code after all, and a new example of use is not.
fn set_tests_aside(old: &Outline<'_>, new: &mut Outline<'_>, is_whole: bool) {
    let definitions =
        new.code().filter(|part| part.name.is_some()).chain(old.parts.iter().filter(|part| part.is_test));
    let needed: HashSet<_> = definitions.flat_map(Part::reads).collect();
    let of_tests: HashSet<_> = old.parts.iter().filter(|part| part.is_test).flat_map(Part::binds).collect();
    let of_code: HashSet<_> = old.code().flat_map(Part::binds).collect();
    let may_have_examples = !is_whole && !old.code().any(Part::is_action);
    let mut shown_off: HashSet<_> = old.code().filter_map(|part| part.name).chain(["print"]).collect();
    for part in &mut new.parts {
        if part
            .name
            .is_some_and(|name| (needed.contains(name) || of_code.contains(name)) && !of_tests.contains(name))
        {
            part.is_test = false;
        } else if may_have_examples && part.name.is_none() && !part.is_import() {
            let bound = part.binds();
            let is_idle = !bound.iter().any(|name| needed.contains(name) || of_code.contains(name));
            if is_idle && (!bound.is_empty() || part.reads().any(|name| shown_off.contains(name))) {
                shown_off.extend(bound);
                part.is_test = true;
            }
        }
    }
}

/// Whether the reply is the whole file, apart from the tests.
fn covers(old: &Outline<'_>, new: &Outline<'_>, has_tests: bool) -> bool {
    let bound: HashSet<_> = new.code().flat_map(Part::binds).collect();
    let read: HashSet<_> =
        new.code().chain(old.parts.iter().filter(|part| part.is_test)).flat_map(Part::reads).collect();
    let defined = definitions(new.code().flat_map(|part| part.statements.iter().copied()));
    let annotated = annotation_names(old);
    let fields =
        |class: &Stmt| Vec::from_iter(Contents::in_scope(body_of(class)).assigned().map(String::from));
    let keeps = |(path, was): (&String, &&Stmt)| {
        let has_fields = |now: &&Stmt| {
            !was.is_class_def_stmt() || fields(was).iter().all(|field| fields(now).contains(field))
        };
        defined.get(path).is_some_and(has_fields) || !path.contains(['.', ' ']) && !defined.contains_key(path)
    };
    definitions(old.code().flat_map(|part| part.statements.iter().copied())).iter().all(keeps)
        && old.code().all(|part| {
            let is_missed = part
                .binds()
                .iter()
                .any(|name| (read.contains(name) || annotated.contains(name)) && !bound.contains(name));
            let is_there = match part.name {
                Some(name) => {
                    let is_respelled = || {
                        crate::support::spelling::nearest(
                            name,
                            bound
                                .intersection(&read)
                                .copied()
                                .filter(|new| old.code().all(|old| old.name != Some(new))),
                        )
                        .is_some()
                    };
                    bound.contains(name) || has_tests && is_respelled()
                }
                None if has_tests || part.statements.is_empty() => true,
                None if part.is_action() => new.code().any(Part::is_action),
                None if part.is_import() => new.code().any(|new| part.is_same(new)),
                None => new.code().any(|new| part.corresponds(new)),
            };
            let mut comments = old.text[part.lead..part.lines.start].lines().map(str::trim);
            !is_missed && is_there && comments.all(|comment| new.text.contains(comment))
        })
}

/// Annotations are put back, so what they name must stay.
fn annotation_names<'t>(file: &Outline<'t>) -> HashSet<&'t str> {
    let defined = definitions(file.code().flat_map(|part| part.statements.iter().copied()));
    let functions = defined.into_values().filter_map(|statement| statement.as_function_def_stmt());
    let annotations = functions.flat_map(|function| {
        function.parameters.iter().filter_map(|one| one.annotation()).chain(function.returns.as_deref())
    });
    annotations.flat_map(|annotation| Vec::from_iter(Contents::of_expression(annotation).reads())).collect()
}

/// The reply's code, with each of the file's tests above what it was above.
fn with_tests(old: &Outline<'_>, new: &Outline<'_>) -> String {
    let code: Vec<_> = new.code().collect();
    let (mut tests_above, mut next) = (vec![Vec::new(); code.len() + 1], code.len());
    for part in old.parts.iter().rev() {
        if part.is_test {
            tests_above[next].insert(0, old.with_lead(part));
        } else if let Some(at) = code[..next].iter().rposition(|new| part.corresponds(new)) {
            next = at;
        }
    }
    let mut file = String::new();
    for (index, tests) in tests_above.into_iter().enumerate() {
        file.extend(tests.into_iter().chain(code.get(index).map(|part| new.with_lead(part))));
    }
    let end = old.parts.last().map_or("", |last| &old.text[last.lines.end..]);
    file.trim_start_matches('\n').to_owned() + end
}
