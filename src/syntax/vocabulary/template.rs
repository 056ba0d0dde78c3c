//! Marks with a hole for a name, such as `<function={name}>`.

/// The longest text that fills a hole.
const LONGEST_FILLING: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Hole {
    Name,
    Key,
    Id,
    Any,
}

const HOLES: [(&str, Hole); 4] =
    [("{name}", Hole::Name), ("{key}", Hole::Key), ("{id}", Hole::Id), ("{any}", Hole::Any)];

#[derive(Debug, PartialEq)]
enum Part {
    Text(String),
    /// Any white space, or none.
    Gap,
    Hole(Hole),
}

#[derive(Debug)]
pub(crate) struct Template(Vec<Part>);

/// A template as it was found.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Filled<'t> {
    pub end: usize,
    /// The tool's name, or the argument's key.
    pub name: &'t str,
    pub id: Option<&'t str>,
}

/// `needs` is the hole that the mark must have, and the only one of `{name}` and `{key}` that it may have.
pub(super) fn fault_of(mark: &str, needs: Option<Hole>) -> Option<String> {
    let Template(parts) = Template::new(mark);
    let count = |hole| parts.iter().filter(|part| **part == Part::Hole(hole)).count();
    let holes: Vec<_> = parts.iter().filter(|part| **part != Part::Gap).collect();
    let has_unknown_hole = parts.iter().any(|part| matches!(part, Part::Text(text) if text.contains('{')));
    if !matches!(parts.first(), Some(Part::Text(head)) if head.len() > 1) || parts.last() == Some(&Part::Gap)
    {
        Some("a mark starts with two or more characters of its own, and has no space at its ends".into())
    } else if has_unknown_hole || holes.windows(2).any(|pair| matches!(pair, [Part::Hole(_), Part::Hole(_)]))
    {
        Some("the holes are `{name}`, `{key}`, `{id}` and `{any}`, with text between each two".into())
    } else {
        HOLES[..2].iter().find_map(|(written, hole)| match (count(*hole), needs == Some(*hole)) {
            (0, false) | (1, true) => None,
            (_, true) => Some(format!("this mark needs exactly one `{written}`")),
            (_, false) => Some(format!("this mark has no place for `{written}`")),
        })
    }
}

impl Template {
    pub(super) fn new(mut mark: &str) -> Self {
        let mut parts = Vec::new();
        while let Some(first) = mark.chars().next() {
            let hole = HOLES.iter().find(|(written, _)| mark.starts_with(written));
            match (hole, parts.last_mut()) {
                (Some((_, hole)), _) => parts.push(Part::Hole(*hole)),
                _ if first.is_whitespace() => parts.push(Part::Gap),
                (_, Some(Part::Text(text))) => text.push(first),
                _ => parts.push(Part::Text(first.into())),
            }
            mark = &mark[hole.map_or(first.len_utf8(), |(written, _)| written.len())..];
        }
        Self(parts)
    }

    /// The text before its first gap or hole.
    pub fn head(&self) -> &str {
        if let Some(Part::Text(head)) = self.0.first() { head } else { "" }
    }

    pub fn at<'t>(&self, text: &'t str, at: usize) -> Option<Filled<'t>> {
        fill(&self.0, text, at)
    }
}

/// The longest of the `templates` that starts at `at`.
pub(crate) fn longest<'t>(templates: &[Template], text: &'t str, at: usize) -> Option<Filled<'t>> {
    templates.iter().filter_map(|template| template.at(text, at)).max_by_key(|filled| filled.end)
}

fn fill<'t>(parts: &[Part], text: &'t str, at: usize) -> Option<Filled<'t>> {
    let Some((part, later)) = parts.split_first() else {
        return Some(Filled { end: at, ..Filled::default() });
    };
    let rest = text.get(at..)?;
    let hole = match part {
        Part::Text(own) => return rest.starts_with(own).then(|| fill(later, text, at + own.len()))?,
        Part::Gap => return fill(later, text, text.len() - rest.trim_ascii_start().len()),
        Part::Hole(hole) => hole,
    };
    let near = &rest[..rest.floor_char_boundary(LONGEST_FILLING)];
    let (length, mut filled) = if later.is_empty() {
        let length = near.find(|c: char| !c.is_alphanumeric() && !"_-.\\".contains(c)).unwrap_or(near.len());
        (near[..length].trim_end_matches('.').len(), Filled::default())
    } else {
        let longest = near.find(['\n', '<', '>', '{', '}', '[', ']', '"', '(']).unwrap_or(near.len());
        (1..=longest).find_map(|length| Some((length, fill(later, text, at + length)?)))?
    };
    let filling = Some(rest[..length].trim()).filter(|filling| !filling.is_empty())?;
    filled.end = filled.end.max(at + length);
    match hole {
        Hole::Name | Hole::Key => filled.name = filling,
        Hole::Id => filled.id = Some(filling),
        Hole::Any => {}
    }
    Some(filled)
}
