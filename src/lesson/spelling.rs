//! Numbers, dates and flags as spreadsheets spell them.
//!
//! A whole column is read under each convention in turn. If two conventions both fit and disagree,
//! the column is ambiguous and is refused.

use chrono::{Datelike, NaiveDate, NaiveTime};

use crate::value::{Kind, MICROS_PER_DAY, Value, parse_moment, parse_number};

/// A cell that cannot be read as its column's kind.
pub struct Misspelling {
    pub row: usize,
    pub problem: String,
    /// It can be read, in two ways.
    pub is_ambiguous: bool,
}

/// Spreadsheets take a two-digit year from here on for 19xx, and chrono most of them for 20xx.
const DOUBTFUL_YEARS: std::ops::Range<i32> = 2050..2070;

pub const CURRENCY_SIGNS: &str = "$€£¥₹";

type Convention<'a> = &'a dyn Fn(&str) -> Option<Value>;

/// Reads a column, or says which row cannot be read and why.
pub fn read_column(
    cells: &[Option<&str>],
    kind: Kind,
    separator: u8,
) -> Result<Vec<Value>, Misspelling> {
    let as_kind = |number: Option<Value>| fit_number(number?, kind);
    let with_point = |text: &str| as_kind(number(text, '.', ','));
    let with_comma = |text: &str| as_kind(number(text, ',', '.'));
    let day_first = |text: &str| moment(text, true, kind);
    let month_first = |text: &str| moment(text, false, kind);
    let (conventions, wanted): (&[Convention], _) = match kind {
        Kind::Text | Kind::Other => {
            return Ok(cells.iter().map(|cell| cell.map_or(Value::Null, Value::text)).collect());
        }
        Kind::Bool => (&[&flag], "true or false"),
        Kind::Int => (&[&with_point, &with_comma], "a whole number"),
        Kind::Decimal(_) | Kind::Float => (&[&with_point, &with_comma], "a number like 1234.5"),
        Kind::Date => (&[&day_first, &month_first], "a date like 2026-01-27"),
        Kind::Timestamp => (&[&day_first, &month_first], "a time like 2026-01-27 09:30:00"),
    };
    let read = |convention: &Convention| -> Result<Vec<Value>, usize> {
        let cell = |(row, cell): (usize, &Option<&str>)| match cell.map_or("", str::trim) {
            "" => Ok(Value::Null),
            text => convention(text).ok_or(row),
        };
        cells.iter().enumerate().map(cell).collect()
    };
    let text = |row: usize| cells[row].unwrap_or_default();
    let readings: Vec<_> = conventions.iter().map(read).collect();
    if let [Ok(one), Ok(other)] = &readings[..]
        && let Some(row) = one.iter().zip(other).position(|(a, b)| !a.same(b))
    {
        // In a comma-separated file a lone point is the decimal point, as it is in SQL.
        let has_comma = cells.iter().flatten().any(|cell| cell.contains(','));
        if kind.is_moment() || has_comma || separator == b';' {
            let (one, other) = (&one[row], &other[row]);
            let advice = if kind.is_moment() {
                format!("Write it as {wanted}")
            } else {
                "Write it with no thousands mark, or with one more 0 after its decimals".into()
            };
            let problem = format!("`{}` could be either {one} or {other}. {advice}.", text(row));
            return Err(Misspelling { row, problem, is_ambiguous: true });
        }
    }
    let furthest = readings.iter().filter_map(|reading| reading.as_ref().err()).max().copied();
    readings.into_iter().flatten().next().ok_or_else(|| {
        let row = furthest.unwrap_or(0);
        let problem =
            format!("`{}` is not {wanted}, or is spelled unlike the rows above it.", text(row));
        Misspelling { row, problem, is_ambiguous: false }
    })
}

fn flag(text: &str) -> Option<Value> {
    let is_any = |words: &str| words.split(' ').any(|word| word == text.to_lowercase());
    let is_true = is_any("true t yes y 1 wahr vrai verdadero verdadeiro vero waar prawda");
    let is_false = is_any("false f no n 0 falsch faux falso onwaar fałsz");
    (is_true || is_false).then_some(Value::Bool(is_true))
}

fn fit_number(number: Value, kind: Kind) -> Option<Value> {
    match (kind, &number) {
        (Kind::Int, Value::Int(_)) | (Kind::Decimal(_), _) => Some(number),
        (Kind::Int, _) => {
            Some(Value::Int(number.as_f64()? as i64)).filter(|it| it.order(&number).is_eq())
        }
        _ => number.as_f64().map(Value::Float),
    }
}

fn number(text: &str, point: char, group: char) -> Option<Value> {
    let is_decoration = |c: char| c.is_whitespace() || CURRENCY_SIGNS.contains(c);
    let text = text.replace('\u{2212}', "-");
    let text = text.trim_matches(is_decoration);
    let bracketed = text.strip_prefix('(').and_then(|inside| inside.strip_suffix(')'));
    let negative = bracketed.or(text.strip_prefix('-')).or(text.strip_suffix('-'));
    let digits = negative.unwrap_or(text).trim_matches(is_decoration);
    let (whole, fraction) = digits.split_once(point).map_or((digits, None), |(a, b)| (a, Some(b)));
    let groups: Vec<_> = whole.split([group, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    if let [first, middle @ .., last] = &groups[..] {
        // Two-digit groups in the middle are the Indian way.
        let is_grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|group| (2..=3).contains(&group.len()))
            && last.len() == 3;
        if !is_grouped {
            return None;
        }
    }
    let sign = if negative.is_some() { "-" } else { "" };
    let fraction = fraction.map(|digits| format!(".{digits}")).unwrap_or_default();
    parse_number(&format!("{sign}{}{fraction}", groups.concat()))
}

fn moment(text: &str, day_first: bool, kind: Kind) -> Option<Value> {
    let micros = match parse_moment(text) {
        Some(iso) => iso.as_micros()?,
        None => {
            let (date, time) = match text.find(':') {
                Some(colon) => {
                    text[..colon].rfind([' ', 'T']).map(|at| (&text[..at], &text[at + 1..]))?
                }
                None => (text, "00:00"),
            };
            let time = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"]
                .iter()
                .find_map(|format| NaiveTime::parse_from_str(time, format).ok())?;
            day(date.trim_end_matches([',', ' ']), day_first)?
                .and_time(time)
                .and_utc()
                .timestamp_micros()
        }
    };
    match kind {
        Kind::Date => {
            (micros % MICROS_PER_DAY == 0).then_some(Value::Date((micros / MICROS_PER_DAY) as i32))
        }
        _ => Some(Value::Timestamp(micros)),
    }
}

fn day(text: &str, day_first: bool) -> Option<NaiveDate> {
    let parts: Vec<_> = text.split(['/', '.', '-', ' ', ',']).filter(|it| !it.is_empty()).collect();
    let format = match parts[..] {
        [compact] if compact.len() == 8 => "%Y%m%d",
        [year, _, _] if year.len() == 4 && year.parse::<u16>().is_ok() => "%Y %m %d",
        [month, _, _] if month.starts_with(char::is_alphabetic) => "%B %d %Y",
        [_, month, _] if month.starts_with(char::is_alphabetic) => "%d %B %Y",
        // No locale that separates with points puts the month first.
        [_, _, _] if day_first || text.contains('.') => "%d %m %Y",
        [_, _, _] => "%m %d %Y",
        _ => return None,
    };
    let has_short_year = format.ends_with("%Y") && parts[2].len() == 2;
    let format = if has_short_year { format.replace("%Y", "%y") } else { format.to_owned() };
    let day = NaiveDate::parse_from_str(&parts.join(" "), &format).ok()?;
    (!has_short_year || !DOUBTFUL_YEARS.contains(&day.year())).then_some(day)
}
