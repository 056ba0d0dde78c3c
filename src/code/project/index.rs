//! The definitions of a project, and the names by which each could reach another.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use ruff_python_ast::comparable::ComparableStmt;
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::Ranged;

use super::{Version, is_python, module_name};
use crate::code::source::walk::{Contents, body_of, defined_name, docstring, parameter_names};
use crate::code::source::{on_deep_stack, recover};
use crate::support::text::{Lines, line_end, line_start};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Function,
    /// Its header. The members are entries of their own.
    Class,
    Import,
    /// Any other statement, or a part that does not parse.
    Statement,
}

/// A statement at the top of a file or of a class.
pub(crate) struct Entry {
    pub kind: Kind,
    /// `Cart.total` for a method.
    pub name: String,
    /// The entry of the class that it is in.
    pub class: Option<usize>,
    /// Whole lines.
    pub text: Range<usize>,
    pub lines: [usize; 2],
    pub binds: Vec<String>,
    /// Its names, attributes and parameters.
    pub mentions: HashSet<String>,
    pub strings: Vec<String>,
    /// A digest of what a function does, whatever its layout and docstring; 0 if it does nothing.
    pub body: u64,
}

impl Entry {
    /// The strings that may be names of environment variables.
    pub fn variables(&self) -> &[String] {
        if self.mentions.contains("environ") || self.mentions.contains("getenv") {
            &self.strings
        } else {
            &[]
        }
    }

    pub fn holds(&self, line: usize) -> bool {
        (self.lines[0]..=self.lines[1]).contains(&line)
    }
}

/// In the order of the file. It is empty if the file cannot be read at all.
pub(crate) fn entries_of(text: &str) -> Vec<Entry> {
    let list = || {
        let (tree, broken) = recover::parse_around_faults(text)?;
        let mut lister = Lister { text, lines: Lines::of(text), entries: Vec::new() };
        let mut broken = broken.into_iter().peekable();
        for statement in tree.suite().iter().map(Some).chain([None]) {
            while let Some(part) =
                broken.next_if(|part| statement.is_none_or(|next| part.start < next.start().to_usize()))
            {
                let name = recover::written_name(&text[part.clone()]);
                lister.add(Kind::Statement, part, None).binds.extend(name.map(String::from));
            }
            statement.inspect(|statement| lister.statement(statement, None));
        }
        Some(lister.entries)
    };
    on_deep_stack(list).flatten().unwrap_or_default()
}

struct Lister<'t> {
    text: &'t str,
    lines: Lines,
    entries: Vec<Entry>,
}

impl Lister<'_> {
    fn add(&mut self, kind: Kind, range: Range<usize>, class: Option<usize>) -> &mut Entry {
        let text =
            line_start(self.text, range.start)..(line_end(self.text, range.end) + 1).min(self.text.len());
        let (name, binds, mentions, strings) = Default::default();
        self.entries.push_mut(Entry {
            kind,
            name,
            class,
            text,
            lines: self.lines.around(range),
            binds,
            mentions,
            strings,
            body: 0,
        })
    }

    fn statement(&mut self, statement: &Stmt, class: Option<usize>) {
        let (kind, mut range, mut inside) =
            (Kind::of(statement), Range::from(statement.range()), Contents::default());
        if let Stmt::ClassDef(header) = statement {
            range.end = header.arguments.as_ref().map_or(header.name.end(), |bases| bases.end()).to_usize();
            let parts =
                header.decorator_list.iter().map(|decorator| &decorator.expression).chain(header.bases());
            inside.expressions.extend(parts.flat_map(|part| Contents::of_expression(part).expressions));
        } else {
            inside = Contents::of([statement]);
        }
        let own = Contents::in_scope([statement]);
        let binds: Vec<_> = own
            .assigned()
            .chain(own.imports().into_iter().map(|(name, ..)| name))
            .map(String::from)
            .collect();
        let owner = class.map(|class| format!("{}.", self.entries[class].name)).unwrap_or_default();
        let attributes =
            inside.expressions.iter().filter_map(|used| Some(Expr::as_attribute_expr(used)?.attr.as_str()));
        let parameters = statement
            .as_function_def_stmt()
            .into_iter()
            .flat_map(|function| parameter_names(&function.parameters));
        let index = self.entries.len();
        let entry = self.add(kind, range, class);
        entry.name =
            owner + defined_name(statement).or(binds.first().map(String::as_str)).unwrap_or_default();
        entry.binds = binds;
        entry.mentions = inside.reads().chain(attributes).chain(parameters).map(String::from).collect();
        entry
            .mentions
            .extend(inside.imports().iter().flat_map(|(_, path, _)| path.split('.').map(String::from)));
        entry.strings =
            inside.strings().filter(|(text, _)| text.len() < 200).map(|(text, _)| text.into()).collect();
        let work = &body_of(statement)[usize::from(docstring(body_of(statement)).is_some())..];
        let is_idle = |line: &Stmt| {
            line.is_pass_stmt() || line.as_expr_stmt().is_some_and(|alone| alone.value.is_literal_expr())
        };
        if kind == Kind::Function && !work.iter().all(is_idle) {
            entry.body =
                FixedState::default().hash_one(Vec::from_iter(work.iter().map(ComparableStmt::from)));
        } else if kind == Kind::Class {
            body_of(statement).iter().for_each(|member| self.statement(member, Some(index)));
        }
    }
}

impl Kind {
    fn of(statement: &Stmt) -> Self {
        match statement {
            Stmt::FunctionDef(_) => Self::Function,
            Stmt::ClassDef(_) => Self::Class,
            Stmt::Import(_) | Stmt::ImportFrom(_) => Self::Import,
            _ => Self::Statement,
        }
    }
}

/// The entries of every Python file.
pub(crate) struct Index {
    files: Vec<(String, Vec<Entry>)>,
    /// The entries that a name stands for, in any file. A class stands for its members too.
    by_name: HashMap<String, Vec<(usize, usize)>>,
}

impl Index {
    pub fn of(version: Version<'_>) -> Self {
        let python = version.paths().filter(|path| is_python(path));
        let files: Vec<_> =
            python.filter_map(|path| Some((path.to_owned(), entries_of(version.text(path)?)))).collect();
        let mut by_name = HashMap::<_, Vec<_>>::default();
        for (file, (path, entries)) in files.iter().enumerate() {
            for (index, entry) in entries.iter().enumerate() {
                let owners = entry.class.iter().flat_map(|class| &entries[*class].binds);
                entry
                    .binds
                    .iter()
                    .chain(owners)
                    .for_each(|name| by_name.entry(name.clone()).or_default().push((file, index)));
                // A string that names a module may run all of it, as in `python -m shop`.
                by_name.entry(format!("'{}", module_name(path))).or_default().push((file, index));
            }
        }
        Self { files, by_name }
    }

    pub fn at(&self, path: &str, line: usize) -> Option<&Entry> {
        self.files.iter().find(|(own, _)| own == path)?.1.iter().rfind(|entry| entry.holds(line))
    }

    /// The statements that give one of `names` a value. For one in a class, the class must be among them too.
    pub fn constants(&self, names: &HashSet<&str>) -> Vec<(&str, &Entry)> {
        let places = BTreeSet::from_iter(names.iter().filter_map(|name| self.by_name.get(*name)).flatten());
        let entries =
            places.into_iter().map(|(file, index)| (&*self.files[*file].0, &self.files[*file].1[*index]));
        let is_named = |entry: &Entry| entry.name.split('.').all(|part| names.contains(part));
        entries.filter(|(_, entry)| entry.kind == Kind::Statement && is_named(entry)).collect()
    }

    /// What a test could run, going by names alone. That is rather too much than too little. `id` is a node id.
    pub fn reach(&self, id: &str) -> Vec<(&str, &Entry)> {
        let (path, name) = id.split('[').next().and_then(|id| id.split_once("::")).unwrap_or((id, ""));
        let name = name.replace("::", ".");
        let is_start = |own: &str, entry: &Entry| {
            let is_in_class =
                entry.class.is_some() && !entry.binds.iter().any(|name| name.starts_with("test"));
            let is_shared = is_in_class
                && entry.name.rsplit_once('.').map(|(class, _)| class)
                    == name.rsplit_once('.').map(|(class, _)| class);
            let is_around = name.is_empty()
                || name == entry.name
                || name.strip_prefix(&entry.name).is_some_and(|rest| rest.starts_with('.'));
            let is_automatic = || entry.name == "pytestmark" || entry.name.starts_with("setup");
            own.starts_with(path) && (is_around || is_shared || is_automatic())
        };
        let all = self.files.iter().enumerate().flat_map(|(file, (path, entries))| {
            entries
                .iter()
                .enumerate()
                .filter(move |(_, entry)| is_start(path, entry))
                .map(move |(index, _)| (file, index))
        });
        let (mut open, mut followed) = (Vec::from_iter(all), HashSet::default());
        let mut reached: HashSet<_> = open.iter().copied().collect();
        while let Some((file, index)) = open.pop() {
            let entry = &self.files[file].1[index];
            let words = entry
                .strings
                .iter()
                .filter(|text| !text.contains(' ') || text.contains(" -m "))
                .flat_map(|text| recover::words(text));
            let names = words
                .flat_map(|word| [word.into(), format!("'{word}")])
                .chain(entry.mentions.iter().cloned());
            for name in names.filter(|name| followed.insert(name.clone())) {
                open.extend(
                    self.by_name.get(&name).into_iter().flatten().filter(|place| reached.insert(**place)),
                );
            }
        }
        let mut reached = Vec::from_iter(reached);
        reached.sort_unstable();
        reached.into_iter().map(|(file, index)| (&*self.files[file].0, &self.files[file].1[index])).collect()
    }
}
