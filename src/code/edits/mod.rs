//! From a reply in any of its forms to the patched file, which always has the user's own tests.

mod automatic;
mod hunks;
mod merge;
mod notes;
mod outline;
mod splice;

use super::Brief;
use super::source::on_deep_stack;
use crate::syntax::Block;
use hunks::{Hunk, Miss};
pub(crate) use outline::has_readable_tests;

/// The file that a reply is about.
pub(crate) struct Target<'t> {
    pub code: &'t str,
    /// As the prompt showed it, without the tests that are held back.
    pub shown: &'t str,
    /// As the user gave it.
    pub original: &'t str,
    /// The modules whose imports go once nothing uses them.
    pub unwanted: Vec<String>,
    pub brief: Brief<'t>,
}

/// Why a reply gives no file.
pub(crate) enum Unusable {
    NoCode,
    /// With the reason, fit for the next prompt.
    BadEdit(String),
}

impl Target<'_> {
    /// Code that does not parse comes back as it is, for the guard to say why.
    pub fn patched_by(&self, prose: &str, blocks: &[Block]) -> Result<String, Unusable> {
        let patched = on_deep_stack(|| self.read(prose, blocks).map(|code| notes::restored(self.code, code)));
        patched.unwrap_or(Err(Unusable::NoCode))
    }

    fn read(&self, prose: &str, blocks: &[Block]) -> Result<String, Unusable> {
        let (mut edits, mut snippets) = (Vec::new(), Vec::new());
        for block in blocks {
            match hunks::read(&block.text, block.is_labelled_diff) {
                Some(found) => edits.push(found),
                None if block.may_be_python => snippets.push(block.text.as_str()),
                None => {}
            }
        }
        edits.extend(hunks::read(prose, false));
        if blocks.is_empty() && edits.is_empty() && outline::is_bare_code(prose) {
            snippets.push(prose);
        }
        // Beside whole functions an edit only illustrates them, unless they are the old ones.
        match merge::all(self, &snippets) {
            Some(merged)
                if edits.is_empty()
                    || !super::guard::is_same_code(&merged, self.code)
                        && snippets.iter().any(|code| outline::defines(code)) =>
            {
                Ok(merged)
            }
            _ if edits.is_empty() => Err(Unusable::NoCode),
            _ => {
                let hunks: Vec<Vec<Hunk>> =
                    edits.into_iter().collect::<Result<_, _>>().map_err(Unusable::BadEdit)?;
                Ok(merge::whole(self, &self.edited(&hunks.concat()).map_err(Unusable::BadEdit)?))
            }
        }
    }

    fn edited(&self, hunks: &[Hunk]) -> Result<String, String> {
        let edit = |code: &str| hunks.iter().try_fold(code.to_owned(), |code, hunk| hunk.apply(&code));
        edit(self.shown).or_else(|miss| match miss {
            Miss::Nowhere(why) => edit(self.code).or_else(|_| edit(self.original)).map_err(|_| why),
            Miss::Twice(why) => Err(why),
        })
    }
}
