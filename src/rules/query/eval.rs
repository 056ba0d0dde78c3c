//! Runs a compiled query.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{Comparison, Filter, Hit, Operand, Pattern, Query, Relative, Segment, Selector, compile};
use crate::tree::{Data, Node, Sections, compare_numbers};

type Found<'f, 'n, 'a> = &'f mut dyn FnMut(&'n Node<'a>, Option<&'n str>, &[u32]);

impl Query {
    /// Calls `found` for each match in `sections`. `path` is scratch space, so that a miss allocates nothing.
    pub fn each<'a>(
        &self,
        root: &Node<'a>,
        sections: Sections,
        path: &mut Vec<u32>,
        mut found: impl FnMut(Hit<'_, 'a>),
    ) {
        path.clear();
        let found: Found<'_, '_, 'a> = &mut |node, key, path| found(Hit { root, node, key, path });
        Walk { root, sections, path, found }.run(&self.segments, root, None);
    }
}

struct Walk<'w, 'n, 'a> {
    root: &'n Node<'a>,
    sections: Sections,
    path: &'w mut Vec<u32>,
    found: Found<'w, 'n, 'a>,
}

impl<'n, 'a> Walk<'_, 'n, 'a> {
    fn run(&mut self, segments: &[Segment], node: &'n Node<'a>, key: Option<&'n str>) {
        let Some((segment, rest)) = segments.split_first() else { return (self.found)(node, key, self.path) };
        let count = node.child_count();
        for selector in &segment.selectors {
            match selector {
                Selector::Name(..) | Selector::Index(_) => {
                    if let Some(index) = position(selector, node) {
                        self.step(rest, node, index);
                    }
                }
                Selector::Wildcard => (0..count).for_each(|index| self.step(rest, node, index)),
                Selector::Slice(start, end, step) if node.as_list().is_some() => {
                    slice(*start, *end, *step, count as i64).for_each(|index| self.step(rest, node, index));
                }
                Selector::Slice(..) => {}
                Selector::Filter(filter) => {
                    for index in 0..count {
                        if node.child(index).is_some_and(|(_, child)| filter.holds(self.root, child)) {
                            self.step(rest, node, index);
                        }
                    }
                }
            }
        }
        if segment.descends {
            (0..count).for_each(|index| self.step(segments, node, index));
        }
    }

    #[inline(always)]
    fn step(&mut self, segments: &[Segment], parent: &'n Node<'a>, index: usize) {
        let Some((key, child)) = parent.child(index) else { return };
        let member = || parent.as_object()?.at(index);
        if !segments.is_empty() && !child.is_container()
            || self.path.is_empty() && member().is_some_and(|section| !self.sections.has(section))
        {
            return;
        }
        self.path.push(index as u32);
        match segments {
            [] => (self.found)(child, key, self.path),
            _ => self.run(segments, child, key),
        }
        self.path.pop();
    }
}

fn position(selector: &Selector, node: &Node<'_>) -> Option<usize> {
    match (selector, &node.data) {
        (Selector::Name(name, fingerprint), Data::Object(object)) => object.position_by(name, *fingerprint),
        (Selector::Index(index), Data::List(items)) if *index < 0 => {
            usize::try_from(items.len() as i64 + index).ok()
        }
        (Selector::Index(index), Data::List(_)) => usize::try_from(*index).ok(),
        _ => None,
    }
}

fn slice(start: Option<i64>, end: Option<i64>, step: i64, length: i64) -> impl Iterator<Item = usize> {
    let (least, most) = if step >= 0 { (0, length) } else { (-1, length - 1) };
    let bound = |index: i64| if index < 0 { index.saturating_add(length) } else { index }.clamp(least, most);
    let (from, to) = if step >= 0 { (least, most) } else { (most, least) };
    let (from, to) = (start.map_or(from, bound), end.map_or(to, bound));
    let indices = std::iter::successors(Some(from), move |index| index.checked_add(step));
    indices
        .take_while(move |index| step > 0 && *index < to || step < 0 && *index > to)
        .map(|index| index as usize)
}

impl Relative {
    /// The node that the query finds, if it finds exactly one.
    pub fn only<'n, 'a>(&self, root: &'n Node<'a>, current: &'n Node<'a>) -> Option<&'n Node<'a>> {
        if !self.is_singular {
            let (count, last) = self.count(root, current);
            return last.filter(|_| count == 1);
        }
        let start = if self.from_root { root } else { current };
        self.segments
            .iter()
            .try_fold(start, |node, segment| Some(node.child(position(&segment.selectors[0], node)?)?.1))
    }

    fn count<'n, 'a>(&self, root: &'n Node<'a>, current: &'n Node<'a>) -> (usize, Option<&'n Node<'a>>) {
        let mut tally = (0, None);
        let mut walk = Walk {
            root,
            sections: Sections::ALL,
            path: &mut Vec::new(),
            found: &mut |node, _, _| tally = (tally.0 + 1, Some(node)),
        };
        walk.run(&self.segments, if self.from_root { root } else { current }, None);
        tally
    }
}

impl Filter {
    pub fn holds<'a>(&self, root: &Node<'a>, current: &Node<'a>) -> bool {
        match self {
            Self::Any(filters) => filters.iter().any(|filter| filter.holds(root, current)),
            Self::All(filters) => filters.iter().all(|filter| filter.holds(root, current)),
            Self::Not(filter) => !filter.holds(root, current),
            Self::Exists(query) if query.is_singular => query.only(root, current).is_some(),
            Self::Exists(query) => query.count(root, current).0 > 0,
            Self::Compare(left, comparison, right) => {
                let (left, right) = (left.value(root, current), right.value(root, current));
                match comparison {
                    Comparison::Equal => left == right,
                    Comparison::Less => is_less(left.as_deref(), right.as_deref()),
                    Comparison::LessOrEqual => is_less(left.as_deref(), right.as_deref()) || left == right,
                }
            }
            Self::Matches { text, pattern } => {
                text.value(root, current).as_deref().and_then(Node::as_str).is_some_and(
                    |text| match pattern {
                        Pattern::Fixed(regex) => regex.is_match(text),
                        Pattern::Found(pattern, whole) => {
                            let regex = pattern
                                .value(root, current)
                                .and_then(|found| compile::regex(found.as_str()?, *whole).ok());
                            regex.is_some_and(|regex| regex.is_match(text))
                        }
                    },
                )
            }
        }
    }
}

fn is_less(left: Option<&Node<'_>>, right: Option<&Node<'_>>) -> bool {
    match (left.map(|node| &node.data), right.map(|node| &node.data)) {
        (Some(Data::Number(left)), Some(Data::Number(right))) => {
            compare_numbers(left, right) == Some(Ordering::Less)
        }
        (Some(Data::String(left)), Some(Data::String(right))) => left < right,
        _ => false,
    }
}

impl Operand {
    fn value<'n, 'a>(&'n self, root: &'n Node<'a>, current: &'n Node<'a>) -> Option<Cow<'n, Node<'a>>> {
        let number = |count: usize| Cow::Owned(Data::Number(count.into()).into());
        match self {
            Self::Literal(literal) => Some(Cow::Borrowed(literal)),
            Self::Value(query) => query.only(root, current).map(Cow::Borrowed),
            Self::Count(query) => Some(number(query.count(root, current).0)),
            Self::Length(of) => {
                let of = of.value(root, current)?;
                of.as_str()
                    .map(|text| text.chars().count())
                    .or(of.is_container().then(|| of.child_count()))
                    .map(number)
            }
        }
    }
}
