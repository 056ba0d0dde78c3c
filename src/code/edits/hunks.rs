//! Unified diffs and search/replace blocks. Both say: where this text is, put that. Line numbers are not read.

use crate::support::text::{clip, indent_of};

#[derive(Clone, Default)]
pub(super) struct Hunk {
    old: Vec<String>,
    new: Vec<String>,
    /// A diff says that the new lines start the file.
    is_at_top: bool,
}

pub(super) enum Miss {
    Nowhere(String),
    Twice(String),
}

/// `None` if `text` is not an edit at all.
pub(super) fn read(text: &str, is_labelled_diff: bool) -> Option<Result<Vec<Hunk>, String>> {
    let has_header =
        text.starts_with("--- ") && text.lines().nth(1).is_some_and(|line| line.starts_with("+++ "));
    if text.lines().any(|line| is_marker(line, "SEARCH")) {
        Some(search_blocks(text))
    } else {
        let starts =
            text.lines().position(|line| line.starts_with("@@")).filter(|_| !is_labelled_diff && !has_header);
        (is_labelled_diff || has_header || starts.is_some())
            .then(|| diff(text.lines().skip(starts.unwrap_or(0)).collect()))
    }
}

fn is_marker(line: &str, word: &str) -> bool {
    let marks = line.trim().strip_suffix(word).unwrap_or_default().trim_end();
    marks.len() >= 3 && marks.bytes().all(|mark| b"<>-+".contains(&mark))
}

fn search_blocks(text: &str) -> Result<Vec<Hunk>, String> {
    let (mut hunks, mut lines) = (Vec::new(), text.lines());
    while lines.any(|line| is_marker(line, "SEARCH")) {
        let mut until = |ends: &dyn Fn(&str) -> bool, mark: &str| {
            let length =
                lines.clone().position(ends).ok_or(format!("a search/replace block has no `{mark}` line"))?;
            let part = lines.by_ref().take(length).map(String::from).collect();
            lines.next();
            Ok::<_, String>(part)
        };
        let old = until(
            &|line| {
                line.len() >= 3 && line.trim_end().bytes().all(|mark| mark == b'=') && line.starts_with('=')
            },
            "=======",
        )?;
        hunks.push(Hunk {
            old,
            new: until(&|line| is_marker(line, "REPLACE"), ">>>>>>> REPLACE")?,
            is_at_top: false,
        });
    }
    Ok(hunks)
}

fn diff(lines: Vec<&str>) -> Result<Vec<Hunk>, String> {
    let mut hunks = vec![Hunk::default()];
    for line in lines {
        let is_header =
            ["--- ", "+++ ", "diff --", "*** ", "\\ "].iter().any(|start| line.starts_with(start))
                || line.starts_with("index ") && line.contains("..");
        if is_header || line.starts_with("@@") {
            hunks.push(Hunk { is_at_top: line.starts_with("@@ -0,0"), ..Hunk::default() });
        } else if let Some(hunk) = hunks.last_mut() {
            // Models drop the space before a line that stays.
            let text = line.strip_prefix(['-', '+', ' ']).unwrap_or(line);
            hunk.old.extend((!line.starts_with('+')).then(|| text.into()));
            hunk.new.extend((!line.starts_with('-')).then(|| text.into()));
        }
    }
    hunks.retain(|hunk| hunk.old != hunk.new);
    if hunks.is_empty() { Err("the diff adds and removes no line".into()) } else { Ok(hunks) }
}

impl Hunk {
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
            let nowhere = || {
                Miss::Nowhere(
                    "an edit quotes no line of the file, so it has no place; quote the lines around it"
                        .into(),
                )
            };
            return self.is_at_top.then(|| format!("{}\n{code}", new.join("\n"))).ok_or_else(nowhere);
        };
        let (lines, edit) =
            (Vec::from_iter(code.lines()), format!("the edit that starts at `{}`", clip(first, 80)));
        let twice = |count: usize| {
            Miss::Twice(format!(
                "{edit} matches in {count} places; quote more lines, so that it matches in one"
            ))
        };
        // Loose matching is only for an edit that exact matching cannot place.
        for bare in [str::trim_end, str::trim] {
            let matches =
                |at: &usize| lines[*at..].iter().zip(old).all(|(line, old)| bare(line) == bare(old));
            match (0..(lines.len() + 1).saturating_sub(old.len())).filter(matches).collect::<Vec<_>>()[..] {
                [] => {}
                [at] => {
                    let new = shifted(new, old, &lines[at..]);
                    let all = lines[..at].iter().copied().chain(new.iter().map(String::as_str));
                    return Ok(all
                        .chain(lines[at + old.len()..].iter().copied())
                        .flat_map(|line| [line, "\n"])
                        .collect());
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
        fitting
            .max_by_key(|(quoted, _)| quoted.len())
            .map_or(line.clone(), |(quoted, found)| format!("{found}{}", &line[quoted.len()..]))
    };
    new.iter().map(shift).collect()
}
