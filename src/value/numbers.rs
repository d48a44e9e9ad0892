//! One order over numbers of every type. A float counts as the shortest decimal that reads back as
//! it, so the float 0.1 is the decimal 0.1, and no two different decimals are both equal to it.

use std::cmp::Ordering;

use super::Value;

/// Far more than making a float of a decimal can be out by.
const CLEAR_GAP: f64 = 1e-12;
/// Below this, every whole number is a float.
const EXACT_FLOATS: u64 = 1 << 53;

/// Equal unless both are numbers. NaN comes last.
pub fn order_numbers(a: &Value, b: &Value) -> Ordering {
    if let Some(order) = order_exactly(a, b) {
        return order;
    }
    let Some((x, y)) = a.as_f64().zip(b.as_f64()) else { return Ordering::Equal };
    let is_float = |value: &Value| match value {
        Value::Int(number) => number.unsigned_abs() < EXACT_FLOATS,
        other => matches!(other, Value::Float(_) | Value::Real(_)),
    };
    let is_clear = (x - y).abs() > CLEAR_GAP * x.abs().max(y.abs());
    if (is_float(a) && is_float(b)) || is_clear || x.is_nan() || y.is_nan() {
        return x.partial_cmp(&y).unwrap_or_else(|| x.is_nan().cmp(&y.is_nan()));
    }
    let (a, b) = (Digits::of(a, x), Digits::of(b, y));
    let by_size = (a.magnitude, &a.digits).cmp(&(b.magnitude, &b.digits));
    a.sign.cmp(&b.sign).then(if a.sign.is_lt() { by_size.reverse() } else { by_size })
}

fn order_exactly(a: &Value, b: &Value) -> Option<Ordering> {
    let exact = |value: &Value| match *value {
        Value::Int(number) => Some((i128::from(number), 0)),
        Value::Decimal(digits, scale) => Some((digits, scale)),
        _ => None,
    };
    let ((a, a_scale), (b, b_scale)) = exact(a).zip(exact(b))?;
    let widen = |digits: i128, scale: u8| {
        digits.checked_mul(10i128.checked_pow((a_scale.max(b_scale) - scale).into())?)
    };
    Some(widen(a, a_scale)?.cmp(&widen(b, b_scale)?))
}

/// `0.digits` times ten to the power of `magnitude`, with no zero at either end of the digits.
struct Digits {
    /// How it compares with zero.
    sign: Ordering,
    magnitude: i64,
    digits: String,
}

impl Digits {
    fn of(value: &Value, as_float: f64) -> Self {
        let text = match value {
            Value::Float(_) | Value::Real(_) => format!("{as_float:e}"),
            exact => exact.to_string(),
        };
        let sign = if text.starts_with('-') { Ordering::Less } else { Ordering::Greater };
        let text = text.trim_start_matches(['-', '+']);
        if text.starts_with(['i', 'I']) {
            return Self { sign, magnitude: i64::MAX, digits: String::new() };
        }
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{whole}{fraction}");
        let digits = all.trim_start_matches('0');
        if digits.is_empty() {
            return Self { sign: Ordering::Equal, magnitude: 0, digits: String::new() };
        }
        let shift = digits.len() as i64 - fraction.len() as i64;
        let magnitude = exponent.parse::<i64>().unwrap_or(0).saturating_add(shift);
        Self { sign, magnitude, digits: digits.trim_end_matches('0').to_owned() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_that_share_a_float_keep_their_order() {
        let big = 1 << 53;
        assert!(order_numbers(&Value::Int(big), &Value::Float(big as f64)).is_eq());
        assert!(order_numbers(&Value::Int(big + 1), &Value::Float(big as f64)).is_gt());
        assert!(order_numbers(&Value::Decimal(-10, 2), &Value::Float(-0.1)).is_eq());
        let just_over = Value::LongDecimal("-0.100000000000000000001".into());
        assert!(order_numbers(&just_over, &Value::Float(-0.1)).is_lt());
    }
}
