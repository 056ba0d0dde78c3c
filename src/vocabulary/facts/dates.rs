//! Reads a date, with every reading that it has.

use std::ops::Range;

use jiff::civil::Date;
use rust_decimal::prelude::ToPrimitive;

use super::FactWords;
use super::numbers::amount;
use super::times::only_time;
use super::tokens::{Gap, Kind, Token, joined_digits, tokens};

/// In bytes. A longer text is more than a date and a time.
const LONGEST_MOMENT: usize = 80;

/// A part that the text does not give is 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Day {
    pub year: u16,
    pub month: u8,
    pub day: u8,
}

impl Day {
    pub fn checked(year: u16, month: u16, day: u16) -> Option<Self> {
        let read = Self { year, month: month.try_into().ok()?, day: day.try_into().ok()? };
        (read.days_in_month()? >= read.day).then_some(read)
    }

    /// Reads `20250303`.
    pub fn compact(digits: u32) -> Option<Self> {
        let year = Some(digits / 10_000).filter(|year| (1900..2200).contains(year))?;
        Self::checked(year as u16, (digits / 100 % 100) as u16, (digits % 100) as u16)
    }

    pub fn days_in_month(self) -> Option<u8> {
        Self { day: 1, ..self }.to_date()?.days_in_month().try_into().ok()
    }

    pub fn to_date(self) -> Option<Date> {
        Date::new(self.year.try_into().ok()?, self.month.try_into().ok()?, self.day.try_into().ok()?).ok()
    }
}

pub(crate) struct Dates {
    /// How many tokens they take.
    pub length: usize,
    /// One date, or the two ends of a range; for each, its readings.
    pub each: Vec<Vec<Day>>,
}

/// The dates that runs of digits may spell. With points between them, they are more often a version or a decimal.
fn readings_of_digits(parts: &[&str], has_points: bool) -> Option<Vec<Day>> {
    let numbers: Vec<u16> = parts.iter().map(|part| part.parse::<u16>().ok()).collect::<Option<_>>()?;
    let widths: Vec<_> = parts.iter().map(|part| part.len()).collect();
    let readings = match (&widths[..], &numbers[..]) {
        ([4, 1 | 2, 1 | 2], &[year, month, day @ 1..32]) => vec![(year, month, day)],
        ([1 | 2, 1 | 2, 4], &[a @ 1..32, b @ 1..32, year]) => vec![(year, b, a), (year, a, b)],
        ([1 | 2, 1 | 2, 2], &[a @ 1..32, b @ 1..32, c]) if !has_points || widths == [2, 2, 2] => {
            vec![(2000 + c, b, a), (2000 + c, a, b), (1900 + c, b, a), (1900 + c, a, b), (2000 + a, b, c)]
        }
        ([4, 2], &[year @ 1900..2200, month]) | ([2, 4], &[month, year @ 1900..2200]) if !has_points => {
            vec![(year, month, 0)]
        }
        _ => return None,
    };
    let days: Vec<_> = readings.into_iter().filter_map(|(y, m, d)| Day::checked(y, m, d)).collect();
    (!days.is_empty()).then_some(days)
}

fn in_digits(tokens: &[Token<'_>]) -> Option<Dates> {
    let parts = joined_digits(tokens, "-/.");
    // The hyphen of a range, as in `2025-03-01-2025-03-09`.
    let parts = if parts.len() > 3 && parts[3].len() == 4 { &parts[..3] } else { &parts };
    let days = readings_of_digits(parts, tokens.get(1)?.is_any_of("."))?;
    Some(Dates { length: 2 * parts.len() - 1, each: vec![days] })
}

#[derive(Clone, Copy)]
enum Piece {
    Year(u16),
    Month(u16),
    Day(u16),
    /// The second day of a range.
    Until(u16),
}

/// The part of a date that `tokens` start with, and how many tokens it takes.
fn piece(tokens: &[Token<'_>], years: &Range<u16>) -> Option<(usize, Piece)> {
    let first = tokens.first()?;
    if let Some(month) = first.meaning.and_then(|word| word.month) {
        return Some((1, Piece::Month(month.into())));
    }
    let (length, number) = match first.kind {
        // Not the hour of `3 March, 14:00`.
        Kind::Digits if joined_digits(tokens, ":").len() > 1 => return None,
        Kind::Digits => (1, first.text.parse().ok()?),
        _ if first.means(|word| word.is_filler) => return None,
        _ => amount(tokens).and_then(|amount| Some((amount.length, amount.values.first()?.to_u16()?)))?,
    };
    let has_month_mark = tokens.get(length).is_some_and(|mark| mark.means(|word| word.is_month_mark));
    match number {
        _ if has_month_mark => Some((length + 1, Piece::Month(number))),
        1..=31 => Some((length, Piece::Day(number))),
        _ => years.contains(&number).then_some((length, Piece::Year(number))),
    }
}

/// Reads `3 March 2025`, `March 3rd`, `3 to 5 March` or `2025年3月3日`. Only a number in `years` is a year.
fn with_month_name(tokens: &[Token<'_>], years: Range<u16>) -> Option<Dates> {
    use Piece::{Day as D, Month as M, Until as U, Year as Y};
    let (mut pieces, mut ends, mut at) = (Vec::new(), Vec::new(), 0);
    let mut is_range = false;
    while pieces.len() < 4
        && let Some((length, piece)) =
            piece(&tokens[at..], &years).filter(|_| at == 0 || tokens[at].gap < Gap::Line)
    {
        pieces.push(match (pieces.last(), piece) {
            (Some(D(_)), D(day)) if is_range => U(day),
            _ => piece,
        });
        ends.push(at + length);
        let is_link =
            |token: &&Token<'_>| token.is_any_of(",.") || token.means(|word| word.is_filler || word.is_range);
        let links: Vec<_> = tokens[at + length..].iter().take(3).take_while(is_link).collect();
        is_range = links.iter().any(|link| link.means(|word| word.is_range));
        at += length + links.len();
        // A word such as `to` or `and` ends the date, unless it stands between two days.
        if links.iter().any(|link| link.kind == Kind::Word && link.means(|word| word.is_range))
            && !matches!((piece, self::piece(&tokens[at..], &years)), (D(_), Some((_, D(_)))))
        {
            break;
        }
    }
    let (count, year, month, days) = match pieces[..] {
        [D(a), U(b), M(m), Y(y)] | [M(m), D(a), U(b), Y(y)] | [Y(y), M(m), D(a), U(b)] => {
            (4, y, m, vec![a, b])
        }
        // The last day starts a date of its own.
        [M(m), D(d), U(_), M(_)] => (2, 0, m, vec![d]),
        [D(a), U(b), M(m), ..] | [M(m), D(a), U(b), ..] => (3, 0, m, vec![a, b]),
        [D(d), M(m), Y(y), ..] | [M(m), D(d), Y(y), ..] | [Y(y), M(m), D(d), ..] => (3, y, m, vec![d]),
        [D(d), M(m), ..] | [M(m), D(d), ..] => (2, 0, m, vec![d]),
        [M(m), Y(y), ..] => (2, y, m, vec![0]),
        [Y(y), M(m), ..] if tokens[ends[1] - 1].kind == Kind::Unspaced => (2, y, m, vec![0]),
        _ => return None,
    };
    let each =
        days.into_iter().map(|day| Some(vec![Day::checked(year, month, day)?])).collect::<Option<_>>()?;
    Some(Dates { length: ends[count - 1], each })
}

/// The date that `tokens` start with.
pub(crate) fn dates(tokens: &[Token<'_>]) -> Option<Dates> {
    // In running text, a number such as 5000 after a day is seldom its year.
    in_digits(tokens).or_else(|| with_month_name(tokens, 1000..2200))
}

/// The date that all of `tokens` spell, if it is complete and has one reading. A weekday before it must be right.
fn only_date(tokens: &[Token<'_>]) -> Option<Date> {
    let is_part = |token: &&Token<'_>| !token.is_any_of(",./-") && !token.means(|word| word.is_date_filler);
    let mut parts: Vec<_> = tokens.iter().filter(is_part).cloned().collect();
    let weekday = parts.first()?.meaning.and_then(|word| word.weekday);
    parts.drain(..usize::from(weekday.is_some()));
    let digits: Vec<_> =
        parts.iter().filter(|part| part.kind == Kind::Digits).map(|part| &*part.text).collect();
    let months =
        parts.iter().filter(|part| part.means(|word| word.month.is_some() || word.is_month_mark)).count();
    // A year of two digits could be the day, and of any century.
    let has_full_year = digits.iter().map(|part| part.len()).filter(|width| *width > 2).eq([4]);
    let readings = match digits[..] {
        _ if digits.len() + months < parts.len() => return None,
        [only] if only.len() == 8 && months == 0 && tokens[0].kind == Kind::Digits => {
            vec![Day::compact(only.parse().ok()?)?]
        }
        _ if !has_full_year => return None,
        _ if months == 0 => readings_of_digits(&digits, false)?,
        _ => with_month_name(&parts, 0..10_000).filter(|read| read.length == parts.len())?.each.concat(),
    };
    let date = readings.first().filter(|first| readings.iter().all(|other| other == *first))?.to_date()?;
    weekday.is_none_or(|weekday| date.weekday().to_monday_one_offset() == weekday as i8).then_some(date)
}

/// A text that is a date, a time of day or both, and nothing else.
pub(crate) struct Moment {
    pub date: Option<Date>,
    /// As RFC 3339 writes it, with an offset if the text has one. Nothing is added but zero minutes or seconds.
    pub time: Option<String>,
}

impl Moment {
    /// `None` unless the text has exactly one reading.
    pub fn read(text: &str, words: &FactWords) -> Option<Self> {
        let tokens = (text.len() <= LONGEST_MOMENT).then(|| tokens(text, words))?;
        // `2025-03-03 -` is a range with an open end, and `-2025-03-03` is one too, or has a sign.
        let is_open = [tokens.first()?, tokens.last()?].iter().any(|end| end.is_any_of("-/"));
        if is_open || tokens.iter().skip(1).any(|token| token.gap == Gap::Line) {
            return None;
        }
        let is_link = |token: &Token<'_>| token.is_any_of(",") || token.means(|word| word.is_date_filler);
        let mut starts =
            (0..tokens.len()).filter(|at| !tokens[*at].is_attached() || is_link(&tokens[at - 1]));
        let (start, time) = starts.find_map(|at| Some((at, only_time(&tokens[at..], words)?))).unzip();
        let before = &tokens[..start.unwrap_or(tokens.len())];
        let is_time_alone = time.is_some() && before.iter().all(is_link);
        Some(Self { date: if is_time_alone { None } else { Some(only_date(before)?) }, time })
    }
}
