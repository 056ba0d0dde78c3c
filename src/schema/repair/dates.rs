//! Reads a date or a time as people write it, where it has one reading.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use crate::schema::validate::formats::Temporal;

/// Over the words and numbers of a date, set apart by spaces. Both orders of day and month are tried.
const LAYOUTS: &[&str] = &["%Y %m %d", "%d %m %Y", "%m %d %Y", "%Y %B %d", "%d %B %Y", "%B %d %Y"];
const FILLERS: &[&str] = &["st", "nd", "rd", "th", "of", "the", "on", "at", "t", "年", "月", "日"];
const LONGEST: usize = 80;

/// A time of day at the end of a text.
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u) (?:^|[\x20,t]) (?<hour>\d\d?)
        (?: :(?<minute>\d\d) (?: :(?<second>\d\d (?:\.\d+)?) )? )?
        \x20? (?: (?<half>[ap]) \.?m\.? \x20? )?
        (?<utc>z|utc|gmt)? (?: (?<sign>[+-]) (?<hours>\d\d?) (?: :?(?<minutes>\d\d) )? )? $";
    Regex::new(pattern).expect("a test reads times")
});

/// The text in the form that `wanted` has. Nothing is added but zero minutes or seconds, and nothing is left out.
pub(super) fn respelled(text: &str, wanted: Temporal) -> Option<String> {
    let text =
        (text.len() <= LONGEST).then(|| text.trim().to_lowercase().replace(['\u{a0}', '\u{202f}'], " "))?;
    let proper = match (wanted, time_in(&text)) {
        (Temporal::Date, None) => date(&text)?,
        (Temporal::Time, Some(("", time))) => time,
        (Temporal::DateTime, Some((before, time))) => format!("{}T{time}", date(before)?),
        _ => return None,
    };
    wanted.holds(&proper).then_some(proper)
}

/// A date, a time or both, as RFC 3339 writes it.
pub(crate) fn respelled_moment(text: &str) -> Option<String> {
    let kinds = Temporal::ALL.map(|(_, kind)| kind);
    let is_proper = kinds.iter().any(|kind| kind.holds(text));
    is_proper.then(|| text.into()).or_else(|| kinds.iter().find_map(|kind| respelled(text, *kind)))
}

fn date(text: &str) -> Option<String> {
    let is_compact = text.len() == 8
        && text.bytes().all(|byte| byte.is_ascii_digit())
        && ["19", "20"].contains(&&text[..2]);
    let mut words = if is_compact { vec![&text[..4], &text[4..6], &text[6..]] } else { words(text)? };
    // A year of two digits could be the day, and of any century.
    let year: i16 =
        words.iter().find(|word| word.len() == 4 && word.starts_with(char::is_numeric))?.parse().ok()?;
    let weekday = (words.len() == 4).then(|| words.remove(0));
    let read = |layout: &&str| {
        let full = words.join(" ").replace("sept ", "sep ");
        [layout.to_string(), layout.replace("%B", "%b")]
            .iter()
            .find_map(|layout| Date::strptime(layout, &full).ok())
    };
    let mut readings = LAYOUTS.iter().filter_map(read).filter(|date| date.year() == year);
    let date = readings.next().filter(|first| readings.all(|other| other == *first))?;
    let name = date.strftime("%A").to_string().to_lowercase();
    weekday.is_none_or(|weekday| weekday.len() >= 3 && name.starts_with(weekday)).then(|| date.to_string())
}

/// The runs of letters and of digits. `None` if anything but the punctuation of dates stands between them.
fn words(text: &str) -> Option<Vec<&str>> {
    let (mut words, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let is_alike = |c: char| {
            c.is_ascii_digit() && first.is_ascii_digit() || c.is_alphabetic() && first.is_alphabetic()
        };
        let (word, after) = rest.split_at(rest.find(|c| !is_alike(c)).unwrap_or(rest.len()));
        words.extend(Some(word).filter(|word| !word.is_empty() && !FILLERS.contains(word)));
        rest = if word.is_empty() { rest.strip_prefix([' ', ',', '.', '/', '-'])? } else { after };
    }
    Some(words)
}

/// What stands before the time, and the time in its proper form.
fn time_in(text: &str) -> Option<(&str, String)> {
    let found = CLOCK.captures(text)?;
    let part = |name: &str| found.name(name).map(|part| part.as_str());
    let (written, minute) = (part("hour")?, part("minute"));
    let hour = match (written.parse::<u8>().ok()?, part("half")) {
        (hour @ 1..=12, Some(half)) => hour % 12 + if half == "p" { 12 } else { 0 },
        // `3:30` may be in the afternoon.
        (hour, None) if minute.is_some() && (written.len() == 2 || hour == 0) => hour,
        _ => return None,
    };
    let zone = match (part("sign"), part("hours")) {
        // `09:00-11:00` is as likely a span of time.
        (Some("-"), _) if part("second").is_none() && part("utc").is_none() => return None,
        (Some(sign), Some(hours)) => format!("{sign}{hours:0>2}:{}", part("minutes").unwrap_or("00")),
        _ => part("utc").map_or("", |_| "Z").into(),
    };
    let time = format!("{hour:02}:{}:{}{zone}", minute.unwrap_or("00"), part("second").unwrap_or("00"));
    Some((&text[..found.get(0)?.start()], time))
}
