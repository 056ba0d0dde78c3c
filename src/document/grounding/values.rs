//! A set of values in which 5 mg does not match 5 g.

use foldhash::HashMap;

use super::facts::Reading;

/// Each reading, with the kinds of quantity that it had wherever it stood.
#[derive(Default)]
pub(super) struct Values(HashMap<Reading, u64>);

fn kinds_of(readings: &[Reading]) -> u64 {
    readings.iter().fold(0, |kinds, reading| match reading {
        Reading::Amount(kind, _) => kinds | 1 << (kind % 64),
        _ => kinds,
    })
}

impl Values {
    /// Adds the readings of one value.
    pub fn add(&mut self, readings: &[Reading]) {
        let kinds = kinds_of(readings);
        readings.iter().for_each(|reading| *self.0.entry(*reading).or_insert(kinds) &= kinds);
    }

    pub fn contains(&self, reading: &Reading) -> bool {
        self.0.contains_key(reading)
    }

    /// Whether it has one value, given as its readings. Between units of one kind, only the amount counts.
    pub fn has(&self, readings: &[Reading]) -> bool {
        let kinds = kinds_of(readings);
        readings.iter().any(|reading| {
            self.0.get(reading).is_some_and(|own| own & kinds == 0 || matches!(reading, Reading::Amount(..)))
        })
    }
}
