//! The math functions of the `sqlite3` shell, which rusqlite's bundled build leaves out.

use rusqlite::Connection;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Value, ValueRef};

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

/// These give an integer back for an integer.
const ROUNDING: [(&str, Unary); 4] =
    [("floor", f64::floor), ("ceil", f64::ceil), ("ceiling", f64::ceil), ("trunc", f64::trunc)];

#[rustfmt::skip]
const UNARY: [(&str, Unary); 20] = [
    ("sqrt", f64::sqrt), ("exp", f64::exp), ("ln", |x| positive(x).ln()),
    ("log", |x| positive(x).log10()), ("log10", |x| positive(x).log10()),
    ("log2", |x| positive(x).log2()), ("degrees", f64::to_degrees), ("radians", f64::to_radians),
    ("sin", f64::sin), ("cos", f64::cos), ("tan", f64::tan),
    ("asin", f64::asin), ("acos", f64::acos), ("atan", f64::atan),
    ("sinh", f64::sinh), ("cosh", f64::cosh), ("tanh", f64::tanh),
    ("asinh", f64::asinh), ("acosh", f64::acosh), ("atanh", f64::atanh),
];

const BINARY: [(&str, Binary); 5] = [
    ("pow", f64::powf),
    ("power", f64::powf),
    ("mod", |x, y| x % y),
    ("atan2", f64::atan2),
    ("log", |base, x| positive(x).ln() / positive(base.ln())),
];

/// NaN, which SQLite turns into NULL, outside the domain of a logarithm.
fn positive(x: f64) -> f64 {
    if x > 0.0 { x } else { f64::NAN }
}

fn number(call: &Context, argument: usize) -> Value {
    match call.get_raw(argument) {
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Text(bytes) => {
            let text = std::str::from_utf8(bytes).unwrap_or_default().trim();
            let real = || {
                text.parse().ok().filter(|x: &f64| x.is_finite()).map_or(Value::Null, Value::Real)
            };
            text.parse().map_or_else(|_| real(), Value::Integer)
        }
        _ => Value::Null,
    }
}

fn real(call: &Context, argument: usize) -> Option<f64> {
    match number(call, argument) {
        Value::Integer(number) => Some(number as f64),
        Value::Real(number) => Some(number),
        _ => None,
    }
}

pub fn register(connection: &mut Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8
        | FunctionFlags::SQLITE_DETERMINISTIC
        | FunctionFlags::SQLITE_INNOCUOUS;
    for (name, function) in ROUNDING {
        connection.create_scalar_function(name, 1, flags, move |call| match number(call, 0) {
            Value::Real(number) => Ok(Value::Real(function(number))),
            other => Ok(other),
        })?;
    }
    for (name, function) in UNARY {
        connection
            .create_scalar_function(name, 1, flags, move |call| Ok(real(call, 0).map(function)))?;
    }
    for (name, function) in BINARY {
        connection.create_scalar_function(name, 2, flags, move |call| {
            Ok(real(call, 0).zip(real(call, 1)).map(|(x, y)| function(x, y)))
        })?;
    }
    connection.create_scalar_function("pi", 0, flags, |_| Ok(std::f64::consts::PI))
}
