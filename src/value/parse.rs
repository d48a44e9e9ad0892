//! Column types, and the reading of text in its canonical spelling.

use chrono::{DateTime, NaiveDate, NaiveDateTime};
use serde::{Deserialize, Serialize};

use super::{Interval, MICROS_PER_DAY, Value};

/// What a column holds, whatever its engine calls the type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Bool,
    Int,
    Decimal(u8),
    Float,
    Text,
    Date,
    Timestamp,
    Other,
}

impl Kind {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Decimal(_) | Self::Float)
    }

    pub fn is_moment(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }

    /// Whether values of the two kinds can be compared with each other.
    pub fn is_like(self, other: Self) -> bool {
        self == other
            || (self.is_number() && other.is_number())
            || (self.is_moment() && other.is_moment())
    }
}

/// Reads `12`, `-1.50` or `1e6`, keeping what is exact exact.
pub fn parse_number(text: &str) -> Option<Value> {
    if let Ok(number) = text.parse() {
        return Some(Value::Int(number));
    }
    let float = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    Some(match format!("{whole}{fraction}").parse() {
        Ok(digits) if fraction.len() <= 38 => Value::Decimal(digits, fraction.len() as u8),
        _ => Value::Float(float),
    })
}

/// As [`parse_number`], for a decimal of no fixed scale. PostgreSQL carries a quotient to 16 digits
/// or more, and how many more depends on how the division was written.
pub fn parse_numeric(text: &str) -> Option<Value> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_quotient = fraction.len() >= 4 && whole.len() + fraction.len() >= 16;
    match parse_number(text) {
        Some(exact @ (Value::Int(_) | Value::Decimal(..))) if !is_quotient => Some(exact),
        _ => text.parse::<f64>().ok().map(|_| Value::LongDecimal(text.into())),
    }
}

/// Reads pairs of hexadecimal digits.
pub fn parse_blob(hex: &str) -> Option<Value> {
    let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
    (0..hex.len()).step_by(2).map(byte).collect::<Option<_>>().map(Value::Blob)
}

/// Reads an ISO date or timestamp.
pub fn parse_moment(text: &str) -> Option<Value> {
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    if let Ok(date) = text.parse::<NaiveDate>() {
        let micros = date.and_hms_opt(0, 0, 0)?.and_utc().timestamp_micros();
        return Some(Value::Date((micros / MICROS_PER_DAY) as i32));
    }
    let text = text.replacen('T', " ", 1);
    let local = ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M"]
        .iter()
        .find_map(|format| NaiveDateTime::parse_from_str(&text, format).ok());
    let moment = match local {
        Some(moment) => moment.and_utc(),
        None => DateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f%#z").ok()?.to_utc(),
    };
    Some(Value::Timestamp(moment.timestamp_micros()))
}

impl Value {
    /// Reads `text` as a value of the same family as this one.
    pub fn parse_alike(&self, text: &str) -> Option<Self> {
        match self {
            Self::Bool(_) => ["f", "t", "false", "true"]
                .iter()
                .position(|it| it.eq_ignore_ascii_case(text))
                .map(|at| Self::Bool(at % 2 == 1)),
            Self::Int(_) | Self::Decimal(..) | Self::LongDecimal(_) => parse_numeric(text),
            Self::Interval(_) => Interval::parse(text).map(Self::Interval),
            Self::Float(_) | Self::Real(_) => text.parse().ok().map(Self::Float),
            Self::Date(_) | Self::Timestamp(_) => parse_moment(text),
            Self::Other(_) => Some(Self::Other(text.into())),
            Self::Blob(_) => (self.to_string() == text).then(|| self.clone()),
            Self::Text(_) | Self::Null => Some(Self::text(text)),
        }
    }
}
