//! Says why each entry of the error table was taken for an exception, or was not.

use itertools::Itertools;
use serde::Serialize;

use super::exception::Exception;
use super::table::{Entry, ErrorTable, Mismatch, Origin};
use crate::support::text::clip;

/// One exception, and the entries in the order in which they are tried.
#[derive(Serialize)]
pub(crate) struct Lookup {
    pub error_type: String,
    pub message: String,
    pub entries: Vec<Tried>,
}

#[derive(Serialize)]
pub(crate) struct Tried {
    pub entry: String,
    pub fit: Fit,
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fit {
    Chosen,
    /// Its type fits or is nearly spelled so, but a test fails or another entry came first.
    HeldBack,
    OtherType,
}

impl Lookup {
    pub fn chosen(&self) -> Option<&str> {
        self.entries.iter().find(|tried| tried.fit == Fit::Chosen).map(|tried| &*tried.entry)
    }
}

impl ErrorTable {
    /// A lookup for the exception, and one for each member if it is a group.
    pub fn explain(&self, exception: &Exception, is_isolated: bool) -> Vec<Lookup> {
        [exception].into_iter().chain(&exception.members).map(|one| self.look_up(one, is_isolated)).collect()
    }

    fn look_up(&self, exception: &Exception, is_isolated: bool) -> Lookup {
        let (class, mut chosen) = (&exception.class, None);
        let mut try_out = |entry: &'_ Entry| {
            let (fit, reason) = match (entry.captures(exception, is_isolated), &chosen) {
                (Ok(_), Some(first)) => (Fit::HeldBack, format!("it fits too, but `{first}` is tried first")),
                (Ok(_), None) => {
                    chosen = Some(entry.name.clone());
                    (Fit::Chosen, "it is the first that fits".into())
                }
                (Err(Mismatch::Type), _) => {
                    let types = entry.spec.types();
                    let is_near = types.iter().any(|name| {
                        let bare = name.rsplit('.').next().unwrap_or(name);
                        strsim::damerau_levenshtein(&bare.to_lowercase(), &class.to_lowercase()) <= 1
                    });
                    match is_near {
                        true => (Fit::HeldBack, format!("its `type` is {}, not {class}", types.join(", "))),
                        false => (Fit::OtherType, types.join(", ")),
                    }
                }
                (Err(Mismatch::Origin), _) => {
                    let wanted = entry.spec.only_if.iter().map(|origin| match origin {
                        Origin::Raised => "the traceback to end at a `raise` in the user's code",
                        Origin::Isolated => "a run in the sandbox of `refine`",
                    });
                    (Fit::HeldBack, format!("its `only_if` needs {}", wanted.format(", or ")))
                }
                (Err(Mismatch::Message), _) => {
                    let (pattern, found) =
                        (entry.spec.message.as_deref(), clip(exception.message.trim(), 80));
                    (
                        Fit::HeldBack,
                        format!("its `message` `{}` is not found in {found:?}", pattern.unwrap_or_default()),
                    )
                }
            };
            Tried { entry: entry.name.clone(), fit, reason }
        };
        let entries = self.entries.iter().map(&mut try_out).collect();
        Lookup { error_type: class.clone(), message: clip(exception.message.trim(), 200).into(), entries }
    }
}
