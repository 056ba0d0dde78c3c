//! Unified diffs and search/replace blocks. Both say: where this text is, put that.

use crate::support::text::{clip, indent_of};

#[derive(Clone, Default)]
pub(super) struct Hunk {
    old: Vec<String>,
    new: Vec<String>,
    /// The file that a diff's header names.
    pub path: Option<String>,
    /// The text above a search/replace block, which may name its file.
    pub above: String,
    /// A diff says that the new lines start the file.
    is_at_top: bool,
    /// A diff says that its file is new.
    pub creates: bool,
    /// Its first line in the new file, from `@@ -7,3 +7,4 @@`. Models miscount, so only if both lengths are right.
    line: Option<usize>,
}

/// Why a hunk has no place. The text is the reason for the next prompt.
pub(super) enum Miss {
    Nowhere(String),
    Twice(String),
}

/// The headers of the patches that OpenAI's models write.
const FILE_HEADERS: [&str; 2] = ["*** Update File:", "*** Add File:"];
const REMOVALS: [&str; 5] =
    ["*** Delete File:", "*** Move to:", "deleted file mode", "rename from ", "+++ /dev/null"];

fn starts_diff(lines: &[&str]) -> bool {
    matches!(lines, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
        || lines.first().is_some_and(|line| {
            ["@@", "diff --git "].iter().chain(&FILE_HEADERS).any(|start| line.starts_with(start))
        })
}

pub(super) fn is_edit(text: &str) -> bool {
    let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
    // A diff further down is in a string, if the text is code.
    let is_diff = (0..lines.len())
        .any(|at| starts_diff(&lines[at..]) && (at < 2 || !text.contains("\"\"\"") && !text.contains("'''")));
    is_diff || lines.iter().any(|line| is_marker(line, "SEARCH"))
}

/// The hunks of `text`, and the text after them. The error is the reason for the next prompt.
pub(super) fn read(text: &str, is_diff: bool) -> Result<(Vec<Hunk>, &str), String> {
    let lines = Vec::from_iter(text.lines());
    let (hunks, end) = match (0..lines.len()).find(|at| is_diff || starts_diff(&lines[*at..])) {
        _ if lines.iter().any(|line| is_either_marker(line)) => search_blocks(&lines)?,
        Some(start) => {
            // Prose may follow a diff.
            let last = lines.iter().rposition(|line| line.starts_with(['-', '+', ' ']));
            let end = last.map_or(lines.len(), |last| last + 1).max(start);
            (diff(&lines[start..if is_diff { lines.len() } else { end }])?, end)
        }
        None => (Vec::new(), 0),
    };
    Ok((hunks, &text[text.split_inclusive('\n').take(end).map(str::len).sum::<usize>()..]))
}

/// `<<<<<<< SEARCH`, with marks of any kind, and with stray ones after the word.
fn is_marker(line: &str, word: &str) -> bool {
    let is_marks = |text: &str| text.bytes().all(|mark| b"<>-+=: \t".contains(&mark));
    line.split_once(word)
        .is_some_and(|(before, after)| before.trim().len() >= 3 && is_marks(before) && is_marks(after))
}

fn is_either_marker(line: &str) -> bool {
    is_marker(line, "SEARCH") || is_marker(line, "REPLACE")
}

fn search_blocks(lines: &[&str]) -> Result<(Vec<Hunk>, usize), String> {
    let (mut hunks, mut at) = (Vec::new(), 0);
    let next = |from: usize| (from..lines.len()).find(|at| is_either_marker(lines[*at]));
    let lacks = |mark: &str| format!("a search/replace block has no `{mark}` line");
    while let Some(start) = next(at) {
        is_marker(lines[start], "SEARCH").then_some(()).ok_or(lacks("<<<<<<< SEARCH"))?;
        let end = next(start + 1).filter(|end| is_marker(lines[*end], "REPLACE"));
        let end = end.ok_or(lacks(">>>>>>> REPLACE"))?;
        let is_divider = |at: &usize| {
            let (marks, indent) = (lines[*at].trim(), indent_of(lines[*at]));
            indent <= indent_of(lines[start]) && marks.len() >= 3 && marks.bytes().all(|mark| mark == b'=')
        };
        let middle = match Vec::from_iter((start + 1..end).filter(is_divider))[..] {
            [] => return Err(lacks("=======")),
            [only] => only,
            _ => return Err("a search/replace block has several `=======` lines; quote other lines".into()),
        };
        let part = |range: std::ops::Range<usize>| lines[range].iter().map(|line| (*line).into()).collect();
        let (old, new) = (part(start + 1..middle), part(middle + 1..end));
        hunks.push(Hunk { old, new, above: lines[at..start].join("\n"), ..Hunk::default() });
        at = end + 1;
    }
    Ok((hunks, at))
}

/// The first line and the length of each side, from `@@ -7,3 +7,4 @@`.
fn counts(header: &str) -> Option<[(usize, usize); 2]> {
    let mut sides = header.split_whitespace().skip(1).map(|side| {
        let (first, length) = side.get(1..)?.split_once(',')?;
        first.parse().ok().zip(length.parse().ok())
    });
    Some([sides.next()??, sides.next()??])
}

/// The path in the header that starts `lines`, whether the file is new, and how many lines the header has.
/// `is_pair` says that they start with `---` and `+++`.
fn file_header<'l>(lines: &[&'l str], is_pair: bool) -> Option<(&'l str, bool, usize)> {
    let (first, path_in) = (lines[0], |text: &'l str| text.split('\t').next().unwrap_or_default().trim());
    if is_pair {
        return Some((path_in(&lines[1][4..]), first.starts_with("--- /dev/null"), 2));
    } else if let Some(path) = FILE_HEADERS.iter().find_map(|start| first.strip_prefix(start)) {
        return Some((path_in(path), first.starts_with(FILE_HEADERS[1]), 1));
    }
    let path = first.strip_prefix("diff --git ")?.rsplit(' ').next()?;
    let is_detail = |line: &&&str| ["index ", "new ", "old "].iter().any(|start| line.starts_with(start));
    let creates = lines.get(1).is_some_and(|next| next.starts_with("new file"));
    Some((path, creates, 1 + lines[1..].iter().take_while(is_detail).count()))
}

fn diff(lines: &[&str]) -> Result<Vec<Hunk>, String> {
    let (mut hunks, mut file, mut at) = (vec![(Hunk::default(), None)], Hunk::default(), 0);
    while let Some(line) = lines.get(at).copied() {
        // A removed line may start with `--`, and an added one with `++`.
        let is_inside = hunks.last().is_some_and(|(hunk, _)| !hunk.old.is_empty() || !hunk.new.is_empty());
        let is_header = lines.get(at + 2).is_some_and(|next| next.starts_with("@@")) || line.contains(".py");
        let is_pair = line.starts_with("--- ") && starts_diff(&lines[at..]) && (!is_inside || is_header);
        if REMOVALS.iter().any(|start| lines[at + usize::from(is_pair)].starts_with(start)) {
            return Err("the diff deletes or renames a file, which a patch may not do".into());
        } else if let Some((path, creates, length)) = file_header(&lines[at..], is_pair) {
            file = Hunk { path: Some(path.into()), creates, ..Hunk::default() };
            hunks.push((file.clone(), None));
            at += length - 1;
        } else if line.starts_with("@@") {
            hunks.push((Hunk { is_at_top: line.starts_with("@@ -0,0"), ..file.clone() }, counts(line)));
        } else if let Some((hunk, _)) =
            hunks.last_mut().filter(|_| !line.starts_with("*** ") && !line.starts_with("\\ "))
        {
            // Models drop the space before a line that stays.
            let text = line.strip_prefix(['-', '+', ' ']).unwrap_or(line);
            hunk.old.extend((!line.starts_with('+') && !hunk.creates).then(|| text.into()));
            hunk.new.extend((!line.starts_with('-')).then(|| text.into()));
        }
        at += 1;
    }
    let counted = hunks.into_iter().map(|(hunk, counts)| {
        let is_exact = |[(_, old), (_, new)]: &[(usize, usize); 2]| {
            (*old, *new) == (hunk.old.len(), hunk.new.len()) && hunk.old.first() == hunk.new.first()
        };
        Hunk { line: counts.filter(is_exact).map(|[_, (first, _)]| first), ..hunk }
    });
    let hunks: Vec<_> = counted.filter(|hunk| hunk.old != hunk.new || hunk.creates).collect();
    if hunks.is_empty() { Err("the diff adds and removes no line".into()) } else { Ok(hunks) }
}

impl Hunk {
    pub fn quotes_nothing(&self) -> bool {
        self.old.iter().all(|line| line.trim().is_empty())
    }

    /// The lines that it brings, without their margins.
    pub fn added(&self) -> impl Iterator<Item = &str> {
        let old: foldhash::HashSet<_> = self.old.iter().map(|line| line.trim()).collect();
        self.new.iter().map(|line| line.trim()).filter(move |line| !line.is_empty() && !old.contains(line))
    }

    pub fn apply(&self, code: &str) -> Result<String, Miss> {
        let (mut old, mut new) = (&self.old[..], &self.new[..]);
        // A fence does not keep the blank lines at its end.
        while let ([before @ .., was], [after @ .., now]) = (old, new)
            && was.trim().is_empty()
            && now.trim().is_empty()
        {
            (old, new) = (before, after);
        }
        let Some(first) = old.iter().map(|line| line.trim()).find(|line| !line.is_empty()) else {
            let why = "an edit quotes no line of the file, so it has no place; quote the lines around it";
            let lines = new.iter().flat_map(|line| [line, "\n"]).chain([code]);
            let has_place = self.is_at_top && !self.creates || code.is_empty();
            return if has_place { Ok(lines.collect()) } else { Err(Miss::Nowhere(why.into())) };
        };
        let (lines, edit) =
            (Vec::from_iter(code.lines()), format!("the edit that starts at `{}`", clip(first, 80)));
        let advice = "quote more lines, so that it matches in one";
        let twice = |count: usize| Miss::Twice(format!("{edit} matches in {count} places; {advice}"));
        // Loose matching is only for an edit that exact matching cannot place.
        for bare in [str::trim_end, str::trim] {
            let matches =
                |at: &usize| lines[*at..].iter().zip(old).all(|(line, old)| bare(line) == bare(old));
            let places: Vec<_> = (0..(lines.len() + 1).saturating_sub(old.len())).filter(matches).collect();
            let counted = places.iter().find(|at| Some(**at + 1) == self.line);
            match *counted.map_or(&places[..], std::slice::from_ref) {
                [] => {}
                [at] => {
                    let new = shifted(new, old, &lines[at..]);
                    let all = lines[..at].iter().copied().chain(new.iter().map(String::as_str));
                    let all = Vec::from_iter(all.chain(lines[at + old.len()..].iter().copied()));
                    return Ok(all.join("\n") + if code.ends_with('\n') { "\n" } else { "" });
                }
                ref places => return Err(twice(places.len())),
            }
        }
        // Part of a line, but not part of a word.
        let (part, is_word) = (old.join("\n"), |c: char| c.is_alphanumeric() || c == '_');
        let is_whole = |at: &usize| {
            let cuts_start = code[..*at].ends_with(is_word) && part.starts_with(is_word);
            !(cuts_start || code[at + part.len()..].starts_with(is_word) && part.ends_with(is_word))
        };
        match code.match_indices(&part).map(|(at, _)| at).filter(is_whole).collect::<Vec<_>>()[..] {
            [] => {
                Err(Miss::Nowhere(format!("{edit} matches nowhere in the file; copy the old lines exactly")))
            }
            [at] => Ok([&code[..at], &new.join("\n"), &code[at + part.len()..]].concat()),
            ref places => Err(twice(places.len())),
        }
    }
}

/// Indents each new line as the file indents the quoted lines of its depth.
fn shifted(new: &[String], quoted: &[String], found: &[&str]) -> Vec<String> {
    let margin = |line: &str| line[..indent_of(line)].to_owned();
    let pairs = quoted.iter().zip(found).filter(|(line, _)| !line.trim().is_empty());
    let margins: Vec<_> = pairs.map(|(quoted, found)| (margin(quoted), margin(found))).collect();
    let shift = |line: &String| {
        let fitting = margins.iter().filter(|(quoted, _)| line.starts_with(quoted) && !line.is_empty());
        fitting.max_by_key(|(quoted, _)| quoted.len()).map_or(line.clone(), |(quoted, found)| {
            let (deeper, text) = line[quoted.len()..].split_at(indent_of(&line[quoted.len()..]));
            let has_tabs = found.contains('\t') && found != quoted;
            format!("{found}{}{text}", if has_tabs { deeper.replace("    ", "\t") } else { deeper.into() })
        })
    };
    new.iter().map(shift).collect()
}
