//! The evidence and the doubts that a check against a source ends with.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;

use super::doubts::{Leftovers, Omission, unsupported};
use super::record::{Record, Value};
use super::text::Text;
use crate::report::{Code, EvidenceKind, Place, ValueEvidence};
use crate::support::text::{Positions, clip};
use crate::tree::Node;

/// So many doubts of each code quote the source. A retry prompt has no room for more.
const MOST_QUOTED: usize = 20;
const MOST_NAMED: usize = 4;

pub(crate) struct Verdict {
    pub evidence: Vec<ValueEvidence>,
    pub doubts: Vec<(Code, Place, String)>,
    /// The pointers of the fields that the doubts are about; `None` if one is about no field.
    pub doubted: Option<Vec<String>>,
}

impl Verdict {
    /// With `hides`, no message quotes the source, since any part of it may be a secret.
    pub(super) fn of(
        document: &Node<'_>,
        record: &Record<'_>,
        left: &Leftovers<'_>,
        omissions: Vec<Omission>,
        hides: bool,
    ) -> Self {
        let (text, mut doubts) = (left.source.text, Vec::new());
        let refuted = record.values.iter().filter(|value| value.kind == EvidenceKind::Unsupported);
        for (count, value) in refuted.clone().enumerate() {
            let message = match hides {
                true => format!(
                    "found {}, which the given text does not state for this field",
                    clip(&value.written, 80)
                ),
                false => unsupported(value, record, left, count < MOST_QUOTED),
            };
            doubts.push((Code::Ungrounded, document.place(&value.path), message));
        }
        let mut positions = Positions::new(text.text);
        for (count, Omission { tokens, fields }) in omissions.iter().enumerate().take(MOST_QUOTED) {
            let (line, column) = positions.advance_to(text.tokens[tokens.start].span.start);
            let mut message = match hides {
                true => {
                    format!("the document lacks the fact at line {line}, column {column} of the given text")
                }
                false if fields.is_empty() => {
                    format!("a list in the document lacks \"{}\"", clip(text.written(tokens.clone()), 200))
                }
                false => format!(
                    "the document lacks {}, from {}",
                    clip(text.written(tokens.clone()), 80),
                    text.quote(tokens.clone())
                ),
            };
            if (2..=MOST_NAMED).contains(&fields.len()) {
                message += &format!("; it may belong in {}", fields.join(" or "));
            }
            if count + 1 == MOST_QUOTED && omissions.len() > MOST_QUOTED {
                message += &format!(", and {} more", omissions.len() - MOST_QUOTED);
            }
            let pointer = fields.iter().exactly_one().cloned().unwrap_or_default();
            doubts.push((Code::UnusedFact, Place { pointer, at: None }, message));
        }
        let pointer = |value: &Value<'_>| document.place(&value.path).pointer;
        let is_about_fields = refuted.clone().all(|value| value.at.item.is_none() && !value.path.is_empty())
            && omissions.iter().all(|omission| !omission.fields.is_empty());
        let doubted = refuted
            .flat_map(|value| [pointer(value)].into_iter().chain(value.home.clone()))
            .chain(omissions.into_iter().flat_map(|omission| omission.fields));
        Self {
            evidence: evidence(document, &record.values, text, left.source.own),
            doubts,
            doubted: is_about_fields.then(|| doubted.unique().collect()),
        }
    }
}

fn evidence(document: &Node<'_>, values: &[Value<'_>], text: &Text<'_>, own: usize) -> Vec<ValueEvidence> {
    let bytes_of = |value: &Value<'_>| -> Option<Range<usize>> {
        let place = value.place.as_ref().filter(|place| place.end <= own && value.is_supported())?;
        Some(text.tokens[place.start].span.start..text.tokens[place.end - 1].span.end)
    };
    let offsets =
        values.iter().filter_map(bytes_of).flat_map(|bytes| [bytes.start, bytes.end]).sorted_unstable();
    let counted = offsets.scan((0, 0), |(from, count), offset| {
        (*count, *from) = (*count + text.text[*from..offset].chars().count(), offset);
        Some((offset, *count))
    });
    let code_points: HashMap<_, _> = counted.collect();
    let item = |value: &Value<'_>| {
        let (start, end) =
            bytes_of(value).map(|bytes| (code_points[&bytes.start], code_points[&bytes.end])).unzip();
        ValueEvidence { pointer: document.place(&value.path).pointer, kind: value.kind, start, end }
    };
    values.iter().filter(|value| !value.is_key).map(item).collect()
}
