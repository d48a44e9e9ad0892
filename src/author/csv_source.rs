//! A CSV file of which nothing is known beforehand: its separator, its titles and its header.

use crate::lesson::records::{MOST_TITLE_ROWS, Record, SEPARATORS, records};
use crate::lesson::sheet::Sheet;
use crate::lesson::{Fault, Spot, spelling};
use crate::value::{Kind, Value};

/// Plenty to tell a separator by.
const SAMPLE_BYTES: usize = 64 << 10;

/// Its cells as text, and the lines that are titles.
pub fn read(text: &str) -> Result<(Sheet, Vec<usize>), Fault> {
    let separator = separator(text)?;
    let top: Vec<_> = records(text, separator).take(MOST_TITLE_ROWS).collect();
    let is_header = |&at: &usize| {
        let header = &top[at];
        let rest = &top[at + 1..];
        !rest.is_empty()
            && top[..at].iter().all(|title| title.may_be_title_over(header))
            && header.cells[0].as_text().is_none_or(|first| !is_value(first))
            && !rest.iter().any(|row| shares_a_cell(header, row))
    };
    let header_at = (1..top.len()).find(is_header).unwrap_or(0);
    let rows = records(text, separator).skip(header_at);
    let sheet = Sheet::of_records(&Spot::default(), separator, rows, true)?;
    if sheet.table.columns.is_empty() {
        return Err(Spot::default().fault("This CSV is empty. It needs a header row, at least."));
    }
    Ok((sheet, top[..header_at].iter().map(|title| title.line).collect()))
}

fn separator(text: &str) -> Result<u8, Fault> {
    // The lines before the first separator say nothing about it.
    let Some(first) = text.bytes().position(|byte| SEPARATORS.contains(&byte)) else {
        return Ok(b',');
    };
    let table = &text[text[..first].rfind('\n').map_or(0, |end| end + 1)..];
    let sample = &table.as_bytes()[..table.floor_char_boundary(SAMPLE_BYTES)];
    let found = csv_nose::Sniffer::new().quote(csv_nose::Quote::Some(b'"')).sniff_bytes(sample);
    let found =
        found.map_err(|error| Spot::default().fault(format!("This is not CSV: {error}.")))?;
    // It also tries spaces and slashes, which here are part of a value.
    Ok(Some(found.dialect.delimiter).filter(|it| SEPARATORS.contains(it)).unwrap_or(b','))
}

fn shares_a_cell(header: &Record, row: &Record) -> bool {
    header.cells.iter().zip(&row.cells).any(|(name, cell)| !name.is_null() && name == cell)
}

fn is_value(text: &str) -> bool {
    [Kind::Float, Kind::Timestamp].into_iter().any(|kind| reads_as(text, kind))
}

fn reads_as(text: &str, kind: Kind) -> bool {
    let reading = spelling::read_column(&[Some(text)], kind, b',');
    !text.trim().is_empty() && reading.map_or_else(|it| it.is_ambiguous, |_| true)
}

/// Refuses a header that is a row like the others. The sheet's columns must have their types.
pub fn check_header(sheet: &Sheet) -> Result<(), Fault> {
    let table = &sheet.table;
    let is_like_its_column =
        |&at: &usize| match table.rows.iter().map(|row| &row[at]).find(|cell| !cell.is_null()) {
            Some(Value::Date(_) | Value::Timestamp(_)) => {
                reads_as(&table.columns[at], Kind::Timestamp)
            }
            Some(cell) => cell.as_f64().is_some() && reads_as(&table.columns[at], Kind::Float),
            None => false,
        };
    let alike: Vec<_> = (0..table.columns.len()).filter(is_like_its_column).collect();
    // Years, or columns that are just numbered.
    let numbers: Vec<i64> = alike.iter().filter_map(|&at| table.columns[at].parse().ok()).collect();
    let are_years = alike.first() != Some(&0) && numbers.iter().all(|it| (1900..2100).contains(it));
    let count_up = numbers.len() > 1
        && numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]))
        && (numbers[0] == 0 || alike[0] > 0);
    match alike.first() {
        Some(&at) if numbers.len() < alike.len() || !(are_years || count_up) => Err(sheet.header_place().fault(format!(
            "This line reads as a row, not as a header: `{}` is like the values below it. Add a line that names the columns.",
            table.columns[at]
        ))),
        _ => Ok(()),
    }
}
