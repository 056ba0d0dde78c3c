//! Takes a reply apart into its edits, each with what the reply says of its file.

use super::hunks::{self, Hunk};
use super::indent::moved_to;
use super::outline::defines;
use crate::code::source::Source;
use crate::syntax::Block;

/// A line with more words than this is a sentence, which may name a file for another reason.
const LONGEST_HEADING: usize = 3;

/// The files that a reply names for one edit.
#[derive(Clone, Default)]
pub(super) struct Names {
    pub paths: Vec<String>,
    /// The one path heads the edit, and is not only mentioned above it.
    pub is_heading: bool,
}

pub(super) enum Edit {
    Hunk(Hunk),
    /// Python: a whole file, or some of its definitions. False if no label says that it is Python.
    Code(Source, bool),
    /// A whole file of another kind.
    Text(Source),
}

pub(super) struct Piece {
    pub names: Names,
    pub edit: Edit,
    /// The line of prose above it.
    pub intro: String,
}

pub(super) struct Reader<'r> {
    /// Whether a word is the name of one of the project's files.
    pub is_file: &'r dyn Fn(&str) -> bool,
    pub pieces: Vec<Piece>,
}

impl Reader<'_> {
    /// The error is the reason for the next prompt.
    pub fn read(mut self, prose: &str, blocks: &[Block]) -> Result<Vec<Piece>, String> {
        let mut at = 0;
        for block in blocks {
            let above = self.edits(&prose[at..block.at], false, Names::default())?;
            let names = [self.names_in(&block.info, true), self.names_above(above)];
            let names = names.into_iter().find(|names| !names.paths.is_empty()).unwrap_or_default();
            if !block.is_closed && !block.text.is_empty() && !self.pieces.is_empty() {
                return Err("the last fence of the reply never closes, so the patch may be incomplete".into());
            } else if block.is_closed {
                let first = self.pieces.len();
                self.block(block, names)?;
                self.introduce(first, above);
            }
            at = block.at;
        }
        self.edits(&prose[at..], false, Names::default())?;
        let is_all_prose = blocks.is_empty() && self.pieces.is_empty();
        if is_all_prose && defines(prose) && Source::new(prose).parsed().is_ok() {
            self.code(prose, Names::default(), true);
        }
        Ok(self.pieces)
    }

    fn block(&mut self, block: &Block, names: Names) -> Result<(), String> {
        let is_other_kind = names.is_heading && names.paths.iter().all(|path| !path.ends_with(".py"));
        if block.is_labelled_diff || hunks::is_edit(&block.text) {
            self.edits(&block.text, block.is_labelled_diff, names)?;
        } else if is_other_kind && (!block.may_be_python || block.info.is_empty()) {
            self.add(names, Edit::Text(Source::new(&block.text)));
        } else if block.may_be_python && (!block.text.is_empty() || names.is_heading) {
            self.code(&block.text, names, !block.info.is_empty());
        }
        Ok(())
    }

    /// Takes the diffs and search/replace blocks of `text`, and returns what follows the last of them.
    fn edits<'t>(&mut self, text: &'t str, is_diff: bool, mut names: Names) -> Result<&'t str, String> {
        let (found, rest) = hunks::read(text, is_diff)?;
        for hunk in found {
            let own = match &hunk.path {
                Some(path) => Names { paths: vec![path.clone()], is_heading: true },
                None => self.names_above(&hunk.above),
            };
            names = if own.paths.is_empty() { names } else { own };
            let above = hunk.above.clone();
            self.add(names.clone(), Edit::Hunk(hunk));
            self.introduce(self.pieces.len() - 1, &above);
        }
        Ok(rest)
    }

    /// Adds a fence of Python. A comment such as `# file: shop/tax.py` in it starts the code of another file.
    fn code(&mut self, text: &str, mut names: Names, is_labelled: bool) {
        let mut code = String::new();
        let edit = |code: &str| Edit::Code(Source::new(moved_to(code, "")), is_labelled);
        for line in text.split_inclusive('\n') {
            let is_apart = code.trim().is_empty() || code.ends_with("\n\n") || line.starts_with("# file:");
            let own =
                line.strip_prefix('#').filter(|_| is_apart).map(|comment| self.names_in(comment, false));
            // It has no words but the path and a label such as `file:`.
            let is_bare = |path: &String| {
                let is_label = |word: &str| word.is_empty() || line.contains(&format!("{word}:"));
                path.ends_with(".py")
                    && line.replacen(path, "", 1).split(|c: char| !c.is_alphabetic()).all(is_label)
            };
            match own.filter(|own| own.is_heading && own.paths.iter().all(is_bare)) {
                Some(own) => {
                    if !code.trim().is_empty() {
                        self.add(names, edit(&format!("{}\n", code.trim_end())));
                    }
                    (names, code) = (own, String::new());
                }
                None => code += line,
            }
        }
        self.add(names, edit(&code));
    }

    /// An edit with no name of its own is likely to be for the file of the one before.
    fn add(&mut self, mut names: Names, edit: Edit) {
        if let Some(last) = self.pieces.last().filter(|_| names.paths.is_empty()) {
            names.paths.clone_from(&last.names.paths);
        }
        self.pieces.push(Piece { names, edit, intro: String::new() });
    }

    fn introduce(&mut self, piece: usize, prose: &str) {
        if let Some(piece) = self.pieces.get_mut(piece) {
            piece.intro = prose.trim_end().lines().next_back().unwrap_or_default().into();
        }
    }

    /// The nearest line that names a file. A heading still counts above a line or two that explain the edit.
    fn names_above(&self, prose: &str) -> Names {
        let lines = prose.lines().rev().filter(|line| !line.trim().is_empty()).take(4);
        lines.map(|line| self.names_in(line, false)).find(|names| !names.paths.is_empty()).unwrap_or_default()
    }

    fn names_in(&self, line: &str, is_label: bool) -> Names {
        // Chinese has no spaces, so only a line that ends with a path may have such letters in it.
        let ends_with_path = line.trim().ends_with(".py");
        let is_in_word = |c: char| {
            c.is_ascii_alphanumeric() || ends_with_path && c.is_alphanumeric() || "_-./\\".contains(c)
        };
        let words = line.split(|c| !is_in_word(c)).map(|word| word.trim_end_matches(['.', '-']));
        let words: Vec<_> = words.filter(|word| word.contains(char::is_alphabetic)).collect();
        let is_path = |word: &&&str| {
            let ending = word.rsplit_once('.').map(|(_, ending)| ending);
            let has_kind =
                ending.is_some_and(|ending| ending.bytes().all(|letter| letter.is_ascii_lowercase()));
            word.len() > 3 && word.ends_with(".py")
                || has_kind && (is_label || words.len() == 1 && word.contains('/') || (self.is_file)(word))
        };
        let mut paths: Vec<_> = words.iter().filter(is_path).map(|word| word.replace('\\', "/")).collect();
        paths.dedup();
        Names { is_heading: paths.len() == 1 && (is_label || words.len() <= LONGEST_HEADING), paths }
    }
}
