use std::fmt;
use std::sync::Arc;

use chrono::DateTime;
use serde::{Deserialize, Serialize};

use super::Interval;

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;

/// One cell. `==` means identical; [`Value::same`] is the equality that grading uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    /// The digits, and how many of them follow the point.
    Decimal(i128, u8),
    /// A decimal whose last digits depend on how it was worked out, such as a quotient. It keeps
    /// them all, and is compared as a float is.
    LongDecimal(Arc<str>),
    Float(f64),
    /// Kept apart from `Float` because it needs a wider tolerance.
    Real(f32),
    Text(Arc<str>),
    Blob(Arc<[u8]>),
    /// Days since 1970.
    Date(i32),
    /// Microseconds since 1970, in UTC.
    Timestamp(i64),
    Interval(Interval),
    /// A value with no variant of its own, such as a list, in one canonical spelling.
    Other(Arc<str>),
}

impl Value {
    pub fn text(text: impl AsRef<str>) -> Self {
        Self::Text(text.as_ref().into())
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            // Dividing gives the nearest float only while both numbers are floats exactly.
            Self::Decimal(digits, scale @ ..=22) if digits.unsigned_abs() <= 1 << 53 => {
                Some(digits as f64 / 10f64.powi(scale.into()))
            }
            Self::Decimal(..) => self.to_string().parse().ok(),
            Self::LongDecimal(ref digits) => digits.parse().ok(),
            Self::Float(number) => Some(number),
            Self::Real(number) => Some(number.into()),
            _ => None,
        }
    }

    pub fn as_micros(&self) -> Option<i64> {
        match *self {
            Self::Date(days) => Some(i64::from(days).saturating_mul(MICROS_PER_DAY)),
            Self::Timestamp(micros) => Some(micros),
            _ => None,
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true) | Self::Int(1..))
    }

    /// Roughly the memory that the cell takes, for the cap on a result's size.
    pub fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Text(text) | Self::Other(text) | Self::LongDecimal(text) => text.len(),
                Self::Blob(bytes) => bytes.len(),
                _ => 0,
            }
    }

    /// The cell as SQL that reads back into a column of its type. Engines differ only on blobs.
    pub fn literal(&self) -> String {
        match self {
            Self::Null | Self::Int(_) | Self::Decimal(..) | Self::Blob(_) => self.to_string(),
            Self::Bool(flag) => flag.to_string().to_uppercase(),
            _ if self.as_f64().is_some_and(f64::is_finite) => self.to_string(),
            _ => format!("'{}'", self.to_string().replace('\'', "''")),
        }
    }

    /// The cell in a sentence: text is quoted, so that `'1'`, `1`, `''` and NULL all differ.
    pub fn quoted(&self) -> String {
        match self {
            Self::Text(text) => format!("'{}'", super::text::shorten(text, 60)),
            other => super::text::shorten(&other.head().to_string(), 60),
        }
    }

    /// The cell with a long blob cut short, since spelling all of one out is slow.
    pub fn head(&self) -> Self {
        match self {
            Self::Blob(bytes) => Self::Blob(bytes[..bytes.len().min(128)].into()),
            other => other.clone(),
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Int(number) => (*number).into(),
            _ => match self.as_f64() {
                Some(number) if number.is_finite() => number.into(),
                _ => self.to_string().into(),
            },
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Null => out.write_str("NULL"),
            Self::Bool(flag) => write!(out, "{flag}"),
            Self::Int(number) => write!(out, "{number}"),
            Self::Decimal(digits, 0) => write!(out, "{digits}"),
            Self::Decimal(digits, scale) => {
                let scale = usize::from(*scale);
                let padded = format!("{:0>1$}", digits.unsigned_abs(), scale + 1);
                let (whole, fraction) = padded.split_at(padded.len() - scale);
                write!(out, "{}{whole}.{fraction}", if *digits < 0 { "-" } else { "" })
            }
            Self::Float(number) => write!(out, "{number:?}"),
            Self::Real(number) => write!(out, "{number:?}"),
            Self::Text(text) | Self::Other(text) | Self::LongDecimal(text) => out.write_str(text),
            Self::Interval(interval) => interval.fmt(out),
            Self::Blob(bytes) => {
                out.write_str("x'")?;
                bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}"))?;
                out.write_str("'")
            }
            Self::Date(_) | Self::Timestamp(_) => {
                let micros = self.as_micros().unwrap_or_default();
                match (DateTime::from_timestamp_micros(micros), self) {
                    (Some(moment), Self::Date(_)) => write!(out, "{}", moment.date_naive()),
                    (Some(moment), _) => write!(out, "{}", moment.naive_utc()),
                    (None, _) => out.write_str(if micros < 0 { "-infinity" } else { "infinity" }),
                }
            }
        }
    }
}
