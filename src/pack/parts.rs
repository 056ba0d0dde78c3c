//! A loaded pack, and which of the two jobs it is for.

use std::sync::Arc;

use super::Recipe;
use super::source::Files;
use crate::code::CodePack;
use crate::document::DocumentPack;
use crate::report::error::Error;

/// A pack as it was last loaded.
pub(crate) struct Parts {
    pub recipe: Recipe,
    pub files: Files,
    pub documents: Arc<DocumentPack>,
    pub code: Arc<CodePack>,
}

impl Parts {
    pub fn is_for_documents(&self) -> bool {
        self.documents.has_schema || self.documents.phases.has_rules()
    }

    fn is_for_code(&self) -> bool {
        !self.code.errors.is_empty() || !self.code.policy.is_empty()
    }

    pub fn not_for_documents(&self) -> Error {
        let name = self.recipe.name();
        Error::WrongPack(format!("the pack `{name}` has no schema and no rules, so it is not for documents"))
    }

    pub fn not_for_code(&self) -> Error {
        let name = self.recipe.name();
        Error::WrongPack(format!("the pack `{name}` has no error table, so it is not for code"))
    }

    /// A pack that has nothing for either job is of no wrong kind, and serves both.
    pub fn for_documents(&self) -> Result<&Arc<DocumentPack>, Error> {
        if self.is_for_code() && !self.is_for_documents() {
            Err(self.not_for_documents())
        } else {
            Ok(&self.documents)
        }
    }

    pub fn for_code(&self) -> Result<&Arc<CodePack>, Error> {
        if self.is_for_documents() && !self.is_for_code() { Err(self.not_for_code()) } else { Ok(&self.code) }
    }
}
