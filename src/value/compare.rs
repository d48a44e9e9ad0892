//! Equality by value, for cells, rows and multisets of rows.

use std::cmp::Ordering;

use super::numbers::order_numbers;
use super::{Row, Table, Value};

const FLOAT_TOLERANCE: f64 = 1e-9;
const REAL_TOLERANCE: f64 = 1e-6;
/// Sums that cancel leave dust that no relative tolerance around zero would forgive.
const FLOAT_DUST: f64 = 1e-11;
/// An average of intervals is rounded to a microsecond, perhaps more than once.
const INTERVAL_DUST: u128 = 2;
/// Pairing leftovers by search is quadratic.
const MOST_ROWS_TO_SEARCH: usize = 2_000;

impl Value {
    /// Whether grading takes the two cells for one value.
    pub fn same(&self, other: &Self) -> bool {
        if self.order(other).is_eq() {
            return true;
        }
        let tolerance = match (self, other) {
            (Self::Interval(a), Self::Interval(b)) => {
                return a.length().abs_diff(b.length()) <= INTERVAL_DUST;
            }
            (Self::Real(_), _) | (_, Self::Real(_)) => REAL_TOLERANCE,
            (Self::Float(_) | Self::LongDecimal(_), _)
            | (_, Self::Float(_) | Self::LongDecimal(_)) => FLOAT_TOLERANCE,
            _ => return false,
        };
        self.as_f64().zip(other.as_f64()).is_some_and(|(a, b)| {
            let gap = (a - b).abs();
            gap.is_finite() && gap <= FLOAT_DUST.max(tolerance * a.abs().max(b.abs()))
        })
    }

    /// A total order in which `1` is `1.00`, a date is its midnight, and NULL comes last.
    pub fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => without_midnight(a).cmp(without_midnight(b)),
            (Self::Other(a), Self::Other(b)) => a.cmp(b),
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Blob(a), Self::Blob(b)) => a.cmp(b),
            (Self::Interval(a), Self::Interval(b)) => a.length().cmp(&b.length()),
            _ => (self.family().cmp(&other.family()))
                .then_with(|| self.as_micros().cmp(&other.as_micros()))
                .then_with(|| order_numbers(self, other)),
        }
    }

    /// A spelling that equal values share, floats being cut to their trustworthy digits.
    pub fn canonical(&self) -> String {
        match (self, self.as_f64(), self.as_micros()) {
            (_, Some(number), _) => format!("n{:.8e}", number + 0.0),
            (_, _, Some(micros)) => format!("m{micros}"),
            (Self::Text(text), ..) => format!("t{}", without_midnight(text)),
            (Self::Interval(interval), ..) => format!("i{}", interval.length()),
            (Self::Blob(bytes), ..) => format!("b{}", blake3::hash(bytes)),
            _ => format!("o{self}"),
        }
    }

    fn family(&self) -> u8 {
        match self {
            Self::Bool(_) => 0,
            Self::Int(_) | Self::Decimal(..) | Self::LongDecimal(_) => 1,
            Self::Float(_) | Self::Real(_) => 1,
            Self::Date(_) | Self::Timestamp(_) => 2,
            Self::Text(_) => 3,
            Self::Blob(_) => 4,
            Self::Interval(_) => 5,
            Self::Other(_) => 6,
            Self::Null => 7,
        }
    }
}

/// SQLite keeps dates as text, and there too a date equals that day's midnight.
fn without_midnight(text: &str) -> &str {
    match text.strip_suffix(" 00:00:00") {
        Some(day) if day.len() == 10 && day.as_bytes()[4] == b'-' => day,
        _ => text,
    }
}

/// Has all that is inexact in a table compared as 4-byte floats are.
pub fn coarsen(table: &mut Table) {
    for cell in table.rows.iter_mut().flatten() {
        if let Value::Float(_) | Value::LongDecimal(_) = cell
            && let Some(number) = cell.as_f64().map(|it| it as f32).filter(|it| it.is_finite())
        {
            *cell = Value::Real(number);
        }
    }
}

pub fn same_row(a: &[Value], b: &[Value]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.same(b))
}

pub fn compare_rows(a: &[Value], b: &[Value]) -> Ordering {
    let first_difference = a.iter().zip(b).map(|(a, b)| a.order(b)).find(|order| order.is_ne());
    first_difference.unwrap_or_else(|| a.len().cmp(&b.len()))
}

/// Whether two multisets of rows are equal.
pub fn same_rows(left: &[Row], right: &[Row]) -> bool {
    left.len() == right.len()
        && (left.iter().zip(right).all(|(a, b)| same_row(a, b))
            || pair_rows(left, right).left_only.is_empty())
}

/// Two multisets matched row for row, by index.
#[derive(Default)]
pub struct Pairing {
    pub equal: Vec<(usize, usize)>,
    pub left_only: Vec<usize>,
    pub right_only: Vec<usize>,
}

pub fn pair_rows(left: &[Row], right: &[Row]) -> Pairing {
    let sorted = |rows: &[Row]| {
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by(|&a, &b| compare_rows(&rows[a], &rows[b]));
        order.into_iter().peekable()
    };
    let (mut lefts, mut rights) = (sorted(left), sorted(right));
    let mut pairing = Pairing::default();
    while let (Some(&l), Some(&r)) = (lefts.peek(), rights.peek()) {
        if same_row(&left[l], &right[r]) {
            pairing.equal.extend(lefts.next().zip(rights.next()));
        } else if compare_rows(&left[l], &right[r]).is_lt() {
            pairing.left_only.extend(lefts.next());
        } else {
            pairing.right_only.extend(rights.next());
        }
    }
    pairing.left_only.extend(lefts);
    pairing.right_only.extend(rights);

    // Floats that are equal only within tolerance can sort apart, so leftovers get a search.
    let Pairing { equal, left_only, right_only } = &mut pairing;
    if left_only.len().max(right_only.len()) <= MOST_ROWS_TO_SEARCH {
        left_only.retain(|&l| {
            let found = right_only.iter().position(|&r| same_row(&left[l], &right[r]));
            equal.extend(found.map(|at| (l, right_only.remove(at))));
            found.is_none()
        });
    }
    pairing
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::MICROS_PER_DAY;

    #[test]
    fn numbers_are_equal_across_types() {
        assert!(Value::Int(1).same(&Value::Decimal(100, 2)));
        assert!(Value::Decimal(30, 2).same(&Value::Float(0.1 + 0.2)));
        assert!(Value::Real(0.1).same(&Value::Float(0.1)));
        assert!(!Value::Float(1.0).same(&Value::Float(1.000_001)));
        assert!(!Value::Float(f64::INFINITY).same(&Value::Float(1.0)));
    }

    #[test]
    fn exact_types_get_no_tolerance() {
        assert!(!Value::Int(i64::MAX).same(&Value::Int(i64::MAX - 1)));
        assert!(!Value::Decimal(10i128.pow(20) + 1, 20).same(&Value::Int(1)));
    }

    #[test]
    fn null_empty_zero_and_digits_as_text_all_differ() {
        let cells = [Value::Null, Value::text(""), Value::Int(0), Value::text("0")];
        for (i, a) in cells.iter().enumerate() {
            for (j, b) in cells.iter().enumerate() {
                assert_eq!(a.same(b), i == j, "{a:?} and {b:?}");
            }
        }
    }

    #[test]
    fn a_date_equals_its_midnight_and_no_other_time() {
        assert!(Value::Date(3).same(&Value::Timestamp(3 * MICROS_PER_DAY)));
        assert!(!Value::Date(3).same(&Value::Timestamp(3 * MICROS_PER_DAY + 1)));
        assert!(Value::text("2026-01-27").same(&Value::text("2026-01-27 00:00:00")));
    }

    #[test]
    fn rows_pair_even_when_float_noise_reorders_them() {
        let row = |number, name| vec![Value::Float(number), Value::text(name)];
        let left = [row(0.3, "b"), row(0.1 + 0.2, "a")];
        assert!(same_rows(&left, &[row(0.3, "a"), row(0.1 + 0.2, "b")]));
        assert!(!same_rows(&left, &[row(0.3, "a"), row(0.3, "a")]));
    }
}
