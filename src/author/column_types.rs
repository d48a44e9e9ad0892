//! The type of a column of text. It gets one only if no value would lose any of its meaning.

use std::collections::{HashMap, HashSet};

use crate::lesson::Fault;
use crate::lesson::sheet::Sheet;
use crate::lesson::spelling::{CURRENCY_SIGNS, read_column};
use crate::value::{Kind, Value};

/// Converts a column to the narrowest type that all of it fits, and names that type.
pub fn convert(sheet: &mut Sheet, at: usize) -> Result<String, Fault> {
    let written: Vec<_> = sheet.table.rows.iter().map(|row| row[at].clone()).collect();
    // R writes a gap as `NA`, which among texts may be Namibia.
    let without_gaps = written
        .iter()
        .map(|cell| if cell.as_text() == Some("NA") { Value::Null } else { cell.clone() });
    sheet.set_column(at, without_gaps.collect());
    Ok(typed(sheet, at)?.unwrap_or_else(|| {
        sheet.set_column(at, written);
        "TEXT".into()
    }))
}

fn typed(sheet: &mut Sheet, at: usize) -> Result<Option<String>, Fault> {
    let cells = sheet.table.rows.iter().filter_map(|row| row[at].as_text());
    let texts: Vec<_> = cells.map(str::trim).filter(|text| !text.is_empty()).collect();
    let has_time = texts.iter().any(|text| text.contains(':'));
    let candidates = [
        (Kind::Decimal(0), are_quantities(&texts)),
        (
            if has_time { Kind::Timestamp } else { Kind::Date },
            texts.iter().all(|it| is_whole_moment(it)),
        ),
        (Kind::Bool, texts.iter().all(|text| is_flag_word(text))),
    ];
    for (kind, _) in candidates.into_iter().filter(|(_, may_be)| *may_be && !texts.is_empty()) {
        let values = match sheet.read_as(at, kind) {
            Ok(values) => values,
            Err(misspelling) if misspelling.is_ambiguous => {
                return Err(sheet.fault(at, misspelling));
            }
            Err(_) => continue,
        };
        let values = if kind.is_number() { without_idle_points(values) } else { values };
        let name = match kind {
            Kind::Timestamp => "TIMESTAMP".to_owned(),
            Kind::Date => "DATE".to_owned(),
            Kind::Bool => "BOOLEAN".to_owned(),
            _ => match number_type(&values) {
                Some(name) => name,
                None => break,
            },
        };
        sheet.set_column(at, values);
        return Ok(Some(name));
    }
    Ok(None)
}

fn digit_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty())
}

/// Not postcodes, phone numbers, addresses, part numbers, or sums in several currencies.
fn are_quantities(texts: &[&str]) -> bool {
    let is_code = |text: &&str| {
        let first = text.find(|c: char| c.is_ascii_digit()).unwrap_or(0);
        let has_leading_zero = !text[..first].ends_with(['.', ','])
            && digit_runs(text).next().is_some_and(|run| run.len() > 1 && run.starts_with('0'));
        // A program writes an exponent with a point or a sign, and `12E3` is a part.
        let is_part = text.contains(['e', 'E']) && !text.contains(['.', ',', '+', '-']);
        has_leading_zero
            || is_part
            || text.starts_with('+')
            || digit_runs(text).map(str::len).sum::<usize>() > 38
    };
    // `555 123 456` or `192.168.100.200` in every row.
    let is_patterned = |text: &&str| {
        let marks: HashSet<_> = text.chars().filter(|c| !c.is_ascii_digit()).collect();
        marks.len() == 1 && !marks.contains(&',') && digit_runs(text).count() > 2
    };
    let signs = texts.iter().flat_map(|text| text.chars()).filter(|c| CURRENCY_SIGNS.contains(*c));
    !texts.iter().any(is_code)
        && !texts.iter().all(is_patterned)
        && signs.collect::<HashSet<_>>().len() <= 1
}

/// It has all four digits of its year, and no offset or nanoseconds that a TIMESTAMP would drop.
fn is_whole_moment(text: &str) -> bool {
    let (day, time) = text.split_once(':').unwrap_or((text, ""));
    let (clock, offset) = time.split_once(['+', '-']).unwrap_or((time, ""));
    let fraction = clock.split_once('.').and_then(|(_, rest)| digit_runs(rest).next());
    digit_runs(day).any(|run| run.len() == 4)
        && digit_runs(offset).all(|run| run.trim_matches('0').is_empty())
        && fraction.is_none_or(|digits| digits.trim_end_matches('0').len() <= 6)
}

/// `Y`, `NO` and the like may as well be a grade or a country.
fn is_flag_word(text: &str) -> bool {
    text.len() > 2 && text.chars().all(char::is_alphabetic) && !text.eq_ignore_ascii_case("yes")
}

/// None if some engine would change a value, or two that were written apart would become one.
fn number_type(values: &[Value]) -> Option<String> {
    let mut scales = HashMap::new();
    let (mut largest, mut scale) = (0.0_f64, 0);
    for value in values {
        let Some(float) = value.as_f64() else { continue };
        largest = largest.max(float.abs());
        match *value {
            Value::Decimal(_, 0) => return None,
            Value::Decimal(digits, places) => {
                let written = value.to_string();
                let kept = format!("{:.*}", places.into(), float);
                // Versions 1.1 and 1.10.
                let has_fraction = digits % 10i128.pow(places.into()) != 0;
                let twin = scales.insert(written.trim_end_matches('0').to_owned(), places);
                if kept != written || (has_fraction && twin.is_some_and(|other| other != places)) {
                    return None;
                }
                scale = scale.max(places);
            }
            Value::Float(_) => scale = u8::MAX,
            _ => {}
        }
    }
    let is_a_float =
        |value: &Value| !matches!(value, Value::Int(it) if it.unsigned_abs() > 1 << 53);
    Some(match scale {
        0 if largest < 1e9 => "INTEGER".into(),
        0 => "BIGINT".into(),
        1..=6 if largest < 1e12 => format!("DECIMAL(18, {scale})"),
        _ if values.iter().all(is_a_float) => "DOUBLE PRECISION".into(),
        _ => return None,
    })
}

/// pandas writes `1.0` for 1 throughout a column that has a gap.
fn without_idle_points(values: Vec<Value>) -> Vec<Value> {
    let whole = |value: &Value| match *value {
        Value::Null => Some(Value::Null),
        Value::Decimal(digits, 1) if digits % 10 == 0 => {
            (digits / 10).try_into().ok().map(Value::Int)
        }
        _ => None,
    };
    values.iter().map(whole).collect::<Option<_>>().unwrap_or(values)
}

/// In a column of text, the first of the few cells that keep it from being numbers or dates.
pub fn odd_row(sheet: &Sheet, at: usize) -> Option<usize> {
    let texts = sheet
        .table
        .rows
        .iter()
        .enumerate()
        .filter_map(|(index, row)| Some((index, row[at].as_text()?)));
    let (values, odd): (Vec<_>, Vec<_>) = texts.partition(|(_, text)| {
        text.starts_with(|c: char| c.is_ascii_digit() || c == '-') && is_value(text)
    });
    odd.first().filter(|_| values.len() >= 2 * odd.len()).map(|(index, _)| *index)
}

/// Whether a cell, taken alone, is a number or a date.
pub fn is_value(text: &str) -> bool {
    [Kind::Float, Kind::Timestamp].into_iter().any(|kind| reads_as(text, kind))
}

pub fn reads_as(text: &str, kind: Kind) -> bool {
    let reading = read_column(&[Some(text)], kind, b',');
    !text.trim().is_empty() && reading.map_or_else(|it| it.is_ambiguous, |_| true)
}
