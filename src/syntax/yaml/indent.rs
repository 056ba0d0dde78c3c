//! Decides which open block a line belongs to, when its indentation does not say.

use super::line::Line;
use crate::report::Code;
use crate::syntax::SchemaHints;

/// An open mapping or list.
struct Block<'a> {
    is_list: bool,
    /// The column of its first entry, and of its latest, as the model wrote them.
    first: usize,
    latest: usize,
    /// The column of its entries in the mended text.
    mended: usize,
    key: Option<&'a str>,
    /// For a list whose items all start with a key, where their dashes are in the mended text.
    dashes: Option<Vec<usize>>,
}

/// How to write a line.
pub(super) struct Placement {
    pub column: usize,
    /// The name of the repair, if the line was not where it belongs.
    pub repair: Option<Code>,
    pub drop_dash: bool,
    /// Dashes already written that turn out to be keys of a mapping.
    pub earlier_dashes: Vec<usize>,
}

pub(super) struct Blocks<'a, 's> {
    open: Vec<Block<'a>>,
    schema: &'s dyn SchemaHints,
}

#[derive(Clone, Copy)]
enum Home {
    Block(usize),
    /// The mapping at this level, once the line loses its dash.
    Undashed(usize),
    /// The list at this level, which was meant as a mapping.
    ListAsMapping(usize),
}

impl<'a, 's> Blocks<'a, 's> {
    pub fn new(schema: &'s dyn SchemaHints) -> Self {
        Self { open: Vec::new(), schema }
    }

    pub fn clear(&mut self) {
        self.open.clear();
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// For a line that is not written where it was placed, as its dash is then elsewhere too.
    pub fn forget_dashes(&mut self) {
        self.open.iter_mut().for_each(|block| block.dashes = None);
    }

    /// Whether the schema names `key` in the block at `level`.
    fn declares(&self, level: usize, key: Option<&str>) -> bool {
        let path: Vec<_> = self.open[..level].iter().map(|block| block.key).collect();
        key.is_some_and(|key| self.schema.declares(&path, key))
    }

    /// Whether the schema names the key of the line placed last where it was placed.
    pub fn last_is_declared(&self) -> bool {
        self.open.last().is_some_and(|block| block.is_list || self.declares(self.open.len() - 1, block.key))
    }

    /// Places a key or an item written at `column`, to be written at `offset` of the mended text.
    /// `None` if no block fits it, or more than one.
    pub fn place(
        &mut self,
        line: &Line<'a>,
        column: usize,
        under_parent: bool,
        offset: usize,
    ) -> Option<Placement> {
        let is_list = line.is_item();
        let mut placement =
            Placement { column: 0, repair: None, drop_dash: false, earlier_dashes: Vec::new() };
        let block = |first, mended| Block {
            is_list,
            first,
            latest: first,
            mended,
            key: None,
            dashes: is_list.then(Vec::new),
        };
        let exact = self
            .open
            .iter()
            .rposition(|open| open.is_list == is_list && [open.first, open.latest].contains(&column));
        match (self.open.last(), exact) {
            (None, _) => self.open.push(block(column, 0)),
            (Some(top), _)
                if under_parent
                    && (column > top.latest || column == top.latest && is_list && !top.is_list) =>
            {
                self.open.push(block(column, top.mended + column - top.latest));
            }
            (_, Some(level)) => self.open.truncate(level + 1),
            (_, None) => {
                let home = self.only_home(line, column)?;
                let (Home::Block(level) | Home::Undashed(level) | Home::ListAsMapping(level)) = home;
                placement.repair =
                    Some(if let Home::Block(_) = home { Code::Indentation } else { Code::ListInMapping });
                placement.drop_dash = matches!(home, Home::Undashed(_));
                if let Home::ListAsMapping(_) = home {
                    placement.earlier_dashes = self.open[level].dashes.take().unwrap_or_default();
                    self.open[level].mended = self.open[level + 1].mended;
                    self.open[level].is_list = false;
                }
                self.open.truncate(level + 1);
            }
        }
        let top = self.open.last_mut()?;
        let (dash_width, mended) = (line.content - line.indent, top.mended);
        placement.column = mended;
        top.latest = if placement.drop_dash { column + dash_width } else { column };
        if !top.is_list {
            top.key = line.key;
            return Some(placement);
        }
        match &mut top.dashes {
            Some(dashes) if line.key.is_some() && dash_width == 2 => dashes.push(offset + mended),
            dashes => *dashes = None,
        }
        if line.key.is_some() {
            self.open.push(Block {
                is_list: false,
                key: line.key,
                dashes: None,
                ..block(column + dash_width, mended + dash_width)
            });
        }
        Some(placement)
    }

    fn only_home(&self, line: &Line<'a>, column: usize) -> Option<Home> {
        let levels = || self.open.iter().enumerate();
        let alike = || levels().filter(|(_, block)| block.is_list == line.is_item());
        let outer = alike().rfind(|(_, block)| block.first < column);
        let inner = alike().find(|(_, block)| block.first > column);
        let neighbours = || outer.into_iter().chain(inner);
        let other_kind = levels().rfind(|(_, block)| block.first == column);
        let mut homes: Vec<Home> = if line.is_item() {
            let near = neighbours().filter(|(_, block)| block.first.abs_diff(column) == 1);
            let undashed = other_kind.filter(|(level, _)| self.declares(*level, line.key));
            near.map(|(level, _)| Home::Block(level))
                .chain(undashed.map(|(level, _)| Home::Undashed(level)))
                .collect()
        } else {
            let named = neighbours().filter(|(level, _)| self.declares(*level, line.key));
            let as_mapping = other_kind.filter(|(level, list)| {
                list.dashes.is_some() && level + 1 < self.open.len() && self.declares(*level, line.key)
            });
            named
                .map(|(level, _)| Home::Block(level))
                .chain(as_mapping.map(|(level, _)| Home::ListAsMapping(level)))
                .collect()
        };
        // With one neighbour, one column away, the schema need not know the key.
        if let (true, None, (Some((level, block)), None) | (None, Some((level, block)))) =
            (homes.is_empty(), other_kind, (outer, inner))
            && block.first.abs_diff(column) == 1
        {
            homes.push(Home::Block(level));
        }
        homes.pop().filter(|_| homes.is_empty())
    }
}
