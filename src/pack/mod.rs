//! Assembles a pack from a set of files. It opens none itself: a [`FileSystem`] hands them over.

mod assemble;
pub(crate) mod files;
pub(crate) mod format;
mod lint;
mod load;
mod recipe;
pub(crate) mod schema_files;
mod toml_file;

use std::sync::Arc;

pub(crate) use assemble::assemble;
use files::FilesRead;
pub(crate) use recipe::{Recipe, SchemaSource};

use crate::code::CodePack;
use crate::document::DocumentPack;
use crate::report::Error;

/// A compiled pack, with what it was compiled from.
pub(crate) struct Parts {
    /// No other pack of this process has the same number.
    pub id: u64,
    pub recipe: Recipe,
    pub files: FilesRead,
    pub documents: Arc<DocumentPack>,
    pub code: Arc<CodePack>,
}

impl Parts {
    pub fn is_for_documents(&self) -> bool {
        self.documents.has_schema || self.documents.phases.has_rules()
    }

    pub fn not_for_documents(&self) -> Error {
        let name = self.recipe.name();
        Error::WrongPack(format!("the pack `{name}` has no schema and no rules, so it is not for documents"))
    }

    pub fn not_for_code(&self) -> Error {
        let name = self.recipe.name();
        Error::WrongPack(format!("the pack `{name}` has no error table, so it is not for code"))
    }

    /// A pack that has nothing for either job serves both.
    pub fn for_documents(&self) -> Result<&Arc<DocumentPack>, Error> {
        let is_wrong = has_entries(&self.code) && !self.is_for_documents();
        if is_wrong { Err(self.not_for_documents()) } else { Ok(&self.documents) }
    }

    pub fn for_code(&self) -> Result<&Arc<CodePack>, Error> {
        let is_wrong = self.is_for_documents() && !has_entries(&self.code);
        if is_wrong { Err(self.not_for_code()) } else { Ok(&self.code) }
    }
}

fn has_entries(code: &CodePack) -> bool {
    !code.errors.is_empty() || !code.policy.is_empty()
}
