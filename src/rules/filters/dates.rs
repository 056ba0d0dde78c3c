//! Comparing dates and moments, however they are spelled.

use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, civil};
use minijinja::{Environment, Error, Value};

use super::not_a;
use crate::schema::respelled_moment;

const SECONDS_A_DAY: i64 = 24 * 60 * 60;

pub(super) fn add(environment: &mut Environment<'static>) {
    let gap_between = |a: &Value, b: &Value| Some(Moment::read(a)?.since(&Moment::read(b)?));
    environment.add_test("date", |value: &Value| Moment::read(value).is_some());
    environment.add_test("before", move |a: &Value, b: &Value| {
        gap_between(a, b).is_some_and(|gap| gap.is_negative())
    });
    environment.add_test("after", move |a: &Value, b: &Value| {
        gap_between(a, b).is_some_and(|gap| gap.is_positive())
    });
    environment.add_filter("days_since", |a: &Value, b: &Value| {
        let read = |value| Moment::read(value).ok_or_else(|| not_a("date", value));
        Ok::<_, Error>(read(a)?.since(&read(b)?).as_secs() / SECONDS_A_DAY)
    });
}

struct Moment {
    day: civil::Date,
    time: Option<civil::Time>,
    offset: Option<SignedDuration>,
}

impl Moment {
    fn read(value: &Value) -> Option<Self> {
        let text = respelled_moment(value.as_str()?)?;
        let pieces = Pieces::parse(&text).ok()?;
        let offset =
            pieces.to_numeric_offset().map(|offset| SignedDuration::from_secs(offset.seconds().into()));
        Some(Self { day: pieces.date(), time: pieces.time(), offset })
    }

    /// Only what both have counts: a time on a day is neither before nor after that day.
    fn since(&self, other: &Self) -> SignedDuration {
        let Some((ours, theirs)) = self.time.zip(other.time) else {
            return self.day.duration_since(other.day);
        };
        let apart = self.offset.zip(other.offset).map(|(ours, theirs)| ours - theirs).unwrap_or_default();
        DateTime::from_parts(self.day, ours).duration_since(DateTime::from_parts(other.day, theirs)) - apart
    }
}
