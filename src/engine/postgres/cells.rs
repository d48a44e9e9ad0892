//! Cells to and from PostgreSQL's text format.

use std::fmt::Write;

use chrono::NaiveDate;
use postgres_protocol::message::backend::Field;

use crate::value::{
    Interval, Kind, MICROS_PER_DAY, Row, Value, clock_micros, parse_blob, parse_moment,
    parse_number, parse_numeric,
};

/// How a result column is read. Whatever has no reading of its own is text.
#[derive(Clone, Copy)]
pub enum ColumnType {
    Bool,
    Int,
    FixedDecimal,
    Numeric,
    Real,
    Float,
    /// `char(n)`, whose padding means nothing.
    Padded,
    Bytes,
    Moment,
    Interval,
    Text,
}

impl ColumnType {
    /// The numbers are those of `pg_type`, which never change. A domain is sent as its base type.
    pub fn of(field: &Field) -> Self {
        match field.type_oid() {
            16 => Self::Bool,
            17 => Self::Bytes,
            20 | 21 | 23 | 26 => Self::Int,
            700 => Self::Real,
            701 => Self::Float,
            1042 => Self::Padded,
            1082 | 1114 | 1184 => Self::Moment,
            1186 => Self::Interval,
            1700 if field.type_modifier() >= 0 => Self::FixedDecimal,
            1700 => Self::Numeric,
            _ => Self::Text,
        }
    }

    pub fn cell(self, text: &str) -> Value {
        let typed = match self {
            Self::Bool => Some(Value::Bool(text == "t")),
            Self::Int => text.parse().ok().map(Value::Int),
            Self::FixedDecimal => parse_number(text)
                .filter(|number| !matches!(number, Value::Float(_)))
                .or_else(|| parse_numeric(text)),
            Self::Numeric => parse_numeric(text),
            Self::Real => text.parse().ok().map(Value::Real),
            Self::Float => text.parse().ok().map(Value::Float),
            Self::Padded => Some(Value::text(text.trim_end_matches(' '))),
            Self::Bytes => text.strip_prefix("\\x").and_then(parse_blob),
            Self::Moment => plain_moment(text).or_else(|| parse_moment(text)),
            Self::Interval => Interval::parse(text).map(Value::Interval),
            Self::Text => None,
        };
        // `infinity` and years before Christ stay as the server spells them.
        typed.unwrap_or_else(|| Value::text(text))
    }
}

/// A date or a time in UTC. Nearly all are, and this takes a tenth of the time of a general parser.
fn plain_moment(text: &str) -> Option<Value> {
    let number = |start, end| text.get(start..end)?.parse::<u32>().ok();
    let day = NaiveDate::from_ymd_opt(number(0, 4)? as i32, number(5, 7)?, number(8, 10)?)?;
    let days = day.to_epoch_days();
    if text.len() == 10 {
        return Some(Value::Date(days));
    }
    let time = clock_micros(text.get(11..)?.trim_end_matches("+00"))?;
    Some(Value::Timestamp(i64::from(days) * MICROS_PER_DAY + time))
}

/// Rows as COPY reads them.
pub fn copy_data(rows: &[Row]) -> String {
    let mut data = String::new();
    for row in rows {
        for (at, cell) in row.iter().enumerate() {
            if at > 0 {
                data.push('\t');
            }
            match cell {
                Value::Null => data += "\\N",
                Value::Blob(_) => data += &format!("\\\\x{}", hex(cell)),
                Value::Text(text) | Value::Other(text) => {
                    text.chars().for_each(|character| match character {
                        '\\' => data += "\\\\",
                        '\t' => data += "\\t",
                        '\n' => data += "\\n",
                        '\r' => data += "\\r",
                        _ => data.push(character),
                    });
                }
                _ => drop(write!(data, "{cell}")),
            }
        }
        data.push('\n');
    }
    data
}

/// To PostgreSQL, `x'00'` is a string of bits.
pub fn literal(cell: &Value) -> String {
    match cell {
        Value::Blob(_) => format!("'\\x{}'", hex(cell)),
        _ => cell.literal(),
    }
}

fn hex(blob: &Value) -> String {
    blob.to_string().replace(['x', '\''], "")
}

/// What a type holds, by its name as `describe` spells it.
pub fn kind_of(base: &str) -> Kind {
    let (name, size) = base.split_once('(').unwrap_or((base, ""));
    match name {
        _ if base.ends_with(']') => Kind::Other,
        "boolean" => Kind::Bool,
        "smallint" | "integer" | "bigint" => Kind::Int,
        "numeric" => {
            let scale = size.trim_end_matches(')').split_once(',').map(|(_, it)| it.parse());
            Kind::Decimal(scale.map_or(2, |scale| scale.unwrap_or(0).min(10)))
        }
        "real" | "double precision" => Kind::Float,
        "text" | "varchar" | "char" | "bpchar" | "name" | "citext" => Kind::Text,
        "date" => Kind::Date,
        "timestamp" | "timestamptz" => Kind::Timestamp,
        _ => Kind::Other,
    }
}

/// The `number`th plausible value of a type that grading only ever compares.
pub fn sample(base: &str, number: usize) -> Option<Value> {
    let day = |step: usize| Value::Date(20_472 + (number + step) as i32);
    let text = match base.split('(').next().unwrap_or(base) {
        _ if base.ends_with("[]") => {
            let element = base.trim_end_matches("[]");
            let is_plain = kind_of(element).is_number() || kind_of(element) == Kind::Text;
            if is_plain { format!("{{{number}}}") } else { "{}".into() }
        }
        "uuid" => format!("00000000-0000-4000-8000-{number:012}"),
        "time" if number < 24 => format!("{number:02}:30:00"),
        "timetz" if number < 24 => format!("{number:02}:30:00+00"),
        name if name.starts_with("interval") => {
            return Interval::parse(&format!("{number}:30:00")).map(Value::Interval);
        }
        "json" | "jsonb" => format!("{{\"n\": {number}}}"),
        "bytea" => return Some(Value::Blob(format!("b{number}").as_bytes().into())),
        "money" if number < 1_000 => format!("${number}.50"),
        "inet" if number < 255 => format!("192.0.2.{number}"),
        "cidr" if number < 255 => format!("10.{number}.0.0/16"),
        "macaddr" if number < 255 => format!("02:00:00:00:00:{number:02x}"),
        "point" => format!("({number},{number})"),
        "tsvector" => format!("'w{number}'"),
        "ltree" => format!("top.n{number}"),
        "hstore" => format!("\"n\"=>\"{number}\""),
        "int4range" | "int8range" | "numrange" => format!("[{number},{})", number + 2),
        "daterange" | "tsrange" | "tstzrange" => format!("[{},{})", day(0), day(2)),
        _ => return None,
    };
    Some(Value::text(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_reading_of_a_moment_agrees_with_the_general_one() {
        for text in ["1969-12-31", "2026-01-27 09:30:00.25", "2026-01-27 09:30:10+00"] {
            assert_eq!(plain_moment(text).unwrap(), parse_moment(text).unwrap(), "{text}");
        }
        for text in ["2026-01-27 09:30:00-05", "0044-03-15 BC", "12026-01-01", "infinity"] {
            assert_eq!(plain_moment(text), None, "{text}");
        }
    }

    #[test]
    fn quotients_agree_whatever_their_length() {
        let cell = |text| ColumnType::Numeric.cell(text);
        assert!(cell("0.3333333333333333").same(&cell("0.33333333333333333333")));
        assert!(cell("0.99999999999999999999").same(&cell("1")));
        assert!(!cell("1234567890123.01").same(&cell("1234567890123.02")));
    }
}
