//! Chooses the parts of a project that a prompt shows, within a number of bytes.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::Version;
use crate::code::source::{Entry, Kind};
use crate::support::text::{clip, indent_of};

/// A file of functions that is this small is shown whole.
const SMALL_FILE: usize = 2000;
/// Imports and constants are shown if they are no larger.
const LARGEST_CONTEXT: usize = 1500;
const LONGEST_LINE: usize = 400;
/// The bytes that a `# ...` or a `# file:` line takes.
const MARK: usize = 40;

/// A place that may hold the fault.
#[derive(Clone, PartialEq)]
pub(crate) struct Suspect {
    pub path: String,
    /// `None` for a file of which nothing more is known.
    pub line: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Excerpts {
    pub text: String,
    /// The likeliest first.
    pub paths: Vec<String>,
    /// The definitions that are shown, with their files.
    pub shown: Vec<(String, String)>,
    /// Those of them that were too long to show whole.
    pub cut: Vec<(String, String)>,
    pub is_whole: bool,
}

struct File<'v> {
    lines: Vec<&'v str>,
    entries: &'v [Entry],
    /// Numbers of lines, from 1.
    chosen: BTreeSet<usize>,
}

impl File<'_> {
    fn cost(&self, [first, last]: [usize; 2]) -> usize {
        let new = (first..=last).filter(|line| !self.chosen.contains(line));
        new.filter_map(|line| self.lines.get(line - 1)).map(|line| line.len().min(4 * LONGEST_LINE) + 1).sum()
    }

    /// Takes the lines if they cost at most `most`, and `left` has that much.
    fn take(&mut self, lines: [usize; 2], most: usize, left: &mut usize) -> bool {
        let cost = Some(self.cost(lines)).filter(|cost| *cost > 0).map_or(0, |cost| cost + MARK);
        let fits = cost <= most.min(*left);
        if fits {
            *left -= cost;
            self.chosen.extend(lines[0]..=lines[1].min(self.lines.len()));
        }
        fits
    }

    /// Takes an entry with the header of its class. If it is too long, takes the lines around `line` and returns false.
    fn take_entry(&mut self, index: usize, line: usize, most: usize, left: &mut usize) -> bool {
        let Entry { lines: [first, last], class, .. } = self.entries[index];
        let is_whole = self.take([first, last], most, left);
        let mut room =
            if is_whole || most < *left / 2 || *left < SMALL_FILE { 0 } else { most.min(*left) / 2 };
        let spent = room;
        let near = (0..=last - first).flat_map(|step| [line + step, line.saturating_sub(step)]);
        for line in [first].into_iter().chain(near).filter(|line| (first..=last).contains(line)) {
            let cost = self.cost([line, line]);
            if cost > room {
                break;
            }
            room -= cost;
            self.chosen.insert(line);
        }
        *left -= spent - room;
        if let Some(class) = class.filter(|_| self.chosen.contains(&first)) {
            self.take(self.entries[class].lines, LARGEST_CONTEXT, left);
        }
        is_whole
    }

    /// The imports, constants and class attributes that an entry names.
    fn take_context(&mut self, index: usize, left: &mut usize) {
        let user = &self.entries[index];
        let is_context = |entry: &&Entry| {
            matches!(entry.kind, Kind::Import | Kind::Statement)
                && entry.binds.iter().any(|name| user.mentions.contains(name))
        };
        let context: Vec<_> =
            self.entries.iter().filter(is_context).map(|entry| (entry.lines, entry.class)).take(40).collect();
        for (lines, class) in context {
            if self.take(lines, LARGEST_CONTEXT.max(*left / 4), left) {
                class.inspect(|class| _ = self.take(self.entries[*class].lines, LARGEST_CONTEXT, left));
            }
        }
    }

    fn text(&self) -> String {
        let (mut text, mut next) = (String::new(), 1);
        for line in self.chosen.iter().copied().chain([self.lines.len() + 1]) {
            let (gap, own) = (&self.lines[next - 1..line - 1], self.lines.get(line - 1));
            match gap.iter().all(|line| line.trim().is_empty()) {
                true => text.extend(gap.iter().take(2).map(|_| "\n")),
                false => text.extend([own.map_or("", |own| &own[..indent_of(own).min(16)]), "# ...\n"]),
            }
            own.inspect(|own| text.extend([&*clip(own, LONGEST_LINE), "\n"]));
            next = line + 1;
        }
        text
    }
}

impl Excerpts {
    /// `suspects` has the likeliest first. With `names_files`, a comment above each file gives its path.
    pub fn of(version: Version<'_>, suspects: &[Suspect], budget: usize, names_files: bool) -> Self {
        let (mut files, mut left, mut found) = (IndexMap::<&str, File<'_>>::new(), budget, Self::default());
        for (rank, Suspect { path, line }) in suspects.iter().enumerate() {
            let Some(text) = version.source(path).filter(|_| left > 4 * MARK) else { continue };
            let file = files.entry(path).or_insert_with(|| {
                left = left.saturating_sub(path.len() + MARK);
                File { lines: text.lines().collect(), entries: text.entries(), chosen: BTreeSet::new() }
            });
            let all = [1, file.lines.len()];
            // A file of settings may have secrets beside the one that matters.
            let is_small =
                text.len() <= SMALL_FILE && file.entries.iter().any(|entry| entry.kind == Kind::Function);
            let is_whole = (line.is_none() || is_small) && file.take(all, budget, &mut left);
            // Only the likeliest few may take much of the room.
            let most = if rank < 3 { budget * 2 / 3 } else { budget / 4 };
            let entries: Vec<_> = match line {
                Some(line) => Vec::from_iter(file.entries.iter().rposition(|entry| entry.holds(*line))),
                None => (0..file.entries.len()).collect(),
            };
            if let (Some(line), []) = (line, &entries[..]) {
                file.take([line.saturating_sub(10).max(1), line + 10], most, &mut left);
            }
            for index in entries {
                let [first, _] = file.entries[index].lines;
                let is_all = is_whole
                    || left > 4 * MARK && file.take_entry(index, line.unwrap_or(first), most, &mut left);
                if file.chosen.contains(&first) {
                    let name = (path.clone(), file.entries[index].name.clone());
                    found.cut.extend((!is_all).then(|| name.clone()));
                    found.shown.push(name);
                    line.inspect(|_| file.take_context(index, &mut left));
                }
            }
        }
        files.retain(|_, file| !file.chosen.is_empty() || file.lines.is_empty());
        for (path, file) in &files {
            let gap = if found.text.is_empty() { "" } else { "\n" };
            found.text.extend(names_files.then(|| format!("{gap}# file: {path}\n")));
            found.text += &file.text();
            found.paths.push((*path).into());
        }
        Self { is_whole: files.values().all(|file| file.chosen.len() == file.lines.len()), ..found }
    }
}
