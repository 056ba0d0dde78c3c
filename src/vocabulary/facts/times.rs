//! Reads a time of day, with every reading that it has.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::FactWords;
use super::tokens::{Kind, Token, joined_digits};

pub(crate) struct Time {
    /// How many tokens it takes.
    pub length: usize,
    /// Its readings, in minutes from midnight: `3:30` has two.
    pub minutes: Vec<u16>,
    /// As written, with their fraction.
    seconds: Option<String>,
    /// As `+05:30`. Running text has one only straight after the seconds.
    offset: Option<String>,
    has_day_half: bool,
}

/// The time that `tokens` start with: `14:30`, `14:30:05.2+02:00`, `2 pm` or `2.30 p.m.`.
pub(crate) fn time(tokens: &[Token<'_>], words: &FactWords) -> Option<Time> {
    let has_colon = tokens.get(1).zip(tokens.get(2)).is_some_and(|(mark, next)| mark.joins(next, ":"));
    let parts = joined_digits(tokens, ":.");
    let (hour, minute, mut seconds) = match parts[..] {
        [hour] => (hour, "00", None),
        [hour, minute] => (hour, minute, None),
        [hour, minute, seconds] if has_colon => (hour, minute, Some(seconds.to_owned())),
        _ => return None,
    };
    let hour: u16 = hour.parse().ok().filter(|_| hour.len() <= 2)?;
    let minute: u16 = minute.parse().ok().filter(|number| minute.len() == 2 && *number < 60)?;
    let (mut length, mut own_offset) = (2 * parts.len() - 1, None);
    if let Some(seconds) = &mut seconds {
        if let [point, fraction, ..] = &tokens[length..]
            && point.joins(fraction, ".")
        {
            seconds.extend([".", &fraction.text]);
            length += 2;
        }
        if let Some((more, text)) = offset(&tokens[length..]).filter(|_| tokens[length].is_attached()) {
            (length, own_offset) = (length + more, Some(text));
        }
    }
    let half = day_half(&tokens[length..], words).filter(|_| (1..=12).contains(&hour));
    let hours = match half {
        Some((_, start)) => vec![hour % 12 + u16::from(start)],
        None if !has_colon || hour > 24 => return None,
        // `3:30` may be in the afternoon, and `03:30` is not.
        None if hour > 0 && parts[0].len() == 1 => vec![hour, hour + 12],
        None => vec![hour],
    };
    length += half.map_or(0, |(more, _)| more);
    let minutes = hours.into_iter().map(|hour| hour * 60 + minute).collect();
    Some(Time { length, minutes, seconds, offset: own_offset, has_day_half: half.is_some() })
}

/// The time that `tokens` start with, if it is one such as `half past seven` or `quarter to 4 pm`.
pub(crate) fn spoken_time(tokens: &[Token<'_>], words: &FactWords) -> Option<Time> {
    let [part, link, hour, rest @ ..] = tokens else { return None };
    let part = part.meaning?.number.filter(|part| !part.is_zero() && *part < Decimal::ONE)?;
    let minutes = (part * Decimal::from(60)).to_i16()? * i16::from(link.meaning?.clock_direction?);
    let hour =
        hour.text.parse().ok().or_else(|| hour.meaning.filter(|word| !word.is_article)?.number?.to_i16());
    let (hour, half) = (hour.filter(|hour| (1..=12).contains(hour))?, day_half(rest, words));
    let starts = half.map_or(vec![0, 12], |(_, start)| vec![i16::from(start)]);
    let minutes =
        starts.iter().map(|start| ((hour % 12 + start) * 60 + minutes).rem_euclid(24 * 60) as u16).collect();
    let length = 3 + half.map_or(0, |(more, _)| more);
    Some(Time { length, minutes, seconds: None, offset: None, has_day_half: half.is_some() })
}

/// The time that `tokens` start with, if it has minutes and a word for the hour: `14h30`, `14.30 Uhr` or `三点半`.
pub(crate) fn marked_time(tokens: &[Token<'_>]) -> Option<Time> {
    let is_mark = |token: &Token<'_>| token.means(|word| word.is_hour_mark);
    let (hour, minute, length) = match tokens {
        [hour, point, minute, mark, ..]
            if point.joins(minute, ".") && is_mark(mark) && mark.text.len() > 1 =>
        {
            (hour, minute, 4)
        }
        [hour, mark, minute, rest @ ..] if is_mark(mark) && minute.is_attached() => {
            // `1h30min` is a span of time.
            rest.first()
                .is_none_or(|next| next.kind != Kind::Word || !next.is_attached())
                .then_some((hour, minute, 3))?
        }
        _ => return None,
    };
    let hours: u16 =
        hour.text.parse().ok().or_else(|| hour.meaning?.number?.to_u16()).filter(|hour| *hour < 24)?;
    let part = || {
        minute
            .meaning?
            .number
            .filter(|part| *part < Decimal::ONE)
            .and_then(|part| (part * Decimal::from(60)).to_u16())
    };
    let minute: u16 = minute
        .text
        .parse()
        .ok()
        .filter(|_| minute.text.len() == 2)
        .or_else(part)
        .filter(|minute| *minute < 60)?;
    let starts = if hours < 12 && !hour.text.starts_with('0') { &[0, 12][..] } else { &[0] };
    let minutes = starts.iter().map(|start| (start + hours) * 60 + minute).collect();
    Some(Time { length, minutes, seconds: None, offset: None, has_day_half: false })
}

/// Reads `pm` or `p.m`: how many tokens it takes, and the hour at which that half of the day starts.
fn day_half(tokens: &[Token<'_>], words: &FactWords) -> Option<(usize, u8)> {
    match tokens {
        [word, ..] if word.means(|word| word.day_half.is_some()) => Some((1, word.meaning?.day_half?)),
        [first, point, second, ..] if point.is_any_of(".") => {
            Some((3, words.get(&format!("{}{}", first.text, second.text))?.day_half?))
        }
        _ => None,
    }
}

/// Reads `+2`, `-0530` or `+05:30`: how many tokens it takes, and its form in RFC 3339.
fn offset(tokens: &[Token<'_>]) -> Option<(usize, String)> {
    let [sign, first, ..] = tokens else { return None };
    let parts = joined_digits(&tokens[1..], ":");
    let (hours, minutes) = match parts[..] {
        _ if !sign.is_any_of("+-") || !first.is_attached() => return None,
        [hours] if hours.len() <= 2 => (hours, "00"),
        [both] => both.split_at(both.len() - 2),
        [hours, minutes] => (hours, minutes),
        _ => return None,
    };
    (hours.len() <= 2 && minutes.len() == 2)
        .then(|| (2 * parts.len(), format!("{}{hours:0>2}:{minutes}", sign.text)))
}

/// The time that all of `tokens` spell, as RFC 3339 writes it, if it has one reading.
pub(super) fn only_time(tokens: &[Token<'_>], words: &FactWords) -> Option<String> {
    let time = time(tokens, words)?;
    let [minutes] = time.minutes[..] else { return None };
    let rest = match &tokens[time.length..] {
        [point, rest @ ..] if time.has_day_half && point.is_any_of(".") => rest,
        rest => rest,
    };
    let is_utc = rest.first().is_some_and(|word| word.means(|word| word.is_utc));
    let zone = match (time.offset, &rest[usize::from(is_utc)..]) {
        (Some(offset), []) if !is_utc => offset,
        (Some(_), _) => return None,
        (None, []) => if is_utc { "Z" } else { "" }.into(),
        // `09:00-11:00` is as likely a span of time.
        (None, [sign, ..]) if sign.text == "-" && !is_utc && time.seconds.is_none() => return None,
        (None, rest) => offset(rest).filter(|(length, _)| *length == rest.len())?.1,
    };
    Some(format!("{:02}:{:02}:{}{zone}", minutes / 60, minutes % 60, time.seconds.as_deref().unwrap_or("00")))
}
