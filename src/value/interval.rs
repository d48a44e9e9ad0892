//! A length of time, kept in the three parts that PostgreSQL keeps.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{MICROS_PER_DAY, MICROS_PER_SECOND};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

impl Interval {
    /// What intervals are compared by: a month is 30 days, and a day 24 hours.
    pub fn length(self) -> i128 {
        let days = i128::from(self.months) * 30 + i128::from(self.days);
        days * i128::from(MICROS_PER_DAY) + i128::from(self.micros)
    }

    /// Reads `1 year 2 mons -3 days +04:05:06.5`, in which every part is optional.
    pub fn parse(text: &str) -> Option<Self> {
        let mut interval = Self::default();
        let mut words = text.split(' ');
        while let Some(word) = words.next() {
            if word.contains(':') {
                let micros = clock_micros(word.trim_start_matches(['+', '-']))?;
                interval.micros = if word.starts_with('-') { -micros } else { micros };
                continue;
            }
            let amount: i32 = word.parse().ok()?;
            match words.next()?.trim_end_matches('s') {
                "year" => interval.months = amount.checked_mul(12)?,
                "mon" => interval.months = interval.months.checked_add(amount)?,
                "day" => interval.days = amount,
                _ => return None,
            }
        }
        Some(interval)
    }
}

/// Reads `04:05:06.5`. The hours may pass 24.
pub fn clock_micros(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let mut seconds: i64 = 0;
    let mut parts = whole.splitn(3, ':');
    for _ in 0..3 {
        seconds = seconds.checked_mul(60)?.checked_add(parts.next()?.parse().ok()?)?;
    }
    let scale = 10i64.pow(6u32.checked_sub(fraction.len().try_into().ok()?)?);
    seconds.checked_mul(MICROS_PER_SECOND)?.checked_add(fraction.parse::<i64>().ok()? * scale)
}

impl fmt::Display for Interval {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = Vec::new();
        for (amount, unit) in
            [(self.months / 12, "year"), (self.months % 12, "mon"), (self.days, "day")]
        {
            if amount != 0 {
                parts.push(format!("{amount} {unit}{}", if amount == 1 { "" } else { "s" }));
            }
        }
        if self.micros != 0 || parts.is_empty() {
            let sign = if self.micros < 0 { "-" } else { "" };
            let micros = self.micros.unsigned_abs();
            let (seconds, fraction) = (micros / 1_000_000, format!(".{:06}", micros % 1_000_000));
            parts.push(format!(
                "{sign}{:02}:{:02}:{:02}{}",
                seconds / 3_600,
                seconds / 60 % 60,
                seconds % 60,
                fraction.trim_end_matches('0').trim_end_matches('.')
            ));
        }
        out.write_str(&parts.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_is_written_as_it_was_read() {
        for text in ["1 mon", "1 year 2 mons 3 days 04:05:06.25", "-2 days -00:00:01", "00:00:00"] {
            assert_eq!(Interval::parse(text).unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_day_is_as_long_as_24_hours() {
        let length = |text| Interval::parse(text).unwrap().length();
        assert_eq!(length("1 day 02:00:00"), length("26:00:00"));
        assert_eq!(length("1 day -01:00:00"), length("23:00:00"));
    }
}
