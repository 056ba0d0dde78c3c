//! Reads a date or a time of day in running text, with every reading that it has.

use rust_decimal::prelude::ToPrimitive;

use super::numbers::amount;
use super::tokens::{Gap, Kind, Token};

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

    pub fn days_in_month(self) -> Option<u8> {
        let first = jiff::civil::Date::new(self.year.try_into().ok()?, self.month.try_into().ok()?, 1);
        first.ok()?.days_in_month().try_into().ok()
    }
}

pub(crate) struct Dates {
    /// How many tokens they take.
    pub length: usize,
    /// One date, or the two ends of a range; for each, its readings.
    pub each: Vec<Vec<Day>>,
}

/// The runs of digits at the start of `tokens` that one and the same of `marks` joins.
pub(crate) fn joined<'t>(tokens: &'t [Token<'_>], marks: &str) -> Vec<&'t str> {
    let Some((first, rest)) = tokens.split_first().filter(|(first, _)| first.kind == Kind::Digits) else {
        return Vec::new();
    };
    let more = rest.as_chunks::<2>().0.iter().take(4).take_while(|[mark, digits]| {
        mark.is_any_of(marks)
            && mark.text == rest[0].text
            && mark.is_attached()
            && digits.is_attached()
            && digits.kind == Kind::Digits
    });
    [first].into_iter().chain(more.map(|[_, digits]| digits)).map(|digits| digits.text.as_str()).collect()
}

fn in_digits(tokens: &[Token<'_>]) -> Option<Dates> {
    let parts = joined(tokens, "-/.");
    let has_points = tokens.get(1)?.is_any_of(".");
    // The hyphen of a range, as in `2025-03-01-2025-03-09`.
    let parts = if parts.len() > 3 && parts[3].len() == 4 { &parts[..3] } else { &parts };
    let numbers: Vec<u16> = parts.iter().map(|part| part.parse().ok()).collect::<Option<_>>()?;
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
    (!days.is_empty()).then(|| Dates { length: 2 * parts.len() - 1, each: vec![days] })
}

#[derive(Clone, Copy)]
enum Piece {
    Year(u16),
    Month(u16),
    Day(u16),
    /// The second day of a range.
    Until(u16),
}

fn piece(tokens: &[Token<'_>]) -> Option<(usize, Piece)> {
    let first = tokens.first()?;
    if let Some(month) = first.meaning.and_then(|word| word.month) {
        return Some((1, Piece::Month(month.into())));
    }
    let (length, number) = match first.kind {
        // Not the hour of `3 March, 14:00`.
        Kind::Digits if joined(tokens, ":").len() > 1 => return None,
        Kind::Digits => (1, first.text.parse().ok()?),
        _ if first.means(|word| word.is_filler) => return None,
        _ => amount(tokens).and_then(|amount| Some((amount.length, amount.values.first()?.to_u16()?)))?,
    };
    match number {
        _ if tokens.get(length).is_some_and(|mark| mark.means(|word| word.is_month_mark)) => {
            Some((length + 1, Piece::Month(number)))
        }
        1..=31 => Some((length, Piece::Day(number))),
        1000..2200 => Some((length, Piece::Year(number))),
        _ => None,
    }
}

fn with_month_name(tokens: &[Token<'_>]) -> Option<Dates> {
    use Piece::{Day as D, Month as M, Until as U, Year as Y};
    let (mut pieces, mut ends, mut at) = (Vec::new(), Vec::new(), 0);
    let mut is_range = false;
    while pieces.len() < 4
        && let Some((length, piece)) = piece(&tokens[at..]).filter(|_| at == 0 || tokens[at].gap < Gap::Line)
    {
        pieces.push(match (pieces.last(), piece) {
            (Some(D(_)), D(day)) if is_range => U(day),
            _ => piece,
        });
        ends.push(at + length);
        let is_link =
            |token: &&Token<'_>| token.is_any_of(",.") || token.means(|word| word.is_filler || word.is_range);
        let links =
            &tokens[at + length..][..tokens[at + length..].iter().take(3).take_while(is_link).count()];
        is_range = links.iter().any(|link| link.means(|word| word.is_range));
        at += length + links.len();
        if links.iter().any(|link| link.kind == Kind::Word && link.means(|word| word.is_range))
            && !matches!((piece, self::piece(&tokens[at..])), (D(_), Some((_, D(_)))))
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
        [Y(y), M(m), ..] if tokens[ends[1] - 1].kind == Kind::Sign => (2, y, m, vec![0]),
        _ => return None,
    };
    let each =
        days.into_iter().map(|day| Some(vec![Day::checked(year, month, day)?])).collect::<Option<_>>()?;
    Some(Dates { length: ends[count - 1], each })
}

/// The date that `tokens` start with.
pub(crate) fn dates(tokens: &[Token<'_>]) -> Option<Dates> {
    in_digits(tokens).or_else(|| with_month_name(tokens))
}

/// The time that `tokens` start with: how many tokens it takes, and its readings in minutes from midnight.
pub(crate) fn time(tokens: &[Token<'_>]) -> Option<(usize, Vec<u16>)> {
    let with_colons = joined(tokens, ":");
    let parts = if with_colons.len() > 1 { with_colons.clone() } else { joined(tokens, ".") };
    let (hour, minute): (u16, u16) = match parts[..] {
        [hour] => (hour.parse().ok()?, 0),
        [hour, minute] | [hour, minute, _] if minute.len() == 2 => (hour.parse().ok()?, minute.parse().ok()?),
        _ => return None,
    };
    let mut length = 2 * parts.len() - 1;
    if parts.len() == 3 {
        // Fractions of a second, and the zone, are no facts of their own.
        let is_tail = |token: &&Token<'_>| {
            token.is_attached() && (token.kind == Kind::Digits || token.is_any_of(".+-:"))
        };
        length += tokens[length..].iter().take(6).take_while(is_tail).count();
    }
    let half = match &tokens[length..] {
        [word, ..] if word.means(|word| word.day_half.is_some()) => {
            word.meaning.map(|word| (1, word.day_half))
        }
        [letter, point, m, ..]
            if point.is_any_of(".") && m.text == "m" && ["a", "p"].contains(&&*letter.text) =>
        {
            Some((3, Some(if letter.text == "p" { 12 } else { 0 })))
        }
        _ => None,
    };
    let hours = match (hour, half) {
        (1..=12, Some((more, Some(start)))) => {
            length += more;
            vec![hour % 12 + u16::from(start)]
        }
        (1..12, _) if with_colons.len() > 1 && parts[0].len() == 1 => vec![hour, hour + 12],
        (0..=24, _) if with_colons.len() > 1 => vec![hour],
        _ => return None,
    };
    (minute < 60).then(|| (length, hours.into_iter().map(|hour| hour * 60 + minute).collect()))
}
