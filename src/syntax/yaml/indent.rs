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
#[derive(Default)]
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

/// A way in which a misaligned line may belong to an open block.
#[derive(Clone, Copy)]
enum Fit {
    /// The block at this level, once the line is shifted.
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

    /// Called when a line is not written where it was placed, which makes the offset of its dash wrong.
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
        let (is_list, mut placement) = (line.is_item(), Placement::default());
        let block = |is_list: bool, first, mended| Block {
            is_list,
            first,
            latest: first,
            mended,
            key: None,
            dashes: is_list.then(Vec::new),
        };
        let is_exact =
            |open: &Block<'_>| open.is_list == is_list && [open.first, open.latest].contains(&column);
        // A list may start in the column of its key.
        let is_inside =
            |top: &Block<'_>| column > top.latest || column == top.latest && is_list && !top.is_list;
        match (self.open.last(), self.open.iter().rposition(is_exact)) {
            (None, _) => self.open.push(block(is_list, column, 0)),
            (Some(top), _) if under_parent && is_inside(top) => {
                self.open.push(block(is_list, column, top.mended + column - top.latest));
            }
            (_, Some(level)) => self.open.truncate(level + 1),
            (_, None) => {
                let fit = self.only_fit(line, column)?;
                let (Fit::Block(level) | Fit::Undashed(level) | Fit::ListAsMapping(level)) = fit;
                placement.repair =
                    Some(if let Fit::Block(_) = fit { Code::Indentation } else { Code::ListInMapping });
                placement.drop_dash = matches!(fit, Fit::Undashed(_));
                if let Fit::ListAsMapping(_) = fit {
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
            self.open.push(Block { key: line.key, ..block(false, column + dash_width, mended + dash_width) });
        }
        Some(placement)
    }

    /// For a line in a column where no block of its kind starts. `None` unless exactly one row below fits.
    fn only_fit(&self, line: &Line<'a>, column: usize) -> Option<Fit> {
        let levels = || (0..self.open.len()).map(|level| (level, &self.open[level]));
        let same_kind = || levels().filter(|(_, block)| block.is_list == line.is_item());
        let outer = same_kind().rfind(|(_, block)| block.first < column);
        let inner = same_kind().find(|(_, block)| block.first > column);
        let other_kind = levels().rfind(|(_, block)| block.first == column);
        let has_one_choice = other_kind.is_none() && outer.is_some() != inner.is_some();

        let mut fits = Vec::new();
        for (level, block) in outer.into_iter().chain(inner) {
            let is_off_by_one = block.first.abs_diff(column) == 1;
            let is_fit = match line.is_item() {
                true => is_off_by_one,
                false => self.declares(level, line.key) || is_off_by_one && has_one_choice,
            };
            fits.extend(is_fit.then_some(Fit::Block(level)));
        }
        if let Some((level, block)) = other_kind.filter(|(level, _)| self.declares(*level, line.key)) {
            let has_only_keyed_items = block.dashes.is_some() && level + 1 < self.open.len();
            if line.is_item() {
                fits.push(Fit::Undashed(level));
            } else if has_only_keyed_items {
                fits.push(Fit::ListAsMapping(level));
            }
        }
        fits.pop().filter(|_| fits.is_empty())
    }
}
