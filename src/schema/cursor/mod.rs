//! Walks a schema beside a document.

mod keywords;
mod marked;
mod places;
mod streaming;

pub(crate) use keywords::{Cursor, Vacancy};
pub(super) use places::lacks_key;
pub(crate) use streaming::{KeyOutlook, Outlook};
